#include "analysis/counters.h"

#include <math.h>
#include <stdlib.h>

#include "model/cursor.h"

static void add(struct counter_total *totals, struct counter_total part)
{
    struct counter_total *total = &totals[part.counter];
    total->least = total->samples ? MIN(total->least, part.least) : part.least;
    total->most = total->samples ? MAX(total->most, part.most) : part.most;
    total->samples += part.samples;
    total->sum += part.sum;
}

static bool add_events(struct counter_total *totals, const struct trace *trace, uint32_t location,
                       struct error *error)
{
    struct cursor *cursor = cursor_open(trace, location, error);
    for (const struct event *event; cursor && (event = cursor_next(cursor));) {
        if (event->kind != EVENT_COUNTER)
            continue;
        double value = counter_value(trace->counters.items[event->tag].type, event->count);
        if (isfinite(value))
            add(totals, (struct counter_total){(uint32_t)event->tag, 1, value, value, value});
    }
    return cursor && cursor_close(cursor, error);
}

struct counter_total *counters_measure(const struct trace *trace, const struct rank_set *ranks,
                                       bool with_events, struct error *error)
{
    struct counter_total *totals = NEW(struct counter_total, trace->counters.count + 1);
    for (uint32_t id = 0; id < trace->counters.count; id++)
        totals[id].counter = id;
    for (uint32_t id = 0; trace->counters.count && id < trace->locations.count; id++) {
        const struct location *location = &trace->locations.items[id];
        if (!rank_set_has(ranks, location->rank))
            continue;
        for (uint32_t i = 0; i < location->counter_count; i++)
            add(totals, location->counters[i]);
        if (with_events && !location->counter_count && !location->total_count &&
            !add_events(totals, trace, id, error)) {
            free(totals);
            return NULL;
        }
    }
    return totals;
}
