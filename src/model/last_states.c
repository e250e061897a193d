#include "model/last_states.h"

#include <stdlib.h>

#include "model/cursor.h"

static bool read_location(struct trace *trace, uint32_t id, struct error *error)
{
    struct location *location = &trace->locations.items[id];
    struct cursor *cursor = cursor_open(trace, id, error);
    if (!cursor)
        return false;
    struct map places = {0};
    ARRAY(struct site_total) totals = {0};
    struct last_state last = {.open_site = NONE, .last_site = NONE};
    for (const struct event *event; (event = cursor_next(cursor));) {
        if (event->kind != EVENT_ENTER && event->kind != EVENT_LEAVE)
            continue;
        bool leaves = event->kind == EVENT_LEAVE;
        if (leaves && map_get(&places, event->site) >= totals.count) {
            map_put(&places, event->site, (uint32_t)totals.count);
            ARRAY_PUSH(totals, (struct site_total){.site = event->site});
        }
        if (leaves && totals.items)
            totals.items[map_get(&places, event->site)].calls += event->count;
        if (trace->regions.items[event->region].paradigm != PARADIGM_MPI ||
            (leaves && !event->count))
            continue;
        last.since = event->time;
        last.open_site = leaves ? NONE : event->site;
        last.last_site = leaves ? event->site : last.last_site;
    }
    location->last = last;
    location->totals =
        arena_copy(&trace->arena, totals.items, totals.count * sizeof *totals.items);
    location->total_count = (uint32_t)totals.count;
    struct rank *rank = &trace->ranks.items[location->rank];
    rank->news = MAX(rank->news, location->end);
    free(totals.items);
    map_free(&places);
    return cursor_close(cursor, error);
}

bool last_states_from_events(struct trace *trace, struct error *error)
{
    for (uint32_t i = 0; i < trace->locations.count; i++)
        if (!read_location(trace, i, error))
            return false;
    return true;
}
