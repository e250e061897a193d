/* An output is written in a hidden folder beside its place and moved there when it is whole. A
 * failure, an exit or a signal that ends the command leaves nothing behind, and what was there
 * before stays as it was. One output can be in the making at a time. */
#pragma once

#include <limits.h>

#include "base/bytes.h"
#include "base/error.h"

struct output {
    const char *path;
    bool force;        /* replace what is there */
    const char *input; /* never replaced, in whole or part; may be NULL */
    /* NULL for a file. For a folder, wildcards for all that it may hold, such as "a/b*.c", ending
     * with NULL: a folder that holds anything else is never replaced. */
    const char *const *contents;
    /* For a file that has others beside it: its own ending, such as ".prv", and theirs, such as
     * ".pcf", ending with NULL. Those that are written beside `temporary` are moved with it. */
    const char *ending;
    const char *const *companions;

    char temporary[PATH_MAX]; /* set by output_begin: where to write; it does not exist yet */
    char target[PATH_MAX];
};

MUST_CHECK bool output_begin(struct output *output, struct error *error);

/* Whether output_begin would succeed, for a refusal before long work. It leaves nothing. */
MUST_CHECK bool output_check(struct output *output, struct error *error);

/* Moves the result into place. The output is over, whatever this returns. */
MUST_CHECK bool output_commit(struct output *output, struct error *error);

/* Begins, writes and commits a file. */
MUST_CHECK bool output_save(struct output *output, const struct buffer *contents,
                            struct error *error);

/* Makes a failure to write `temporary` read as one to write `path`. */
void output_explain(const struct output *output, struct error *error);

/* Removes what was written. Does nothing if no output is in the making. */
void output_discard(void);
