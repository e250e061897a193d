#include "model/definitions.h"

#include <stdlib.h>
#include <string.h>

struct copier {
    struct arena *arena;
    /* Thousands of ranks have the same properties, so each text is kept once. */
    struct dictionary text_ids;
    ARRAY(const char *) texts;
};

static void own_text(struct copier *copier, const char **text)
{
    uint32_t *id = dictionary_at(&copier->text_ids, *text, strlen(*text));
    if (*id == NONE) {
        *id = (uint32_t)copier->texts.count;
        ARRAY_PUSH(copier->texts, arena_string(copier->arena, *text));
    }
    *text = copier->texts.items[*id];
}

static void *copy_items(struct copier *copier, const void *items, size_t count, size_t size)
{
    return count && items ? memcpy(arena_new(copier->arena, count, size), items, count * size)
                          : NULL;
}

#define COPY_ITEMS(copier, items, count) copy_items((copier), (items), (count), sizeof *(items))

static void copy_system(struct copier *copier, struct trace *copy, const struct trace *trace)
{
    for (size_t i = 0; i < trace->nodes.count; i++) {
        struct node node = trace->nodes.items[i];
        own_text(copier, &node.name);
        ARRAY_PUSH(copy->nodes, node);
    }
    for (size_t i = 0; i < trace->ranks.count; i++) {
        struct rank rank = trace->ranks.items[i];
        struct property *properties = COPY_ITEMS(copier, rank.properties, rank.property_count);
        for (uint32_t k = 0; properties && k < rank.property_count; k++) {
            own_text(copier, &properties[k].name);
            own_text(copier, &properties[k].value);
        }
        rank.properties = properties;
        ARRAY_PUSH(copy->ranks, rank);
    }
    for (size_t i = 0; i < trace->locations.count; i++) {
        struct location location = trace->locations.items[i];
        own_text(copier, &location.name);
        location.last.awaits = COPY_ITEMS(copier, location.last.awaits, location.last.await_count);
        location.totals = COPY_ITEMS(copier, location.totals, location.total_count);
        location.counters = COPY_ITEMS(copier, location.counters, location.counter_count);
        location.collectives = COPY_ITEMS(copier, location.collectives, location.collective_count);
        ARRAY_PUSH(copy->locations, location);
    }
}

static void own_place(struct copier *copier, struct site *site)
{
    own_text(copier, &site->function);
    own_text(copier, &site->file);
    own_text(copier, &site->module);
}

static void copy_program(struct copier *copier, struct trace *copy, const struct trace *trace)
{
    for (size_t i = 0; i < trace->regions.count; i++) {
        struct region region = trace->regions.items[i];
        own_text(copier, &region.name);
        own_text(copier, &region.mangled);
        own_text(copier, &region.file);
        ARRAY_PUSH(copy->regions, region);
    }
    for (size_t i = 0; i < trace->sites.count; i++) {
        struct site site = trace->sites.items[i];
        struct site *callers = COPY_ITEMS(copier, site.callers, site.caller_count);
        own_place(copier, &site);
        for (uint32_t k = 0; callers && k < site.caller_count; k++)
            own_place(copier, &callers[k]);
        site.callers = callers;
        ARRAY_PUSH(copy->sites, site);
    }
    for (size_t i = 0; i < trace->counters.count; i++) {
        struct counter counter = trace->counters.items[i];
        own_text(copier, &counter.name);
        own_text(copier, &counter.unit);
        ARRAY_PUSH(copy->counters, counter);
    }
}

static void copy_groups(struct copier *copier, struct trace *copy, const struct trace *trace)
{
    for (size_t i = 0; i < trace->comms.count; i++) {
        struct comm comm = trace->comms.items[i];
        own_text(copier, &comm.name);
        comm.members = COPY_ITEMS(copier, comm.members, (size_t)comm.size + comm.second_size);
        ARRAY_PUSH(copy->comms, comm);
    }
    for (size_t i = 0; i < trace->topologies.count; i++) {
        struct topology topology = trace->topologies.items[i];
        size_t members = trace->comms.items[topology.comm].size;
        struct dimension *dimensions =
            COPY_ITEMS(copier, topology.dimensions, topology.dimension_count);
        own_text(copier, &topology.name);
        for (uint32_t k = 0; dimensions && k < topology.dimension_count; k++)
            own_text(copier, &dimensions[k].name);
        topology.dimensions = dimensions;
        topology.coordinates =
            COPY_ITEMS(copier, topology.coordinates, members * topology.dimension_count);
        struct grid_place *places = COPY_ITEMS(copier, topology.places, topology.place_count);
        for (uint32_t k = 0; places && k < topology.place_count; k++)
            places[k].point = COPY_ITEMS(copier, places[k].point, topology.dimension_count);
        topology.places = places;
        ARRAY_PUSH(copy->topologies, topology);
    }
}

struct trace *definitions_copy(const struct trace *trace)
{
    struct trace *copy = trace_new(trace->path);
    struct copier copier = {.arena = &copy->arena};
    copy->command = arena_string(&copy->arena, trace->command);
    copy->start_epoch = trace->start_epoch;
    copy->duration = trace->duration;
    copy->stored_bytes = trace->stored_bytes;
    copy->only_totals = trace->only_totals;
    copy->damaged = trace->damaged;
    copy->clocks_corrected = trace->clocks_corrected;
    copy->spans_measured = trace->spans_measured;
    copy_system(&copier, copy, trace);
    copy_program(&copier, copy, trace);
    copy_groups(&copier, copy, trace);
    for (size_t i = 0; i < trace->warnings.count; i++)
        ARRAY_PUSH(copy->warnings, arena_string(&copy->arena, trace->warnings.items[i]));
    dictionary_free(&copier.text_ids);
    free(copier.texts.items);
    return copy;
}
