#include "model/save.h"

#include "model/cursor.h"

static bool copy_location(struct trace_writer *writer, const struct trace *trace,
                          uint32_t location, struct error *error)
{
    struct cursor *cursor = cursor_open(trace, location, error);
    if (!cursor)
        return false;
    bool copied = true;
    for (const struct event *event; copied && (event = cursor_next(cursor));)
        copied = trace_writer_put(writer, location, event, error);
    return cursor_close(cursor, error) && copied && trace_writer_end(writer, location, error);
}

bool trace_save(const struct trace *trace, const char *path, enum trace_layout layout,
                struct progress *progress, struct error *error)
{
    struct trace_writer *writer = trace_writer_open(path, layout, trace, error);
    if (!writer)
        return false;
    for (uint32_t location = 0; location < trace->locations.count; location++) {
        progress_show(progress, "writing", location / (double)trace->locations.count);
        if (!copy_location(writer, trace, location, error)) {
            trace_writer_discard(writer);
            return false;
        }
    }
    return trace_writer_close(writer, error);
}
