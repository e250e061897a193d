#include "analysis/grids/infer.h"

bool infer_grid(struct inference *inference, uint32_t ranks, const struct pair *pairs,
                size_t pair_count)
{
    (void)inference, (void)ranks, (void)pairs, (void)pair_count;
    return false;
}
