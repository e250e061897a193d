/* An event file holds the events of a format that cannot be streamed as it lies, and serves them
 * to cursors. It is written once, location after location, at a few bytes an event. Past a few
 * megabytes it lives in a nameless file in $TMPDIR. A failure to write shows when it is attached.
 */
#pragma once

#include "model/trace.h"

struct event_file;

struct event_file *event_file_new(size_t locations);

/* The events that follow are this location's, and replace any that it had. */
void event_file_begin(struct event_file *file, uint32_t location);

/* `region` and `partner` are not looked at. */
void event_file_put(struct event_file *file, const struct event *event);

/* Keeps a place for an event of which only the time is known. Unless filled, it yields nothing. */
uint64_t event_file_reserve(struct event_file *file, nanoseconds time);
void event_file_fill(struct event_file *file, uint64_t place, const struct event *event);

/* Declares that no message crosses a gap of the present location and that all ranks leave out the
 * same collectives. Its gaps are then followed by the totals of the events that it has. */
void event_file_bridge_gaps(struct event_file *file);

bool event_file_failed(const struct event_file *file);

/* Makes the file the trace's source, with times that count from `origin`. The trace owns the file
 * even after a failure. */
MUST_CHECK bool event_file_attach(struct event_file *file, struct trace *trace, nanoseconds origin,
                                  struct error *error);
