/* What the two steps of `optimize` share: the job's graph, and the slots that it may use. */
#pragma once

#include "replay/placement/scheme.h"

struct edge {
    uint32_t rank;
    float weight; /* the bytes both ways, as a share of the mean */
};

struct search {
    const struct network *network;
    uint32_t ranks;
    size_t *first_edge; /* by rank, with one more */
    struct edge *edges;
    struct keyed *seats; /* slots, as items, in the order of their nodes, which are the keys */
    uint32_t seat_count;
    uint8_t *distances; /* by two routers, 0 until asked for; NULL if there are too many */
    uint64_t random;
};

uint32_t search_distance(struct search *search, uint32_t node, uint32_t other);

/* Fills `seats`, by rank, by halving the ranks and the seats together, again and again. */
void search_bisect(struct search *search, uint32_t *seats);

/* Moves each rank to one of two sides. */
struct cut {
    const uint32_t *ranks;
    uint32_t count;
    uint32_t wanted; /* on side 0 */
    double apart;    /* what a unit of weight between the sides costs */
    /* These are by rank. */
    const uint32_t *parts; /* equal for the ranks of this cut, and for no others */
    const double *pull;    /* what side 0 costs more than side 1, for the edges to other parts */
    uint8_t *sides;
};

struct cutter *cutter_new(struct search *search);
void cutter_cut(struct cutter *cutter, const struct cut *cut);
void cutter_free(struct cutter *cutter);
