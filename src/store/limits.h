/* Limits of a trace, on which its writers and the readers of all formats agree. */
#pragma once

#include "base/units.h"

/* 73 years, which is enough for a node whose clock stands at 1970. No time or length is larger, so
 * any three can be added. */
#define LATEST_TIME ((nanoseconds)1 << 61)

enum {
    TRACE_MOST_RANKS = 1 << 24,
    MOST_DIMENSIONS = 64 /* of a topology */
};
