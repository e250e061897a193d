/* Reads TraceR's two map files, which are 32-bit integers in the host's byte order, and lists of
 * slots as text. */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "replay/placement/scheme.h"

struct record {
    uint32_t slot;
    uint32_t rank;
    uint32_t job;
};

enum {
    SPARE_BYTES = 16 << 20 /* what a map may have beyond a record for each rank */
};

struct reader {
    struct placement *placement;
    const struct network *network;
    bool *taken; /* by slot */
    struct error *error;
};

static bool assign(struct reader *reader, struct record record)
{
    const struct placement *placement = reader->placement;
    if (record.job >= placement->job_count)
        return FAIL(reader->error, "there is no job %d; the last is %u", (int32_t)record.job,
                    placement->job_count - 1);
    const struct placed_job *job = &placement->jobs[record.job];
    if (record.rank >= job->ranks)
        return FAIL(reader->error, "job %u has %u ranks, so no rank %d", record.job, job->ranks,
                    (int32_t)record.rank);
    if (record.slot >= reader->network->slots)
        return FAIL(reader->error, "%s has %u slots, so no slot %d", reader->network->source,
                    reader->network->slots, (int32_t)record.slot);
    if (job->slots[record.rank] != NONE)
        return FAIL(reader->error, "rank %u of job %u has a slot already", record.rank,
                    record.job);
    if (reader->taken[record.slot])
        return FAIL(reader->error, "slot %u has a rank already", record.slot);
    reader->taken[record.slot] = true;
    job->slots[record.rank] = record.slot;
    return true;
}

static bool parse_global_map(struct reader *reader, const struct buffer *bytes)
{
    if (bytes->size % sizeof(struct record))
        return FAIL(reader->error, "its %zu bytes are not whole records of slot, rank and job",
                    bytes->size);
    for (size_t at = 0; at < bytes->size; at += sizeof(struct record)) {
        struct record record;
        memcpy(&record, bytes->data + at, sizeof record);
        if (!assign(reader, record))
            return FAIL_BECAUSE(reader->error, "the record at byte %zu", at);
    }
    return true;
}

static uint32_t slot_in(const struct buffer *job_map, uint32_t rank)
{
    uint32_t slot;
    memcpy(&slot, job_map->data + rank * sizeof slot, sizeof slot);
    return slot;
}

static bool parse_job_map(struct reader *reader, const struct buffer *bytes)
{
    for (uint32_t rank = 0; rank < bytes->size / sizeof(uint32_t); rank++)
        if (!assign(reader, (struct record){slot_in(bytes, rank), rank, 0}))
            return FAIL_BECAUSE(reader->error, "rank %u", rank);
    return true;
}

/* `next` is the rank whose slot comes next, job after job. */
static bool parse_line(struct reader *reader, char *line, struct record *next)
{
    const struct placement *placement = reader->placement;
    line[strcspn(line, "#")] = 0;
    for (const char *word; (word = text_word(&line)); next->rank++) {
        if (next->job + 1 < placement->job_count && next->rank == placement->jobs[next->job].ranks)
            *next = (struct record){.job = next->job + 1};
        uint64_t slot;
        if (!units_parse_count(word, 0, INT32_MAX, &slot, reader->error))
            return false;
        next->slot = (uint32_t)slot;
        if (!assign(reader, *next))
            return false;
    }
    return true;
}

/* Some slots look like the byte-order mark of UTF-16, but no text is all slots. */
static bool is_all_slots(const struct reader *reader, const struct buffer *bytes)
{
    for (uint32_t rank = 0; rank < bytes->size / sizeof(uint32_t); rank++)
        if (slot_in(bytes, rank) >= reader->network->slots)
            return false;
    return true;
}

