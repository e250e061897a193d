#include "model/writer.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "model/requests.h"
#include "model/rtrace/describer.h"
#include "store/encoder.h"
#include "store/node_files.h"
#include "store/settings.h"

/* A location that is begun and not yet ended. */
struct draft {
    struct encoder encoder;
    struct request_table pending; /* its receives */
    uint64_t posts;
    bool pending_unknown; /* there are more than those */
};

struct trace_writer {
    const struct trace *trace;
    char *path;
    enum trace_layout layout;
    struct describer *describer;
    struct packer packer;
    struct draft **drafts; /* by location */
    bool *ended;
    uint32_t *open_locations; /* by rank */
    /* One node's files are open at a time. */
    uint32_t open_node;
    int files[NODE_FILES];
    uint64_t (*ends)[NODE_FILES];
};

static bool file_path(const struct trace_writer *writer, uint32_t node, enum node_file file,
                      char path[PATH_MAX])
{
    if (writer->layout == LAYOUT_FILE)
        return path_format(path, "%s", writer->path);
    return path_format(path, "%s/node%u%s", writer->path, node, node_file_suffix(file));
}

static bool close_files(struct trace_writer *writer)
{
    bool closed = true;
    for (int i = 0; i < NODE_FILES; i++) {
        closed &= writer->files[i] < 0 || close(writer->files[i]) == 0;
        writer->files[i] = -1;
    }
    return closed;
}

/* Appends the packer's blocks. */
static bool append(struct trace_writer *writer, uint32_t node, enum node_file file,
                   struct error *error)
{
    char path[PATH_MAX];
    if (writer->layout == LAYOUT_FILE) {
        node = 0;
        file = NODE_DATA;
    }
    if (node != writer->open_node && !close_files(writer))
        return FAIL_SYSTEM(error, "cannot write %s", writer->path);
    writer->open_node = node;
    if (writer->files[file] < 0 && file_path(writer, node, file, path))
        writer->files[file] = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    const struct buffer *blocks = &writer->packer.out;
    if (writer->files[file] < 0 ||
        !file_write_at(writer->files[file], blocks->data, blocks->size, writer->ends[node][file]))
        return FAIL_SYSTEM(error, "cannot write %s", writer->path);
    writer->ends[node][file] += blocks->size;
    return true;
}

static bool append_twice(struct trace_writer *writer, uint32_t node, bool packed,
                         struct error *error)
{
    return (packed || FAIL(error, "cannot write %s: out of memory", writer->path)) &&
           append(writer, node, NODE_DEFS, error) && append(writer, node, NODE_DATA, error);
}

