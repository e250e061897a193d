/* What `diff` has found, and the forms in which it is printed. */
#pragma once

#include <stdio.h>

#include "analysis/diff.h"
#include "analysis/threads.h"
#include "cli/json.h"
#include "cli/study.h"

struct comparison {
    size_t count;
    struct study *studies;
    struct thread_use *teams; /* by run */
    /* For each run but the first, how it differs from that. Index 0 is not used. */
    struct differences *differences;
    struct changes *changes;
    struct scaling_row *scaling; /* NULL if all runs have as many ranks */
    enum scaling_mode mode;
};

void comparison_print(FILE *out, const struct comparison *comparison, bool all_rows);
json_t *comparison_json(const struct comparison *comparison);
