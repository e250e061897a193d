/* The formats that `export` writes. Adding one is a row in export_formats.c. */
#pragma once

#include "base/progress.h"
#include "cli/study.h"

enum export_need {
    NEEDS_EVENTS = 1 << 0,
    NEEDS_SUMS = 1 << 1
};

struct export_job {
    /* With NEEDS_EVENTS: on one clock, and cut to --from, --to and --ranks. NULL for a profile,
     * which only a format that also has NEEDS_SUMS is given. */
    const struct trace *trace;
    /* With NEEDS_SUMS: of the interval. It has all ranks, and `picked` says which to write. */
    const struct study *study;
    const char *path; /* does not exist yet; after a failure, the caller removes what is there */
    const char *tmp;  /* the folder for temporary data, or NULL */
    struct progress *progress;
    /* For a format without needs, which opens the input itself. */
    const char *input;
    const struct study_options *options;
};

struct export_format {
    const char *name;
    const char *help;         /* one line */
    const char *usual_ending; /* of OUT, which stands in for --format; may be NULL */
    unsigned needs;
    /* As in struct output (cli/output.h); each may be NULL. */
    const char *const *contents;
    const char *ending; /* OUT must have it */
    const char *const *companions;
    bool (*write)(const struct export_job *job, struct error *error);
};

/* Ends with a row that has no name. */
extern const struct export_format export_formats[];

/* Warns if Cube would refuse a report for its name. */
void export_check_cube_name(const char *path);
