/* How `view` and `export --format html` come by an input's index. */
#pragma once

#include <limits.h>

#include "cli/export_formats.h"
#include "view/viewer.h"

struct viewing {
    struct viewer viewer;
    char cache[PATH_MAX]; /* where the index is kept, or "" */
};

/* Takes a kept index if there is a fresh one, and else makes one. With `keeps`, that of a whole
 * run that has ended is then kept beside the input, or else in the user's cache folder. On
 * success, release `viewing->viewer` with viewer_free. */
MUST_CHECK bool viewing_open(struct viewing *viewing, const char *path,
                             const struct study_options *options, bool keeps, struct error *error);

/* The `write` of the html format. */
MUST_CHECK bool viewing_export(const struct export_job *job, struct error *error);
