/* When a function stops producing events. A thread judges each function after every window of
 * visits, by the mean length of those visits, callees included. It spares a function that had an
 * MPI call below it in that window. */
#pragma once

#include "base/units.h"

enum {
    THROTTLE_WINDOW = 10000,
    THROTTLE_PATIENCE = 100000 /* visits after which the longer limit holds */
};

#define THROTTLE_SHORT MICROSECOND
#define THROTTLE_LONGER (10 * MICROSECOND)

/* Whether a function is throttled after this many visits, of this mean length. */
static inline bool throttle_applies(uint64_t visits, double mean_nanoseconds)
{
    return visits >= THROTTLE_WINDOW &&
           mean_nanoseconds <
               (double)(visits >= THROTTLE_PATIENCE ? THROTTLE_LONGER : THROTTLE_SHORT);
}
