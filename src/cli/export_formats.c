#include "cli/export_formats.h"

#include "cli/viewing.h"
#include "model/save.h"

#ifdef HAVE_OTF2
#include "formats/otf2/write.h"
#endif

static bool write_otf2(const struct export_job *job, struct error *error)
{
#ifdef HAVE_OTF2
    return otf2_write(job->trace, job->path, job->progress, error);
#else
    (void)job;
    return FAIL(error, "this ranktrace was built without the OTF2 library; install that (Debian: "
                       "libotf2-trace-dev) and build again");
#endif
}

static bool write_rtrace(const struct export_job *job, struct error *error)
{
    return trace_save(job->trace, job->path, LAYOUT_FILE, job->progress, error);
}

static const char *const otf2_contents[] = {"traces.otf2",       "traces.def",        "traces",
                                            "traces/[0-9]*.evt", "traces/[0-9]*.def", NULL};

const struct export_format export_formats[] = {
    {.name = "otf2",
     .help = "OUT is a folder that holds traces.otf2, for Vampir, Scalasca and TraceR",
     .needs = NEEDS_EVENTS,
     .contents = otf2_contents,
     .write = write_otf2},
    {.name = "rtrace",
     .help = "OUT is one file that every ranktrace command opens",
     .needs = NEEDS_EVENTS,
     .write = write_rtrace},
    {.name = "html",
     .help = "OUT is the viewer as one file of at most 10 MB, which works offline",
     .write = viewing_export},
    {0},
};
