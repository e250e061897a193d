/* A view together with the records of one trace that it needs, and the steps that they give. */
#pragma once

#include "formats/paraver/lanes.h"
#include "formats/paraver/view/cfg.h"

/* The records that pass a single timeline's filters. */
struct sieve {
    const struct window *window;
    enum function_kind kind;
    struct filter events[2]; /* with labels turned into this trace's numbers */
    struct map passing;      /* by each event type of the trace: whether it passes */
    struct lanes marks; /* the value and detail of struct mark, by thread; one more is empty */
};

/* The fields of a row of `messages`. */
enum {
    END_PARTNER,
    END_IS_SEND,
    END_BYTES,
    END_FIELDS
};

struct prv_timeline {
    const struct prv_view *view;
    struct prv_heading heading;
    uint32_t threads; /* these two are the trace's, whatever the heading's objects are */
    uint32_t ranks;
    struct occupant *occupants; /* by CPU, for a view on the machine's levels; else NULL */
    struct sieve *sieves;       /* by window; all zero for those that need none */
    ARRAY(struct sieve *) active;
    struct lanes *messages; /* by thread, for a table of messages; else NULL */
    const char *warning;
    struct arena arena;
};

nanoseconds timeline_unit(const struct prv_timeline *timeline, uint32_t window);

/* The object on the level `to` that holds, or is the first of, the one on the level `from`. */
uint32_t timeline_convert(const struct prv_timeline *timeline, enum prv_level from,
                          enum prv_level to, uint32_t object);

/* Whether the temporary files could be read so far. */
MUST_CHECK bool timeline_is_sound(const struct prv_timeline *timeline, struct error *error);

/* The label of a value of the view's result. */
struct prv_legend timeline_label(const struct prv_timeline *timeline, double value, bool is_short);

/* Yields the steps of one object of one timeline, also empty ones. Its first field is the present
 * step. After the step that ends with the trace come empty ones for ever. */
struct stepper;

struct stepper *stepper_open(const struct prv_timeline *timeline, uint32_t window,
                             uint32_t object);

static inline const struct prv_step *stepper_step(const struct stepper *stepper)
{
    return (const void *)stepper;
}

void stepper_next(struct stepper *stepper);

/* Accepts NULL. */
void stepper_close(struct stepper *stepper);

/* For a table that has its rows, and cells in any order among `count` columns: makes the columns
 * and their totals, and hides, sorts and turns them as the settings say. */
void table_arrange(struct prv_table *table, const struct table_settings *settings, uint32_t count,
                   const char *(*label)(void *context, uint32_t column), void *context);
