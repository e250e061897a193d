/* A bridge follows one location's events so that a gap can be made in them without breaking the
 * matching of messages: it supplies the EVENT_PENDING and EVENT_TOTAL events that belong after the
 * gap. All zero is a bridge at the location's start. */
#pragma once

#include "model/requests.h"

struct bridge {
    struct request_table receives;
    bool more_receives; /* others may be pending too */
    uint64_t posts;
    struct map by_series;
    ARRAY(struct series_total {
        uint64_t count;
        uint32_t tags;
        uint32_t told; /* the last crossing after which it was given */
        bool known;
    })
    totals;
    bool lost_count; /* a series that has not been seen may still have had events */
    uint32_t crossings;
};

/* Takes note of an event, whether it is kept or left out. An EVENT_GAP makes the bridge forget all
 * that it knows, so do not show it the gaps that it spans. */
void bridge_follow(struct bridge *bridge, const struct event *event);

/* Call where events resume. Passes the EVENT_PENDING events to `put`, in the order of posting. */
void bridge_cross(struct bridge *bridge, nanoseconds time,
                  void (*put)(void *context, const struct event *event), void *context);

/* Whether a total must precede `event`, which the bridge has not yet followed. */
bool bridge_total(struct bridge *bridge, const struct event *event, struct event *total);

/* Fills `total` with all but the two sums, if `event` belongs to a series. */
bool event_series(const struct event *event, struct event *total);

void bridge_free(struct bridge *bridge);
