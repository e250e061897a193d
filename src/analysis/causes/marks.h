/* Turns a window's notes into the marks of the histories: it decides which of a call's possible
 * waits count, books them, and tells their causes. All zero but `engine` is a fresh marker. */
#pragma once

#include "analysis/causes/history.h"
#include "analysis/causes/order.h"
#include "analysis/notes.h"

/* A mark before it has its place in a history. */
struct draft {
    struct call call;
    nanoseconds completion;
    nanoseconds wait;
    nanoseconds cause_enter;
    uint32_t cause_location;
    uint32_t partner;
    bool joins;
    uint8_t kind;
};

struct marker {
    struct engine *engine;
    nanoseconds begin; /* of the window */
    struct notes notes;
    ARRAY(struct draft) drafts;
    struct order order;
    struct buffer scratch;
};

/* Exchanges. Windows come in their order; `histories` is by own location. */
void marks_make(struct marker *marker, const struct window *window, struct history *histories);

void marker_free(struct marker *marker);
