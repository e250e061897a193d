#include "cli/export_formats.h"

#include "analysis/remap.h"
#include "base/file.h"
#include "cli/viewing.h"
#include "formats/cube/write.h"
#include "formats/paraver/write.h"
#include "formats/perfetto/write.h"
#include "model/save.h"

#ifdef HAVE_OTF2
#include "formats/otf2/write.h"
#endif

/* For the formats that have no place for a visit without a time. */
static void warn_of_untimed_visits(const struct export_job *job)
{
    const struct trace *trace = job->trace;
    uint64_t count = 0;
    for (size_t id = 0; id < trace->locations.count; id++)
        for (uint32_t i = 0; i < trace->locations.items[id].total_count; i++)
            count += trace->locations.items[id].totals[i].untimed;
    if (count)
        cli_say("warning: %s visits of throttled functions have no events, and are left out; "
                "--format cubex counts them, and 'record --no-throttle' keeps their events",
                units_count(count).text);
}

static bool write_otf2(const struct export_job *job, struct error *error)
{
#ifdef HAVE_OTF2
    warn_of_untimed_visits(job);
    return otf2_write(job->trace, job->path, job->progress, error);
#else
    (void)job;
    return FAIL(error, "this ranktrace was built without the OTF2 library; install that (Debian: "
                       "libotf2-trace-dev) and build again");
#endif
}

static bool write_paraver(const struct export_job *job, struct error *error)
{
    warn_of_untimed_visits(job);
    return paraver_write(job->trace, job->path, job->progress, error);
}

static bool write_rtrace(const struct export_job *job, struct error *error)
{
    return trace_save(job->trace, job->path, LAYOUT_FILE, job->progress, error);
}

void export_check_cube_name(const char *path)
{
    if (!text_ends_with(path, ".cubex"))
        cli_say("warning: Cube opens %s only once its name ends in .cubex", path_name(path));
}

static bool write_cubex(const struct export_job *job, struct error *error)
{
    const struct study *study = job->study;
    struct profile *remapped = study->analysis ? NULL : profile_remap(study->profile);
    struct grids grids;
    grids_find(&grids, study->definitions, study->analysis);
    bool written =
        cube_write(remapped ? remapped : study->profile, &grids, &study->picked, job->path, error);
    grids_free(&grids);
    profile_free(remapped);
    if (written)
        export_check_cube_name(job->path);
    return written;
}

static bool write_perfetto(const struct export_job *job, struct error *error)
{
    warn_of_untimed_visits(job);
    return perfetto_write(job->trace, job->path, job->tmp, job->progress, error);
}

static const char *const otf2_contents[] = {"traces.otf2",       "traces.def",        "traces",
                                            "traces/[0-9]*.evt", "traces/[0-9]*.def", NULL};

const struct export_format export_formats[] = {
    {.name = "otf2",
     .usual_ending = "otf2",
     .help = "OUT is a folder that holds traces.otf2, for Vampir, Scalasca and TraceR",
     .needs = NEEDS_EVENTS,
     .contents = otf2_contents,
     .write = write_otf2},
    {.name = "cubex",
     .usual_ending = ".cubex",
     .help = "OUT is a Cube 4 report with Scalasca's metrics and all topologies",
     .needs = NEEDS_SUMS,
     .write = write_cubex},
    {.name = "paraver",
     .usual_ending = ".prv",
     .help = "OUT ends in .prv; its .pcf, its .row and some views are written beside it",
     .needs = NEEDS_EVENTS,
     .ending = ".prv",
     .companions = paraver_companions,
     .write = write_paraver},
    {.name = "perfetto",
     .usual_ending = ".pftrace",
     .help = "OUT is one file for ui.perfetto.dev, with messages as flows",
     .needs = NEEDS_EVENTS,
     .write = write_perfetto},
    {.name = "rtrace",
     .usual_ending = ".rtrace",
     .help = "OUT is one file that every ranktrace command opens",
     .needs = NEEDS_EVENTS,
     .write = write_rtrace},
    {.name = "html",
     .usual_ending = ".html",
     .help = "OUT is the viewer as one file of at most 10 MB, which works offline",
     .write = viewing_export},
    {0},
};
