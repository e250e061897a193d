/* The lower convex hull of some points: all that matters to a line that must pass below them. It
 * does not depend on the order of the points, and has a handful of corners for millions of noisy
 * ones. All zero is an empty hull; release `corners` with free(). */
#pragma once

#include <stddef.h>

#include "base/units.h"

struct corner {
    nanoseconds time;
    nanoseconds delay;
};

struct hull {
    struct corner *corners; /* by time */
    size_t count;
    size_t capacity;
};

void hull_add(struct hull *hull, struct corner point);
