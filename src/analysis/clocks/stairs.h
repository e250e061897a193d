/* Stairs hold the jumps forward that repairs give to one rank's time. Each jump fades by 1 ns in
 * every FADE, so that the rank returns to its own clock with its intervals all but unchanged. */
#pragma once

#include "analysis/spill.h"
#include "analysis/times.h"

enum {
    FADE = 100000
};

/* All zero is no jump. */
struct stairs {
    /* Both fields ascend. From `time` on, a time t is shifted by height - t / FADE, if by any. */
    struct step {
        nanoseconds time;
        nanoseconds height;
    } * steps;
    size_t count;
    size_t capacity;
};

nanoseconds stairs_shift(const struct stairs *stairs, nanoseconds time);

static inline nanoseconds stairs_apply(const struct stairs *stairs, nanoseconds time)
{
    return stairs->count ? time_clamp(time + stairs_shift(stairs, time)) : time;
}

/* Makes `time` come out as `target`, which is later than it does so far. Long stairs live in
 * `spill`, and nothing is raised once that has failed. */
void stairs_raise(struct stairs *stairs, nanoseconds time, nanoseconds target,
                  struct spill *spill);

void stairs_free(struct stairs *stairs);
