#include "model/bridge.h"

#include <stdlib.h>

#include "store/series.h"

enum {
    /* Receives that another thread completes stay in the table for ever. */
    MOST_RECEIVES = 1 << 16
};

bool event_series(const struct event *event, struct event *total)
{
    bool message = event->kind == EVENT_SEND || event->kind == EVENT_RECV;
    if (!message && event->kind != EVENT_COLLECTIVE && event->kind != EVENT_COLLECTIVE_START)
        return false;
    *total = (struct event){.kind = EVENT_TOTAL,
                            .time = event->time,
                            .operation = REQUEST_COLLECTIVE,
                            .comm = event->comm,
                            .peer = PEER_NONE,
                            .partner = NONE};
    if (message) {
        total->operation = event->kind == EVENT_SEND ? REQUEST_SEND : REQUEST_RECV;
        total->peer = event->peer;
        total->partner = event->partner;
        total->tag = event->tag;
    }
    return true;
}

static struct series_total *find_series(struct bridge *bridge, const struct event *total)
{
    uint64_t key = series_key(total->operation, total->comm, total->peer, total->tag);
    uint32_t at = map_get(&bridge->by_series, key);
    if (at == NONE) {
        at = (uint32_t)bridge->totals.count;
        map_put(&bridge->by_series, key, at);
        ARRAY_PUSH(bridge->totals, (struct series_total){.known = !bridge->lost_count});
    }
    return &bridge->totals.items[at];
}

static void follow_receives(struct bridge *bridge, const struct event *event)
{
    if (event->kind == EVENT_RECV_POST || event->kind == EVENT_PENDING) {
        if (event->request && bridge->receives.started.count < MOST_RECEIVES)
            request_table_put(&bridge->receives, event, bridge->posts++);
        else
            bridge->more_receives = true;
    } else if (event->request && (event->kind == EVENT_RECV || event->kind == EVENT_CANCELLED ||
                                  event->kind == EVENT_RELEASED)) {
        request_table_take(&bridge->receives, event->request, NULL);
    }
}

void bridge_follow(struct bridge *bridge, const struct event *event)
{
    struct event total;
    follow_receives(bridge, event);
    if (event_series(event, &total)) {
        struct series_total *series = find_series(bridge, &total);
        series->count++;
        series->tags += total.operation == REQUEST_COLLECTIVE ? 0 : event_tag_hash(event->tag);
    } else if (event->kind == EVENT_CANCELLED && event->operation == REQUEST_SEND) {
        total = (struct event){.operation = REQUEST_SEND,
                               .comm = event->comm,
                               .peer = event->peer,
                               .tag = event->tag};
        struct series_total *series = find_series(bridge, &total);
        series->count--;
        series->tags -= event_tag_hash(event->tag);
    } else if (event->kind == EVENT_TOTAL) {
        *find_series(bridge, event) = (struct series_total){
            event->count, (uint32_t)event->received, bridge->crossings, true};
    } else if (event->kind == EVENT_GAP) {
        bridge_free(bridge);
        bridge->lost_count = true;
    }
}

void bridge_cross(struct bridge *bridge, nanoseconds time,
                  void (*put)(void *context, const struct event *event), void *context)
{
    bridge->crossings++;
    size_t count = bridge->receives.started.count;
    struct event *posts = request_table_list(&bridge->receives);
    for (size_t i = 0; i < count + bridge->more_receives; i++) {
        struct event pending = {.comm = NONE, .partner = NONE, .peer = PEER_ANY, .tag = TAG_ANY};
        if (i < count)
            pending = posts[i];
        pending.kind = EVENT_PENDING;
        pending.time = time;
        put(context, &pending);
    }
    free(posts);
}

bool bridge_total(struct bridge *bridge, const struct event *event, struct event *total)
{
    if (!bridge->crossings || !event_series(event, total))
        return false;
    struct series_total *series = find_series(bridge, total);
    if (!series->known || series->told == bridge->crossings)
        return false;
    series->told = bridge->crossings;
    total->count = series->count;
    total->received = series->tags;
    return true;
}

void bridge_free(struct bridge *bridge)
{
    request_table_free(&bridge->receives);
    map_free(&bridge->by_series);
    free(bridge->totals.items);
    *bridge = (struct bridge){0};
}
