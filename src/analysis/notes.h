/* A note says that a call may have waited for another, or that it synchronised with a group. Notes
 * go to the owner of the call's location, which files them by window for the forward pass. */
#pragma once

#include "analysis/engine.h"

enum {
    /* As a note's kind: MPI_Init, which synchronises but has no wait. */
    NOTE_INIT = WAIT_KINDS
};

struct note {
    struct call call;
    struct call cause; /* valid if `wait` is above zero */
    nanoseconds wait;
    /* The parts of the two calls that count as time after the synchronisation. */
    nanoseconds completion;
    nanoseconds cause_completion;
    uint32_t comm; /* valid if `joins` */
    uint8_t kind;  /* an enum wait_kind, or NOTE_INIT */
    bool joins;    /* it synchronises with all of `comm`, not just with the cause */
};

struct notes {
    struct note *items;
    size_t count;
    size_t capacity;
};

void note_post(struct engine *engine, const struct note *note);

/* Exchanges the posted notes and files them. Every worker calls it. */
void notes_file(struct engine *engine, struct buffer *scratch);

/* Appends the notes filed under a window. A few may belong to later ones. */
void notes_load(struct engine *engine, const struct window *window, struct buffer *scratch,
                struct notes *notes);
