/* The values of a program's own counters, which events hold as 64 bits. */
#pragma once

#include <stdint.h>
#include <string.h>

/* The numbers are stored in traces, and are those of enum ranktrace_type. */
enum counter_type {
    COUNTER_INT64,
    COUNTER_UINT64,
    COUNTER_DOUBLE,
    COUNTER_TYPES
};

static inline uint64_t counter_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double counter_value(enum counter_type type, uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return type == COUNTER_INT64    ? (double)(int64_t)bits
           : type == COUNTER_UINT64 ? (double)bits
                                    : value;
}
