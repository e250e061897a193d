#include "formats/export.h"

#include "model/save.h"

#ifdef HAVE_OTF2
#include "formats/otf2/write.h"
#else
static bool otf2_write(const struct trace *trace, const char *path, struct progress *progress,
                       struct error *error)
{
    (void)trace, (void)path, (void)progress;
    return FAIL(error, "this ranktrace was built without the OTF2 library; install that (Debian: "
                       "libotf2-trace-dev) and build again");
}
#endif

static bool rtrace_write(const struct trace *trace, const char *path, struct progress *progress,
                         struct error *error)
{
    return trace_save(trace, path, LAYOUT_FILE, progress, error);
}

static const char *const otf2_contents[] = {"traces.otf2",       "traces.def",        "traces",
                                            "traces/[0-9]*.evt", "traces/[0-9]*.def", NULL};

const struct export_format export_formats[] = {
    {"otf2", otf2_contents, otf2_write},
    {"rtrace", NULL, rtrace_write},
    {0},
};
