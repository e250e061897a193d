/* The grids of an input are all its topologies in one form, with coordinates by location: those
 * that it declares, one inferred from its messages, and the two that every input has. See
 * docs/topology.md. */
#pragma once

#include "analysis/analysis.h"
#include "model/topology.h"

/* A list of grids is in this order. */
enum grid_origin {
    GRID_DECLARED, /* by a Cartesian communicator, the program or a file */
    GRID_INFERRED, /* from who sends to whom */
    GRID_THREADS,  /* Process x Thread */
    GRID_CORES,    /* Node x Core */
    GRID_ORIGINS
};

struct grid {
    const char *name; /* not empty, and unique in its list */
    enum grid_origin origin;
    const char *note; /* how it came about, in a few words, or "" */
    const struct dimension *dimensions;
    uint32_t dimension_count;
    /* By ascending location. Locations may share a point, and some may be on none. */
    const struct grid_place *places;
    uint32_t place_count;
};

/* Its strings and points may be those of the definitions, which must outlive it. */
struct grids {
    ARRAY(struct grid) list;
    struct arena arena;
};

/* `analysis` may be NULL, as for a .cubex; then nothing is inferred. */
void grids_find(struct grids *grids, const struct trace *definitions,
                const struct analysis *analysis);

void grids_free(struct grids *grids);

/* "declared", "inferred", "threads" or "cores". */
const char *grid_origin_name(enum grid_origin origin);

/* A location's coordinates, or NULL. */
static inline const int32_t *grid_point(const struct grid *grid, uint32_t location)
{
    return grid_place_find(grid->places, grid->place_count, location);
}

/* Those of a rank's first thread that has any, or NULL. */
const int32_t *grid_rank_point(const struct grid *grid, const struct trace *definitions,
                               uint32_t rank);
