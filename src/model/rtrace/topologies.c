/* Each process gives only its own coordinates, or those of its threads. */
#include <stdlib.h>
#include <string.h>

#include "model/rtrace/reader.h"
#include "model/topology.h"
#include "store/host.h"

enum {
    MOST_OWN_TOPOLOGIES = 1024
};

/* The dimensions that follow a definition. */
struct shape {
    struct dimension_definition given[MOST_DIMENSIONS];
    int32_t point[MOST_DIMENSIONS]; /* -1 where it is out of range */
    uint32_t count;
};

struct collector {
    struct reader *reader;
    struct trace *trace;
    struct map of_comms; /* by communicator and name */
    struct dictionary plan_ids;
    ARRAY(struct topology_plan) plans;
};

static bool read_shape(struct scanner in, struct shape *shape)
{
    shape->count = 0;
    for (struct definition next; shape->count < MOST_DIMENSIONS && definition_read(&in, &next) &&
                                 next.type == DEFINE_DIMENSION;) {
        const struct dimension_definition *given = &next.dimension;
        if (given->size < 1 || given->size > INT32_MAX)
            return false;
        bool inside = given->coordinate >= 0 && given->coordinate < given->size;
        shape->point[shape->count] = inside ? (int32_t)given->coordinate : -1;
        shape->given[shape->count++] = *given;
    }
    return shape->count > 0;
}

static const struct dimension *keep_dimensions(struct trace *trace, const struct shape *shape)
{
    struct dimension *dimensions = ARENA_NEW(&trace->arena, struct dimension, shape->count);
    for (uint32_t i = 0; i < shape->count; i++) {
        const struct dimension_definition *given = &shape->given[i];
        dimensions[i] =
            (struct dimension){given->name[0] ? arena_string(&trace->arena, given->name)
                                              : arena_format(&trace->arena, "dimension %u", i),
                               (uint32_t)given->size, given->periodic != 0};
    }
    return dimensions;
}

static void add_topology(struct trace *trace, uint32_t comm, const char *name,
                         const struct shape *shape)
{
    struct buffer default_name = {0};
    for (uint32_t i = 0; i < shape->count; i++)
        buffer_print(&default_name, "%s%u", i ? "x" : "MPI_Cartesian_",
                     (uint32_t)shape->given[i].size);
    size_t bytes = (size_t)trace->comms.items[comm].size * shape->count * sizeof(int32_t);
    ARRAY_PUSH(
        trace->topologies,
        (struct topology){
            .name = arena_string(&trace->arena, name[0] ? name : buffer_text(&default_name)),
            .comm = comm,
            .dimensions = keep_dimensions(trace, shape),
            .dimension_count = shape->count,
            .coordinates = memset(arena_new(&trace->arena, bytes, 1), 0xff, bytes)});
    buffer_free(&default_name);
}

static bool claim_points(struct collector *collector, size_t ranks, const struct shape *shape)
{
    return reader_claim(collector->reader, ranks * shape->count * sizeof(int32_t),
                        "points of topologies");
}

static void place_member(struct collector *collector, const struct process *process,
                         const struct topology_definition *definition, const struct shape *shape)
{
    struct trace *trace = collector->trace;
    const struct local_comm *local = local_comm(process, definition->comm);
    if (!local || local->rank >= trace->comms.items[local->comm].size)
        return;
    uint64_t key = text_digest(local->comm, definition->name);
    if (map_get(&collector->of_comms, key) == NONE) {
        if (!claim_points(collector, trace->comms.items[local->comm].size, shape))
            return;
        map_put(&collector->of_comms, key, (uint32_t)trace->topologies.count);
        add_topology(trace, local->comm, definition->name, shape);
    }
    struct topology *topology = &trace->topologies.items[map_get(&collector->of_comms, key)];
    if (topology->comm != local->comm || topology->dimension_count != shape->count)
        return;
    int32_t *point = (int32_t *)topology->coordinates + (size_t)local->rank * shape->count;
    for (uint32_t i = 0; i < shape->count; i++)
        if ((uint32_t)shape->point[i] < topology->dimensions[i].size)
            point[i] = shape->point[i];
}

static void place_thread(struct collector *collector, const struct process *process,
                         const struct place_definition *place, const struct shape *shape)
{
    struct trace *trace = collector->trace;
    uint32_t location = reader_location(collector->reader, process, place->thread);
    uint32_t *id = dictionary_at(&collector->plan_ids, place->name, strlen(place->name));
    if (*id == NONE && collector->plans.count < MOST_OWN_TOPOLOGIES &&
        claim_points(collector, trace->ranks.count, shape)) {
        *id = (uint32_t)collector->plans.count;
        ARRAY_PUSH(collector->plans,
                   (struct topology_plan){.name = arena_string(&trace->arena, place->name),
                                          .dimensions = keep_dimensions(trace, shape),
                                          .dimension_count = shape->count});
    }
    if (*id < collector->plans.count && location != NONE &&
        collector->plans.items[*id].dimension_count == shape->count)
        topology_plan_place(&collector->plans.items[*id], trace, location, shape->point);
}

void reader_unify_topologies(struct reader *reader)
{
    struct collector collector = {.reader = reader, .trace = reader->trace};
    struct shape shape;
    for (size_t i = 0; i < reader->processes.count; i++) {
        const struct process *process = &reader->processes.items[i];
        struct scanner in = definitions_of(&process->definitions);
        for (struct definition definition;
             definition_find(&in, 1U << DEFINE_TOPOLOGY | 1U << DEFINE_PLACE, &definition);) {
            if (definition.type == DEFINE_TOPOLOGY && read_shape(in, &shape))
                place_member(&collector, process, &definition.topology, &shape);
            if (definition.type == DEFINE_PLACE && read_shape(in, &shape))
                place_thread(&collector, process, &definition.place, &shape);
        }
    }
    for (size_t i = 0; i < collector.plans.count; i++) {
        topology_plan_add(&collector.plans.items[i], reader->trace);
        free(collector.plans.items[i].places.items);
    }
    free(collector.plans.items);
    dictionary_free(&collector.plan_ids);
    map_free(&collector.of_comms);
}
