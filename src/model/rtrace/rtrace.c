#include "model/rtrace/rtrace.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "model/rtrace/reader.h"
#include "store/node_files.h"

/* The first block may be the damaged one, so a later header counts too. */
static bool holds_blocks(const char *path)
{
    enum {
        SEARCHED_BYTES = 128 << 10
    };
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    uint8_t *start = NEW(uint8_t, SEARCHED_BYTES);
    ssize_t size = file < 0 ? 0 : file_read_at(file, start, SEARCHED_BYTES, 0);
    bool found = false;
    struct block_header header;
    for (ssize_t at = 0; !found && at + (ssize_t)sizeof header <= size; at += BLOCK_ALIGNMENT) {
        memcpy(&header, start + at, sizeof header);
        found = block_header_is_sound(&header) || (at == 0 && header.magic == BLOCK_MAGIC);
    }
    free(start);
    if (file >= 0)
        close(file);
    return found;
}

static bool holds_node_files(const char *path)
{
    DIR *folder = opendir(path);
    bool found = false;
    for (struct dirent *entry; folder && !found && (entry = readdir(folder));) {
        char file[PATH_MAX];
        found = text_ends_with(entry->d_name, DATA_SUFFIX) &&
                path_format(file, "%s/%s", path, entry->d_name) && holds_blocks(file);
    }
    if (folder)
        closedir(folder);
    return found;
}

bool rtrace_recognises(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    if (!S_ISDIR(status.st_mode))
        return S_ISREG(status.st_mode) && holds_blocks(path);
    struct settings *settings = NEW(struct settings, 1);
    struct error ignored;
    bool marked = settings_load(path, settings, &ignored) || errno == EPROTO;
    free(settings);
    return marked || holds_node_files(path);
}

static void release_definitions(struct reader *reader)
{
    for (size_t i = 0; i < reader->processes.count; i++)
        buffer_free(&reader->processes.items[i].definitions);
    for (size_t i = 0; i < reader->loose_definitions.count; i++)
        buffer_free(&reader->loose_definitions.items[i]);
}

void reader_free(void *state)
{
    struct reader *reader = state;
    release_definitions(reader);
    for (size_t i = 0; i < reader->processes.count; i++) {
        free(reader->processes.items[i].sites.items);
        free(reader->processes.items[i].comms.items);
        map_free(&reader->processes.items[i].counters);
    }
    for (size_t i = 0; i < reader->timelines.count; i++)
        free(reader->timelines.items[i].knots.items);
    free(reader->processes.items);
    free(reader->loose_definitions.items);
    free(reader->worlds.items);
    free(reader->timelines.items);
    free(reader->strands.items);
    free(reader->health.faults.items);
    free(reader->health.losses.items);
    inventory_free(&reader->inventory);
    free(reader);
}

static void describe_run(struct reader *reader)
{
    struct trace *trace = reader->trace;
    trace->stored_bytes = reader->inventory.bytes;
    trace->command = arena_string(
        &trace->arena, reader->has_run ? reader->run.command : reader->inventory.settings.command);
    trace->clocks_corrected = reader->run.clocks_corrected;
    trace->spans_measured = reader->run.spans_measured;
    trace->damaged |= reader->run.damaged != 0;
}

static bool interpret(struct reader *reader, struct error *error)
{
    if (!reader_grant(reader, error) || !reader_place_processes(reader, error))
        return false;
    describe_run(reader);
    reader_unify_sites(reader);
    reader_unify_comms(reader);
    reader_unify_topologies(reader);
    reader_gather_properties(reader);
    if (!reader_claims_hold(reader, error))
        return false;
    reader_apply_states(reader);
    reader_judge_health(reader);
    release_definitions(reader);
    return reader->trace->duration < LATEST_TIME ||
           FAIL(error, "it claims to last longer than the limit of 73 years");
}

static struct trace *open_trace(const char *path, bool with_events, struct error *error)
{
    struct trace *trace = trace_new(path);
    struct reader *reader = NEW(struct reader, 1);
    reader->trace = trace;
    reader->with_events = with_events;
    trace->source = &rtrace_source;
    trace->source_state = reader;
    if (inventory_take(&reader->inventory, path, with_events, error) &&
        (interpret(reader, error) || FAIL_BECAUSE(error, "cannot read %s", path)))
        return trace;
    trace_close(trace);
    return NULL;
}

struct trace *rtrace_open(const char *path, struct error *error)
{
    return open_trace(path, true, error);
}

struct trace *rtrace_open_totals(const char *path, struct error *error)
{
    return open_trace(path, false, error);
}

const struct rtrace_health *rtrace_health(const struct trace *trace)
{
    return &((const struct reader *)trace->source_state)->health;
}
