/* Turns a report's system tree and Cartesian grids into nodes, ranks, locations and topologies. */
#include <stdlib.h>
#include <string.h>

#include "base/affixes.h"
#include "formats/claims.h"
#include "formats/cube/report.h"
#include "model/topology.h"

enum {
    MOST_RANKS_OF_A_PART = 1 << 20
};

/* An element and what it is sorted by. */
struct sorted {
    uint32_t keys[3];
    uint32_t place;
};

static int by_keys(const void *first, const void *second)
{
    const struct sorted *one = first;
    const struct sorted *other = second;
    for (size_t i = 0; i < COUNT_OF(one->keys); i++)
        if (one->keys[i] != other->keys[i])
            return COMPARE(one->keys[i], other->keys[i]);
    return COMPARE(one->place, other->place);
}

/* What is known of a tree node while ranks are added. One more stands for no node at all. */
struct host {
    uint32_t nearest;    /* the tree node of class "node" at or above it, or NONE */
    uint32_t first_rank; /* or NONE */
};

static struct host *list_hosts(const struct element_list *nodes)
{
    struct host *hosts = NEW(struct host, nodes->count + 1);
    for (uint32_t i = 0; i < nodes->count; i++) {
        const struct element *node = &nodes->items[i];
        uint32_t above = node->parent == NONE ? NONE : hosts[node->parent].nearest;
        hosts[i] = (struct host){strcmp(element_text(node, "class"), "node") ? above : i, NONE};
    }
    hosts[nodes->count] = (struct host){NONE, NONE};
    return hosts;
}

/* The nearest node around a group, else whatever holds it. */
static uint32_t find_host(const struct report *report, const struct host *hosts,
                          const struct element *group)
{
    if (group->parent == NONE)
        return (uint32_t)report->anchor.lists[ELEMENT_TREE_NODE].count;
    return hosts[group->parent].nearest == NONE ? group->parent : hosts[group->parent].nearest;
}

static uint32_t add_rank(struct report *report, struct host *hosts, uint32_t host)
{
    struct trace *trace = report->profile->definitions;
    const struct element_list *nodes = &report->anchor.lists[ELEMENT_TREE_NODE];
    if (hosts[host].first_rank != NONE)
        return trace_add_rank(trace, trace->ranks.items[hosts[host].first_rank].node, 0);
    const char *name = host < nodes->count ? report_text(report, &nodes->items[host], "name") : "";
    name += text_starts_with(name, "node ") ? strlen("node ") : 0;
    ARRAY_PUSH(trace->nodes, (struct node){.name = name});
    return hosts[host].first_rank = trace_add_rank(trace, (uint32_t)trace->nodes.count - 1, 0);
}

static void read_fate(struct rank *rank, const struct element *group)
{
    rank->fate = (enum rank_fate)word_meaning(cube_fates, element_text(group, OWN_KEY "fate"));
    rank->limit = (enum rank_limit)word_meaning(cube_limits, element_text(group, OWN_KEY "limit"));
    rank->finalized = strcmp(element_text(group, OWN_KEY "finalized"), "no") != 0;
}

/* An export of some ranks says how many the run had, so that each keeps its number. Else 0. */
static uint32_t ranks_of_run(const struct report *report)
{
    uint32_t ranks = element_number(report->anchor.lists[ELEMENT_CUBE].items, OWN_KEY "ranks");
    return ranks <= MOST_RANKS_OF_A_PART ? ranks : 0;
}

static void add_unselected(struct report *report, struct host *hosts, uint32_t host,
                           uint32_t until)
{
    struct trace *trace = report->profile->definitions;
    while (trace->ranks.count < until) {
        uint32_t rank = add_rank(report, hosts, host);
        trace->ranks.items[rank].unselected = true;
    }
}

/* Returns each group's rank. Accelerators and metrics join the first process on their host. */
static uint32_t *add_ranks(struct report *report)
{
    struct trace *trace = report->profile->definitions;
    const struct element_list *groups = &report->anchor.lists[ELEMENT_GROUP];
    struct sorted *order = NEW(struct sorted, groups->count);
    for (uint32_t i = 0; i < groups->count; i++) {
        const char *type = element_text(&groups->items[i], "type");
        bool other = type[0] && strcmp(type, "process") != 0;
        order[i] = (struct sorted){{other, element_number(&groups->items[i], "rank")}, i};
    }
    memory_sort(order, groups->count, sizeof *order, by_keys);
    uint32_t *ranks = NEW(uint32_t, groups->count);
    struct host *hosts = list_hosts(&report->anchor.lists[ELEMENT_TREE_NODE]);
    uint32_t all = ranks_of_run(report);
    bool renumbered = false;
    uint32_t host = 0;
    for (const struct sorted *group = order; group < order + groups->count; group++) {
        host = find_host(report, hosts, &groups->items[group->place]);
        if (group->keys[0] && trace->ranks.count) {
            ranks[group->place] = hosts[host].first_rank == NONE ? 0 : hosts[host].first_rank;
        } else {
            add_unselected(report, hosts, host, MIN(group->keys[1], all));
            ranks[group->place] = add_rank(report, hosts, host);
            read_fate(&trace->ranks.items[ranks[group->place]], &groups->items[group->place]);
            renumbered |= ranks[group->place] != group->keys[1];
        }
    }
    add_unselected(report, hosts, host, all);
    if (renumbered)
        trace_warn(trace, "the ranks in %s do not count from 0 without gaps, and are renumbered",
                   trace->path);
    free(hosts);
    free(order);
    return ranks;
}

static enum location_kind kind_of(const struct element *location)
{
    const char *type = element_text(location, "type");
    if (!type[0] || strcmp(type, "thread") == 0)
        return LOCATION_THREAD;
    return strcmp(type, "metric") == 0 ? LOCATION_METRIC : LOCATION_ACCELERATOR;
}

