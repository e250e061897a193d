/* An express mesh: along each dimension a router is linked to those 1, 1 + gap, 1 + 2 gap, ...
 * away. With a gap of 1 that is HyperX. Routes never overshoot, so going dimension by dimension
 * cannot deadlock; adaptive routing falls back on that in channel 0. */
#include "replay/network/topology/grid.h"

/* How many links go one way from a router with `room` others on that side. */
static uint32_t links_towards(const struct grid *grid, uint32_t room)
{
    return (room + grid->gap - 1) / grid->gap;
}

/* A router's links: its nodes', then in each dimension those down and those up, nearest first. */
static void wire(struct hardware *hardware, uint32_t router)
{
    const struct grid *grid = hardware->shape;
    hardware_attach(hardware, router, router * hardware->router_nodes);
    for (uint32_t i = 0, stride = 1; i < grid->dimensions; stride *= grid->lengths[i++]) {
        uint32_t at = router / stride % grid->lengths[i];
        for (uint32_t step = 1; step <= at; step += grid->gap)
            hardware_connect(hardware, router, router - step * stride, LINK_LOCAL);
        for (uint32_t step = 1; at + step < grid->lengths[i]; step += grid->gap)
            hardware_connect(hardware, router, router + step * stride, LINK_LOCAL);
    }
}

static bool read_keys(struct hardware *hardware, struct settings *settings, struct block *block)
{
    static const struct class_keys node = {"injection", "cn_bandwidth", 5.25,
                                           GIB_PER_S,   "cn_vc_size",   65536};
    static const struct class_keys link = {"link",    "link_bandwidth", 5.25,
                                           GIB_PER_S, "vc_size",        32768};
    struct grid *grid = grid_read(hardware, settings);
    picoseconds delay = settings_delay(settings, "router_delay", 50);
    hardware_read_class(hardware, settings, LINK_INJECTION, &node, delay);
    hardware_read_class(hardware, settings, LINK_LOCAL, &link, delay);
    grid->gap = settings_count(settings, "gap", REQUIRED, 1, NETWORK_MAX_SLOTS);
    hardware->router_nodes = settings_count(settings, "num_cn", REQUIRED, 1, NETWORK_MAX_SLOTS);
    hardware->channels = settings_count(settings, "num_vcs", 1, 1, MAX_CHANNELS);
    if (grid->adaptive)
        hardware->channels = MAX(hardware->channels, 2);
    double ports = 0;
    for (uint32_t i = 0; i < grid->dimensions; i++)
        ports += links_towards(grid, grid->lengths[i]) + 1;
    if (!hardware_set_size(hardware, settings, "dim_length", grid->routers,
                           grid->routers * hardware->router_nodes, grid->routers * ports))
        return false;
    hardware->group_nodes = grid_plane(grid) * hardware->router_nodes;
    block->repetitions = hardware->routers;
    block->nodes = hardware->router_nodes;
    return true;
}

static struct hop route(const struct hardware *hardware, const struct gauges *gauges,
                        uint32_t router, struct chunk *chunk)
{
    const struct grid *grid = hardware->shape;
    uint32_t goal = chunk->to / hardware->router_nodes;
    uint32_t first = hardware->first_link[router] + hardware->router_nodes;
    uint32_t links[GRID_MAX_DIMENSIONS];
    uint32_t count = 0;
    links[0] = NONE;
    for (const uint32_t *length = grid->lengths; router != goal; length++) {
        uint32_t at = router % *length;
        uint32_t to = goal % *length;
        uint32_t down = links_towards(grid, at);
        if (to < at)
            links[count++] = first + (at - to - 1) / grid->gap;
        else if (to > at)
            links[count++] = first + down + (to - at - 1) / grid->gap;
        first += down + links_towards(grid, *length - 1 - at);
        router /= *length;
        goal /= *length;
    }
    struct hop hop = {links[0], 0, false};
    if (!grid->adaptive)
        hop.channel = (uint8_t)chunk_draw(chunk, 0, hardware->channels);
    else
        grid_adapt(hardware, gauges, links, count, &hop);
    return hop;
}

static struct span span(const struct hardware *hardware, uint32_t from, uint32_t to)
{
    const struct grid *grid = hardware->shape;
    uint32_t links = 0;
    for (const uint32_t *length = grid->lengths; from != to; from /= *length, to /= *length++) {
        uint32_t one = from % *length;
        uint32_t other = to % *length;
        if (one != other)
            links += 1 + (MAX(one, other) - MIN(one, other) - 1) % grid->gap;
    }
    return (struct span){links, 0};
}

const struct topology topology_express_mesh = {.name = "express_mesh",
                                               .router_key = "modelnet_express_mesh_router",
                                               .shape_keys = " dim_length num_cn ",
                                               .chunk_size = 512,
                                               .read = read_keys,
                                               .wire = wire,
                                               .route = route,
                                               .span = span};
