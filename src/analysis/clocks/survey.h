/* A survey boils a trace's ties down to bounds on how its clocks differ, in memory that grows with
 * the number of clocks only. */
#pragma once

#include "model/trace.h"

enum {
    HULL_CORNERS = 12
};

/* The lower convex hull of some points, by time: all that matters to a line that must pass below
 * them. */
struct hull {
    uint32_t count;
    struct corner {
        nanoseconds time;
        nanoseconds delay;
    } corners[HULL_CORNERS + 1];
};

/* The traffic between two clocks. hulls[s] is what clocks[s] sends. A point is a time on
 * clocks[0], and how long a message seemed to take then. */
struct traffic {
    uint32_t clocks[2];
    struct hull hulls[2];
};

struct survey {
    bool by_rank; /* each rank has a clock of its own, rather than each node */
    uint32_t clock_count;
    uint32_t *clock_of; /* by rank */
    ARRAY(struct traffic) pairs;
    ARRAY(uint32_t) * pairs_of; /* by clock */
    uint64_t violations;
    nanoseconds inner_violation; /* the largest between two ranks on one clock */
};

/* Reads the whole trace, or only a sample from its start. Free the survey whatever this returns.
 */
MUST_CHECK bool survey_take(struct survey *survey, const struct trace *trace, bool by_rank,
                            bool sample, const char *tmp, struct error *error);

void survey_free(struct survey *survey);
