/* Finds the grid that a program's point-to-point messages follow. */
#pragma once

#include "analysis/analysis.h"

enum {
    MOST_INFERRED_DIMENSIONS = 4
};

struct inference {
    uint32_t dimension_count;
    uint32_t sizes[MOST_INFERRED_DIMENSIONS];
    bool periodic[MOST_INFERRED_DIMENSIONS];
    /* For each rank, `dimension_count` coordinates, or -1 if it is not on the grid. Release with
     * free(). */
    int32_t *points;
    double share; /* of the bytes, or of the messages if those are empty, between neighbours */
};

/* False if no grid fits. */
bool infer_grid(struct inference *inference, uint32_t ranks, const struct pair *pairs,
                size_t pair_count);
