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

static struct counter_total *new_totals(const struct trace *trace)
{
    struct counter_total *totals = NEW(struct counter_total, trace->counters.count + 1);
    for (uint32_t id = 0; id < trace->counters.count; id++)
        totals[id].counter = id;
    return totals;
}

bool counters_recount(struct trace *definitions, const struct trace *trace,
                      const struct rank_set *ranks, struct error *error)
{
    bool fine = true;
    for (uint32_t id = 0; fine && trace->counters.count && id < trace->locations.count; id++) {
        const struct location *known = &trace->locations.items[id];
        if (known->counter_count || known->total_count || !rank_set_has(ranks, known->rank))
            continue;
        struct counter_total *totals = new_totals(trace);
        fine = add_events(totals, trace, id, error);
        uint32_t count = 0;
        for (size_t i = 0; i < trace->counters.count; i++)
            if (totals[i].samples)
                totals[count++] = totals[i];
        struct location *location = &definitions->locations.items[id];
        location->counters = arena_copy(&definitions->arena, totals, count * sizeof *totals);
        location->counter_count = count;
        free(totals);
    }
    return fine;
}

struct counter_total *counters_sum(const struct trace *definitions, const struct rank_set *ranks)
{
    struct counter_total *totals = new_totals(definitions);
    for (size_t id = 0; id < definitions->locations.count; id++) {
        const struct location *location = &definitions->locations.items[id];
        for (uint32_t i = 0; i < location->counter_count && rank_set_has(ranks, location->rank);
             i++)
            add(totals, location->counters[i]);
    }
    return totals;
}
