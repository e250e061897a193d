/* Tracks are plain nested ones, as Perfetto's own processes cannot be grouped by node. */
#include <stdlib.h>

#include "formats/perfetto/writer.h"

static const char *const own_names[FIRST_REGION_NAME] = {[NAME_SEND] = "send",
                                                         [NAME_RECEIVE] = "receive",
                                                         [NAME_OVERHEAD] = "recorder overhead",
                                                         [NAME_GAP] = "events missing",
                                                         [NAME_DEATH] = "died"};

static const char *const arguments[ARGUMENT_END] = {
    [ARGUMENT_PEER] = "peer",         [ARGUMENT_TAG] = "tag",
    [ARGUMENT_BYTES] = "bytes",       [ARGUMENT_RECEIVED] = "received",
    [ARGUMENT_COMM] = "comm",         [ARGUMENT_ROOT] = "root",
    [ARGUMENT_COUNT] = "count",       [ARGUMENT_INSIDE] = "inside_ns",
    [ARGUMENT_ERROR] = "error_class", [ARGUMENT_TASK] = "task",
    [ARGUMENT_CAUSE] = "cause",       [ARGUMENT_STILL_OPEN] = "still_open"};

/* A paradigm's number is one more than its own. */
static const char *const categories[PARADIGM_KINDS] = {[PARADIGM_USER] = "user",
                                                       [PARADIGM_COMPILER] = "function",
                                                       [PARADIGM_MPI] = "mpi",
                                                       [PARADIGM_OPENMP] = "openmp",
                                                       [PARADIGM_PTHREAD] = "pthread",
                                                       [PARADIGM_IO] = "io",
                                                       [PARADIGM_MEMORY] = "memory",
                                                       [PARADIGM_ACCELERATOR] = "accelerator",
                                                       [PARADIGM_MEASUREMENT] = "measurement",
                                                       [PARADIGM_OTHER] = "other"};

static void intern(struct buffer *out, enum proto_field table, uint64_t iid, const char *text,
                   const struct site *site)
{
    size_t entry = proto_begin(out, table);
    proto_number(out, INTERNED_IID, iid);
    proto_text(out, INTERNED_TEXT, text);
    if (site) {
        proto_text(out, SOURCE_FUNCTION, site->function);
        proto_number(out, SOURCE_LINE, site->line);
    }
    proto_end(out, entry);
}

static void define_names(const struct trace *trace, struct buffer *out)
{
    size_t packet = packet_begin(out, SEQUENCE_STATE_CLEARED);
    size_t data = proto_begin(out, PACKET_INTERNED_DATA);
    for (size_t i = 0; i < PARADIGM_KINDS; i++)
        intern(out, INTERNED_CATEGORY, i + 1, categories[i], NULL);
    for (size_t i = 1; i < FIRST_REGION_NAME; i++)
        intern(out, INTERNED_EVENT_NAME, i, own_names[i], NULL);
    for (size_t i = 0; i < trace->regions.count; i++)
        intern(out, INTERNED_EVENT_NAME, FIRST_REGION_NAME + i, trace->regions.items[i].name,
               NULL);
    for (size_t i = 1; i < ARGUMENT_END; i++)
        intern(out, INTERNED_ANNOTATION_NAME, i, arguments[i], NULL);
    for (size_t i = 0; i < trace->sites.count; i++) {
        const struct site *site = &trace->sites.items[i];
        if (site_has_source(site))
            intern(out, INTERNED_SOURCE_LOCATION, i + 1, site->file, site);
    }
    proto_end(out, data);
    proto_end(out, packet);
}

/* Takes over the name. Only a counter has a unit. */
static void define_track(struct buffer *out, enum track_kind kind, uint32_t id, uint64_t parent,
                         char *name, const char *unit)
{
    size_t packet = packet_begin(out, 0);
    size_t track = proto_begin(out, PACKET_TRACK_DESCRIPTOR);
    proto_number(out, TRACK_UUID, track_uuid(kind, id));
    proto_text(out, TRACK_NAME, name);
    if (parent)
        proto_number(out, TRACK_PARENT_UUID, parent);
    if (unit) {
        size_t counter = proto_begin(out, TRACK_COUNTER);
        if (unit[0])
            proto_text(out, COUNTER_UNIT_NAME, unit);
        proto_end(out, counter);
    }
    if (kind == TRACK_OF_NODE || kind == TRACK_OF_RANK)
        proto_number(out, TRACK_CHILD_ORDERING, ORDERING_EXPLICIT);
    proto_number(out, TRACK_SIBLING_ORDER_RANK, unit ? INT32_MAX : MIN(id, INT32_MAX));
    proto_end(out, track);
    proto_end(out, packet);
    free(name);
}

static void define_rank(const struct trace *trace, uint32_t id, struct buffer *out)
{
    const struct rank *rank = &trace->ranks.items[id];
    define_track(out, TRACK_OF_RANK, id, track_uuid(TRACK_OF_NODE, rank->node),
                 memory_format("rank %u%s", id, rank->fate == RANK_MISSING ? " (missing)" : ""),
                 NULL);
    for (uint32_t thread = 0; thread < rank->location_count; thread++) {
        uint32_t location = rank->first_location + thread;
        /* Perfetto merges tracks that have one name and one parent. */
        define_track(out, TRACK_OF_THREAD, location, track_uuid(TRACK_OF_RANK, id),
                     memory_format("%u.%u %s", id, thread, trace->locations.items[location].name),
                     NULL);
    }
}

void perfetto_define(struct perfetto *writer)
{
    const struct trace *trace = writer->trace;
    struct map nodes = {0};
    define_names(trace, &writer->out);
    for (uint32_t id = 0; id < trace->ranks.count; id++) {
        uint32_t node = trace->ranks.items[id].node;
        if (trace->ranks.items[id].unselected)
            continue;
        if (map_get(&nodes, node) == NONE) {
            const char *name = trace->nodes.items[node].name;
            define_track(&writer->out, TRACK_OF_NODE, node, 0,
                         memory_format("node %s", name[0] ? name : "unknown"), NULL);
            map_put(&nodes, node, 0);
        }
        define_rank(trace, id, &writer->out);
        perfetto_drain(writer);
    }
    map_free(&nodes);
}

uint64_t perfetto_counter_track(struct perfetto *writer, uint32_t location, uint32_t counter)
{
    uint64_t key = (uint64_t)location << 32 | counter;
    uint32_t id = map_get(&writer->counter_tracks, key);
    if (id == NONE) {
        const struct location *owner = &writer->trace->locations.items[location];
        const struct counter *described = &writer->trace->counters.items[counter];
        id = (uint32_t)writer->counter_tracks.count;
        map_put(&writer->counter_tracks, key, id);
        define_track(&writer->out, TRACK_OF_COUNTER, id, track_uuid(TRACK_OF_RANK, owner->rank),
                     memory_format("%u.%u %s", owner->rank, owner->thread, described->name),
                     described->unit);
    }
    return track_uuid(TRACK_OF_COUNTER, id);
}
