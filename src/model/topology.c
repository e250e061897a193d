#include "model/topology.h"

#include <stdlib.h>
#include <string.h>

void topology_plan_place(struct topology_plan *plan, struct trace *trace, uint32_t location,
                         const int32_t *point)
{
    for (uint32_t i = 0; i < plan->dimension_count; i++)
        if ((uint32_t)point[i] >= plan->dimensions[i].size)
            return;
    int32_t *copy = ARENA_NEW(&trace->arena, int32_t, plan->dimension_count);
    memcpy(copy, point, plan->dimension_count * sizeof *point);
    ARRAY_PUSH(plan->places, (struct grid_place){location, copy});
}

static bool holds_all_ranks(const struct trace *trace, const struct comm *comm)
{
    bool all =
        comm->kind == COMM_COMMUNICATOR && comm->size == trace->ranks.count && !comm->second_size;
    for (uint32_t rank = 0; all && rank < comm->size; rank++)
        all = comm->members[rank] == rank;
    return all;
}

uint32_t topology_all_ranks(struct trace *trace, const char *name)
{
    for (uint32_t id = 0; id < trace->comms.count; id++)
        if (holds_all_ranks(trace, &trace->comms.items[id]))
            return id;
    uint32_t *members = ARENA_NEW(&trace->arena, uint32_t, trace->ranks.count);
    for (uint32_t rank = 0; rank < trace->ranks.count; rank++)
        members[rank] = rank;
    ARRAY_PUSH(trace->comms, (struct comm){.name = name,
                                           .parent = NONE,
                                           .size = (uint32_t)trace->ranks.count,
                                           .members = members});
    return (uint32_t)trace->comms.count - 1;
}

static int by_location(const void *one, const void *other)
{
    return COMPARE(((const struct grid_place *)one)->location,
                   ((const struct grid_place *)other)->location);
}

/* The last place of each location, by ascending location. */
static void keep_places(const struct topology_plan *plan, struct trace *trace,
                        struct topology *topology)
{
    struct grid_place *places = ARENA_NEW(&trace->arena, struct grid_place, plan->places.count);
    struct map seen = {0};
    for (size_t i = plan->places.count; i-- > 0;)
        if (map_get(&seen, plan->places.items[i].location) == NONE) {
            map_put(&seen, plan->places.items[i].location, 0);
            places[topology->place_count++] = plan->places.items[i];
        }
    map_free(&seen);
    memory_sort(places, topology->place_count, sizeof *places, by_location);
    topology->places = places;
}

void topology_plan_add(struct topology_plan *plan, struct trace *trace)
{
    size_t point_bytes = plan->dimension_count * sizeof(int32_t);
    int32_t *coordinates = arena_new(&trace->arena, trace->ranks.count, point_bytes);
    struct topology topology = {.name = plan->name,
                                .comm = topology_all_ranks(trace, ""),
                                .dimensions = plan->dimensions,
                                .dimension_count = plan->dimension_count,
                                .coordinates =
                                    memset(coordinates, -1, trace->ranks.count * point_bytes)};
    keep_places(plan, trace, &topology);
    for (uint32_t i = topology.place_count; i-- > 0;) {
        size_t rank = trace->locations.items[topology.places[i].location].rank;
        memcpy(coordinates + rank * plan->dimension_count, topology.places[i].point, point_bytes);
    }
    ARRAY_PUSH(trace->topologies, topology);
}

const int32_t *grid_place_find(const struct grid_place *places, size_t count, uint32_t location)
{
    const struct grid_place wanted = {location, NULL};
    const struct grid_place *found =
        count ? bsearch(&wanted, places, count, sizeof *places, by_location) : NULL;
    return found ? found->point : NULL;
}
