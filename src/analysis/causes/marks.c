#include "analysis/causes/marks.h"

#include <stdlib.h>

#include "analysis/causes/links.h"

static bool is_added_kind(const struct note *note)
{
    return note->kind >= WAIT_NONBLOCKING;
}

/* A late sender beats the other kinds of Scalasca; else the longer wait wins. */
static ALWAYS_INLINE bool outranks(const struct note *a, const struct note *b)
{
    if (!b || (a->kind == WAIT_LATE_SENDER) != (b->kind == WAIT_LATE_SENDER))
        return !b || a->kind == WAIT_LATE_SENDER;
    if (a->wait != b->wait)
        return a->wait > b->wait;
    if (a->cause.location != b->cause.location)
        return a->cause.location < b->cause.location;
    if (a->cause.enter != b->cause.enter)
        return a->cause.enter < b->cause.enter;
    if (a->cause.leave != b->cause.leave)
        return a->cause.leave < b->cause.leave;
    return a->kind != b->kind ? a->kind < b->kind : a->cause.slot < b->cause.slot;
}

static void book_completion(struct engine *engine, const struct note *note)
{
    static const uint8_t metrics[] = {[WAIT_BARRIER] = METRIC_BARRIER_COMPLETION,
                                      [WAIT_NXN] = METRIC_NXN_COMPLETION,
                                      [NOTE_INIT] = METRIC_INIT_COMPLETION};
    if (metrics[note->kind] && note->completion)
        slot_add_wait(engine_slot(engine, note->call.location, note->call.slot),
                      metrics[note->kind], note->completion, &engine->arena);
}

/* A collective's cause can be entered before the call that waits for it. If its window is past,
 * it gets a mark at the start of this one. */
static void tell_cause(struct marker *marker, const struct note *note, struct draft *own)
{
    struct engine *engine = marker->engine;
    bool past = note->cause.enter < marker->begin;
    own->cause_location = note->cause.location;
    own->cause_enter = note->cause.enter;
    if (note->joins && !past)
        return;
    struct draft *draft = worker_post(
        engine->worker, matcher_owner(&engine->matcher, note->cause.location), sizeof *draft);
    *draft =
        (struct draft){.call = note->cause,
                       .completion = note->cause_completion,
                       .partner = note->joins ? NONE : engine_rank(engine, note->call.location)};
    draft->call.enter = MAX(draft->call.enter, marker->begin);
}

static void add_draft(struct marker *marker, const struct note *note, nanoseconds wait)
{
    struct engine *engine = marker->engine;
    struct draft draft = {.call = note->call,
                          .completion = note->completion,
                          .wait = wait,
                          .partner = note->joins ? note->comm : NONE,
                          .joins = note->joins,
                          .kind = note->kind};
    if (wait) {
        struct slot *slot = engine_slot(engine, note->call.location, note->call.slot);
        slot_add_wait(slot, wait_definitions[note->kind].metric, wait, &engine->arena);
        ledger_add(&engine->ledger, note->kind, slot->path, &note->call, &note->cause, wait);
        const struct analysis_observer *observer = engine->options->observer;
        if (observer)
            observer->wait(observer->context, note->kind, &note->call, note->cause.location, wait);
    }
    /* As in Scalasca, a wait that yields no delay costs is ordinary time from here on. */
    if (wait && delay_kind(note->kind) == DELAY_KINDS)
        draft.wait = 0;
    if (draft.wait) {
        if (!note->joins)
            draft.partner = engine_rank(engine, note->cause.location);
        tell_cause(marker, note, &draft);
    }
    if (draft.wait || draft.joins)
        ARRAY_PUSH(marker->drafts, draft);
}

static int by_end(const void *one, const void *other)
{
    const struct draft *a = one;
    const struct draft *b = other;
    if (a->call.leave != b->call.leave)
        return COMPARE(a->call.leave, b->call.leave);
    return a->partner != b->partner ? COMPARE(a->partner, b->partner)
                                    : COMPARE(a->completion, b->completion);
}

