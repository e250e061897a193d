/* A fat-tree of two or three levels. Routes go up and then down, which cannot deadlock. */
#include "replay/network/topology/fattree.h"

enum {
    BUFFERED_PACKETS = 8,
    TYPE_INTERFACE_A_RAIL = 2
};

/* These two keys may list a value for each level, of which only the first counts. */
static uint32_t first_count(struct settings *settings, const char *key, uint32_t most)
{
    uint32_t counts[3];
    settings_counts(settings, key, counts, COUNT_OF(counts), most);
    return counts[0];
}

static bool read_shape(struct fattree *tree, struct settings *settings)
{
    tree->levels = settings_count(settings, "num_levels", REQUIRED, 2, 3);
    tree->leaves = first_count(settings, "switch_count", NETWORK_MAX_SLOTS);
    uint32_t radix = first_count(settings, "switch_radix", FATTREE_MAX_RADIX);
    uint32_t taper = settings_count(settings, "tapering", 1, 1, FATTREE_MAX_RADIX);
    if (radix % 2)
        return settings_refuse(settings, "switch_radix", "switch_radix is %u, but must be even",
                               radix);
    if (radix % (taper + 1))
        return settings_refuse(settings, "tapering",
                               "tapering + 1 is %u, which does not divide switch_radix %u",
                               taper + 1, radix);
    if (tree->leaves % (radix / 2))
        return settings_refuse(settings, "switch_count",
                               "switch_count is %u, but must be a multiple of %u, half of "
                               "switch_radix",
                               tree->leaves, radix / 2);
    tree->uplinks = radix / (taper + 1);
    tree->leaf_nodes = radix - tree->uplinks;
    tree->pod_leaves = tree->levels == 3 ? radix / 2 : tree->leaves;
    uint32_t below_top = tree->levels == 3 ? tree->leaves / tree->pod_leaves : tree->leaves;
    if (below_top > radix)
        return settings_refuse(settings, "switch_count",
                               "switch_count is %u, but %u levels of switch_radix %u connect at "
                               "most %u leaves",
                               tree->leaves, tree->levels, radix,
                               tree->leaves / below_top * radix);
    tree->bundle = radix / below_top;
    while (tree->uplinks % tree->bundle)
        tree->bundle--;
    tree->first_top = tree->leaves + (tree->levels == 3 ? below_top * tree->uplinks : 0);
    return true;
}

static void read_links(struct hardware *hardware, struct settings *settings)
{
    static const char *const rail_choices[] = {"dedicated", "adaptive", NULL};
    uint64_t buffer =
        BUFFERED_PACKETS *
        (hardware->packet_size == UINT64_MAX ? hardware->chunk_size : hardware->packet_size);
    struct class_keys keys = {"injection", "link_bandwidth", 5, GB_PER_S, "cn_vc_size", buffer};
    picoseconds delay = settings_delay(settings, "router_delay", 50);
    hardware_read_class(hardware, settings, LINK_INJECTION, &keys, delay);
    keys.name = "leaf";
    keys.buffer_key = "vc_size";
    hardware_read_class(hardware, settings, LINK_LOCAL, &keys, delay);
    keys.name = "top";
    hardware_read_class(hardware, settings, LINK_GLOBAL, &keys, delay);
    hardware->pace_per_byte = settings_bandwidth(settings, "cn_bandwidth", 5, GB_PER_S);
    hardware->rails = settings_count(settings, "num_rails", 1, 1, MAX_RAILS);
    if (hardware->rails > 1 && settings_choice(settings, "rail_select", rail_choices))
        hardware->rail_choice = RAIL_EMPTIEST;
    hardware->rail_limit = settings_size(settings, "rail_select_limit", 32768, 0, INT64_MAX) + 1;
}

static void wire_leaf(struct hardware *hardware, const struct fattree *tree, uint32_t leaf)
{
    hardware_attach(hardware, leaf, leaf * tree->leaf_nodes);
    uint32_t first_middle = tree->leaves + leaf / tree->pod_leaves * tree->uplinks;
    for (uint32_t i = 0; i < tree->uplinks; i++)
        hardware_connect(hardware, leaf,
                         tree->levels == 3 ? first_middle + i : tree->first_top + i / tree->bundle,
                         LINK_LOCAL);
}

static void wire_middle(struct hardware *hardware, const struct fattree *tree, uint32_t middle)
{
    uint32_t half = tree->pod_leaves;
    uint32_t first_leaf = (middle - tree->leaves) / tree->uplinks * half;
    uint32_t plane = (middle - tree->leaves) % tree->uplinks / tree->bundle;
    hardware->home[middle] = first_leaf * tree->leaf_nodes;
    for (uint32_t i = 0; i < half; i++)
        hardware_connect(hardware, middle, first_leaf + i, LINK_LOCAL);
    for (uint32_t i = 0; i < half; i++)
        hardware_connect(hardware, middle, tree->first_top + plane * half + i, LINK_GLOBAL);
}

