/* Halves a graph: one side grows from a seed, and Fiduccia and Mattheyses' passes then mend the
 * border. The best of a few starts wins. */
#include <stdlib.h>

#include "replay/placement/search.h"

enum {
    MAX_STARTS = 8,
    MAX_PASSES = 8,
    PATIENCE = 200,       /* moves without a better cut that end a pass */
    EDGE_BUDGET = 1 << 20 /* the job's edges times the starts */
};

/* Below this, a gain is rounding. */
#define EPSILON 1e-6

struct offer {
    double gain;
    uint32_t order; /* the earlier wins a tie, so that a side grows evenly */
    uint32_t rank;
};

struct cutter {
    struct search *search;
    const struct cut *cut;
    uint8_t *sides; /* by rank, as are the next two */
    bool *moved;
    double *gains;
    uint32_t *moves;
    ARRAY(struct offer) heaps[2]; /* by side; offers that are out of date stay in */
    uint32_t order;
};

struct cutter *cutter_new(struct search *search)
{
    struct cutter *cutter = NEW(struct cutter, 1);
    *cutter = (struct cutter){.search = search,
                              .sides = NEW(uint8_t, search->ranks),
                              .moved = NEW(bool, search->ranks),
                              .gains = NEW(double, search->ranks),
                              .moves = NEW(uint32_t, search->ranks)};
    return cutter;
}

void cutter_free(struct cutter *cutter)
{
    free(cutter->sides);
    free(cutter->moved);
    free(cutter->gains);
    free(cutter->moves);
    free(cutter->heaps[0].items);
    free(cutter->heaps[1].items);
    free(cutter);
}

static bool better(const struct offer *one, const struct offer *other)
{
    return one->gain != other->gain ? one->gain > other->gain : one->order < other->order;
}

static void offer(struct cutter *cutter, uint32_t rank)
{
    struct offer added = {cutter->gains[rank], cutter->order++, rank};
    uint8_t side = cutter->sides[rank];
    size_t at = cutter->heaps[side].count;
    ARRAY_PUSH(cutter->heaps[side], added);
    struct offer *heap = cutter->heaps[side].items;
    for (; at && better(&added, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = added;
}

/* The rank of a side whose move gains most, or NONE. */
static uint32_t take_best(struct cutter *cutter, uint8_t side)
{
    struct offer *heap = cutter->heaps[side].items;
    while (cutter->heaps[side].count) {
        struct offer top = heap[0];
        size_t count = --cutter->heaps[side].count;
        size_t at = 0;
        for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
            child += better(&heap[child + 1], &heap[child]);
            if (!better(&heap[child], &heap[count]))
                break;
            heap[at] = heap[child];
        }
        heap[at] = heap[count];
        if (!cutter->moved[top.rank] && top.gain == cutter->gains[top.rank])
            return top.rank;
    }
    return NONE;
}

/* Works out all gains anew, and returns the cut's cost. */
static double survey(struct cutter *cutter)
{
    const struct search *search = cutter->search;
    const struct cut *cut = cutter->cut;
    double cost = 0;
    cutter->heaps[0].count = cutter->heaps[1].count = 0;
    for (uint32_t i = 0; i < cut->count; i++) {
        uint32_t rank = cut->ranks[i];
        double weights[2] = {0, 0};
        for (size_t j = search->first_edge[rank]; j < search->first_edge[rank + 1]; j++)
            if (cut->parts[search->edges[j].rank] == cut->parts[rank])
                weights[cutter->sides[search->edges[j].rank]] += search->edges[j].weight;
        double to_one = cut->pull[rank] + cut->apart * (weights[1] - weights[0]);
        cost += cutter->sides[rank] ? 0 : cut->pull[rank] + cut->apart * weights[1];
        cutter->gains[rank] = cutter->sides[rank] ? -to_one : to_one;
        cutter->moved[rank] = false;
        offer(cutter, rank);
    }
    return cost;
}

static void move(struct cutter *cutter, uint32_t rank)
{
    const struct search *search = cutter->search;
    const struct cut *cut = cutter->cut;
    cutter->sides[rank] ^= 1;
    cutter->moved[rank] = true;
    for (size_t j = search->first_edge[rank]; j < search->first_edge[rank + 1]; j++) {
        uint32_t other = search->edges[j].rank;
        if (cut->parts[other] != cut->parts[rank] || cutter->moved[other])
            continue;
        double change = 2 * cut->apart * search->edges[j].weight;
        cutter->gains[other] += cutter->sides[other] == cutter->sides[rank] ? -change : change;
        offer(cutter, other);
    }
}

/* Moves ranks both ways in turn, and keeps the moves up to the best cut. Returns their gain. */
static double mend(struct cutter *cutter)
{
    double gain = 0;
    double best = 0;
    uint32_t count = 0;
    uint32_t kept = 0;
    for (uint32_t rank; count < kept + MAX(PATIENCE, cutter->cut->count / 8) &&
                        (rank = take_best(cutter, count % 2)) != NONE;) {
        gain += cutter->gains[rank];
        move(cutter, rank);
        cutter->moves[count++] = rank;
        if (count % 2 == 0 && gain > best + EPSILON) {
            best = gain;
            kept = count;
        }
    }
    while (count > kept)
        cutter->sides[cutter->moves[--count]] ^= 1;
    return best;
}

/* The first start keeps the ranks' own order, which often has meaning. The second follows the
 * other parts' pull, and the rest grow from a random rank. */
static void start(struct cutter *cutter, uint32_t number)
{
    const struct cut *cut = cutter->cut;
    for (uint32_t i = 0; i < cut->count; i++)
        cutter->sides[cut->ranks[i]] = number || i >= cut->wanted;
    if (!number)
        return;
    survey(cutter);
    for (uint32_t i = 0; i < cut->wanted; i++)
        move(cutter, i || number == 1
                         ? take_best(cutter, 1)
                         : cut->ranks[draw_below(&cutter->search->random, cut->count)]);
}

void cutter_cut(struct cutter *cutter, const struct cut *cut)
{
    size_t edges = cutter->search->first_edge[cutter->search->ranks];
    size_t starts = MIN(MAX(EDGE_BUDGET / edges, 2), MAX_STARTS);
    double least = 0;
    cutter->cut = cut;
    for (uint32_t number = 0; number < starts; number++) {
        start(cutter, number);
        double cost = 0;
        double gain = 1;
        for (int pass = 0; pass < MAX_PASSES && gain > 0; pass++) {
            cost = survey(cutter);
            gain = mend(cutter);
            cost -= gain;
        }
        if (number && cost > least - EPSILON)
            continue;
        least = cost;
        for (uint32_t i = 0; i < cut->count; i++)
            cut->sides[cut->ranks[i]] = cutter->sides[cut->ranks[i]];
    }
}
