/* A torus, whose nodes are its routers. Channel 0 goes dimension by dimension, and stays free of
 * deadlock as no chunk enters a ring without leaving room for another. Adaptive routing adds a
 * channel on which any shortest way may be taken. */
#include "replay/network/topology/grid.h"

/* A router's links: its node's, then up and down in each dimension that is longer than 1. */
static void wire(struct hardware *hardware, uint32_t router)
{
    const struct grid *grid = hardware->shape;
    hardware_attach(hardware, router, router);
    for (uint32_t i = 0, stride = 1; i < grid->dimensions; stride *= grid->lengths[i++]) {
        uint32_t length = grid->lengths[i];
        uint32_t at = router / stride % length;
        uint32_t base = router - at * stride;
        if (length == 1)
            continue;
        hardware_connect(hardware, router, base + (at + 1) % length * stride, LINK_LOCAL);
        hardware_connect(hardware, router, base + (at + length - 1) % length * stride, LINK_LOCAL);
    }
}

static bool read_keys(struct hardware *hardware, struct settings *settings, struct block *block)
{
    static const struct class_keys keys = {"link",    "link_bandwidth", 2,
                                           GIB_PER_S, "buffer_size",    2048};
    const struct grid *grid = grid_read(hardware, settings);
    hardware_read_class(hardware, settings, LINK_LOCAL, &keys,
                        settings_delay(settings, "router_delay", 50));
    if (hardware->classes[LINK_LOCAL].room < 2)
        return settings_refuse(settings, "buffer_size",
                               "buffer_size must hold two chunks of %u bytes for any to enter a "
                               "ring; raise it or lower chunk_size",
                               hardware->chunk_size);
    hardware->classes[LINK_INJECTION] = (struct link_class){.name = "injection", .room = 1};
    hardware->classes[LINK_EJECTION] = (struct link_class){.name = "ejection", .room = 1};
    hardware->node_is_router = true;
    hardware->channels = grid->adaptive ? 2 : 1;
    if (!hardware_set_size(hardware, settings, "dim_length", grid->routers, grid->routers,
                           grid->routers * 2 * grid->dimensions))
        return false;
    hardware->group_nodes = grid_plane(grid);
    block->repetitions = hardware->routers;
    block->nodes = 1;
    return true;
}

/* The links that lead closer, in the order of dimensions. Exactly half way round both do, and the
 * one that does not wrap comes first. */
static uint32_t useful_links(const struct hardware *hardware, uint32_t router, uint32_t goal,
                             uint32_t *links)
{
    const struct grid *grid = hardware->shape;
    uint32_t up = hardware->first_link[router] + 1;
    uint32_t count = 0;
    for (const uint32_t *length = grid->lengths; router != goal; length++) {
        uint32_t at = router % *length;
        uint32_t to = goal % *length;
        uint32_t apart = at < to ? to - at : at - to;
        bool down = (to < at) != (2 * apart > *length);
        if (apart)
            links[count++] = up + down;
        if (2 * apart == *length)
            links[count++] = up + !down;
        up += *length > 1 ? 2 : 0;
        router /= *length;
        goal /= *length;
    }
    return count;
}

static struct hop route(const struct hardware *hardware, const struct gauges *gauges,
                        uint32_t router, struct chunk *chunk)
{
    const struct grid *grid = hardware->shape;
    uint32_t links[2 * GRID_MAX_DIMENSIONS];
    links[0] = NONE;
    uint32_t count = useful_links(hardware, router, chunk->to, links);
    struct hop hop;
    if (grid->adaptive && grid_adapt(hardware, gauges, links, count, &hop))
        return hop;
    /* `gate` is the port by which the chunk last went on channel 0. */
    uint32_t port = links[0] - hardware->first_link[router];
    hop = (struct hop){links[0], 0, chunk->channel != 0 || chunk->gate != port};
    chunk->gate = port;
    return hop;
}

static struct span span(const struct hardware *hardware, uint32_t from, uint32_t to)
{
    const struct grid *grid = hardware->shape;
    uint32_t links = 0;
    for (const uint32_t *length = grid->lengths; from != to; from /= *length, to /= *length++) {
        uint32_t apart = (from % *length + *length - to % *length) % *length;
        links += MIN(apart, *length - apart);
    }
    return (struct span){links, 0};
}

const struct topology topology_torus = {.name = "torus",
                                        .shape_keys = " dim_length ",
                                        .chunk_size = 128,
                                        .read = read_keys,
                                        .wire = wire,
                                        .route = route,
                                        .span = span};
