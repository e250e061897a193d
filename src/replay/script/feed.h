/* A feed is the events of one rank as a single stream. They are those of its leading thread, the
 * one with the most MPI calls, and between them in the order of time the messages and collectives
 * of its other threads. Where there are such threads, every blocking call is split into a start
 * and a completion, so that one thread's wait never hides what another has already begun. */
#pragma once

#include "model/cursor.h"

struct feed {
    struct cursor *cursor; /* of the leading thread */
    struct blend *blend;   /* NULL if no other thread calls MPI */
};

uint32_t feed_leader(const struct trace *trace, uint32_t rank);

MUST_CHECK bool feed_open(struct feed *feed, const struct trace *trace, uint32_t rank,
                          struct error *error);

/* For feed_next. */
const struct event *blend_next(struct blend *blend);

/* NULL at the end or after a failure. The event is valid until the next call. */
static inline const struct event *feed_next(struct feed *feed)
{
    return LIKELY(!feed->blend) ? cursor_next(feed->cursor) : blend_next(feed->blend);
}

MUST_CHECK bool feed_seek(struct feed *feed, nanoseconds time, struct error *error);

/* False if a failure stopped it. Leaves a feed that may be closed again. */
MUST_CHECK bool feed_close(struct feed *feed, struct error *error);
