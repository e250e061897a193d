/* The network's nodes are put in order, each job takes a run of them, and its ranks are laid out
 * on those. */
#include <stdlib.h>
#include <unistd.h>

#include "base/units.h"
#include "replay/placement/scheme.h"

enum {
    CLUSTER_STRAYS = 5 /* one unit in so many leaves its place in a clustered allocation */
};

struct placer {
    const struct network *network;
    struct scheme scheme;
    struct keyed *nodes; /* those that may be used */
    uint32_t node_count;
    uint32_t taken;
    uint32_t unit_nodes;
    uint64_t random;
};

static int by_key(const void *one, const void *other)
{
    const struct keyed *a = one;
    const struct keyed *b = other;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->item, b->item);
}

void keyed_sort(struct keyed *items, size_t count)
{
    memory_sort(items, count, sizeof *items, by_key);
}

static uint32_t cores_of(const struct network *network, uint32_t node)
{
    uint32_t nodes = network->block_nodes;
    return (network->block_slots + nodes - 1 - node % nodes) / nodes;
}

static uint32_t slot_of(const struct network *network, uint32_t node, uint32_t core)
{
    uint32_t nodes = network->block_nodes;
    return node / nodes * network->block_slots + core * nodes + node % nodes;
}

static uint64_t scatter(const struct placer *placer, uint64_t purpose, uint32_t item)
{
    return hash_mix(hash_mix(placer->scheme.seed + 1) + (purpose << 32 | item));
}

static uint64_t order_key(const struct placer *placer, uint32_t node)
{
    const struct network *network = placer->network;
    switch (placer->scheme.order) {
    case ORDER_OVER_ROUTERS:
        return node % network->router_nodes;
    case ORDER_OVER_GROUPS:
        return node % network->group_nodes;
    case ORDER_ROUTERS_OVER_GROUPS:
        return node % network->group_nodes / network->router_nodes;
    case ORDER_RANDOM_NODES:
        return scatter(placer, 0, node);
    case ORDER_RANDOM_ROUTERS:
        return scatter(placer, 0, node / network->router_nodes);
    case ORDER_RISING:
        break;
    }
    return 0;
}

static uint64_t allocation_key(const struct placer *placer, uint32_t node)
{
    uint32_t unit = node / placer->unit_nodes;
    uint64_t dice = scatter(placer, 1, unit);
    switch (placer->scheme.allocation) {
    case ALLOCATE_BY_SCHEME:
        return order_key(placer, node);
    case ALLOCATE_RANDOM:
        return dice;
    case ALLOCATE_CLUSTERED:
        return dice % CLUSTER_STRAYS ? unit
                                     : (dice >> 32) % placer->network->nodes / placer->unit_nodes;
    case ALLOCATE_CONTIGUOUS:
        break;
    }
    return 0;
}

static void list_nodes(struct placer *placer)
{
    const struct network *network = placer->network;
    const uint32_t unit_nodes[] = {1, network->router_nodes, network->group_nodes};
    const uint32_t *sides = placer->scheme.router_box.sides;
    if (sides[0])
        placer->scheme.nodes = MIN(placer->scheme.nodes, sides[0] * sides[1] * sides[2]);
    placer->scheme.nodes = MIN(placer->scheme.nodes, network->router_nodes);
    placer->unit_nodes = unit_nodes[placer->scheme.unit];
    placer->nodes = NEW(struct keyed, network->nodes);
    for (uint32_t node = 0; node < network->nodes; node++)
        if (node % network->router_nodes < placer->scheme.nodes && cores_of(network, node))
            placer->nodes[placer->node_count++] =
                (struct keyed){allocation_key(placer, node), node};
    keyed_sort(placer->nodes, placer->node_count);
}

/* Takes whole units until they hold the ranks, and puts their nodes in the scheme's order. */
static bool allocate(struct placer *placer, uint32_t ranks, uint32_t cores, struct error *error)
{
    struct keyed *nodes = placer->nodes;
    uint32_t first = placer->taken;
    uint32_t room = 0;
    for (; placer->taken < placer->node_count; placer->taken++) {
        struct keyed *node = &nodes[placer->taken];
        if (room >= ranks &&
            (!room || node->item / placer->unit_nodes != node[-1].item / placer->unit_nodes))
            break;
        room += MIN(cores, cores_of(placer->network, node->item));
        node->key = order_key(placer, node->item);
    }
    keyed_sort(&nodes[first], placer->taken - first);
    return room >= ranks ||
           FAIL(error, "its %u ranks do not fit: the nodes that are left for it in %s hold %u",
                ranks, placer->network->source, room);
}

