#include "replay/network/topology/grid.h"

struct grid *grid_read(struct hardware *hardware, struct settings *settings)
{
    static const char *const routings[] = {"static", "adaptive", NULL};
    struct grid *grid = hardware->shape = ARENA_NEW(&hardware->arena, struct grid, 1);
    grid->dimensions = settings_counts(settings, "dim_length", grid->lengths, GRID_MAX_DIMENSIONS,
                                       NETWORK_MAX_SLOTS);
    uint32_t claimed =
        settings_count(settings, "n_dims", grid->dimensions, 1, GRID_MAX_DIMENSIONS);
    if (!settings->failed && claimed != grid->dimensions &&
        settings_find(settings, "n_dims")->origin >= settings_find(settings, "dim_length")->origin)
        settings_refuse(settings, "n_dims", "n_dims is %u, but dim_length has %u lengths", claimed,
                        grid->dimensions);
    hardware->sides = grid->lengths;
    hardware->side_count = grid->dimensions;
    grid->routers = 1;
    for (uint32_t i = 0; i < grid->dimensions; i++)
        grid->routers *= grid->lengths[i];
    grid->adaptive = hardware_read_routing(hardware, settings, routings);
    return grid;
}

uint32_t grid_plane(const struct grid *grid)
{
    return (uint32_t)grid->routers / grid->lengths[grid->dimensions - 1];
}

bool grid_adapt(const struct hardware *hardware, const struct gauges *gauges,
                const uint32_t *links, uint32_t count, struct hop *hop)
{
    uint32_t least = UINT32_MAX;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t *used = &gauges->used[(size_t)links[i] * hardware->channels];
        for (uint8_t channel = 1; channel < hardware->channels; channel++) {
            if (gauges->loads[links[i]] < least &&
                used[channel] < hardware->classes[LINK_LOCAL].room) {
                least = gauges->loads[links[i]];
                *hop = (struct hop){links[i], channel, false};
            }
        }
    }
    return least != UINT32_MAX;
}
