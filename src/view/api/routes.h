/* The routes that work something out. Each writes the request's answer, or fails it. */
#pragma once

#include "view/api/request.h"

enum {
    MOST_MERGE = 31 /* of a tile's rows, and of the matrix */
};

/* The tile that a request names. */
struct tile {
    const uint32_t *starts; /* of the groups that are its rows */
    uint32_t group_count;
    unsigned merge;
    unsigned shift;
    uint32_t first_row;
    uint32_t end_row;
    struct area area;
};

MUST_CHECK bool tile_parse(struct request *request, struct tile *tile);

/* The first lane of a row; after the last row, the number of lanes. */
static inline uint32_t tile_row_start(const struct tile *tile, uint32_t row)
{
    return tile->starts[MIN((uint64_t)row << tile->merge, tile->group_count)];
}

/* tile.c */
void route_tile(struct request *request);
void route_strip(struct request *request);

/* tiles.c */
void route_tiles(struct request *request);

/* overlay.c */
void route_overlay(struct request *request);

/* details.c */
void route_at(struct request *request);
void route_interval(struct request *request);
void route_find(struct request *request);

/* sums.c */
void route_values(struct request *request);
void route_matrix(struct request *request);

/* layers.c */
void route_cfg(struct request *request);
