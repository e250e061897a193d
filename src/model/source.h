/* What a file format supplies so that cursors can stream its events. */
#pragma once

#include "model/trace.h"

/* Streams of different locations may be used from different threads at once. A stream holds at
 * most 128 KiB, and thousands must be able to be open under a limit of 1,024 open files. */
struct trace_source {
    /* A stream at the location's first event, or NULL. */
    void *(*stream_open)(const struct trace *trace, uint32_t location, struct error *error);

    /* Fills `events` with 1 to `capacity` events and sets `count`, to 0 at the end. `capacity` is
     * at least 8. Times never go back, regions nest, and every id is valid. Damage is no failure:
     * it yields an EVENT_GAP. */
    bool (*stream_read)(void *stream, struct event *events, size_t capacity, size_t *count,
                        struct error *error);

    /* May be NULL. Moves a fresh stream forward to a point no later than `time`. It then goes on
     * as after a gap: with the pending receives, and an ENTER for each region that is open. */
    void (*stream_skip)(void *stream, nanoseconds time);

    void (*stream_close)(void *stream);

    /* Releases the trace's `source_state`. */
    void (*close)(void *state);
};
