#include "formats/open.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "formats/cube/read.h"
#include "formats/otf2_files.h"
#include "formats/paraver/file.h"
#include "formats/paraver/read.h"
#include "formats/unmerged.h"
#include "model/rtrace/rtrace.h"
#include "model/totals.h"

#ifdef HAVE_OTF2
#include "formats/otf2/read.h"
#else
static struct trace *otf2_open(const char *path, struct error *error)
{
    error_set(error,
              "cannot read %s: it is an OTF2 archive, and this ranktrace was built without the "
              "OTF2 library; install that (Debian: libotf2-trace-dev) and build again",
              path);
    return NULL;
}
#endif

/* A format has one of the two ways to open. The first that recognises a path gets it. */
static const struct format {
    const char *description;
    bool (*recognises)(const char *path);
    struct trace *(*open_trace)(const char *path, struct error *error);
    struct profile *(*open_profile)(const char *path, struct error *error);
} formats[] = {
    {"a recording (.rtrace)", rtrace_recognises, rtrace_open, NULL},
    {"an OTF2 archive", otf2_recognises, otf2_open, NULL},
    {"a Paraver trace (.prv)", paraver_recognises, paraver_open, NULL},
    {"a Cube 4 profile (.cubex)", cube_recognises, NULL, cube_open},
};

static bool is_readable(const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0 ||
        access(path, S_ISDIR(status.st_mode) ? R_OK | X_OK : R_OK) != 0)
        return FAIL_SYSTEM(error, "cannot open %s", path);
    if (S_ISDIR(status.st_mode))
        return true;
    if (!S_ISREG(status.st_mode))
        return FAIL(error, "cannot read %s: it is a pipe or a device; save it to a file first",
                    path);
    return status.st_size > 0 || FAIL(error, "cannot read %s: the file is empty", path);
}

static const struct format *find_format(const char *path, struct error *error)
{
    if (!is_readable(path, error))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i].recognises(path))
            return &formats[i];
    if (unmerged_explain(path, error))
        return NULL;
    struct buffer known = {0};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const char *separator = i + 1 == COUNT_OF(formats) ? " or " : ", ";
        buffer_print(&known, "%s%s", i ? separator : "", formats[i].description);
    }
    error_set(error, "cannot read %s: it is not a trace or a profile; give %s", path,
              buffer_text(&known));
    buffer_free(&known);
    return NULL;
}

bool formats_open(const char *path, struct input *input, struct error *error)
{
    *input = (struct input){0};
    const struct format *format = find_format(path, error);
    if (format && format->open_trace)
        input->trace = format->open_trace(path, error);
    else if (format)
        input->profile = format->open_profile(path, error);
    if (input->trace && input->trace->only_totals) {
        input->profile = profile_of_totals(input->trace);
        trace_close(input->trace);
        input->trace = NULL;
    }
    return input->trace || input->profile;
}

struct trace *formats_open_trace(const char *path, struct error *error)
{
    const struct format *format = find_format(path, error);
    struct trace *trace = format && format->open_trace ? format->open_trace(path, error) : NULL;
    if (trace && !trace->only_totals)
        return trace;
    if (trace)
        error_set(error,
                  "cannot read events from %s: it is a profile, which holds only sums; 'ranktrace "
                  "report' reads it, and recording without --profile keeps the events",
                  path);
    trace_close(trace);
    if (format && !format->open_trace)
        error_set(error,
                  "cannot read events from %s: it is %s, which holds only sums; 'ranktrace "
                  "report' reads it",
                  path, format->description);
    return NULL;
}

void formats_close(struct input *input)
{
    trace_close(input->trace);
    profile_free(input->profile);
    *input = (struct input){0};
}

static bool lies_within(const char *inner, const char *outer)
{
    size_t length = strlen(outer);
    return strncmp(inner, outer, length) == 0 &&
           (!inner[length] || inner[length] == '/' || length == 1);
}

static bool paths_overlap(const char *one, const char *other)
{
    char first[PATH_MAX];
    char second[PATH_MAX];
    return realpath(one, first) && realpath(other, second) &&
           (lies_within(first, second) || lies_within(second, first));
}

static bool is_paraver_companion(const char *path, const char *ending, const char *other)
{
    char companion[PATH_MAX];
    return prv_file_companion(path, ending, companion) && paths_overlap(companion, other);
}

bool formats_input_overlaps(const char *path, const char *other)
{
    if (prv_file_recognises(path))
        return paths_overlap(path, other) || is_paraver_companion(path, ".pcf", other) ||
               is_paraver_companion(path, ".row", other);
    struct otf2_files files;
    struct error not_otf2;
    char definitions[PATH_MAX];
    if (!otf2_find_files(path, &files, &not_otf2) ||
        !path_format(definitions, "%s.def", files.stem))
        return paths_overlap(path, other);
    return paths_overlap(files.anchor, other) || paths_overlap(definitions, other) ||
           paths_overlap(files.stem, other);
}
