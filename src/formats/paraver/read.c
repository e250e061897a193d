#include "formats/paraver/read.h"

#include <stdlib.h>

#include "base/progress.h"
#include "formats/paraver/reader.h"
#include "formats/probe.h"

bool paraver_recognises(const char *path)
{
    char first[PATH_MAX];
    return prv_file_recognises(path) || probe_folder(path, prv_file_recognises, first) > 0;
}

bool paraver_find(const char *path, char found[PATH_MAX], struct error *error)
{
    return probe_find(path, prv_file_recognises, "Paraver traces", found, error) ||
           FAIL_BECAUSE(error, "cannot read %s", path);
}

static ALWAYS_INLINE void widen(struct thread_span *span, nanoseconds first, nanoseconds last)
{
    span->first = MIN(span->first, first);
    span->last = MAX(span->last, last);
}

/* Our own states follow from the events, but for the length of the recorder's own time. */
static void keep_state(void *context, uint32_t thread, nanoseconds begin, nanoseconds end,
                       int64_t state)
{
    struct reader *reader = context;
    if (state == STATE_NOT_CREATED || end <= begin ||
        (state == STATE_DISABLED && reader->file.is_ours))
        return;
    widen(&reader->spans[thread], begin, end);
    reader->spans[thread].has_regions |=
        state != STATE_RUNNING && state != STATE_OTHERS && state != STATE_IO;
    if (reader->file.is_ours ? state == STATE_IO : state != STATE_RUNNING)
        LANES_PUT(&reader->lanes[LANE_STATES], thread, begin, end - begin, state);
}

static ALWAYS_INLINE bool is_between(int64_t type, int64_t first, int64_t last)
{
    return type >= first && type <= last;
}

static void keep_event(void *context, uint32_t thread, nanoseconds time, int64_t type,
                       int64_t value)
{
    struct reader *reader = context;
    widen(&reader->spans[thread], time, time);
    /* Hardware counters are most of what Extrae writes. */
    if (is_between(type, TYPE_PID + 1, TYPE_MPI_POINT_TO_POINT - 1))
        return;
    if (UNLIKELY(is_between(type, TYPE_LONE_BYTES, TYPE_LONE_RECEIVE)) && reader->file.is_ours) {
        messages_keep_lone(reader, thread, time, type, value);
        return;
    }
    if (UNLIKELY(type == TYPE_FATE))
        reader->spans[thread].is_absent = value == FATE_MISSING || value == FATE_UNSELECTED;
    reader->has_roots |= type == TYPE_ROOT;
    if (UNLIKELY(!reader->spans[thread].has_regions))
        reader->spans[thread].has_regions = family_of(type) != FAMILY_KINDS;
    LANES_PUT(&reader->lanes[LANE_EVENTS], thread, time, type, value);
}

static uint32_t add_range(struct trace *trace, const char *name, uint32_t first, uint32_t size)
{
    uint32_t *members = ARENA_NEW(&trace->arena, uint32_t, size);
    for (uint32_t i = 0; i < size; i++)
        members[i] = first + i;
    ARRAY_PUSH(trace->comms,
               (struct comm){.name = name, .parent = NONE, .size = size, .members = members});
    return (uint32_t)trace->comms.count - 1;
}

static bool is_range(const struct comm *comm, uint32_t first, uint32_t size)
{
    for (uint32_t i = 0; comm->size == size && i < size; i++)
        if (comm->members[i] != first + i)
            return false;
    return comm->size == size;
}

