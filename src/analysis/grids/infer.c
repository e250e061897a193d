/* Most programs number their grid row by row, so every such grid is tried first. That also finds
 * stencils with diagonals. Other numberings are left to unfold.c. */
#include "analysis/grids/infer.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/grids/traffic.h"

struct search {
    struct traffic traffic;
    uint32_t *places; /* each rank's among those that take part, or NONE */
    uint32_t members;
    uint32_t *strides; /* how many links span each difference of places */
    struct inference candidate;
    struct inference best;
    double best_score;
};

/* Of grids that explain the same, one in rank order wins, and then the one with fewer axes. */
static void consider(struct search *search, bool in_rank_order)
{
    const double margin = 1e-9;
    double score = traffic_judge(&search->traffic, &search->candidate);
    bool simpler = in_rank_order && score > search->best_score - margin &&
                   search->candidate.dimension_count < search->best.dimension_count;
    if (score > search->best_score + margin || simpler) {
        int32_t *spare = search->best.points;
        search->best = search->candidate;
        search->best_score = score;
        search->candidate.points = spare;
    }
}

/* `sizes` has the fastest dimension first. */
static void try_rows(struct search *search, const uint32_t *sizes, uint32_t count)
{
    struct inference *grid = &search->candidate;
    grid->dimension_count = count;
    for (uint32_t i = 0; i < count; i++)
        grid->sizes[count - 1 - i] = sizes[i];
    for (size_t rank = 0; rank < search->traffic.ranks; rank++) {
        uint32_t rest = search->places[rank];
        for (uint32_t i = 0; i < count; rest /= sizes[i++])
            grid->points[(rank + 1) * count - 1 - i] =
                search->places[rank] == NONE ? -1 : (int32_t)(rest % sizes[i]);
    }
    consider(search, true);
}

static void try_factors(struct search *search, uint32_t *sizes, uint32_t count, uint32_t stride)
{
    uint32_t rest = search->members / stride;
    if (rest == 1) {
        try_rows(search, sizes, count);
        return;
    }
    /* An axis has at least one link for every two ranks. */
    if (count == MOST_INFERRED_DIMENSIONS || search->strides[stride] < search->members / 3)
        return;
    for (sizes[count] = 2; sizes[count] <= rest; sizes[count]++)
        if (rest % sizes[count] == 0)
            try_factors(search, sizes, count + 1, stride * sizes[count]);
}

/* Leaves out the silent ranks, and the one that is `aside`. */
static void try_rank_order(struct search *search, uint32_t aside)
{
    const struct traffic *traffic = &search->traffic;
    memset(search->places, 0, traffic->ranks * sizeof *search->places);
    memset(search->strides, 0, traffic->ranks * sizeof *search->strides);
    const struct link *end = traffic->links.items + traffic->links.count;
    for (const struct link *link = traffic->links.items; link < end; link++)
        search->places[link->low] = search->places[link->high] = 1;
    search->members = 0;
    for (uint32_t rank = 0; rank < traffic->ranks; rank++)
        search->places[rank] = search->places[rank] && rank != aside ? search->members++ : NONE;
    for (const struct link *link = traffic->links.items; link < end; link++)
        if (link->low != aside && link->high != aside)
            search->strides[search->places[link->high] - search->places[link->low]]++;
    uint32_t sizes[MOST_INFERRED_DIMENSIONS];
    if (search->members > 1)
        try_factors(search, sizes, 0, 1);
}

static void try_all(struct search *search)
{
    static const double faint[] = {0, 0.01, 0.05, 0.2, 0.5};
    /* A first or last rank may be a master beside the grid. */
    const uint32_t aside[] = {NONE, 0, search->traffic.ranks - 1};
    for (size_t i = 0; i < COUNT_OF(aside); i++)
        try_rank_order(search, aside[i]);
    for (size_t i = 0; i < COUNT_OF(faint) && search->best_score < NEARLY_ALL; i++)
        if (traffic_unfold(&search->traffic, faint[i], &search->candidate))
            consider(search, false);
}

bool infer_grid(struct inference *inference, uint32_t ranks, const struct pair *pairs,
                size_t pair_count)
{
    size_t coordinates = (size_t)ranks * MOST_INFERRED_DIMENSIONS;
    struct search search = {.places = NEW(uint32_t, ranks),
                            .strides = NEW(uint32_t, ranks),
                            .candidate.points = NEW(int32_t, coordinates),
                            .best.points = NEW(int32_t, coordinates)};
    /* One gathering of the results can outweigh the bytes of a short run, but not its messages. */
    for (int by_bytes = 1; by_bytes >= 0 && search.best_score == 0; by_bytes--)
        if (traffic_gather(&search.traffic, ranks, pairs, pair_count, by_bytes)) {
            try_all(&search);
            free(search.traffic.links.items);
        }
    free(search.places);
    free(search.strides);
    free(search.candidate.points);
    *inference = search.best;
    if (search.best_score == 0)
        free(search.best.points);
    return search.best_score > 0;
}
