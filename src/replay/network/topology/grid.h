/* What the torus and the express mesh share: routers on a grid, the first dimension fastest, and
 * routes that correct one dimension a hop. */
#pragma once

#include "replay/network/hardware.h"

enum {
    GRID_MAX_DIMENSIONS = 16
};

struct grid {
    uint32_t dimensions;
    uint32_t lengths[GRID_MAX_DIMENSIONS];
    double routers;
    uint32_t gap;
    bool adaptive;
};

/* Reads n_dims, dim_length and routing into the hardware's shape. */
struct grid *grid_read(struct hardware *hardware, struct settings *settings);

/* The routers that share their last coordinate. */
uint32_t grid_plane(const struct grid *grid);

/* Of `count` links that bring a chunk closer, the least loaded with room in a channel above 0.
 * False if there is none: a chunk may wait only on channel 0, whose routes cannot deadlock. */
bool grid_adapt(const struct hardware *hardware, const struct gauges *gauges,
                const uint32_t *links, uint32_t count, struct hop *hop);
