/* What `topology` has found out, and the parts of the command. */
#pragma once

#include "analysis/hops.h"
#include "cli/page.h"
#include "cli/study.h"

struct survey {
    const struct study *study;
    struct grids grids;
    const struct grid *shown;       /* the one to draw */
    const struct grid *application; /* may be NULL */
    const struct grid *machine;     /* NULL if there is no hop report */
    struct hops messages;           /* empty for a profile */
    struct hops neighbours;         /* of `application` */
    const struct metric *metric;    /* NULL if none was asked for */
    const char *region;             /* to which it is narrowed, or NULL */
    double *values;                 /* by location */
};

/* The options that describe a new topology. */
struct addition {
    const char *name;
    const char *dims;
    const char *dim_names;
    const char *periodic;
    const char *coords;
};

/* addition.c: appends the topology to `grids`. Exits on wrong usage. */
MUST_CHECK bool addition_make(const struct command *command, const struct addition *addition,
                              const struct trace *definitions, struct grids *grids,
                              struct error *error);

/* values.c: sets `metric` and `values`. */
MUST_CHECK bool survey_measure(struct survey *survey, const struct profile *profile,
                               const char *metric, struct error *error);

/* The metric at a point of a grid: the sum over its locations, or their least or greatest. */
struct point_value {
    const int32_t *point;
    double value;
    uint32_t location; /* the one there with the greatest value */
};

/* Those of all points that have a picked location. The caller frees them. */
struct point_value *survey_points(const struct survey *survey, const struct grid *grid,
                                  size_t *count);

/* drawing.c */
void survey_draw(const struct survey *survey, struct page *page);

/* text.c and document.c print it. */
void survey_print_text(const struct survey *survey);
void survey_print_json(const struct survey *survey);
