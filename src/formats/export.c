#include "formats/export.h"

#include "model/cursor.h"
#include "model/writer.h"

#ifdef HAVE_OTF2
#include "formats/otf2/write.h"
#else
static bool otf2_write(const struct trace *trace, const char *path, struct error *error)
{
    (void)trace, (void)path;
    return FAIL(error, "this ranktrace was built without the OTF2 library; install that (Debian: "
                       "libotf2-trace-dev) and build again");
}
#endif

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

static bool rtrace_write(const struct trace *trace, const char *path, struct error *error)
{
    struct trace_writer *writer = trace_writer_open(path, LAYOUT_FILE, trace, error);
    if (!writer)
        return false;
    for (uint32_t location = 0; location < trace->locations.count; location++)
        if (!copy_location(writer, trace, location, error)) {
            trace_writer_discard(writer);
            return false;
        }
    return trace_writer_close(writer, error);
}

static const char *const otf2_contents[] = {
    "traces.otf2", "traces.def", "traces", "traces/[0-9]*.evt", "traces/[0-9]*.def", NULL};

const struct export_format export_formats[] = {
    {"otf2", otf2_contents, otf2_write},
    {"rtrace", NULL, rtrace_write},
    {0},
};
