/* Synthetic runs whose every time follows from a formula (docs/report.md gives them). A rank's
 * events are computed as its cursor asks for them, so memory grows only with the ranks. */
#pragma once

#include "base/rank_set.h"
#include "model/trace.h"

/* In the order of SYNTH_PATTERN_NAMES. */
enum synth_pattern {
    SYNTH_HALO3D,
    SYNTH_ALLTOALL,
    SYNTH_ALLREDUCE,
    SYNTH_RING,
    SYNTH_RANDOM,
    SYNTH_PATTERNS
};

#define SYNTH_PATTERN_NAMES "halo3d|alltoall|allreduce|ring|random"

struct synth_plan {
    enum synth_pattern pattern;
    uint32_t ranks; /* at least 1, like `steps` and `ranks_per_node` */
    uint32_t steps;
    uint32_t ranks_per_node;
    uint64_t bytes; /* of a message, or of a collective's block */
    uint64_t seed;
    nanoseconds work;            /* at the start of each step */
    const struct rank_set *slow; /* ranks that work `slow_by` longer, or NULL */
    nanoseconds slow_by;
    /* Node n's clock is ahead by (n mod 8) times the offset, and fast by as many drifts. */
    nanoseconds clock_offset;
    uint32_t clock_drift_ppm;
};

/* Steps of 100 us and 1 KiB on nodes of 16 ranks, with no fault planted. */
struct synth_plan synth_default_plan(enum synth_pattern pattern, uint32_t ranks, uint32_t steps);

/* The run as a trace, or NULL if it is too large. Nothing of `plan` is used afterwards. */
struct trace *synth_open(const struct synth_plan *plan, struct error *error);
