/* One worker's state during an analysis, and the passes that work on it, in their order:
 *
 * 1. The matcher reads the trace. Partners become notes of possible waits (waits.c); notes and
 *    timelines are spilled by window of time (notes.c).
 * 2. The workers agree on a call tree (call_tree.c).
 * 3. Forward over the windows, the notes become waits and short-term costs (causes/forward.c).
 * 4. Backward over them come long-term costs and the critical path (causes/backward.c).
 * 5. The first worker collects the result (results.c). */
#pragma once

#include "analysis/ledger.h"
#include "analysis/match/matcher.h"
#include "analysis/observer.h"
#include "base/progress.h"

/* The calls entered from the previous window's horizon up to this one's. */
struct window {
    nanoseconds horizon;
    struct extent timeline; /* read in that round, which may reach past the horizon */
    uint32_t notes;         /* the newest of its blocks, or NONE */
    struct extent links;    /* the waits that calls in the window caused */
    struct extent delays;
};

struct note_block {
    struct extent extent;
    uint32_t older;
};

/* A call path as the workers know it, before there is a profile. */
struct tree_node {
    uint32_t parent;
    uint32_t site;
    uint32_t kind;
};

/* How a location stands after its last wait. */
struct finish {
    uint32_t waits;
    nanoseconds resumed; /* when that wait ended, or when the critical path may begin */
};

struct engine {
    const struct trace *trace;
    const struct analysis_options *options;
    struct worker *worker;
    struct progress progress;
    struct spill spill;
    struct matcher matcher;
    struct arena arena;
    ARRAY(struct window) windows;
    ARRAY(struct note_block) note_blocks;
    ARRAY(struct tree_node) tree;
    struct finish *finishes; /* by own location */
    struct ledger ledger;
    uint64_t violations;
};

static inline struct slot *engine_slot(const struct engine *engine, uint32_t location,
                                       uint32_t slot)
{
    return &matcher_thread(&engine->matcher, location)->slots.items[slot];
}

static inline uint32_t engine_rank(const struct engine *engine, uint32_t location)
{
    return engine->trace->locations.items[location].rank;
}

/* Every worker calls each of these. */
MUST_CHECK bool waits_find(struct engine *engine, struct error *error);
void totals_apply(struct engine *engine);
void call_tree_agree(struct engine *engine);
void causes_forward(struct engine *engine);
void causes_backward(struct engine *engine);

/* `result` starts as zeros, and means something on the first worker only. */
void results_gather(struct engine *engine, struct analysis *result);

/* On the first worker: adds the call tree, and fills in the imbalance of the critical path. */
void call_tree_define(const struct engine *engine, struct profile *profile);
void imbalance_compute(struct profile *profile);
