/* A cursor streams one location's events in time order. Cursors of one trace are independent, and
 * different threads may use different ones. */
#pragma once

#include "model/trace.h"

enum {
    CURSOR_BATCH = 32
};

/* The fields are here only so that stepping can be inlined. */
struct cursor {
    const struct event *next;
    const struct event *end;
    const struct trace *trace;
    uint32_t location;
    void *stream;
    bool fresh;
    struct error *failure;
    ARRAY(uint32_t) open_sites;
    struct event batch[CURSOR_BATCH];
};

/* A cursor on the location's first event, or NULL. */
struct cursor *cursor_open(const struct trace *trace, uint32_t location, struct error *error);

/* For cursor_peek. */
bool cursor_refill(struct cursor *cursor);

/* The next event, without stepping past it. NULL at the end or after a failure. The event is valid
 * until the cursor is next used. Regions may be left open at the end. */
static inline const struct event *cursor_peek(struct cursor *cursor)
{
    return LIKELY(cursor->next < cursor->end) || cursor_refill(cursor) ? cursor->next : NULL;
}

/* The same, and steps past it. */
static inline const struct event *cursor_next(struct cursor *cursor)
{
    return cursor_peek(cursor) ? cursor->next++ : NULL;
}

/* Positions the cursor on the first event at or after `time`. `open_sites` then lists the regions
 * that are open there, outermost first. */
MUST_CHECK bool cursor_seek(struct cursor *cursor, nanoseconds time, struct error *error);

/* Positions the cursor cheaply at some point no later than `time`, from which it goes on as after
 * a gap (see EVENT_GAP), or at the first event. For readers that need running totals. */
MUST_CHECK bool cursor_resume_before(struct cursor *cursor, nanoseconds time, struct error *error);

/* Closes the cursor. False if a failure, not the end of the events, stopped it. */
MUST_CHECK bool cursor_close(struct cursor *cursor, struct error *error);
