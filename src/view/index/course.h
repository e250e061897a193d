/* A course is how much time all lanes together spend on one thing along the run, in columns of
 * equal width. Adding to it takes the same time for a stretch of any length. */
#pragma once

#include "formats/json.h"

enum {
    COURSE_COLUMNS = 1024
};

struct course {
    nanoseconds begin;
    nanoseconds length;
    unsigned shift; /* a column is 2^shift ns */
    /* A column's time is its `parts`, and its width for each stretch that goes on past it. */
    double parts[COURSE_COLUMNS];
    int64_t openings[COURSE_COLUMNS];
};

void course_init(struct course *course, nanoseconds begin, nanoseconds end);

/* What lies outside the run is left out. */
void course_add(struct course *course, nanoseconds from, nanoseconds to);

/* Both must be of one run. */
void course_join(struct course *course, const struct course *other);

/* `column_ns` and the mean share of a lane in each column, or null if nothing was added. */
json_t *course_json(const struct course *course, size_t lanes);
