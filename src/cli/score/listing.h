/* The three things that `score` makes of a score. */
#pragma once

#include <stdio.h>

#include "analysis/score.h"
#include "cli/json.h"

struct listing {
    bool regions;  /* list them, not only their types */
    bool mangled;  /* by the linker's names */
    bool filtered; /* a filter was given */
};

void score_print(FILE *out, const struct score *score, const struct listing *listing);

json_t *score_json(const struct score *score);

/* Writes a filter that leaves out what the score suggests, and what it has as filtered. Gives the
 * number of those regions. */
size_t score_write_filter(struct buffer *out, const struct score *score);
