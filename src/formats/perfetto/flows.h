/* A flow is an arrow with a number that both of its ends carry. The ends are found in one pass
 * over the trace and kept in a spill, so that the events can then be written location by location.
 */
#pragma once

#include "analysis/spill.h"
#include "base/progress.h"
#include "model/trace.h"

/* An end lies on the event that has these four values. */
struct flow_end {
    nanoseconds time;
    uint32_t kind;    /* EVENT_SEND, EVENT_RECV, or EVENT_ENTER for a task */
    uint32_t subject; /* the partner's rank, or the task's region */
    int32_t tag;
    bool terminates;
    bool is_instant; /* the other end has the same time */
    uint64_t id;     /* 0 once it is taken */
};

struct flows {
    struct spill spill;
    struct flow_list *lists; /* by location */
    size_t list_count;
    uint64_t count;
    ARRAY(struct flow_end) ends; /* of the location that is being written, in order */
    size_t next;
};

/* Finds messages and the edges between tasks. Free the flows whatever this returns. */
MUST_CHECK bool flows_find(struct flows *flows, const struct trace *trace, const char *tmp,
                           struct progress *progress, struct error *error);

MUST_CHECK bool flows_load(struct flows *flows, uint32_t location, struct error *error);

/* Takes the next end that lies on an event of the loaded location. Times must not fall. */
bool flows_take(struct flows *flows, const struct event *event, struct flow_end *end);

void flows_free(struct flows *flows);
