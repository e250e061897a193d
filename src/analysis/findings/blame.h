/* Blame shares out the time that a component's ranks wait for each other among the ranks and
 * places that cause it. Times are in seconds. */
#pragma once

#include "analysis/findings/inquiry.h"

struct blame {
    const struct inquiry *inquiry;
    const struct breakdown *breakdown;
    const struct component *component;
    double *useful;   /* by rank, like the next two */
    double *weight;   /* the part of its delay costs that is still to be explained */
    double *untraced; /* the cost of each second that it is busier than the mean */
};

/* False if there is too little waiting for a finding. Free it either way. */
bool blame_init(struct blame *blame, const struct inquiry *inquiry);
void blame_free(struct blame *blame);

/* A new array of what each rank's time at a place costs, of what is still to be explained. */
double *blame_costs(const struct blame *blame, uint32_t place);

/* The mean over the component's ranks that are not among `some`. */
double blame_mean_of_others(const struct blame *blame, const double *by_rank,
                            const struct component *some);

/* Ends a finding with "WHO in PLACE", where its waiting shows, and any advice on that wait. */
void blame_name_waiting(const struct blame *blame, struct finding *finding, const char *who);

/* Reports them, and takes their ranks out of the blame. */
void find_slow_nodes(struct blame *blame);

static inline size_t member_count(const struct blame *blame)
{
    return blame->component->ranks.count;
}

static inline uint32_t member(const struct blame *blame, size_t position)
{
    return blame->component->ranks.items[position];
}
