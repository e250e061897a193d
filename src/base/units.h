/* Times, sizes and counts, as people type and read them. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef int64_t nanoseconds;

#define MICROSECOND ((nanoseconds)1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

#define KIB ((uint64_t)1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

static inline double units_seconds(nanoseconds time)
{
    return (double)time / (double)SECOND;
}

/* The nearest time. What is no number gives 0, and what is too large gives 30 years. */
static inline nanoseconds units_from_seconds(double seconds)
{
    double time = seconds > 1e9 ? 1e18 : seconds < -1e9 ? -1e18 : seconds * (double)SECOND;
    return time > 0 ? (nanoseconds)(time + 0.5) : time < 0 ? (nanoseconds)(time - 0.5) : 0;
}

/* "512M", "2GiB", "1.5kB". K, M, G, T and KiB, ... count in 1024s; kB, MB, ... in 1000s. */
MUST_CHECK bool units_parse_size(const char *text, uint64_t *bytes, struct error *error);

/* "1.5ms", "2min", "3h". A bare number is seconds. */
MUST_CHECK bool units_parse_time(const char *text, nanoseconds *time, struct error *error);

/* A whole number from `least` to `most`. */
MUST_CHECK bool units_parse_count(const char *text, uint64_t least, uint64_t most, uint64_t *count,
                                  struct error *error);

/* Short text by value, to be used as in printf("%s", units_time(t).text). */
struct label {
    char text[32];
};

struct label units_time(nanoseconds time); /* "1.25 ms" */
struct label units_size(uint64_t bytes);   /* "3.20 MiB" */
struct label units_count(uint64_t count);  /* "1,234,567" */
