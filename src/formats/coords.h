/* Reads a table that puts ranks, threads or hosts at coordinates; see docs/topology.md. */
#pragma once

#include "base/text.h"
#include "model/topology.h"

enum {
    COORDS_MOST_BYTES = 256 << 20,
    COORDS_MOST_LINES = 1 << 22 /* not counting empty ones */
};

struct coords {
    /* The caller sets the sizes, or no dimension to have the smallest grid that holds the table.
     * A name that is NULL becomes the column's heading, if there is one. */
    struct dimension dimensions[MOST_DIMENSIONS];
    uint32_t dimension_count;
    const struct grid_place *places; /* by ascending location */
    uint32_t place_count;
    bool other_hosts; /* it has rows for hosts that the run did not use */
};

/* The result lies in `arena`. An error names the line, and not the file. */
MUST_CHECK bool coords_parse(struct coords *coords, struct text *text,
                             const struct trace *definitions, struct arena *arena,
                             struct error *error);
