#include "formats/otf2/read.h"

#include <stdlib.h>

#include "base/progress.h"
#include "base/rank_set.h"
#include "formats/otf2/archive.h"
#include "formats/otf2/reader.h"

enum {
    MOST_NAMED_FILES = 3,
    MOST_RANK_RUNS = 8
};

/* Ascending ranks, for a warning. */
struct rank_list {
    uint32_t *items;
    size_t count;
    size_t capacity;
};

struct conversion {
    struct reader reader;
    struct archive archive;
    OTF2_EvtReaderCallbacks *callbacks;
    nanoseconds earliest;
    size_t lost_locations;
    struct error first_loss;
    struct rank_list lost;
    struct rank_list irregular;
};

static void list_rank(struct rank_list *list, uint32_t rank)
{
    if (!list->count || list->items[list->count - 1] != rank)
        ARRAY_PUSH(*list, rank);
}

/* Empties the list. */
static void warn_about(struct trace *trace, struct rank_list *list, const char *what)
{
    if (list->count) {
        struct buffer ranks = {0};
        rank_list_print(&ranks, list->items, list->count, MOST_RANK_RUNS);
        trace_warn(trace, "%s: %s", buffer_text(&ranks), what);
        buffer_free(&ranks);
    }
    free(list->items);
    *list = (struct rank_list){0};
}

static void lose_location(struct conversion *conversion, uint32_t id, const struct error *cause)
{
    struct reader *reader = &conversion->reader;
    const struct location *location = &reader->trace->locations.items[id];
    transcript_begin(&reader->transcript, id);
    request_table_free(&reader->requests);
    reader->trace->damaged = true;
    bool alone = reader->trace->ranks.items[location->rank].location_count == 1;
    if (!alone)
        event_file_put(reader->transcript.file,
                       &(struct event){.kind = EVENT_GAP, .operation = GAP_DAMAGE});
    if (!conversion->lost_locations)
        conversion->first_loss = *cause;
    if (conversion->lost_locations++ >= MOST_NAMED_FILES)
        list_rank(&conversion->lost, location->rank);
    else if (alone)
        trace_warn(reader->trace, "%s; rank %u has no events", cause->message, location->rank);
    else
        trace_warn(reader->trace, "%s; thread %u of rank %u has no events", cause->message,
                   location->thread, location->rank);
}

static bool convert_location(struct conversion *conversion, uint32_t id)
{
    struct reader *reader = &conversion->reader;
    struct error cause = {"the definitions lack a location"};
    transcript_begin(&reader->transcript, id);
    reader->invalid = false;
    reader->collective_begin = 0;
    map_free(&reader->threading.team_uses);
    reader->threading = (struct threading){0};
    if (!reader->origins[id] || !archive_read_location(&conversion->archive, reader->origins[id],
                                                       conversion->callbacks, reader, &cause)) {
        lose_location(conversion, id, &cause);
        return false;
    }
    transcript_describe(&reader->transcript, &reader->trace->locations.items[id]);
    if (reader->transcript.has_time)
        conversion->earliest = MIN(conversion->earliest, reader->transcript.begin);
    if (reader->transcript.irregular)
        list_rank(&conversion->irregular, reader->rank);
    return true;
}

/* An archive does not say how a process ended, so that is inferred from its last events. */
static void convert_rank(struct conversion *conversion, uint32_t id)
{
    struct reader *reader = &conversion->reader;
    const struct transcript *transcript = &reader->transcript;
    struct rank *rank = &reader->trace->ranks.items[id];
    bool any_read = false;
    bool finalized = false;
    bool unfinished = false;
    reader->rank = id;
    for (uint32_t thread = 0; thread < rank->location_count; thread++) {
        uint32_t location = rank->first_location + thread;
        bool read = convert_location(conversion, location);
        bool in_call = reader->trace->locations.items[location].last.open_site != NONE;
        any_read |= read;
        finalized |= transcript->finalized;
        unfinished |= transcript->initialized || in_call || (!read && thread == 0);
        if (transcript->paused && !transcript->finalized && thread == 0) {
            rank->limit = LIMIT_STOPPED;
            rank->limit_time = transcript->end;
        }
    }
    rank->finalized = finalized || !unfinished;
    if (!any_read)
        rank->fate = RANK_MISSING;
    else if (!rank->finalized && rank->limit == LIMIT_NONE)
        rank->fate = RANK_DIED;
    request_table_free(&reader->requests);
    request_table_free(&reader->early_collectives);
}

