/* The second pass. For each wait, the waiter tells the cause what it did since the two last
 * synchronised. What the cause did beyond that is its delay, and gets the short-term cost. */
#include <stdlib.h>
#include <string.h>

#include "analysis/causes/links.h"
#include "analysis/causes/marks.h"
#include "analysis/timeline.h"

/* What a waiter sends. Its times follow as the pieces of a timeline, with paths for slots. */
struct complaint {
    uint32_t size; /* with the pieces and padding */
    uint32_t pieces_size;
    uint32_t waiter;
    uint32_t number;
    uint32_t cause;
    uint8_t delay_kind;
    nanoseconds wait;
    nanoseconds cause_enter;
    nanoseconds resumed;
};

struct forward {
    struct engine *engine;
    struct marker marker;
    struct history *histories;
    struct interval interval;
    nanoseconds *waiter_times; /* by path; zeros between complaints */
    struct buffer early;       /* complaints whose cause lies in a later window */
    struct buffer block;
    struct buffer links;
    struct buffer delays;
    struct link previous;
    struct map seen;
};

static void complain(struct forward *pass, const struct history *history, const struct mark *mark)
{
    struct engine *engine = pass->engine;
    struct interval *interval = &pass->interval;
    const struct slot *slots = engine_slot(engine, mark->call.location, 0);
    uint32_t owner = matcher_owner(&engine->matcher, mark->cause_location);
    struct buffer *out = &engine->worker->out[owner];
    history_interval(history, mark, engine_rank(engine, mark->cause_location),
                     &engine->matcher.places, interval);
    size_t head = out->size;
    worker_post(engine->worker, owner, sizeof(struct complaint));
    for (uint32_t i = 0; i < interval->count; i++) {
        uint32_t slot = interval->slots[i];
        if (interval->times[slot] > 0)
            timeline_put(out, slots[slot].path, interval->times[slot]);
        interval->times[slot] = 0;
    }
    size_t pieces_size = out->size - head - sizeof(struct complaint);
    worker_post(engine->worker, owner, pieces_size % _Alignof(struct complaint));
    *(struct complaint *)(out->data + head) =
        (struct complaint){.size = (uint32_t)(out->size - head),
                           .pieces_size = (uint32_t)pieces_size,
                           .waiter = mark->call.location,
                           .number = mark->number,
                           .cause = mark->cause_location,
                           .delay_kind = delay_kind(mark->kind),
                           .wait = mark->wait,
                           .cause_enter = mark->cause_enter,
                           .resumed = mark->resumed};
}

/* `keep` is all ones to set the waiter's times, or zero to clear them. */
static ALWAYS_INLINE void set_waiter_times(struct forward *pass, const struct complaint *complaint,
                                           nanoseconds keep)
{
    const uint8_t *at = (const uint8_t *)(complaint + 1);
    for (const uint8_t *end = at + complaint->pieces_size; at < end;) {
        uint32_t path;
        nanoseconds time;
        at = timeline_get(at, &path, &time);
        pass->waiter_times[path] = time & keep;
    }
}

/* Appends the cause's delay to the window's block, and returns its sum. */
static nanoseconds find_delay(struct forward *pass, const struct complaint *complaint,
                              const struct slot *slots)
{
    struct interval *interval = &pass->interval;
    nanoseconds sum = 0;
    set_waiter_times(pass, complaint, -1);
    for (uint32_t i = 0; i < interval->count; i++) {
        uint32_t slot = interval->slots[i];
        nanoseconds delay = interval->times[slot] - pass->waiter_times[slots[slot].path];
        interval->times[slot] = 0;
        if (delay > 0) {
            timeline_put(&pass->delays, slot, delay);
            sum += delay;
        }
    }
    set_waiter_times(pass, complaint, 0);
    return sum;
}

