/* A trace writer stores definitions and events in our own format, through the recorder's codec. */
#pragma once

#include "model/trace.h"

enum trace_layout {
    LAYOUT_FOLDER, /* a folder with files for each node, as a recording has */
    LAYOUT_FILE    /* one file */
};

struct trace_writer;

/* Starts a trace at `path`, which must not exist. `definitions` needs no source, and must stay
 * unchanged until the writer is closed. Its ranks' fates, limits and properties and its locations'
 * last states and totals are stored too. */
struct trace_writer *trace_writer_open(const char *path, enum trace_layout layout,
                                       const struct trace *definitions, struct error *error);

/* Appends an event as a cursor would yield it; `region` and `partner` are not looked at. Each
 * location's events come in time order. Locations may alternate freely, at about 150 KiB for each
 * that is begun and not yet ended. */
MUST_CHECK bool trace_writer_put(struct trace_writer *writer, uint32_t location,
                                 const struct event *event, struct error *error);

/* Ends a location early, to release its memory. */
MUST_CHECK bool trace_writer_end(struct trace_writer *writer, uint32_t location,
                                 struct error *error);

/* Ends all locations and releases the writer. On failure nothing is left at the path. */
MUST_CHECK bool trace_writer_close(struct trace_writer *writer, struct error *error);

/* Releases the writer and removes what it wrote. */
void trace_writer_discard(struct trace_writer *writer);
