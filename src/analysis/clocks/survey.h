/* A survey boils a trace's ties down to bounds on how its clocks differ. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/clocks/bounds.h"

struct survey {
    bool by_rank; /* each rank has a clock of its own, rather than each node */
    uint32_t clock_count;
    uint32_t *clock_of; /* by rank */
    struct bounds bounds;
    ARRAY(uint32_t) * pairs_of; /* by clock */
    uint64_t violations;
    nanoseconds inner_violation; /* the largest between two ranks on one clock */
};

/* Reads the whole trace, with the same result for any workers. With no `options`, one thread reads
 * a sample from its start. Free the survey whatever this returns. */
MUST_CHECK bool survey_take(struct survey *survey, const struct trace *trace, bool by_rank,
                            const struct analysis_options *options, struct error *error);

void survey_free(struct survey *survey);
