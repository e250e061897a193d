#include "replay/network/topology/groups.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_DIAMETER = 8,
    UNREACHED = UINT8_MAX
};

struct groups *groups_new(struct hardware *hardware)
{
    struct groups *groups = hardware->shape = ARENA_NEW(&hardware->arena, struct groups, 1);
    groups->picks = groups->bias = 1;
    return groups;
}

void groups_read_routing(struct hardware *hardware, struct settings *settings)
{
    static const char *const names[] = {"minimal",  "nonminimal",    "non-minimal",
                                        "adaptive", "prog-adaptive", "prog-adaptive-legacy",
                                        NULL};
    static const enum group_routing meanings[] = {ROUTE_MINIMAL,     ROUTE_VIA_GROUP,
                                                  ROUTE_VIA_GROUP,   ROUTE_ADAPTIVE,
                                                  ROUTE_PROGRESSIVE, ROUTE_PROGRESSIVE};
    struct groups *groups = hardware->shape;
    groups->routing = meanings[hardware_read_routing(hardware, settings, names)];
}

static int by_ends(const void *one, const void *other)
{
    const struct wire *a = one;
    const struct wire *b = other;
    return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

/* The position of the first of a router's wires, or of those that follow them. */
static size_t first_from(const struct wires *wires, uint32_t router)
{
    size_t low = 0;
    for (size_t high = wires->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (wires->items[middle].from < router)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void lay(struct hardware *hardware, const struct wires *wires, uint32_t base, uint32_t from,
                enum link_kind kind)
{
    for (size_t i = first_from(wires, from), end = first_from(wires, from + 1); i < end; i++)
        hardware_connect(hardware, base + from, base + wires->items[i].to, kind);
}

void groups_wire(struct hardware *hardware, uint32_t router)
{
    const struct groups *groups = hardware->shape;
    uint32_t group = router / groups->size;
    uint32_t own = router % groups->size;
    hardware->home[router] = group * hardware->group_nodes;
    if (own < groups->leaves)
        hardware_attach(hardware, router, (group * groups->leaves + own) * hardware->router_nodes);
    lay(hardware, &groups->local, router - own, own, LINK_LOCAL);
    lay(hardware, &groups->global, 0, router, LINK_GLOBAL);
}

/* Breadth first through a group. Returns the greatest distance. */
static uint32_t measure_from(const struct groups *groups, uint32_t start, uint8_t *distances)
{
    const struct wires *wires = &groups->local;
    uint32_t order[MAX_GROUP_SIZE] = {start};
    uint32_t count = 1;
    memset(distances, UNREACHED, groups->size);
    distances[start] = 0;
    for (uint32_t done = 0; done < count && count < groups->size; done++) {
        uint32_t at = order[done];
        for (size_t i = first_from(wires, at), end = first_from(wires, at + 1); i < end; i++) {
            uint32_t to = wires->items[i].to;
            if (distances[to] == UNREACHED && distances[at] < MAX_DIAMETER) {
                distances[to] = distances[at] + 1;
                order[count++] = to;
            }
        }
    }
    return count < groups->size ? UNREACHED : distances[order[count - 1]];
}

static bool count_channels(struct hardware *hardware, struct settings *settings)
{
    struct groups *groups = hardware->shape;
    uint32_t diameter = 1;
    groups->distances = ARENA_NEW(&hardware->arena, uint8_t, (size_t)groups->size * groups->size);
    for (uint32_t i = 0; i < groups->size; i++) {
        uint32_t farthest = measure_from(groups, i, &groups->distances[i * groups->size]);
        if (farthest == UNREACHED)
            return settings_refuse(settings, "intra-group-connections",
                                   "router %u does not reach all %u routers of its group within "
                                   "%d links",
                                   i, groups->size, MAX_DIAMETER);
        diameter = MAX(diameter, farthest);
    }
    /* A route crosses a group's diameter at most so often: once in each of two or three groups,
     * and again where it changes its mind or turns at a leaf. */
    static const uint32_t crossings[] = {
        [ROUTE_MINIMAL] = 2,  [ROUTE_VIA_GROUP] = 3,   [ROUTE_VIA_LEAF] = 4,
        [ROUTE_ADAPTIVE] = 3, [ROUTE_PROGRESSIVE] = 4, [ROUTE_FULLY_PROGRESSIVE] = 5};
    hardware->channels = crossings[groups->routing] * diameter;
    return true;
}

bool groups_measure(struct hardware *hardware, struct settings *settings)
{
    struct groups *groups = hardware->shape;
    double count = groups->count;
    ARRAY_SORT(groups->local, by_ends);
    if (!count_channels(hardware, settings) ||
        !hardware_set_size(hardware, settings, "num_groups", count * groups->size,
                           count * groups->leaves * hardware->router_nodes,
                           count * (double)groups->local.count + (double)groups->global.count))
        return false;
    hardware->group_nodes = groups->leaves * hardware->router_nodes;
    ARRAY_SORT(groups->global, by_ends);
    return true;
}

static size_t pair_of(const struct groups *groups, const struct link *link)
{
    return (size_t)(link->from / groups->size) * groups->count + link->to / groups->size;
}

bool groups_index_gates(struct hardware *hardware, struct settings *settings)
{
    struct groups *groups = hardware->shape;
    const struct link *links = hardware->links.items;
    size_t pairs = (size_t)groups->count * groups->count;
    uint32_t *first = groups->first_gate = ARENA_NEW(&hardware->arena, uint32_t, pairs + 1);
    for (size_t i = 0; i < hardware->links.count; i++)
        if (links[i].kind == LINK_GLOBAL)
            first[pair_of(groups, &links[i])]++;
    for (size_t pair = 0; pair < pairs; pair++) {
        if (!first[pair] && pair / groups->count != pair % groups->count)
            return settings_refuse(settings, "inter-group-connections",
                                   "no link leads from group %zu to group %zu; check num_groups "
                                   "and the size of a group",
                                   pair / groups->count, pair % groups->count);
    }
    for (size_t pair = 0; pair < pairs; pair++)
        first[pair + 1] += first[pair];
    groups->gates = ARENA_NEW(&hardware->arena, uint32_t, first[pairs] + 1);
    for (size_t i = hardware->links.count; i--;)
        if (links[i].kind == LINK_GLOBAL)
            groups->gates[--first[pair_of(groups, &links[i])]] = (uint32_t)i;
    return true;
}
