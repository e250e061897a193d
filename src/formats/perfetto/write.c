#include "formats/perfetto/write.h"

#include <errno.h>
#include <stdlib.h>

#include "formats/perfetto/writer.h"

enum {
    FULL_BYTES = 256 << 10
};

static void put(struct perfetto *writer, struct buffer *bytes)
{
    if (bytes->failed && !writer->failure)
        writer->failure = ENOMEM;
    if (bytes->size && !writer->failure &&
        fwrite(bytes->data, 1, bytes->size, writer->file) != bytes->size)
        writer->failure = errno;
    bytes->size = 0;
}

void perfetto_drain(struct perfetto *writer)
{
    if (writer->out.size >= FULL_BYTES)
        put(writer, &writer->out);
    if (writer->late.size >= FULL_BYTES)
        ARRAY_PUSH(writer->late_blocks, spill_put(&writer->flows.spill, &writer->late));
}

static bool write_packets(struct perfetto *writer, struct progress *progress, struct error *error)
{
    const struct trace *trace = writer->trace;
    perfetto_define(writer);
    for (uint32_t id = 0; id < trace->locations.count && !writer->failure; id++) {
        progress_show(progress, "writing", (double)id / (double)trace->locations.count);
        if (!trace->ranks.items[trace->locations.items[id].rank].unselected &&
            !perfetto_write_location(writer, id, error))
            return false;
    }
    put(writer, &writer->out);
    for (size_t i = 0; i < writer->late_blocks.count; i++) {
        spill_get(&writer->flows.spill, writer->late_blocks.items[i], &writer->out);
        put(writer, &writer->out);
    }
    put(writer, &writer->late);
    return spill_is_sound(&writer->flows.spill, error);
}

bool perfetto_write(const struct trace *trace, const char *path, const char *tmp,
                    struct progress *progress, struct error *error)
{
    struct perfetto writer = {.trace = trace, .file = fopen(path, "wbxe")};
    if (!writer.file)
        return FAIL_SYSTEM(error, "cannot write %s", path);
    bool fine = flows_find(&writer.flows, trace, tmp, progress, error) &&
                write_packets(&writer, progress, error);
    if (fclose(writer.file) != 0 && !writer.failure)
        writer.failure = errno;
    flows_free(&writer.flows);
    buffer_free(&writer.out);
    buffer_free(&writer.late);
    free(writer.late_blocks.items);
    map_free(&writer.counter_tracks);
    errno = writer.failure;
    return fine && (!writer.failure || FAIL_SYSTEM(error, "cannot write %s", path));
}
