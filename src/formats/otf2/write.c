#include "formats/otf2/write.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "formats/otf2/writer.h"

static OTF2_FlushType always_flush(void *data, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool final)
{
    (void)data, (void)type, (void)location, (void)caller, (void) final;
    return OTF2_FLUSH;
}

/* The library would keep 128 MiB before it writes. Refusing it a second chunk makes it flush. */
static void *lend_chunk(void *data, OTF2_FileType type, OTF2_LocationRef location, void **lent,
                        uint64_t size)
{
    (void)data, (void)type, (void)location;
    return *lent ? NULL : (*lent = memory_resize(NULL, size, 1));
}

static void take_chunk_back(void *data, OTF2_FileType type, OTF2_LocationRef location, void **lent,
                            bool final)
{
    (void)data, (void)type, (void)location, (void) final;
    free(*lent);
    *lent = NULL;
}

static bool open_archive(struct writer *writer, const char *path)
{
    static const OTF2_FlushCallbacks flushing = {always_flush, NULL};
    static const OTF2_MemoryCallbacks memory = {lend_chunk, take_chunk_back};
    /* The group of all locations has to fit into one chunk of definitions. */
    uint64_t chunk = OTF2_CHUNK_SIZE_MIN;
    while (chunk < OTF2_CHUNK_SIZE_MAX &&
           chunk < VARINT_MAX_BYTES * writer->trace->locations.count + KIB)
        chunk *= 2;
    OTF2_Archive *archive = writer->archive =
        OTF2_Archive_Open(path, "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN, chunk,
                          OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    return archive && !OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL) &&
           !OTF2_Archive_SetMemoryCallbacks(archive, &memory, NULL) &&
           !OTF2_Archive_SetSerialCollectiveCallbacks(archive) &&
           !OTF2_Archive_OpenEvtFiles(archive) && !OTF2_Archive_OpenDefFiles(archive) &&
           (writer->definitions = OTF2_Archive_GetGlobalDefWriter(archive));
}

static bool has_all_events(const struct trace *trace)
{
    for (size_t i = 0; i < trace->ranks.count; i++)
        if (trace->ranks.items[i].unselected)
            return false;
    return trace_is_complete(trace);
}

static void describe_archive(const struct writer *writer)
{
    const struct trace *trace = writer->trace;
    OTF2_Archive *archive = writer->archive;
    char *command = writable_text(trace->command);
    OTF2_Archive_SetDescription(archive, command);
    free(command);
    OTF2_Archive_SetCreator(archive, "ranktrace");
    OTF2_Archive_SetBoolProperty(archive, "OTF2::MPI_COMMUNICATION_COMPLETE",
                                 has_all_events(trace) && !writer->has_gaps, false);
    OTF2_Archive_SetBoolProperty(archive, OTF2_OUR_CLOCKS_CORRECTED, trace->clocks_corrected,
                                 false);
    OTF2_Archive_SetBoolProperty(archive, OTF2_OUR_DAMAGED, trace->damaged, false);
}

/* The local definitions are empty, but readers complain where the file is absent. */
static bool write_location(struct writer *writer, uint32_t id, const struct lookahead *lookahead,
                           struct error *error)
{
    OTF2_LocationRef ref = location_ref(&writer->trace->locations.items[id]);
    OTF2_EvtWriter *records = OTF2_Archive_GetEvtWriter(writer->archive, ref);
    if (!records)
        return false;
    if (!write_events(writer, records, id, lookahead, error) || otf2_complaint() ||
        OTF2_EvtWriter_GetNumberOfEvents(records, &writer->record_counts[id]) ||
        OTF2_Archive_CloseEvtWriter(writer->archive, records) || otf2_complaint())
        return false;
    OTF2_DefWriter *local = OTF2_Archive_GetDefWriter(writer->archive, ref);
    return local && !OTF2_Archive_CloseDefWriter(writer->archive, local) && !otf2_complaint();
}

static bool write_rank(struct writer *writer, uint32_t id, struct error *error)
{
    const struct rank *rank = &writer->trace->ranks.items[id];
    struct lookahead lookahead;
    bool written = lookahead_rank(&lookahead, writer->trace, id, error);
    for (uint32_t i = 0; written && i < rank->location_count; i++)
        written = write_location(writer, rank->first_location + i, &lookahead, error);
    lookahead_free(&lookahead);
    return written;
}

static bool write_archive(struct writer *writer, const char *path, struct progress *progress,
                          struct error *error)
{
    if (!open_archive(writer, path))
        return false;
    write_basics(writer);
    number_comms(writer);
    for (uint32_t rank = 0; rank < writer->trace->ranks.count; rank++) {
        progress_show(progress, "writing", rank / (double)writer->trace->ranks.count);
        if (!write_rank(writer, rank, error))
            return false;
    }
    write_system(writer);
    write_groups(writer);
    describe_archive(writer);
    return !otf2_complaint() && !OTF2_Archive_CloseEvtFiles(writer->archive) &&
           !OTF2_Archive_CloseDefFiles(writer->archive) && !OTF2_Archive_Close(writer->archive) &&
           !otf2_complaint();
}

bool otf2_write(const struct trace *trace, const char *path, struct progress *progress,
                struct error *error)
{
    struct writer writer = {.trace = trace,
                            .regions = memory_new_ids(trace->regions.count),
                            .sites = NEW(struct site_refs, trace->sites.count),
                            .comms = NEW(struct comm_refs, trace->comms.count),
                            .record_counts = NEW(uint64_t, trace->locations.count)};
    otf2_listen();
    error_set(error, "the OTF2 library failed");
    /* After a failure the archive stays open, as closing it would try to write again. */
    bool written = write_archive(&writer, path, progress, error);
    if (!written && otf2_complaint())
        error_set(error, "%s", otf2_complaint());
    dictionary_free(&writer.strings);
    dictionary_free(&writer.sources);
    free(writer.regions);
    free(writer.sites);
    free(writer.comms);
    free(writer.record_counts);
    return written;
}
