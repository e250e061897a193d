#include <stdlib.h>
#include <string.h>

#include "model/rtrace/reader.h"

/* Properties that several processes have in common are stored once a node, as a set. */
struct gatherer {
    struct reader *reader;
    struct trace *trace;
    struct map set_ids;
    ARRAY(struct property_list) sets;
    struct dictionary seen; /* texts, notes, and lists that ranks can share */
    ARRAY(const void *) kept;
};

struct property_list {
    struct property *items;
    size_t count;
    size_t capacity;
};

/* One copy of equal bytes, in the trace's arena. */
static const void *keep(struct gatherer *gatherer, const void *data, size_t size)
{
    uint32_t *id = dictionary_at(&gatherer->seen, data, size);
    if (*id == NONE) {
        *id = (uint32_t)gatherer->kept.count;
        ARRAY_PUSH(gatherer->kept, arena_copy(&gatherer->trace->arena, data, size));
    }
    return gatherer->kept.items[*id];
}

static struct property keep_property(struct gatherer *gatherer,
                                     const struct property_definition *property)
{
    return (struct property){keep(gatherer, property->name, strlen(property->name)),
                             keep(gatherer, property->value, strlen(property->value))};
}

/* A later value replaces an earlier. Names are kept once, so their addresses compare. */
static void set_property(struct property_list *list, struct map *places, struct property property)
{
    uint32_t place = map_get(places, (uintptr_t)property.name);
    if (place < list->count) {
        list->items[place] = property;
        return;
    }
    map_put(places, (uintptr_t)property.name, (uint32_t)list->count);
    ARRAY_PUSH(*list, property);
}

static void note(struct gatherer *gatherer, const char *text)
{
    enum {
        MOST_NOTES = 20
    };
    size_t known = gatherer->kept.count;
    keep(gatherer, text, strlen(text) + 1);
    if (gatherer->kept.count > known && gatherer->trace->warnings.count < MOST_NOTES)
        trace_warn(gatherer->trace, "%s", text);
}

/* Takes the sets and notes. Every node repeats a set, so only the first telling counts. */
static void collect_shared(struct gatherer *gatherer, const struct buffer *definitions)
{
    size_t earlier_sets = gatherer->sets.count;
    struct scanner in = definitions_of(definitions);
    for (struct definition definition;
         definition_find(&in, 1U << DEFINE_NOTE | 1U << DEFINE_PROPERTY, &definition);) {
        if (definition.type == DEFINE_NOTE)
            note(gatherer, definition.note.text);
        if (definition.type != DEFINE_PROPERTY || !definition.property.set)
            continue;
        uint32_t set = map_get(&gatherer->set_ids, (uint64_t)definition.property.set);
        if (set >= gatherer->sets.count) {
            set = (uint32_t)gatherer->sets.count;
            map_put(&gatherer->set_ids, (uint64_t)definition.property.set, set);
            ARRAY_PUSH(gatherer->sets, (struct property_list){0});
        }
        if (set >= earlier_sets)
            ARRAY_PUSH(gatherer->sets.items[set], keep_property(gatherer, &definition.property));
    }
}

static void take_set(const struct gatherer *gatherer, uint64_t number, struct property_list *list,
                     struct map *places)
{
    uint32_t set = map_get(&gatherer->set_ids, number);
    if (set >= gatherer->sets.count)
        return;
    const struct property_list *shared = &gatherer->sets.items[set];
    if (reader_claim(gatherer->reader, shared->count * sizeof *shared->items, "properties"))
        for (size_t i = 0; i < shared->count; i++)
            set_property(list, places, shared->items[i]);
}

static void assign_properties(struct gatherer *gatherer, const struct process *process)
{
    struct property_list list = {0};
    struct map places = {0};
    struct scanner in = definitions_of(&process->definitions);
    for (struct definition definition;
         definition_find(&in, 1U << DEFINE_PROPERTY | 1U << DEFINE_PROPERTY_SET, &definition);) {
        if (definition.type == DEFINE_PROPERTY && !definition.property.set)
            set_property(&list, &places, keep_property(gatherer, &definition.property));
        if (definition.type == DEFINE_PROPERTY_SET)
            take_set(gatherer, (uint64_t)definition.property_set.set, &list, &places);
    }
    take_set(gatherer, process->stored->id, &list, &places);
    struct rank *rank = &gatherer->trace->ranks.items[process->rank];
    rank->property_count = (uint32_t)list.count;
    if (list.count)
        rank->properties = keep(gatherer, list.items, list.count * sizeof *list.items);
    free(list.items);
    map_free(&places);
}

void reader_gather_properties(struct reader *reader)
{
    struct gatherer gatherer = {.reader = reader, .trace = reader->trace};
    for (size_t i = 0; i < reader->loose_definitions.count; i++)
        collect_shared(&gatherer, &reader->loose_definitions.items[i]);
    for (size_t i = 0; i < reader->processes.count; i++)
        collect_shared(&gatherer, &reader->processes.items[i].definitions);
    for (size_t i = 0; i < reader->processes.count; i++)
        assign_properties(&gatherer, &reader->processes.items[i]);
    for (size_t i = 0; i < gatherer.sets.count; i++)
        free(gatherer.sets.items[i].items);
    free(gatherer.sets.items);
    free(gatherer.kept.items);
    map_free(&gatherer.set_ids);
    dictionary_free(&gatherer.seen);
}
