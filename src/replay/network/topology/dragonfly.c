/* The plain dragonfly: a routers a group, all linked; a/2 nodes and a/2 global links a router; and
 * as many groups as give one link between each two. */
#include "replay/network/topology/groups.h"

enum {
    MAX_ROUTERS = 64
};

/* The router of a group that has the link to another. */
static uint32_t gateway(const struct groups *groups, uint32_t group, uint32_t other)
{
    return group * groups->size + (other == groups->count - 1 ? group : other) % groups->size;
}

static bool read_keys(struct hardware *hardware, struct settings *settings, struct block *block)
{
    struct groups *groups = groups_new(hardware);
    uint32_t size = settings_count(settings, "num_routers", 4, 2, MAX_ROUTERS);
    if (size < 2 || size % 2)
        return settings_refuse(settings, "num_routers", "num_routers is %u, but must be even",
                               size);
    groups->size = groups->leaves = size;
    groups->count = size * size / 2 + 1;
    hardware->router_nodes = block->nodes = size / 2;
    block->repetitions = size * groups->count;
    hardware_read_group_classes(hardware, settings, 50);
    groups_read_routing(hardware, settings);

    struct wires *local = &groups->local;
    struct wires *global = &groups->global;
    local->items = ARENA_NEW(&hardware->arena, struct wire, (size_t)size * size);
    global->items =
        ARENA_NEW(&hardware->arena, struct wire, (size_t)groups->count * groups->count);
    for (uint32_t from = 0; from < groups->count; from++) {
        for (uint32_t to = 0; to < groups->count; to++) {
            if (from != to && from < size && to < size)
                local->items[local->count++] = (struct wire){from, to};
            if (from != to)
                global->items[global->count++] =
                    (struct wire){gateway(groups, from, to), gateway(groups, to, from)};
        }
    }
    return groups_measure(hardware, settings);
}

const struct topology topology_dragonfly = {.name = "dragonfly",
                                            .router_key = "modelnet_dragonfly_router",
                                            .shape_keys = " num_routers ",
                                            .chunk_size = 512,
                                            .read = read_keys,
                                            .wire = groups_wire,
                                            .finish = groups_index_gates,
                                            .route = groups_route,
                                            .span = groups_span};