static void answer(struct forward *pass, const struct complaint *complaint)
{
    struct engine *engine = pass->engine;
    const struct history *history =
        &pass->histories[complaint->cause - engine->matcher.first_location];
    const struct mark *mark =
        history_find(history, MAX(complaint->cause_enter, pass->marker.begin));
    if (!mark)
        return;
    struct slot *slots = engine_slot(engine, complaint->cause, 0);
    history_interval(history, mark, engine_rank(engine, complaint->waiter),
                     &engine->matcher.places, &pass->interval);
    size_t offset = pass->delays.size;
    nanoseconds delay = find_delay(pass, complaint, slots);
    nanoseconds waited =
        time_clamp((nanoseconds)(mark->before.waited - pass->interval.from.waited));
    struct link link = {.waiter = complaint->waiter,
                        .number = complaint->number,
                        .cause = complaint->cause,
                        .first_wait = MIN(pass->interval.from.waits, mark->before.waits),
                        .end_wait = mark->before.waits,
                        .delay_size = (uint32_t)(pass->delays.size - offset),
                        .delay_kind = complaint->delay_kind,
                        .wait = complaint->wait,
                        .explained = delay + waited,
                        .cause_enter = complaint->cause_enter,
                        .cause_resumed = mark->resumed,
                        .waiter_resumed = complaint->resumed};
    if (delay)
        delay_charge(slots, pass->delays.data + offset, link.delay_size, link.delay_kind, false,
                     link_share(&link), &engine->arena);
    link_put(&pass->links, &link, &pass->previous);
    pass->previous = link;
}

static void answer_all(struct forward *pass, const struct buffer *complaints, nanoseconds horizon)
{
    for (size_t at = 0; at < complaints->size;) {
        const struct complaint *complaint = (const void *)(complaints->data + at);
        at += complaint->size;
        if (complaint->cause_enter < horizon) {
            answer(pass, complaint);
        } else {
            memcpy(buffer_must_reserve(&pass->early, complaint->size), complaint, complaint->size);
            pass->early.size += complaint->size;
        }
    }
}

static void read_timeline(struct forward *pass, const struct window *window)
{
    spill_get(&pass->engine->spill, window->timeline, &pass->block);
    struct scanner block = scanner_over(pass->block.data, pass->block.size);
    struct timeline_run run;
    for (const uint8_t *pieces; (pieces = timeline_next_run(&block, &run));)
        history_add_pieces(&pass->histories[run.location - pass->engine->matcher.first_location],
                           run.begin, pieces, run.size);
}

static void cross_window(struct forward *pass, struct window *window)
{
    struct engine *engine = pass->engine;
    struct history *end = pass->histories + engine->matcher.location_count;
    marks_make(&pass->marker, window, pass->histories);
    read_timeline(pass, window);
    for (struct history *history = pass->histories; history < end; history++) {
        history_place_marks(history);
        for (size_t i = history->old_marks; i < history->marks.count; i++) {
            const struct mark *mark = &history->marks.items[i];
            if (mark->wait)
                complain(pass, history, mark);
        }
    }
    worker_exchange(engine->worker);
    struct buffer due = pass->early;
    pass->early = (struct buffer){0};
    pass->previous = (struct link){0};
    answer_all(pass, &due, window->horizon);
    buffer_free(&due);
    for (uint32_t i = 0; i < engine->worker->count; i++)
        answer_all(pass, &engine->worker->in[i], window->horizon);
    window->links = spill_put(&engine->spill, &pass->links);
    window->delays = spill_put(&engine->spill, &pass->delays);
    for (struct history *history = pass->histories; history < end; history++)
        history_advance(history, window->horizon, &engine->matcher.places, &pass->seen);
}

void causes_forward(struct engine *engine)
{
    uint32_t count = engine->matcher.location_count;
    struct forward pass = {.engine = engine,
                           .marker.engine = engine,
                           .histories = NEW(struct history, count),
                           .interval = {.times = NEW(nanoseconds, engine->tree.count + 1),
                                        .slots = NEW(uint32_t, engine->tree.count + 1)},
                           .waiter_times = NEW(nanoseconds, engine->tree.count)};
    for (uint32_t i = 0; i < count; i++) {
        const struct thread *thread = &engine->matcher.threads[i];
        history_init(&pass.histories[i], (uint32_t)thread->slots.count, thread->path_begin);
    }
    for (size_t i = 0; i < engine->windows.count; i++) {
        cross_window(&pass, &engine->windows.items[i]);
        progress_show(&engine->progress, "finding waits (pass 2 of 3)",
                      (double)i / (double)engine->windows.count);
    }
    engine->finishes = NEW(struct finish, count);
    for (uint32_t i = 0; i < count; i++) {
        engine->finishes[i] =
            (struct finish){pass.histories[i].now.waits, pass.histories[i].resumed};
        history_free(&pass.histories[i]);
    }
    marker_free(&pass.marker);
    map_free(&pass.seen);
    buffer_free(&pass.early);
    buffer_free(&pass.block);
    buffer_free(&pass.links);
    buffer_free(&pass.delays);
    free(pass.histories);
    free(pass.interval.times);
    free(pass.interval.slots);
    free(pass.waiter_times);
}