/* An application's world is its first communicator of all its tasks. */
static void name_comms(struct reader *reader)
{
    struct trace *trace = reader->trace;
    const struct prv_heading *heading = &reader->file.heading;
    const uint32_t *firsts = heading->firsts[LEVEL_APPLICATION].items;
    uint32_t applications = prv_heading_count(heading, LEVEL_APPLICATION);
    reader->worlds = memory_new_ids(applications);
    for (uint32_t id = 0; id < trace->comms.count; id++) {
        struct comm *comm = &trace->comms.items[id];
        uint32_t i = prv_heading_parent(heading, LEVEL_TASK, comm->members[0]);
        if (reader->worlds[i] == NONE && is_range(comm, firsts[i], firsts[i + 1] - firsts[i])) {
            reader->worlds[i] = id;
            comm->name = "MPI_COMM_WORLD";
        } else if (comm->size == 1) {
            comm->name = "MPI_COMM_SELF";
        }
    }
    for (uint32_t i = 0; i < applications; i++)
        if (reader->worlds[i] == NONE)
            reader->worlds[i] =
                add_range(trace, "MPI_COMM_WORLD", firsts[i], firsts[i + 1] - firsts[i]);
    for (uint32_t layer = 0; layer < reader->layer_count; layer++)
        reader->layers[layer] = layer == 0 && applications == 1
                                    ? reader->worlds[0]
                                    : add_range(trace, "", 0, (uint32_t)trace->ranks.count);
    if (reader->has_lone_ends)
        reader->layers[LONE_LAYER] = add_range(trace, "", 0, (uint32_t)trace->ranks.count);
}

static bool sort_records(struct reader *reader, struct error *error)
{
    size_t threads = reader->trace->locations.count;
    reader_define_counters(reader);
    reader->spans = NEW(struct thread_span, threads);
    for (size_t i = 0; i < threads; i++)
        reader->spans[i].first = INT64_MAX;
    for (unsigned kind = 0; kind < LANE_KINDS; kind++)
        lanes_open(&reader->lanes[kind], threads, kind < LANE_SENDS ? 2 : MESSAGE_FIELDS);
    struct prv_sink sink = {reader, keep_state, keep_event, messages_keep, NULL};
    bool fine = prv_file_read(&reader->file, &sink, error);
    for (unsigned kind = 0; fine && kind < LANE_KINDS; kind++)
        fine = lanes_finish(&reader->lanes[kind], error);
    return fine;
}

static bool play_threads(struct reader *reader, struct error *error)
{
    struct trace *trace = reader->trace;
    struct event_file *file = event_file_new(trace->locations.count);
    struct progress progress = progress_start(true);
    for (uint32_t id = 0; id < trace->locations.count && !event_file_failed(file); id++) {
        progress_show(&progress, "converting", id / (double)trace->locations.count);
        reader_play(reader, file, id);
        trace->duration = MAX(trace->duration, trace->locations.items[id].end);
    }
    progress_end(&progress);
    trace->spans_measured = !reader->file.is_ours;
    if (reader->is_too_deep)
        trace_warn(trace, "%s enters regions that it never leaves; the deepest are left out",
                   trace->path);
    bool fine = event_file_attach(file, trace, 0, error) && lanes_are_sound(&reader->roots, error);
    for (unsigned kind = 0; fine && kind < LANE_KINDS; kind++)
        fine = lanes_are_sound(&reader->lanes[kind], error);
    return fine;
}

static void reader_free(struct reader *reader)
{
    for (unsigned kind = 0; kind < LANE_KINDS; kind++)
        lanes_close(&reader->lanes[kind]);
    for (unsigned family = 0; family < FAMILY_KINDS; family++)
        map_free(&reader->by_value[family]);
    lanes_close(&reader->roots);
    places_free(&reader->places);
    free(reader->spans);
    free(reader->crossings);
    free(reader->worlds);
    free(reader->regions.items);
    dictionary_free(&reader->by_name);
    dictionary_free(&reader->sites);
    prv_file_close(&reader->file);
}

struct trace *paraver_open(const char *path, struct error *error)
{
    char found[PATH_MAX];
    if (!paraver_find(path, found, error))
        return NULL;
    struct reader reader = {0};
    bool fine = prv_file_open(&reader.file, found, error);
    reader.places.trace = reader.trace = reader.file.trace;
    fine = fine && sort_records(&reader, error);
    if (fine)
        name_comms(&reader);
    fine = fine && collectives_find_roots(&reader, error) && play_threads(&reader, error);
    if (fine)
        reader.file.trace = NULL;
    reader_free(&reader);
    return fine ? reader.trace : NULL;
}