/* A call has one wait of Scalasca's kinds, and one of the added kinds for the time beyond it. */
static void decide(struct marker *marker, const struct order_key *key, const struct order_key *end)
{
    const struct note *best[2] = {NULL, NULL};
    size_t first_draft = marker->drafts.count;
    for (const struct order_key *at = key; at < end; at++) {
        const struct note *note = &marker->notes.items[at->index];
        if (note->wait && outranks(note, best[is_added_kind(note)]))
            best[is_added_kind(note)] = note;
    }
    for (; key < end; key++) {
        const struct note *note = &marker->notes.items[key->index];
        if (!note->joins)
            continue;
        book_completion(marker->engine, note);
        if (note != best[0])
            add_draft(marker, note, 0);
    }
    if (marker->drafts.count > first_draft + 1)
        memory_sort(marker->drafts.items + first_draft, marker->drafts.count - first_draft,
                    sizeof(struct draft), by_end);
    nanoseconds waited = best[0] ? best[0]->wait : 0;
    if (best[0])
        add_draft(marker, best[0], waited);
    if (best[1] && best[1]->wait > waited)
        add_draft(marker, best[1], best[1]->wait - waited);
}

static void decide_all(struct marker *marker, nanoseconds horizon)
{
    struct notes *notes = &marker->notes;
    struct order *order = &marker->order;
    order->count = 0;
    for (size_t i = 0; i < notes->count; i++)
        if (notes->items[i].call.enter < horizon)
            order_add(order, &notes->items[i].call, i);
    order_sort(order);
    for (size_t first = 0, end = 0; first < order->count; first = end) {
        while (end < order->count && order->items[end].time == order->items[first].time &&
               order->items[end].location == order->items[first].location)
            end++;
        decide(marker, order->items + first, order->items + end);
    }
    size_t kept = 0;
    for (size_t i = 0; order->count + kept < notes->count; i++)
        if (notes->items[i].call.enter >= horizon)
            notes->items[kept++] = notes->items[i];
    notes->count = kept;
}

static void place_drafts(struct marker *marker, nanoseconds horizon, struct history *histories)
{
    struct draft *drafts = marker->drafts.items;
    struct order *order = &marker->order;
    order->count = 0;
    for (size_t i = 0; i < marker->drafts.count; i++)
        if (drafts[i].call.enter < horizon)
            order_add(order, &drafts[i].call, i);
    order_sort(order);
    for (size_t i = 0; i < order->count; i++) {
        const struct draft *draft = &drafts[order->items[i].index];
        ARRAY_PUSH(histories[draft->call.location - marker->engine->matcher.first_location].marks,
                   (struct mark){.call = draft->call,
                                 .completion = draft->completion,
                                 .partner = draft->partner,
                                 .joins = draft->joins,
                                 .kind = draft->kind,
                                 .wait = draft->wait,
                                 .cause_location = draft->cause_location,
                                 .cause_enter = draft->cause_enter});
    }
    size_t kept = 0;
    for (size_t i = 0; order->count + kept < marker->drafts.count; i++)
        if (drafts[i].call.enter >= horizon)
            drafts[kept++] = drafts[i];
    marker->drafts.count = kept;
}

void marks_make(struct marker *marker, const struct window *window, struct history *histories)
{
    struct engine *engine = marker->engine;
    marker->begin = window > engine->windows.items ? window[-1].horizon : INT64_MIN;
    notes_load(engine, window, &marker->scratch, &marker->notes);
    decide_all(marker, window->horizon);
    worker_exchange(engine->worker);
    for (uint32_t i = 0; i < engine->worker->count; i++) {
        const struct buffer *in = &engine->worker->in[i];
        for (size_t at = 0; at < in->size; at += sizeof(struct draft))
            ARRAY_PUSH(marker->drafts, *(const struct draft *)(in->data + at));
    }
    place_drafts(marker, window->horizon, histories);
}

void marker_free(struct marker *marker)
{
    free(marker->notes.items);
    free(marker->drafts.items);
    order_free(&marker->order);
    buffer_free(&marker->scratch);
}