/* Time 0 is where the archive says that it begins, unless its events contradict that. */
static nanoseconds settle_times(struct conversion *conversion)
{
    const struct reader *reader = &conversion->reader;
    struct trace *trace = reader->trace;
    nanoseconds origin = conversion->earliest;
    if (origin == INT64_MAX ||
        (origin >= 0 && origin <= read_duration(reader, reader->catalog.length)))
        origin = 0;
    for (size_t i = 0; i < trace->locations.count; i++) {
        struct location *location = &trace->locations.items[i];
        struct rank *rank = &trace->ranks.items[location->rank];
        location->begin = MAX(location->begin - origin, 0);
        location->end = MAX(location->end - origin, 0);
        location->last.since = MAX(location->last.since - origin, 0);
        if (location->thread == 0 && rank->limit != LIMIT_NONE)
            rank->limit_time -= origin;
        rank->news = MAX(rank->news, location->end);
        trace->duration = MAX(trace->duration, location->end);
    }
    if (reader->catalog.epoch <= INT64_MAX / 2)
        trace->start_epoch = reader->catalog.epoch ? (int64_t)reader->catalog.epoch + origin : 0;
    return origin;
}

static void warn_of_endings(struct trace *trace)
{
    struct rank_list stopped = {0};
    struct rank_list unfinished = {0};
    struct rank_list absent = {0};
    for (uint32_t id = 0; id < trace->ranks.count; id++) {
        const struct rank *rank = &trace->ranks.items[id];
        if (rank->unselected || (rank->fate == RANK_MISSING && trace->damaged))
            continue;
        if (rank->fate == RANK_MISSING)
            list_rank(&absent, id);
        else if (rank->limit != LIMIT_NONE)
            list_rank(&stopped, id);
        else if (!rank->finalized)
            list_rank(&unfinished, id);
    }
    warn_about(trace, &absent, "nothing was recorded");
    warn_about(trace, &stopped, "only a part of the run was recorded");
    warn_about(trace, &unfinished, "the events end before MPI_Finalize returns");
}

static void read_our_notes(struct conversion *conversion)
{
    struct trace *trace = conversion->reader.trace;
    char *description = NULL;
    bool damaged = false;
    if (!OTF2_Reader_GetDescription(conversion->archive.library, &description) && description)
        trace->command = arena_string(&trace->arena, description);
    free(description);
    if (archive_flag(&conversion->archive, OTF2_OUR_DAMAGED, &damaged) && damaged) {
        trace->damaged = true;
        trace_warn(trace, "%s was made from a damaged trace, so events are missing", trace->path);
    }
    read_rank_properties(&conversion->reader);
}

static bool convert_events(struct conversion *conversion, struct error *error)
{
    struct reader *reader = &conversion->reader;
    struct trace *trace = reader->trace;
    struct event_file *file = event_file_new(trace->locations.count);
    reader->transcript = (struct transcript){.trace = trace, .file = file};
    conversion->earliest = INT64_MAX;
    conversion->callbacks = read_event_callbacks();
    struct progress progress = progress_start(true);
    for (uint32_t rank = 0; rank < trace->ranks.count && !event_file_failed(file); rank++) {
        progress_show(&progress, "reading the archive", rank / (double)trace->ranks.count);
        convert_rank(conversion, rank);
    }
    progress_end(&progress);
    OTF2_EvtReaderCallbacks_Delete(conversion->callbacks);
    warn_about(trace, &conversion->lost, "further files are missing or damaged");
    warn_about(trace, &conversion->irregular,
               "regions do not nest; one that is never left ends with the region around it, and "
               "those that cross are split");
    if (!event_file_attach(file, trace, settle_times(conversion), error))
        return false;
    if (conversion->lost_locations == trace->locations.count)
        return FAIL(error, "none of its events can be read: %s", conversion->first_loss.message);
    return true;
}

static bool convert(struct conversion *conversion, const char *path, struct error *error)
{
    struct reader *reader = &conversion->reader;
    struct trace *trace = reader->trace;
    struct archive *archive = &conversion->archive;
    if (!archive_open(archive, path, error) ||
        !archive_read_catalog(archive, &reader->catalog, &trace->arena, error))
        return false;
    reader->ours = archive_flag(archive, OTF2_OUR_CLOCKS_CORRECTED, &trace->clocks_corrected);
    read_note_types(reader);
    trace->stored_bytes = archive->stored_bytes; /* so far, those of the definitions */
    if (!read_system(reader, error) || !read_groups(reader, error) ||
        !convert_events(conversion, error))
        return false;
    if (reader->ours)
        read_our_notes(conversion);
    warn_of_endings(trace);
    trace->stored_bytes = archive->stored_bytes;
    return true;
}

struct trace *otf2_open(const char *path, struct error *error)
{
    struct conversion *conversion = NEW(struct conversion, 1);
    struct reader *reader = &conversion->reader;
    struct trace *trace = reader->trace = trace_new(path);
    bool converted = convert(conversion, path, error);
    archive_close(&conversion->archive);
    catalog_free(&reader->catalog);
    transcript_free(&reader->transcript);
    dictionary_free(&reader->regions);
    dictionary_free(&reader->sites);
    map_free(&reader->private_comms);
    map_free(&reader->threading.team_uses);
    free(reader->origins);
    free(conversion);
    if (converted)
        return trace;
    trace_close(trace);
    error_prefix(error, "cannot read %s", path);
    return NULL;
}
