/* Looks ahead through a rank's events. A send that is cancelled later must not be written, as
 * readers would count it, and a request may end on a thread that is written before its start. */
#include <stdlib.h>

#include "formats/otf2/writer.h"
#include "model/cursor.h"

struct request_list {
    uint64_t *items;
    size_t count;
    size_t capacity;
};

static bool lookahead_thread(struct lookahead *lookahead, const struct trace *trace,
                             uint32_t location, struct request_list *cancelled_elsewhere,
                             struct error *error)
{
    struct cursor *cursor = cursor_open(trace, location, error);
    if (!cursor)
        return false;
    struct request_table started = {0};
    uint64_t sends = 0;
    for (const struct event *event; (event = cursor_next(cursor));) {
        struct started_request start;
        if (!event->request || event_is_of_tasks(event))
            continue;
        if (event->kind == EVENT_SEND)
            request_table_put(
                &started, event,
                lookahead_send_key(trace->locations.items[location].thread, sends++));
        else if (event_starts_request(event))
            request_table_put(&started, event, 0);
        else if (event->kind != EVENT_CANCELLED)
            request_table_take(&started, event->request, NULL);
        else if (!request_table_take(&started, event->request, &start))
            ARRAY_PUSH(*cancelled_elsewhere, event->request);
        else if (start.event.kind == EVENT_SEND)
            map_put(&lookahead->cancelled_sends, start.note, 0);
    }
    for (size_t i = 0; i < started.started.count; i++)
        request_table_put(&lookahead->left_open, &started.started.items[i].event,
                          started.started.items[i].note);
    request_table_free(&started);
    return cursor_close(cursor, error);
}

bool lookahead_rank(struct lookahead *lookahead, const struct trace *trace, uint32_t id,
                    struct error *error)
{
    *lookahead = (struct lookahead){0};
    const struct rank *rank = &trace->ranks.items[id];
    struct request_list cancelled = {0};
    bool read = true;
    for (uint32_t i = 0; read && i < rank->location_count; i++)
        read = lookahead_thread(lookahead, trace, rank->first_location + i, &cancelled, error);
    for (size_t i = 0; i < cancelled.count; i++) {
        const struct started_request *start =
            request_table_find(&lookahead->left_open, cancelled.items[i]);
        if (start && start->event.kind == EVENT_SEND)
            map_put(&lookahead->cancelled_sends, start->note, 0);
    }
    free(cancelled.items);
    return read;
}

void lookahead_free(struct lookahead *lookahead)
{
    map_free(&lookahead->cancelled_sends);
    request_table_free(&lookahead->left_open);
}
