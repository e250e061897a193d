#include "replay/timers.h"

#include <stdlib.h>

static int by_rank(const void *one, const void *other)
{
    const struct mark *a = one;
    const struct mark *b = other;
    return a->job != b->job     ? COMPARE(a->job, b->job)
           : a->rank != b->rank ? COMPARE(a->rank, b->rank)
           : a->task != b->task ? COMPARE(a->task, b->task)
                                : COMPARE(b->kind, a->kind);
}

static int by_time(const void *one, const void *other)
{
    const struct mark *a = one;
    const struct mark *b = other;
    return a->time != b->time ? COMPARE(a->time, b->time) : by_rank(a, b);
}

struct pairing {
    struct outcome *outcome;
    struct map by_visit; /* timers of the present job, by region and visit */
    struct map visits;   /* of the present rank, by region */
    ARRAY(uint32_t) open;
};

static void begin_timer(struct pairing *pairing, const struct mark *mark)
{
    struct outcome *outcome = pairing->outcome;
    uint32_t visit = map_get(&pairing->visits, mark->region) + 1;
    map_put(&pairing->visits, mark->region, visit);
    uint64_t key = (uint64_t)mark->region << 32 | visit;
    uint32_t place = map_get(&pairing->by_visit, key);
    if (place == NONE) {
        place = (uint32_t)outcome->timers.count;
        map_put(&pairing->by_visit, key, place);
        ARRAY_PUSH(outcome->timers, (struct timer){mark->job, mark->region, 0, NEVER, 0});
    }
    struct timer *timer = &outcome->timers.items[place];
    timer->ranks++;
    timer->begin = MIN(timer->begin, mark->time);
    ARRAY_PUSH(pairing->open, place);
}

static void end_timer(struct pairing *pairing, size_t depth, picoseconds time)
{
    struct timer *timer = &pairing->outcome->timers.items[pairing->open.items[depth]];
    timer->end = MAX(timer->end, time);
    for (pairing->open.count--; depth < pairing->open.count; depth++)
        pairing->open.items[depth] = pairing->open.items[depth + 1];
}

static void take_mark(struct pairing *pairing, const struct mark *mark)
{
    if (mark->kind == MARK_BEGIN)
        begin_timer(pairing, mark);
    if (mark->kind != MARK_END && mark->kind != MARK_RESET)
        return;
    for (size_t depth = pairing->open.count; depth-- > 0;) {
        if (pairing->outcome->timers.items[pairing->open.items[depth]].region == mark->region) {
            end_timer(pairing, depth, mark->time);
            return;
        }
    }
}

void timers_collect(struct outcome *outcome)
{
    struct pairing pairing = {.outcome = outcome};
    ARRAY_SORT(outcome->marks, by_rank);
    for (size_t i = 0; i < outcome->marks.count; i++) {
        const struct mark *mark = &outcome->marks.items[i];
        take_mark(&pairing, mark);
        bool ends_job = i + 1 == outcome->marks.count || mark[1].job != mark->job;
        if (!ends_job && mark[1].rank == mark->rank)
            continue;
        while (pairing.open.count)
            end_timer(&pairing, pairing.open.count - 1,
                      outcome->jobs[mark->job].finishes[mark->rank]);
        map_free(&pairing.visits);
        if (ends_job)
            map_free(&pairing.by_visit);
    }
    free(pairing.open.items);
    ARRAY_SORT(outcome->marks, by_time);
}
