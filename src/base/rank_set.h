/* Sets of ranks, and their written form: "0-3,8,10-12". */
#pragma once

#include <stdint.h>

#include "base/bytes.h"
#include "base/error.h"

struct rank_set {
    bool *has; /* one for each of the trace's ranks */
    uint32_t ranks;
};

/* Reads a list whose members must all be below `ranks`. */
MUST_CHECK bool rank_set_parse(struct rank_set *set, const char *text, uint32_t ranks,
                               struct error *error);

/* A set that was never parsed, or a null pointer, holds every rank. */
static inline bool rank_set_has(const struct rank_set *set, uint32_t rank)
{
    return !set || !set->has || (rank < set->ranks && set->has[rank]);
}

void rank_set_free(struct rank_set *set);

/* Prints ascending ranks as "rank 3" or "ranks 0-3,8"; after `most_runs` runs, " and N more". */
void rank_list_print(struct buffer *text, const uint32_t *ranks, size_t count, size_t most_runs);