/* Of any of the three kinds. A binary map has zero bytes, and text has none. */
static bool parse_any(struct reader *reader, const struct buffer *bytes)
{
    const struct placement *placement = reader->placement;
    bool of_job =
        placement->job_count == 1 && bytes->size == placement->jobs->ranks * sizeof(uint32_t);
    struct text text;
    if ((of_job && is_all_slots(reader, bytes)) ||
        !text_copy(&text, bytes->data, bytes->size, reader->error)) {
        if (!of_job && placement->job_count == 1 && bytes->size % sizeof(struct record))
            return FAIL(reader->error,
                        "its %zu bytes are not whole records of slot, rank and job, nor 4 for "
                        "each of the job's %u ranks",
                        bytes->size, placement->jobs->ranks);
        return (of_job ? parse_job_map : parse_global_map)(reader, bytes);
    }
    struct record next = {0};
    bool fine = true;
    for (char *line; fine && (line = text_line(&text));)
        fine =
            parse_line(reader, line, &next) || FAIL_BECAUSE(reader->error, "line %u", text.line);
    text_free(&text);
    return fine;
}

static bool check_complete(const struct placement *placement, struct error *error)
{
    for (uint32_t job = 0; job < placement->job_count; job++)
        for (uint32_t rank = 0; rank < placement->jobs[job].ranks; rank++)
            if (placement->jobs[job].slots[rank] == NONE)
                return FAIL(error, "it has no slot for rank %u of job %u, which has %u ranks",
                            rank, job, placement->jobs[job].ranks);
    return true;
}

static bool load(const char *path, uint64_t ranks, struct buffer *bytes, struct error *error)
{
    return file_load_or_explain(path, ranks * sizeof(struct record) + SPARE_BYTES, bytes, error);
}

static bool read_map(struct placement *placement, const struct network *network, const char *path,
                     bool (*parse)(struct reader *reader, const struct buffer *bytes),
                     struct error *error)
{
    uint64_t ranks = 0;
    for (uint32_t job = 0; job < placement->job_count; job++)
        ranks += placement->jobs[job].ranks;
    struct reader reader = {placement, network, NEW(bool, network->slots), error};
    struct buffer bytes = {0};
    bool fine = load(path, ranks, &bytes, error) &&
                ((parse(&reader, &bytes) && check_complete(placement, error)) ||
                 FAIL_BECAUSE(error, "%s", path));
    buffer_free(&bytes);
    free(reader.taken);
    return fine;
}

bool map_file_read(struct placement *placement, const struct network *network, const char *path,
                   struct error *error)
{
    return read_map(placement, network, path, parse_any, error);
}

static bool check_job_map(const struct placed_job *job, const char *path, const char *global_map,
                          struct error *error)
{
    struct buffer bytes = {0};
    bool fine = load(path, job->ranks, &bytes, error);
    if (fine && bytes.size != job->ranks * sizeof(uint32_t))
        fine = FAIL(error, "%s has %zu bytes, but the map of a job of %u ranks has %zu", path,
                    bytes.size, job->ranks, job->ranks * sizeof(uint32_t));
    for (uint32_t rank = 0; fine && rank < job->ranks; rank++)
        if (slot_in(&bytes, rank) != job->slots[rank])
            fine = FAIL(error,
                        "the maps disagree: %s puts rank %u on slot %d, and %s on slot %u; write "
                        "both anew with ranktrace place",
                        path, rank, (int32_t)slot_in(&bytes, rank), global_map, job->slots[rank]);
    buffer_free(&bytes);
    return fine;
}

bool placement_read(struct placement *placement, const struct network *network,
                    const char *global_map, const char *const *job_maps, struct error *error)
{
    if (!placement_prepare(placement, network, error))
        return false;
    bool fine = read_map(placement, network, global_map, parse_global_map, error);
    for (uint32_t job = 0; fine && job_maps && job < placement->job_count; job++)
        fine = check_job_map(&placement->jobs[job], job_maps[job], global_map, error);
    if (!fine)
        placement_free(placement);
    return fine;
}
