/* Shares nodes and routers out among workers: runs of routers with equally many ranks. */
#include <stdlib.h>

#include "replay/network/motion.h"

/* The least time from an event until one that it causes at another router, or without routers at
 * another node. */
static picoseconds shortest_delay(const struct network *network)
{
    const struct hardware *hardware = network->hardware;
    if (!hardware->routers)
        return hardware->min_latency;
    picoseconds least = TIME_LIMIT;
    for (enum link_kind kind = LINK_LOCAL; kind <= LINK_GLOBAL; kind++) {
        const struct link_class *class = &hardware->classes[kind];
        if (class->name && network->model == MODEL_PACKET)
            least = MIN(least, MIN(class->credit,
                                   class->delay + time_of(class->per_byte * MIN_WIRE_BYTES)));
        else if (class->name)
            least = MIN(least, class->delay);
    }
    return least;
}

static void share_nodes(struct fabric *fabric, const struct fabric_plan *plan)
{
    const struct network *network = fabric->network;
    uint32_t units = network->nodes / network->router_nodes;
    uint32_t *ranks = NEW(uint32_t, units);
    for (size_t i = 0; i < plan->slot_count; i++)
        ranks[fabric->slots[plan->slots[i]].node / network->router_nodes]++;
    uint64_t before = 0;
    uint64_t workers = fabric->worker->count;
    for (uint32_t unit = 0; unit < units; before += ranks[unit++]) {
        /* Routers past the last rank carry only detours. */
        uint64_t owner = before < plan->slot_count
                             ? before * workers / plan->slot_count
                             : unit * network->router_nodes / network->group_nodes % workers;
        for (uint32_t i = 0; i < network->router_nodes; i++)
            fabric->node_owners[unit * network->router_nodes + i] = (uint32_t)owner;
    }
    free(ranks);
}

void partition_fabric(struct fabric *fabric, const struct fabric_plan *plan)
{
    const struct hardware *hardware = fabric->hardware;
    fabric->node_owners = NEW(uint32_t, hardware->nodes);
    fabric->lookahead = shortest_delay(fabric->network);
    if (fabric->worker->count == 1 || fabric->lookahead == 0) {
        fabric->lookahead = TIME_LIMIT;
        return;
    }
    share_nodes(fabric, plan);
    fabric->router_owners = NEW(uint32_t, fabric->network->routers);
    for (uint32_t i = 0; i < fabric->network->routers; i++) {
        uint32_t home = hardware->home[i % hardware->routers];
        fabric->router_owners[i] =
            home == NONE
                ? i % fabric->worker->count
                : fabric->node_owners[hardware_on_rail(hardware, home, i / hardware->routers)];
    }
}
