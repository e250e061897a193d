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

static void connect_all(struct hardware *hardware, const struct groups *groups,
                        const struct wires *local, const struct wires *global)
{
    size_t far = 0;
    for (uint32_t group = 0; group < groups->count; group++) {
        uint32_t base = group * groups->size;
        size_t near = 0;
        for (uint32_t i = 0; i < groups->size; i++) {
            hardware->home[base + i] = group * hardware->group_nodes;
            if (i < groups->leaves)
                hardware_attach(hardware, base + i,
                                (group * groups->leaves + i) * hardware->router_nodes);
            for (; near < local->list.count && local->list.items[near].from == i; near++)
                hardware_connect(hardware, base + i, base + local->list.items[near].to,
                                 LINK_LOCAL);
            for (; far < global->list.count && global->list.items[far].from == base + i; far++)
                hardware_connect(hardware, base + i, global->list.items[far].to, LINK_GLOBAL);
        }
    }
    hardware_end(hardware);
}

/* Breadth first through group 0. Returns the greatest distance. */
static uint32_t measure_from(const struct hardware *hardware, uint32_t start, uint8_t *distances)
{
    const struct groups *groups = hardware->shape;
    uint32_t order[MAX_GROUP_SIZE] = {start};
    uint32_t count = 1;
    memset(distances, UNREACHED, groups->size);
    distances[start] = 0;
    for (uint32_t done = 0; done < count && count < groups->size; done++) {
        uint32_t at = order[done];
        for (uint32_t i = hardware->first_link[at]; i < hardware->first_link[at + 1]; i++) {
            const struct link *link = &hardware->links.items[i];
            if (link->kind == LINK_LOCAL && distances[link->to] == UNREACHED &&
                distances[at] < MAX_DIAMETER) {
                distances[link->to] = distances[at] + 1;
                order[count++] = link->to;
            }
        }
    }
    return count < groups->size ? UNREACHED : distances[order[count - 1]];
}

static bool measure(struct hardware *hardware, struct settings *settings, struct groups *groups)
{
    uint32_t diameter = 1;
    groups->distances = ARENA_NEW(&hardware->arena, uint8_t, (size_t)groups->size * groups->size);
    for (uint32_t i = 0; i < groups->size; i++) {
        uint32_t farthest = measure_from(hardware, i, &groups->distances[i * groups->size]);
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

static size_t pair_of(const struct groups *groups, const struct link *link)
{
    return (size_t)(link->from / groups->size) * groups->count + link->to / groups->size;
}

static bool index_gates(struct hardware *hardware, struct settings *settings,
                        struct groups *groups)
{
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

bool groups_build(struct hardware *hardware, struct settings *settings, struct wires *local,
                  struct wires *global)
{
    struct groups *groups = hardware->shape;
    double count = groups->count;
    if (!hardware_begin(hardware, settings, "num_groups", count * groups->size,
                        count * groups->leaves * hardware->router_nodes,
                        count * (double)local->list.count + (double)global->list.count))
        return false;
    hardware->group_nodes = groups->leaves * hardware->router_nodes;
    ARRAY_SORT(local->list, by_ends);
    ARRAY_SORT(global->list, by_ends);
    connect_all(hardware, groups, local, global);
    return measure(hardware, settings, groups) && index_gates(hardware, settings, groups);
}
