/* A view as it was parsed, and the functions that it may name. */
#pragma once

#include "formats/paraver/machine.h"
#include "formats/paraver/view.h"

enum {
    MOST_WINDOWS = 1000,
    MOST_COMPOSED = 256, /* timelines that one is made of, counting each use */
    MOST_PARAMETERS = 2,
    MOST_COLUMNS = 1 << 20
};

struct numbers {
    const double *items;
    size_t count;
};

/* What a value stands for, which decides its label. */
enum meaning {
    MEANS_SAME, /* as the function's input */
    MEANS_NUMBER,
    MEANS_STATE,
    MEANS_EVENT_VALUE,
    MEANS_EVENT_TYPE,
    MEANS_TIME,
    MEANS_OBJECT
};

enum function_kind {
    FUNCTION_OF_STATES,
    FUNCTION_OF_EVENTS,
    FUNCTION_OF_SENDS,
    FUNCTION_COMPOSE,
    FUNCTION_OF_CPU,
    FUNCTION_GROUP,
    FUNCTION_OPERATION
};

/* A record that begins a step: a state and its length, an event's value and type, or a message's
 * receiver. */
struct mark {
    bool exists; /* false before the first and after the last */
    nanoseconds time;
    double value;
    int64_t detail;
};

/* The state of a mark where a state record ends. */
#define STATE_ENDS (-1)

/* What a function is given; each kind uses its own part. */
struct arguments {
    const struct numbers *parameters;
    struct mark latest; /* thread functions */
    struct mark next;
    double unit;          /* in nanoseconds */
    const double *values; /* one to compose, two to combine, or those of a group */
    size_t count;
    ARRAY(double) stack; /* kept from step to step */
    size_t depth;
};

struct function {
    const char *name;
    enum function_kind kind;
    enum meaning meaning;
    double (*apply)(struct arguments *arguments);
    double defaults[MOST_PARAMETERS];
};

/* NULL if it is not supported. Without a name, the default of the kind. Any of the three kinds of
 * thread functions finds them all. */
const struct function *function_find(enum function_kind kind, const char *name);

/* Appends the names of those that are. */
void function_list(enum function_kind kind, struct buffer *out);

/* A function in its slot of a timeline. */
struct use {
    const char *name; /* NULL for the slot's default */
    unsigned line;
    const struct function *function; /* set if the view's result needs it */
    struct numbers parameters[MOST_PARAMETERS];
};

enum slot {
    SLOT_FUNCTION,                              /* plus a level */
    SLOT_COMPOSE = SLOT_FUNCTION + LEVEL_KINDS, /* plus a level */
    SLOT_TOP_2 = SLOT_COMPOSE + LEVEL_KINDS,
    SLOT_TOP_1,
    /* Plus a level less 1. They take the place of the above in a timeline on the machine's levels
     * (machine.h). */
    SLOT_MACHINE_FUNCTION,
    SLOT_MACHINE_COMPOSE = SLOT_MACHINE_FUNCTION + LEVEL_KINDS - 1,
    SLOT_OPERATION = SLOT_MACHINE_COMPOSE + LEVEL_KINDS - 1,
    SLOT_KINDS
};

enum filter_slot {
    FILTER_TYPE,
    FILTER_VALUE,
    FILTER_SENDER,
    FILTER_RECEIVER,
    FILTER_TAG,
    FILTER_SIZE,
    FILTER_BANDWIDTH,
    FILTER_SLOTS
};

enum comparison {
    PASS_ALL,
    PASS_NONE,
    PASS_EQUAL,
    PASS_UNEQUAL,
    PASS_LESS,
    PASS_GREATER,
    PASS_BETWEEN,
    PASS_KINDS
};

struct filter {
    const char *name; /* NULL for All */
    unsigned line;
    enum comparison comparison;
    struct numbers operands;
    const char **labels; /* one for each operand, or none */
    size_t label_count;
};

bool filter_passes(const struct filter *filter, double value);

/* The list ends with a row without a name. */
extern const struct time_unit {
    const char *name;
    const char *symbol;
    nanoseconds length;
} cfg_units[];

struct window {
    const char *name;
    unsigned line;
    bool is_composed;
    bool is_needed;
    bool is_gradient;
    bool is_of_machine;
    enum prv_level level;
    nanoseconds unit; /* 0 for the trace's */
    struct use uses[SLOT_KINDS];
    struct filter filters[FILTER_SLOTS];
    bool logical; /* the times of messages that count */
    bool physical;
    bool either_event_filter; /* one of type and value is enough */
    uint32_t parts[2];
    double factors[2];
    double zoom_end; /* as a fraction of the trace */
    uint32_t size;   /* see MOST_COMPOSED */
    /* A setting that cannot be followed, and the same where it concerns messages only. */
    struct use refused;
    struct use refused_for_messages;
    ARRAY(struct setting {
        enum slot slot;
        struct use use;
    })
    settings; /* parameters, which may be those of functions that are not selected */
};

/* What has been added up in one cell of a table, or in one row. */
struct tally {
    double time; /* in nanoseconds */
    double time_not_zero;
    double bursts;
    double sum; /* of the bursts' values, or of the messages' bytes */
    double weighted;
    double weighted_size; /* as `weighted`, without signs */
    double most;
    double sends;
    double receives;
    double received;
};

struct statistic {
    const char *name;
    double (*value)(const struct tally *cell, const struct tally *row, double unit);
    bool of_messages;
    bool in_data_unit;
};

const struct statistic *statistic_find(const char *name);
void statistic_list(struct buffer *out);

struct axis {
    uint32_t window; /* NONE if there is none */
    double least;
    double most;
    double delta;
};

struct table_settings {
    unsigned line;
    struct axis columns;
    struct axis planes;
    uint32_t data;
    struct use statistic_use;
    const struct statistic *statistic;
    double plane;
    double column_count; /* 0 if it is not given */
    bool has_plane;
    bool scales;
    bool scales_from_zero;
    bool keeps_delta;
    bool hides_empty;
    bool is_vertical;
    bool has_short_labels;
    bool sorts;
    bool sorts_in_reverse;
    enum prv_total criterion;
};

struct prv_view {
    ARRAY(struct window) windows;
    uint32_t result; /* the timeline that is shown, or that picks the table's columns */
    bool has_table;
    bool is_of_machine; /* the result is on one of the machine's levels */
    struct table_settings table;
    struct arena arena;
};

/* Finds the functions of the timelines that the result needs. */
MUST_CHECK bool cfg_resolve(struct prv_view *view, struct error *error);

/* The level on which a timeline's steps are made, before any are grouped. */
enum prv_level cfg_base_level(const struct prv_view *view, const struct window *window);

/* For the parser. Each takes the rest of a line, and false means that it is malformed. */
MUST_CHECK bool cfg_take_number(char **rest, double *number);
MUST_CHECK bool cfg_take_flag(char *rest, bool *flag);
MUST_CHECK bool cfg_take_window(char **rest, uint32_t *window);
MUST_CHECK bool cfg_window_line(struct prv_view *view, const char *key, char *rest, unsigned line);
