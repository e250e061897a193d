/* Turns a capture into the trees of the lanes, and notes on the way what stands out. */
#pragma once

#include "view/index/capture.h"
#include "view/index/course.h"

struct instance_span {
    nanoseconds begin;
    nanoseconds duration; /* 0 if there is none */
    uint32_t lane;
};

struct timeline {
    struct forest forest; /* as in struct index */
    ARRAY(struct mark) marks;
    struct instance_span *longest; /* the longest piece of each path */
    struct burst_total {
        uint64_t count;
        nanoseconds time;
    } bursts[BURST_CLASSES];
    struct course idle;  /* in paths of USE_IDLE */
    struct course tasks; /* at work within a task */
};

/* Works on as many threads as the analysis did. The run lasts from `begin` to `end`. Free the
 * timeline whatever this returns. */
MUST_CHECK bool timeline_grow(struct timeline *timeline, struct capture *capture,
                              const struct profile *profile, const struct path *paths,
                              nanoseconds begin, nanoseconds end, bool progress,
                              struct error *error);

void timeline_free(struct timeline *timeline);
