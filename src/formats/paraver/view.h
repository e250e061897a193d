/* A view is a Paraver .cfg: timelines, each of which gives every object a step function of time,
 * and perhaps a table over them. docs/paraver.md lists the functions that are understood. */
#pragma once

#include "base/rank_set.h"
#include "model/trace.h"

enum {
    PRV_MOST_VIEW_BYTES = 16 << 20
};

struct prv_view;

/* NULL if the view is malformed or its result needs a function that is not supported; the error
 * gives the line and names the function. */
struct prv_view *prv_view_parse(const void *bytes, size_t size, struct error *error);
struct prv_view *prv_view_load(const char *path, struct error *error);

/* Accepts NULL. */
void prv_view_free(struct prv_view *view);

/* A view's last timeline, or the one that picks its table's columns, over one trace. */
struct prv_timeline;

/* Reads the whole trace once, and keeps the records that the view needs in a temporary file. Those
 * of a Paraver trace are its own; any other has those that its export would have. `view` must
 * outlive the timeline, but `trace` need not. */
struct prv_timeline *prv_timeline_open(const struct prv_view *view, const struct trace *trace,
                                       struct error *error);

/* The same for a .prv that is not open. */
struct prv_timeline *prv_timeline_load(const struct prv_view *view, const char *path,
                                       struct error *error);

/* Accepts NULL. */
void prv_timeline_close(struct prv_timeline *timeline);

struct prv_outline {
    const char *name;
    uint32_t objects;      /* threads, ranks, nodes or others, by the view's level */
    bool gradient;         /* values are amounts, such as durations; else they are codes */
    const char *unit;      /* of values that are durations, such as "us"; else "" */
    nanoseconds time_unit; /* in which the view gives times */
    nanoseconds end;
    double zoom_end; /* where the view's first zoom ends, as a fraction of that */
    uint32_t ranks;
    bool has_table;
    const char *warning; /* a sentence for the user, or NULL */
};

struct prv_outline prv_timeline_outline(const struct prv_timeline *timeline);

struct prv_object {
    char label[256];
    struct label path; /* "1.4.2": application, task and thread, or node and CPU, from 1 */
};

struct prv_object prv_timeline_object(const struct prv_timeline *timeline, uint32_t object);

/* The object that one of the trace's locations belongs to, or NONE. */
uint32_t prv_timeline_holder(const struct prv_timeline *timeline, uint32_t location);

struct prv_step {
    nanoseconds begin;
    nanoseconds end;
    double value; /* 0 usually means "nothing", and is best left undrawn */
};

/* Passes an object's steps in time order. They cover the trace from 0, and none is empty. Threads
 * may walk at the same time. `put` returns false to stop early, which is no failure. */
MUST_CHECK bool prv_timeline_walk(const struct prv_timeline *timeline, uint32_t object,
                                  bool (*put)(void *context, const struct prv_step *step),
                                  void *context, struct error *error);

struct prv_legend {
    char label[1024]; /* "MPI_Send", "Running", "12.50 us" */
    uint32_t colour;  /* 0xRRGGBB, for a value that is a code */
};

struct prv_legend prv_timeline_legend(const struct prv_timeline *timeline, double value);

/* What is left of a trace by --from, --to and --ranks. */
struct prv_part {
    nanoseconds from;
    nanoseconds to;
    const struct rank_set *ranks;
};

/* Whether the object has any of the part's ranks. */
bool prv_timeline_picks(const struct prv_timeline *timeline, const struct prv_part *part,
                        uint32_t object);

/* Like prv_timeline_walk within the part's times, and with the empty steps that Paraver lists. */
MUST_CHECK bool prv_timeline_list(const struct prv_timeline *timeline, const struct prv_part *part,
                                  uint32_t object,
                                  bool (*put)(void *context, const struct prv_step *step),
                                  void *context, struct error *error);

enum prv_total {
    TOTAL_SUM,
    TOTAL_AVERAGE,
    TOTAL_MAXIMUM,
    TOTAL_MINIMUM,
    TOTAL_DEVIATION,
    TOTAL_BALANCE, /* the average over the maximum; NaN for an empty column */
    TOTAL_KINDS
};

/* "Total", "Average", ... */
extern const char *const prv_total_names[TOTAL_KINDS];

struct prv_table {
    ARRAY(const char *) rows;
    ARRAY(struct prv_column {
        const char *label;
        double totals[TOTAL_KINDS]; /* over the cells that are there */
    })
    columns;
    ARRAY(struct prv_cell {
        uint32_t row;
        uint32_t column;
        double value;
    })
    cells; /* by row, then column; the others are 0 */
    struct arena arena;
};

/* For a view that has a table. Free the result even after a failure. */
MUST_CHECK bool prv_table_compute(struct prv_table *table, const struct prv_timeline *timeline,
                                  const struct prv_part *part, struct error *error);

void prv_table_free(struct prv_table *table);
