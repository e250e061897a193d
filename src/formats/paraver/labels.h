/* The names of a trace's states, event types and their values: what a .pcf holds. All zero is an
 * empty set. */
#pragma once

#include "base/map.h"
#include "base/memory.h"

/* Stands for the states, where a call takes an event type. */
#define LABELS_OF_STATES INT64_MIN

enum {
    MOST_DECIMALS = 18
};

struct prv_labels {
    ARRAY(struct prv_type {
        int64_t number;
        const char *label;
        uint32_t decimals; /* its values count in units of ten to the minus this */
        uint32_t list;     /* types may share their values; list 0 is that of the states */
    })
    types;
    ARRAY(struct prv_value {
        uint32_t list;
        int64_t number;
        const char *label;
    })
    values;
    struct map by_type;
    struct dictionary by_value;
    struct map colours; /* by state */
    struct arena arena;
};

/* A label becomes valid UTF-8 of one line: a control character turns into its picture, U+2400 and
 * up. The result lives in `arena`. */
const char *labels_clean(struct arena *arena, const char *text);

/* The reverse. */
char *labels_restore(struct arena *arena, const char *label);

/* Defines a type. It has the values of `sharing`, which was defined just before, unless that is
 * the type itself. */
void labels_add_type(struct prv_labels *labels, int64_t type, const char *label, int64_t sharing);

/* The type is defined already. The first label of a value holds. */
void labels_add_value(struct prv_labels *labels, int64_t type, int64_t value, const char *label);

/* NULL where there is none. */
const char *labels_of_type(const struct prv_labels *labels, int64_t type);
const char *labels_of_value(const struct prv_labels *labels, int64_t type, int64_t value);

/* NULL for a type that is not defined. */
struct prv_type *labels_find_type(const struct prv_labels *labels, int64_t type);

void labels_free(struct prv_labels *labels);

/* What a value of this type counts for one: ten to the power of its decimals. */
double labels_scale(const struct prv_labels *labels, int64_t type);
