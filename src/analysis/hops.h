/* How far messages travel on a machine whose shape is a grid: a hop is a step along one axis, and
 * a periodic axis may be taken the short way round. */
#pragma once

#include "analysis/grids.h"

struct hop_class {
    uint64_t hops;
    uint64_t count;
    uint64_t bytes;
};

/* Release `classes.items` with free(). */
struct hops {
    ARRAY(struct hop_class) classes; /* those that occur, by ascending hops */
    uint64_t count;
    uint64_t unplaced; /* not in `count`, as an end has no coordinates on the machine */
    uint64_t most;
    double mean;
    double mean_by_bytes;
};

/* Of the point-to-point messages that a `picked` rank sends. */
void hops_of_messages(struct hops *hops, const struct grid *machine,
                      const struct analysis *analysis, const struct rank_set *picked);

/* Of the pairs of neighbouring points of an application's grid, each with its first location. */
void hops_of_neighbours(struct hops *hops, const struct grid *machine,
                        const struct grid *application, const struct trace *definitions);