static void wire_top(struct hardware *hardware, const struct fattree *tree, uint32_t top)
{
    if (tree->levels == 2) {
        for (uint32_t i = 0; i < tree->leaves * tree->bundle; i++)
            hardware_connect(hardware, top, i / tree->bundle, LINK_LOCAL);
        return;
    }
    uint32_t first = tree->leaves + (top - tree->first_top) / tree->pod_leaves * tree->bundle;
    for (uint32_t pod = 0; pod < tree->leaves / tree->pod_leaves; pod++)
        for (uint32_t i = 0; i < tree->bundle; i++)
            hardware_connect(hardware, top, first + pod * tree->uplinks + i, LINK_GLOBAL);
}

static void wire(struct hardware *hardware, uint32_t router)
{
    const struct fattree *tree = hardware->shape;
    if (router < tree->leaves)
        wire_leaf(hardware, tree, router);
    else if (router < tree->first_top)
        wire_middle(hardware, tree, router);
    else
        wire_top(hardware, tree, router);
}

static bool read_keys(struct hardware *hardware, struct settings *settings, struct block *block)
{
    static const char *const routings[] = {"adaptive", "static", NULL};
    struct fattree *tree = hardware->shape = ARENA_NEW(&hardware->arena, struct fattree, 1);
    if (!read_shape(tree, settings))
        return false;
    read_links(hardware, settings);
    tree->adaptive = hardware_read_routing(hardware, settings, routings) == 0;
    uint32_t tops = tree->uplinks / tree->bundle * (tree->levels == 3 ? tree->pod_leaves : 1);
    if (!hardware_set_size(hardware, settings, "switch_count", (double)tree->first_top + tops,
                           (double)tree->leaves * tree->leaf_nodes,
                           2.0 * tree->leaves * tree->uplinks * (tree->levels - 1)))
        return false;
    hardware->router_nodes = tree->leaf_nodes;
    hardware->group_nodes = tree->pod_leaves * tree->leaf_nodes;
    if (tree->levels == 2)
        hardware->classes[LINK_GLOBAL].name = NULL;
    *block = (struct block){tree->leaves, tree->leaf_nodes, tree->levels * hardware->rails, 1};
    if (settings_count(settings, "ft_type", 0, 0, 2) == TYPE_INTERFACE_A_RAIL)
        block->interfaces = hardware->rails;
    return !settings->failed;
}

struct port_range fattree_ports(const struct fattree *tree, uint32_t router, uint32_t node)
{
    uint32_t leaf = node / tree->leaf_nodes;
    if (router == leaf)
        return (struct port_range){node % tree->leaf_nodes, 1};
    if (router < tree->leaves)
        return (struct port_range){tree->leaf_nodes, tree->uplinks};
    uint32_t pod = leaf / tree->pod_leaves;
    if (router >= tree->first_top)
        return (struct port_range){(tree->levels == 3 ? pod : leaf) * tree->bundle, tree->bundle};
    if (router - tree->leaves - pod * tree->uplinks < tree->uplinks)
        return (struct port_range){leaf % tree->pod_leaves, 1};
    return (struct port_range){tree->pod_leaves, tree->pod_leaves};
}

/* From `start` on, the first of the least loaded. */
static uint32_t emptiest(const uint32_t *loads, uint32_t count, uint32_t start)
{
    uint32_t best = start;
    uint32_t least = loads[start];
    for (uint32_t i = 1; i < count && least; i++) {
        uint32_t port = start + i < count ? start + i : start + i - count;
        best = loads[port] < least ? port : best;
        least = MIN(least, loads[port]);
    }
    return best;
}

static struct hop route(const struct hardware *hardware, const struct gauges *gauges,
                        uint32_t router, struct chunk *chunk)
{
    const struct fattree *tree = hardware->shape;
    uint32_t link = hardware->first_link[router];
    if (tree->ports)
        return (struct hop){.link =
                                link + tree->ports[(size_t)router * hardware->nodes + chunk->to]};
    struct port_range ports = fattree_ports(tree, router, chunk->to);
    link += ports.first;
    if (ports.count == 1)
        return (struct hop){.link = link};
    /* By the digits of the destination, so that each has a way down of its own. */
    bool middle = router >= tree->leaves && router < tree->first_top;
    uint32_t port = (middle ? chunk->to / tree->uplinks : chunk->to) % ports.count;
    if (tree->adaptive)
        port = emptiest(&gauges->loads[link], ports.count, port);
    return (struct hop){.link = link + port};
}

static struct span span(const struct hardware *hardware, uint32_t from, uint32_t to)
{
    const struct fattree *tree = hardware->shape;
    return (struct span){from == to ? 0 : 2,
                         from / tree->pod_leaves == to / tree->pod_leaves ? 0 : 2};
}

static const char *level(const struct hardware *hardware, uint32_t *router)
{
    const struct fattree *tree = hardware->shape;
    if (*router < tree->leaves)
        return "leaf";
    bool top = *router >= tree->first_top;
    *router -= top ? tree->first_top : tree->leaves;
    return top ? "top" : "middle";
}

const struct topology topology_fattree = {
    .name = "fattree",
    .router_key = "fattree_switch",
    .shape_keys = " switch_count switch_radix tapering num_levels num_rails ",
    .chunk_size = 512,
    .read = read_keys,
    .wire = wire,
    .finish = fattree_read_tables,
    .route = route,
    .span = span,
    .level = level};
