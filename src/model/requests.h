/* A request table keeps the event that started each pending request. All zero is an empty one. */
#pragma once

#include "base/map.h"
#include "base/memory.h"
#include "store/event.h"

struct started_request {
    struct event event;
    uint64_t note; /* the caller's own */
};

struct request_table {
    ARRAY(struct started_request) started; /* in no order */
    struct map by_request;
};

/* For an event that has a request: whether that begins here, or ends. */
static inline bool event_starts_request(const struct event *event)
{
    return event->kind == EVENT_SEND || event->kind == EVENT_RECV_POST ||
           event->kind == EVENT_PENDING || event->kind == EVENT_COLLECTIVE_START ||
           event->kind == EVENT_RMA || event->kind == EVENT_IO;
}

/* Replaces an earlier start of the same request. */
void request_table_put(struct request_table *table, const struct event *event, uint64_t note);

/* NULL if the request is not there; valid until the table changes. */
const struct started_request *request_table_find(const struct request_table *table,
                                                 uint64_t request);

/* Removes a request; false if it was not there. `taken` may be NULL. */
bool request_table_take(struct request_table *table, uint64_t request,
                        struct started_request *taken);

/* The events by ascending `note`; release with free(). */
struct event *request_table_list(const struct request_table *table);

/* Leaves an empty table. */
void request_table_free(struct request_table *table);
