#include "formats/perfetto/write.h"

#include <stdlib.h>

#include "formats/perfetto/writer.h"

enum {
    FULL_BYTES = 256 << 10
};

void perfetto_drain(struct perfetto *writer)
{
    if (writer->out.size >= FULL_BYTES)
        out_file_drain(&writer->file, &writer->out);
    if (writer->late.size >= FULL_BYTES)
        ARRAY_PUSH(writer->late_blocks, spill_put(&writer->flows.spill, &writer->late));
}

static bool write_packets(struct perfetto *writer, struct progress *progress, struct error *error)
{
    const struct trace *trace = writer->trace;
    perfetto_define(writer);
    for (uint32_t id = 0; id < trace->locations.count && !writer->file.failure; id++) {
        progress_show(progress, "writing", (double)id / (double)trace->locations.count);
        if (!trace->ranks.items[trace->locations.items[id].rank].unselected &&
            !perfetto_write_location(writer, id, error))
            return false;
    }
    out_file_drain(&writer->file, &writer->out);
    for (size_t i = 0; i < writer->late_blocks.count; i++) {
        spill_get(&writer->flows.spill, writer->late_blocks.items[i], &writer->out);
        out_file_drain(&writer->file, &writer->out);
    }
    out_file_drain(&writer->file, &writer->late);
    return spill_is_sound(&writer->flows.spill, error);
}

bool perfetto_write(const struct trace *trace, const char *path, const char *tmp,
                    struct progress *progress, struct error *error)
{
    struct perfetto writer = {.trace = trace};
    if (!out_file_create(&writer.file, path, error))
        return false;
    bool fine = flows_find(&writer.flows, trace, tmp, progress, error) &&
                write_packets(&writer, progress, error);
    flows_free(&writer.flows);
    buffer_free(&writer.out);
    buffer_free(&writer.late);
    free(writer.late_blocks.items);
    map_free(&writer.counter_tracks);
    return out_file_close(&writer.file, fine, error);
}
