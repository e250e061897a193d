/* Builds a topology whose threads are placed one by one, for the readers of all formats. */
#pragma once

#include "model/trace.h"
#include "store/limits.h"

/* The name and the dimensions live as long as the trace. Release `places.items` with free(). */
struct topology_plan {
    const char *name;
    const struct dimension *dimensions;
    uint32_t dimension_count;
    ARRAY(struct grid_place) places;
};

/* A later place of a location replaces an earlier. A point outside the grid is ignored. */
void topology_plan_place(struct topology_plan *plan, struct trace *trace, uint32_t location,
                         const int32_t *point);

/* Adds the topology to the trace, on a communicator of all ranks. */
void topology_plan_add(struct topology_plan *plan, struct trace *trace);

/* A communicator of all ranks in their order. If there is none, it adds one of this name. */
uint32_t topology_all_ranks(struct trace *trace, const char *name);

/* A location's point among places that ascend by location, or NULL. */
const int32_t *grid_place_find(const struct grid_place *places, size_t count, uint32_t location);
