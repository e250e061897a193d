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

/* Replaces an earlier start of the same request. */
void request_table_put(struct request_table *table, const struct event *event, uint64_t note);

/* Removes a request; false if it was not there. `taken` may be NULL. */
bool request_table_take(struct request_table *table, uint64_t request,
                        struct started_request *taken);

/* Leaves an empty table. */
void request_table_free(struct request_table *table);
