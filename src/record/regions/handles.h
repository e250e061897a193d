/* The regions and counters that a process has named. They are kept apart from the trace's
 * definitions, so that they hold before the recording starts and in forked children. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "store/counter.h"
#include "store/region.h"

enum {
    MOST_HANDLES = 0xffff, /* the last stands for all regions that did not fit */
    LONGEST_NAME = 1000    /* longer texts are cut */
};

struct handle {
    const char *name;
    const char *detail; /* a region's file, or a counter's unit */
    int line;
    bool is_counter;
    enum paradigm paradigm;
    enum role role;
    enum counter_type type;
};

/* The number of the handle that agrees with this one in all but its line, which is added if it is
 * new; 0 if that fails. Texts may be NULL. The recorder's lock must not be held. */
uint32_t handles_intern(struct handle wanted);

/* NULL if there is no such handle. */
const struct handle *handle_at(uint32_t number);

bool handle_is_named(const struct handle *handle, const char *name);
