/* What the parts of the inference share: who talks to whom, and how well a grid explains it. */
#pragma once

#include "analysis/grids/infer.h"

/* A share of the traffic that leaves no room for a better grid. */
#define NEARLY_ALL 0.999

/* Both directions between two ranks, as a part of all traffic. */
struct link {
    uint32_t low;
    uint32_t high;
    double weight;
};

struct traffic {
    uint32_t ranks;
    ARRAY(struct link) links; /* heaviest first; those too light to matter may be missing */
};

/* traffic.c: weighs by bytes or by messages. False, with nothing to free, if there is no traffic
 * or it is spread wider than any grid's. */
bool traffic_gather(struct traffic *traffic, uint32_t ranks, const struct pair *pairs,
                    size_t count, bool by_bytes);

/* Takes a candidate's sizes and points, and sets `periodic` and `share`. Returns the part of the
 * traffic that goes one step along one axis, or 0 if the grid does not fit. */
double traffic_judge(const struct traffic *traffic, struct inference *candidate);

/* unfold.c: a candidate from the shape of the links alone, whatever the ranks' numbers. It drops
 * the links lighter than `faint` times the heaviest at either end. */
bool traffic_unfold(const struct traffic *traffic, double faint, struct inference *candidate);
