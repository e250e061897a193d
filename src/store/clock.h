/* A node's clock counts ticks of a few nanoseconds. Pairs of ticks and wall time, kept in every
 * block, let a reader turn them into time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/units.h"

struct clock_pair {
    uint64_t ticks;
    int64_t wall; /* nanoseconds since 1970; 0 in a pair that says nothing */
};

/* All processes of a node use one copy of this, so that their ticks compare. */
struct node_clock {
    uint32_t counts_cycles;
    int32_t drift_ppm; /* planted for tests */
    /* Wall time is CLOCK_MONOTONIC plus this, so it follows NTP's slewing but never steps. */
    int64_t wall_offset;
    int64_t monotonic_start;
};

/* Chooses the cycle counter if the kernel itself keeps time with it. */
struct node_clock clock_choose(void);

nanoseconds clock_monotonic(void);
nanoseconds clock_wall(void);
void clock_sleep(nanoseconds time);

/* The ticks of a clock that counts cycles. */
static ALWAYS_INLINE uint64_t clock_cycles(void)
{
#if defined(__x86_64__)
    /* Reading the counter takes over 16 cycles, so finer ticks are noise, at a byte a call. */
    return __builtin_ia32_rdtsc() >> 4;
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return (uint64_t)clock_monotonic();
#endif
}

static ALWAYS_INLINE uint64_t clock_ticks(bool counts_cycles)
{
    return LIKELY(counts_cycles) ? clock_cycles() : (uint64_t)clock_monotonic();
}

struct clock_pair clock_read_pair(const struct node_clock *clock);