static bool place_job(struct placer *placer, struct placed_job *job, struct keyed *order,
                      struct error *error)
{
    const struct scheme *scheme = &placer->scheme;
    const struct network *network = placer->network;
    uint32_t cores = MIN(scheme->cores, cores_of(network, 0));
    for (uint32_t rank = 0; rank < job->ranks; rank++)
        order[rank] = (struct keyed){draw_below(&placer->random, UINT32_MAX), rank};
    if (scheme->layout == LAYOUT_SHUFFLED)
        keyed_sort(order, job->ranks);
    if (scheme->layout == LAYOUT_STENCIL &&
        !stencil_order(scheme, job->ranks, scheme->nodes, &cores, order, error))
        return false;
    const struct keyed *node = &placer->nodes[placer->taken];
    if (!allocate(placer, job->ranks, cores, error))
        return false;
    for (uint32_t i = 0; i < job->ranks; node++)
        for (uint32_t core = 0; core < MIN(cores, cores_of(network, node->item)) && i < job->ranks;
             core++)
            job->slots[order[i++].item] = slot_of(network, node->item, core);
    if (scheme->layout == LAYOUT_BY_SLOT || scheme->layout == LAYOUT_OPTIMIZED) {
        for (uint32_t rank = 0; rank < job->ranks; rank++)
            order[rank] = (struct keyed){0, job->slots[rank]};
        keyed_sort(order, job->ranks);
        for (uint32_t rank = 0; rank < job->ranks; rank++)
            job->slots[rank] = order[rank].item;
    }
    return true;
}

static bool place_on_nodes(struct placement *placement, const struct network *network,
                           const struct scheme *scheme, struct error *error)
{
    struct placer placer = {network, *scheme, .random = hash_mix(scheme->seed)};
    list_nodes(&placer);
    bool fine = true;
    for (uint32_t i = 0; fine && i < placement->job_count; i++) {
        struct keyed *order = NEW(struct keyed, placement->jobs[i].ranks);
        fine = place_job(&placer, &placement->jobs[i], order, error) ||
               FAIL_BECAUSE(error, "job %u", i);
        free(order);
    }
    free(placer.nodes);
    return fine;
}

/* Returns the first slot that is left. */
static uint32_t place_on_slots(struct placement *placement)
{
    uint32_t slot = 0;
    for (uint32_t i = 0; i < placement->job_count; i++)
        for (uint32_t rank = 0; rank < placement->jobs[i].ranks; rank++)
            placement->jobs[i].slots[rank] = slot++;
    return slot;
}

/* The last job may also move to the slots from `first_spare` on. */
static void optimize(struct placement *placement, const struct network *network,
                     uint32_t first_spare, uint64_t seed)
{
    uint32_t count = network->slots - first_spare;
    uint32_t *spare = NEW(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        spare[i] = first_spare + i;
    for (uint32_t i = 0; i < placement->job_count; i++)
        optimize_job(&placement->jobs[i], network, spare,
                     i + 1 == placement->job_count ? count : 0, seed);
    free(spare);
}

bool placement_prepare(struct placement *placement, const struct network *network,
                       struct error *error)
{
    uint64_t ranks = 0;
    for (uint32_t i = 0; i < placement->job_count; i++)
        ranks += placement->jobs[i].ranks;
    if (ranks > network->slots) {
        error_set(error,
                  "there are more ranks (%s) than slots (%s); use a larger network, or more "
                  "ranks a node (server, or --set ranks_per_node=N)",
                  units_count(ranks).text, units_count(network->slots).text);
        network_blame(network, "server", error);
        return false;
    }
    for (uint32_t i = 0; i < placement->job_count; i++)
        placement->jobs[i].slots = memory_new_ids(placement->jobs[i].ranks);
    return true;
}

static bool follow(struct placement *placement, const struct network *network, const char *text,
                   struct error *error)
{
    struct scheme scheme;
    if (!scheme_parse(&scheme, text, error))
        return false;
    uint32_t first_spare = scheme.whole_nodes ? network->slots : place_on_slots(placement);
    if (scheme.whole_nodes && !place_on_nodes(placement, network, &scheme, error))
        return false;
    if (scheme.layout == LAYOUT_OPTIMIZED)
        optimize(placement, network, first_spare, scheme.seed);
    return true;
}

bool placement_make(struct placement *placement, const struct network *network, const char *scheme,
                    struct error *error)
{
    if (!placement_prepare(placement, network, error))
        return false;
    bool fine = !scheme_is_named(scheme) && access(scheme, F_OK) == 0
                    ? map_file_read(placement, network, scheme, error)
                    : follow(placement, network, scheme, error) ||
                          FAIL_BECAUSE(error, "placement '%s'", scheme);
    if (!fine)
        placement_free(placement);
    return fine;
}

void placement_free(struct placement *placement)
{
    for (uint32_t i = 0; i < placement->job_count; i++) {
        free(placement->jobs[i].slots);
        placement->jobs[i].slots = NULL;
    }
}
