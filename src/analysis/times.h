/* Arithmetic on times that cannot overflow, whatever a trace claims. */
#pragma once

#include "base/compiler.h"
#include "store/limits.h"

/* For sums over many calls or ranks, of times that are not negative. It stops at INT64_MAX, so the
 * order of the terms is of no account. */
static ALWAYS_INLINE void time_add(nanoseconds *sum, nanoseconds time)
{
    if (UNLIKELY(__builtin_add_overflow(*sum, time, sum)))
        *sum = INT64_MAX;
}

/* The nearest time from 0 to LATEST_TIME. */
static ALWAYS_INLINE nanoseconds time_clamp(nanoseconds time)
{
    return MIN(MAX(time, 0), LATEST_TIME);
}

/* The same for a difference of times, which may be as far below 0. */
static inline nanoseconds time_clamp_shift(nanoseconds shift)
{
    return MIN(MAX(shift, -LATEST_TIME), LATEST_TIME);
}

/* For memory_sort. */
static inline int time_order(const void *one, const void *other)
{
    return COMPARE(*(const nanoseconds *)one, *(const nanoseconds *)other);
}
