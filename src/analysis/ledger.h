/* A ledger sums up the waits of one worker's locations in the ways that a profile cannot: by who
 * waited for whom, and by their worst instances. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/match/match.h"

/* A rank's heaviest causes. A newcomer replaces the lightest and inherits its weight, so that no
 * cause with more than a CAUSES_KEPT-th of the waiting is ever lost. */
struct causes {
    uint32_t count;
    uint32_t ranks[CAUSES_KEPT];
    nanoseconds weights[CAUSES_KEPT];
    nanoseconds inherited[CAUSES_KEPT];
    nanoseconds waiting; /* for all causes */
};

struct ledger {
    const struct trace *trace;
    const struct analysis_options *options;
    uint32_t first_rank;
    struct causes *causes;        /* by own rank */
    nanoseconds *caused;          /* by rank */
    nanoseconds *component_waits; /* NULL without components */
    ARRAY(struct pair) pairs;     /* with `waiting` only */
    struct map pair_ids;
    ARRAY(struct worst_wait) worst; /* with a slot as `cause_path` */
    struct map worst_ids;
};

void ledger_init(struct ledger *ledger, const struct trace *trace,
                 const struct analysis_options *options, uint32_t first_rank, uint32_t rank_count);

/* A location's waits must come in their order. */
void ledger_add(struct ledger *ledger, enum wait_kind kind, uint32_t path, const struct call *call,
                const struct call *cause, nanoseconds wait);

/* Adds `other` to `worst`, which has the same kind and path. */
void worst_wait_merge(struct worst_wait *worst, const struct worst_wait *other);

void ledger_free(struct ledger *ledger);
