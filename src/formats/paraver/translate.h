/* Turns any trace into the records that Extrae and COMPSs would have written for its run. */
#pragma once

#include "analysis/places.h"
#include "base/progress.h"
#include "formats/paraver/extrae.h"
#include "formats/paraver/records.h"

/* How a visit of a region is written. */
struct region_code {
    enum prv_event_type type;
    enum prv_state state;
    uint32_t value;
};

struct caller_code {
    uint32_t function;
    uint32_t line;
};

struct site_code {
    struct region_code region;
    uint32_t first_caller;
    uint32_t caller_count;
};

struct translation {
    const struct trace *trace;
    struct prv_heading heading;
    struct site_code *sites;
    ARRAY(struct caller_code) callers;
    bool has_phases;
    uint32_t world; /* the communicator that gets the id 1 */
};

/* Makes the heading, and numbers the regions and call sites. */
void translation_open(struct translation *translation, const struct trace *trace);

/* A communicator's id, from 1. */
static inline uint32_t translation_comm_id(const struct translation *translation, uint32_t comm)
{
    return 1 + (comm == translation->world ? 0 : comm ? comm : translation->world);
}

/* Each thread's states come in order. */
MUST_CHECK bool translation_run(const struct translation *translation, const struct prv_sink *sink,
                                struct progress *progress, struct error *error);

void translation_close(struct translation *translation);

/* For translation_run: all of a thread's records but its messages. */
MUST_CHECK bool translate_thread(const struct translation *translation, uint32_t location,
                                 const struct prv_sink *sink, struct places *places,
                                 struct error *error);