static void add_locations(struct report *report)
{
    struct trace *trace = report->profile->definitions;
    const struct element_list *list = &report->anchor.lists[ELEMENT_LOCATION];
    uint32_t *ranks = add_ranks(report);
    struct sorted *order = NEW(struct sorted, list->count);
    for (uint32_t i = 0; i < list->count; i++) {
        const struct element *location = &list->items[i];
        order[i] = (struct sorted){
            {ranks[location->parent], kind_of(location), element_number(location, "rank")}, i};
    }
    memory_sort(order, list->count, sizeof *order, by_keys);
    const struct sorted *next = order;
    for (uint32_t rank = 0; rank < trace->ranks.count; rank++) {
        for (; next < order + list->count && next->keys[0] == rank; next++) {
            const struct element *location = &list->items[next->place];
            report->columns[element_number(location, "Id")] = trace_add_location(
                trace, rank, report_text(report, location, "name"), kind_of(location));
        }
        if (!trace->ranks.items[rank].location_count)
            trace_add_location(trace, rank, "", LOCATION_THREAD);
    }
    free(order);
    free(ranks);
}

static bool check_locations(struct report *report, struct error *error)
{
    const struct element_list *list = &report->anchor.lists[ELEMENT_LOCATION];
    report->columns = memory_new_ids(list->count);
    for (uint32_t i = 0; i < list->count; i++) {
        uint32_t id = element_number(&list->items[i], "Id");
        if (list->items[i].parent == NONE)
            return FAIL_AT(error, &list->items[i], "the location is in no location group");
        if (id >= list->count || report->columns[id] != NONE)
            return FAIL_AT(error, &list->items[i],
                           "the ids of the %zu locations must count from 0, each once",
                           list->count);
        report->columns[id] = i;
    }
    return list->count > 0 || FAIL(error, "anchor.xml names no location");
}

/* The run of a cart's dims or coords, which starts at `*next`. Returns its length. */
static uint32_t take_children(const struct element_list *list, uint32_t cart, size_t *next)
{
    while (*next < list->count && list->items[*next].parent == NONE)
        ++*next;
    uint32_t count = 0;
    for (; *next < list->count && list->items[*next].parent == cart; ++*next)
        count++;
    return count;
}

static bool place_location(struct report *report, struct topology_plan *plan,
                           const struct element *coord)
{
    uint32_t id = MIN(element_number(coord, "locId"), element_number(coord, "thrdId"));
    if (id >= report->anchor.lists[ELEMENT_LOCATION].count)
        return id == NONE;
    int32_t point[MOST_DIMENSIONS];
    const char *text = element_text(coord, "");
    for (uint32_t i = 0; i < plan->dimension_count; i++) {
        char *end;
        unsigned long long value = strtoull(text, &end, 10);
        if (end == text || value >= plan->dimensions[i].size)
            return false;
        point[i] = (int32_t)value;
        text = end;
    }
    topology_plan_place(plan, report->profile->definitions, report->columns[id], point);
    return true;
}

static bool add_topology(struct report *report, const struct element *cart,
                         const struct element *dims, uint32_t dim_count,
                         const struct element *coords, uint32_t coord_count)
{
    struct trace *trace = report->profile->definitions;
    if (!dim_count || dim_count > MOST_DIMENSIONS)
        return false;
    struct dimension *dimensions = ARENA_NEW(&trace->arena, struct dimension, dim_count);
    for (uint32_t i = 0; i < dim_count; i++) {
        dimensions[i] = (struct dimension){
            report_text(report, &dims[i], "name"), element_number(&dims[i], "size"),
            strcasecmp(element_text(&dims[i], "periodic"), "true") == 0};
        if (!dimensions[i].size || dimensions[i].size > INT32_MAX)
            return false;
    }
    struct topology_plan plan = {.name = report_text(report, cart, "name"),
                                 .dimensions = dimensions,
                                 .dimension_count = dim_count};
    bool sound = true;
    for (uint32_t i = 0; sound && i < coord_count; i++)
        sound = place_location(report, &plan, &coords[i]);
    if (sound)
        topology_plan_add(&plan, trace);
    free(plan.places.items);
    return sound;
}

static void add_topologies(struct report *report)
{
    struct trace *trace = report->profile->definitions;
    const struct element_list *lists = report->anchor.lists;
    topology_all_ranks(trace, "MPI_COMM_WORLD");
    size_t dim = 0;
    size_t coord = 0;
    for (uint32_t i = 0; i < lists[ELEMENT_CART].count; i++) {
        const struct element *cart = &lists[ELEMENT_CART].items[i];
        uint32_t dims = take_children(&lists[ELEMENT_DIM], i, &dim);
        uint32_t coords = take_children(&lists[ELEMENT_COORD], i, &coord);
        if (!add_topology(report, cart, dims ? &lists[ELEMENT_DIM].items[dim - dims] : NULL, dims,
                          coords ? &lists[ELEMENT_COORD].items[coord - coords] : NULL, coords))
            trace_warn(trace,
                       "%s: the topology at line %u of anchor.xml is malformed, and left out",
                       trace->path, cart->line);
    }
}

bool report_read_system(struct report *report, struct error *error)
{
    const struct element_list *lists = report->anchor.lists;
    uint64_t ranks = MAX(ranks_of_run(report), lists[ELEMENT_GROUP].count);
    if (!check_locations(report, error) ||
        !claims_check_members(ranks * lists[ELEMENT_DIM].count, report->container.size, error))
        return false;
    add_locations(report);
    add_topologies(report);
    return true;
}