static bool create(struct trace_writer *writer, struct error *error)
{
    if (writer->layout == LAYOUT_FILE) {
        writer->files[NODE_DATA] =
            open(writer->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        return writer->files[NODE_DATA] >= 0 ||
               FAIL_SYSTEM(error, "cannot create %s", writer->path);
    }
    if (mkdir(writer->path, 0777) != 0)
        return FAIL_SYSTEM(error, "cannot create %s", writer->path);
    struct settings *settings = NEW(struct settings, 1);
    snprintf(settings->command, sizeof settings->command, "%s", writer->trace->command);
    bool created = settings_create(writer->path, settings, error);
    free(settings);
    if (!created)
        rmdir(writer->path);
    return created;
}

static void free_draft(struct draft *draft)
{
    if (!draft)
        return;
    free(draft->encoder.journal);
    encoder_free(&draft->encoder);
    request_table_free(&draft->pending);
    free(draft);
}

static void release(struct trace_writer *writer)
{
    close_files(writer);
    for (size_t i = 0; i < writer->trace->locations.count; i++)
        free_draft(writer->drafts[i]);
    describer_free(writer->describer);
    packer_free(&writer->packer);
    free(writer->drafts);
    free(writer->ended);
    free(writer->open_locations);
    free(writer->ends);
    free(writer->path);
    free(writer);
}

struct trace_writer *trace_writer_open(const char *path, enum trace_layout layout,
                                       const struct trace *definitions, struct error *error)
{
    struct trace_writer *writer = NEW(struct trace_writer, 1);
    *writer = (struct trace_writer){
        .trace = definitions,
        .path = memory_format("%s", path),
        .layout = layout,
        .describer = describer_new(definitions),
        .drafts = NEW(struct draft *, definitions->locations.count),
        .ended = NEW(bool, definitions->locations.count),
        .open_locations = NEW(uint32_t, definitions->ranks.count),
        .files = {-1, -1},
        .ends = memory_new(definitions->nodes.count, sizeof *writer->ends),
    };
    for (size_t i = 0; i < definitions->ranks.count; i++)
        writer->open_locations[i] = definitions->ranks.items[i].location_count;
    if (!create(writer, error)) {
        release(writer);
        return NULL;
    }
    if (append_twice(writer, 0, describer_pack_run(writer->describer, &writer->packer), error))
        return writer;
    trace_writer_discard(writer);
    return NULL;
}

static struct draft *begin_draft(struct trace_writer *writer, uint32_t id, nanoseconds time)
{
    const struct location *location = &writer->trace->locations.items[id];
    struct journal_shape shape = journal_shape_for_events(UINT64_MAX);
    shape.tallies = 0;
    struct journal *journal = memory_resize(NULL, 1, journal_bytes(shape));
    memset(journal, 0, sizeof *journal);
    journal_init(journal, shape, describer_process(location->rank), location->thread,
                 (struct clock_pair){.ticks = (uint64_t)MAX(time, 0)});
    writer->drafts[id] = NEW(struct draft, 1);
    encoder_attach(&writer->drafts[id]->encoder, journal);
    return writer->drafts[id];
}

static uint32_t node_of(const struct trace_writer *writer, uint32_t location)
{
    return writer->trace->ranks.items[writer->trace->locations.items[location].rank].node;
}

static bool seal(struct trace_writer *writer, uint32_t location, struct error *error)
{
    struct draft *draft = writer->drafts[location];
    struct journal *journal = draft->encoder.journal;
    encoder_commit(&draft->encoder);
    writer->packer.out.size = 0;
    if (!journal_pack(journal, &writer->packer))
        return FAIL(error, "cannot write %s: out of memory", writer->path);
    if (!append(writer, node_of(writer, location), NODE_DATA, error))
        return false;
    journal_reset(journal, writer->packer.out.size > 0, (struct clock_pair){0});
    /* A list that no block could hold is not worth sorting. */
    bool listed = draft->pending.started.count <= ENCODER_MOST_PENDING;
    struct event *pending = listed ? request_table_list(&draft->pending) : NULL;
    encoder_restart(&draft->encoder, pending, listed ? draft->pending.started.count : 0,
                    draft->pending_unknown || !listed);
    free(pending);
    return true;
}

static bool forget_pending(struct draft *draft, uint64_t request)
{
    return draft && request_table_take(&draft->pending, request, NULL);
}

/* Keeps the list of receives that each new block begins with. */
static void track_receives(struct trace_writer *writer, uint32_t id, const struct event *event)
{
    struct draft *draft = writer->drafts[id];
    if (event->kind == EVENT_GAP) {
        request_table_free(&draft->pending);
        draft->pending_unknown = false;
    } else if (event->kind == EVENT_PENDING && !event->request) {
        draft->pending_unknown = true;
    } else if (event->kind == EVENT_RECV_POST || event->kind == EVENT_PENDING) {
        request_table_put(&draft->pending, event, draft->posts++);
    } else if (event->request && (event->kind == EVENT_RECV || event->kind == EVENT_CANCELLED ||
                                  event->kind == EVENT_RELEASED)) {
        const struct rank *rank =
            &writer->trace->ranks.items[writer->trace->locations.items[id].rank];
        bool found = forget_pending(draft, event->request);
        for (uint32_t i = 0; i < rank->location_count && !found; i++)
            found = forget_pending(writer->drafts[rank->first_location + i], event->request);
    }
}

bool trace_writer_put(struct trace_writer *writer, uint32_t location, const struct event *event,
                      struct error *error)
{
    struct draft *draft = writer->drafts[location];
    if (writer->ended[location])
        return FAIL(error, "location %u has an event after its end", location);
    if (!draft)
        draft = begin_draft(writer, location, event->time);
    if (event->kind == EVENT_ENTER && draft->encoder.depth == MAX_REGION_DEPTH)
        return FAIL(error, "location %u nests regions more than %d deep", location,
                    MAX_REGION_DEPTH);
    if (event->kind == EVENT_LEAVE && !draft->encoder.depth)
        return FAIL(error, "location %u leaves a region that it has not entered", location);
    if (encoder_is_full(&draft->encoder) && !seal(writer, location, error))
        return false;
    uint32_t rank = writer->trace->locations.items[location].rank;
    struct event local = *event;
    local.time = MAX(local.time, 0);
    if (event->kind == EVENT_ENTER)
        local.site = describer_site(writer->describer, rank, event->site);
    else if (event->kind == EVENT_COUNTER)
        describer_counter(writer->describer, rank, (uint32_t)event->tag);
    else if (event_fields(event->kind) & FIELD_COMM)
        local.comm = describer_comm(writer->describer, rank, event->comm);
    encoder_put_any(&draft->encoder, &local);
    track_receives(writer, location, &local);
    return true;
}

bool trace_writer_end(struct trace_writer *writer, uint32_t id, struct error *error)
{
    const struct location *location = &writer->trace->locations.items[id];
    if (writer->ended[id])
        return true;
    struct draft *draft =
        writer->drafts[id] ? writer->drafts[id] : begin_draft(writer, id, location->begin);
    if (!seal(writer, id, error))
        return false;
    bool packed =
        describer_pack_thread(writer->describer, id, draft->encoder.journal, &writer->packer);
    free_draft(draft);
    writer->drafts[id] = NULL;
    writer->ended[id] = true;
    if (!append_twice(writer, node_of(writer, id), packed, error))
        return false;
    return --writer->open_locations[location->rank] > 0 ||
           append_twice(writer, node_of(writer, id),
                        describer_pack_process(writer->describer, location->rank, &writer->packer),
                        error);
}

bool trace_writer_close(struct trace_writer *writer, struct error *error)
{
    bool done = true;
    for (uint32_t i = 0; done && i < writer->trace->locations.count; i++)
        done = trace_writer_end(writer, i, error);
    if (!done || !(close_files(writer) || FAIL_SYSTEM(error, "cannot write %s", writer->path))) {
        trace_writer_discard(writer);
        return false;
    }
    release(writer);
    return true;
}

void trace_writer_discard(struct trace_writer *writer)
{
    char path[PATH_MAX];
    for (uint32_t node = 0; node < MAX(writer->trace->nodes.count, 1); node++)
        for (enum node_file file = 0; file < NODE_FILES; file++)
            if (file_path(writer, node, file, path))
                unlink(path);
    if (writer->layout == LAYOUT_FOLDER && path_format(path, "%s/" SETTINGS_FILE, writer->path)) {
        unlink(path);
        rmdir(writer->path);
    }
    release(writer);
}
