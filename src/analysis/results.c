/* Collects on the first worker what all have found. */
#include <stdlib.h>
#include <string.h>

#include "analysis/exchange.h"
#include "analysis/values.h"

/* The stretch of a rank's main thread that an efficiency covers. */
struct stretch {
    nanoseconds begin;
    nanoseconds end;
    nanoseconds useful;
    double unknown; /* the share of it in gaps */
};

struct rank_record {
    struct rank_summary summary;
    struct message_totals messages;
    bool has_events;
    bool initialized;
    bool finalizing;
    struct stretch inner;
    struct stretch whole;
};

/* Gaps are taken to hold the same share of useful time as the rest. */
static struct stretch stretch_between(const struct milestone *from, const struct milestone *to)
{
    nanoseconds length = to->time - from->time;
    nanoseconds known = length - (to->unknown - from->unknown);
    nanoseconds useful = MAX(0, to->useful - from->useful);
    if (known <= 0 || known >= length)
        return (struct stretch){from->time, to->time, useful, 0};
    useful = (nanoseconds)((double)MIN(useful, known) * (double)length / (double)known);
    return (struct stretch){from->time, to->time, useful, 1 - (double)known / (double)length};
}

static struct rank_record describe_rank(const struct engine *engine, uint32_t index)
{
    const struct rank_state *rank = &engine->matcher.ranks[index];
    const struct thread *main = rank->threads;
    struct rank_record record = {.summary.waiting = engine->ledger.causes[index].waiting};
    for (const struct thread *thread = main; thread < rank->threads + rank->thread_count;
         thread++) {
        for (size_t i = 0; i < thread->slots.count; i++)
            record.summary.calls += thread->slots.items[i].visits;
        record.messages.sent += thread->messages.sent;
        record.messages.received += thread->messages.received;
        record.messages.bytes += thread->messages.bytes;
        if (thread->initialized.reached && !main->initialized.reached)
            main = thread;
    }
    record.has_events = main->first.reached;
    record.initialized = main->initialized.reached;
    record.finalizing = main->finalizing.reached;
    record.whole = stretch_between(&main->first, &main->last);
    record.inner = stretch_between(record.initialized ? &main->initialized : &main->first,
                                   record.finalizing ? &main->finalizing : &main->last);
    record.summary.useful = record.inner.useful;
    record.summary.unknown = record.inner.unknown;
    return record;
}

static struct efficiency rate(const struct rank_record *records, size_t count, bool whole)
{
    struct efficiency efficiency = {.after_init = !whole, .before_finalize = !whole};
    nanoseconds *useful = NEW(nanoseconds, count);
    size_t present = 0;
    for (const struct rank_record *record = records; record < records + count; record++) {
        const struct stretch *stretch = whole ? &record->whole : &record->inner;
        if (!record->has_events)
            continue;
        efficiency.begin = present ? MIN(efficiency.begin, stretch->begin) : stretch->begin;
        efficiency.end = MAX(efficiency.end, stretch->end);
        efficiency.after_init &= record->initialized;
        efficiency.before_finalize &= record->finalizing;
        useful[present++] = stretch->useful;
    }
    efficiency_compute(&efficiency, useful, present);
    free(useful);
    return efficiency;
}

static void gather_ranks(struct engine *engine, struct analysis *result)
{
    size_t count = engine->matcher.rank_count;
    struct rank_record *own = NEW(struct rank_record, count);
    for (uint32_t i = 0; i < count; i++)
        own[i] = describe_rank(engine, i);
    struct rank_record *records = exchange_gather(engine->worker, own, &count, sizeof *own);
    exchange_sum_times(engine->worker, engine->ledger.caused, engine->trace->ranks.count);
    result->ranks = NEW(struct rank_summary, count);
    for (size_t i = 0; i < count; i++) {
        result->ranks[i] = records[i].summary;
        result->ranks[i].caused = engine->ledger.caused[i];
        result->messages.sent += records[i].messages.sent;
        result->messages.received += records[i].messages.received;
        result->messages.bytes += records[i].messages.bytes;
    }
    result->efficiency = rate(records, count, false);
    result->efficiency_whole = rate(records, count, true);
    free(records);
    free(own);
}

static size_t merge_pairs(struct pair *pairs, size_t count)
{
    size_t kept = 0;
    memory_sort(pairs, count, sizeof *pairs, pair_order);
    for (size_t i = 0; i < count; i++) {
        if (kept && pair_order(&pairs[kept - 1], &pairs[i]) == 0) {
            pairs[kept - 1].count += pairs[i].count;
            pairs[kept - 1].bytes += pairs[i].bytes;
            time_add(&pairs[kept - 1].waiting, pairs[i].waiting);
        } else if (pairs[i].count || pairs[i].waiting) {
            pairs[kept++] = pairs[i];
        }
    }
    return kept;
}

static void gather_pairs(struct engine *engine, struct analysis *result)
{
    for (uint32_t i = 0; i < engine->matcher.rank_count; i++) {
        const struct rank_state *rank = &engine->matcher.ranks[i];
        for (struct outlet *outlet = NULL;
             (outlet = table_next(&rank->outlets, (struct entry *)outlet));)
            ARRAY_PUSH(engine->ledger.pairs,
                       (struct pair){rank->id, series_partner(outlet->entry.key), outlet->count,
                                     outlet->bytes, 0});
    }
    engine->ledger.pairs.count =
        merge_pairs(engine->ledger.pairs.items, engine->ledger.pairs.count);
    GATHER_ARRAY(engine->worker, result->pairs, engine->ledger.pairs);
    if (engine->worker->count > 1)
        result->pairs.count = merge_pairs(result->pairs.items, result->pairs.count);
}

static int by_kind_and_path(const void *one, const void *other)
{
    const struct worst_wait *a = one;
    const struct worst_wait *b = other;
    return a->kind != b->kind ? COMPARE(a->kind, b->kind) : COMPARE(a->path, b->path);
}

static void gather_worst_waits(struct engine *engine, struct analysis *result)
{
    GATHER_ARRAY(engine->worker, result->worst_waits, engine->ledger.worst);
    ARRAY_SORT(result->worst_waits, by_kind_and_path);
    struct worst_wait *worst = result->worst_waits.items;
    size_t kept = 0;
    for (size_t i = 0; i < result->worst_waits.count; i++) {
        if (kept && by_kind_and_path(&worst[kept - 1], &worst[i]) == 0)
            worst_wait_merge(&worst[kept - 1], &worst[i]);
        else
            worst[kept++] = worst[i];
    }
    result->worst_waits.count = kept;
}

static int by_cause(const void *one, const void *other)
{
    return COMPARE(((const struct waited_for *)one)->cause,
                   ((const struct waited_for *)other)->cause);
}

static void gather_causes(struct engine *engine, struct analysis *result)
{
    ARRAY(struct waited_for) own = {0};
    for (uint32_t i = 0; i < engine->matcher.rank_count; i++) {
        const struct causes *causes = &engine->ledger.causes[i];
        for (uint32_t k = 0; k < causes->count; k++)
            ARRAY_PUSH(own, (struct waited_for){engine->matcher.first_rank + i, causes->ranks[k],
                                                causes->weights[k] - causes->inherited[k]});
        if (causes->count)
            memory_sort(own.items + own.count - causes->count, causes->count, sizeof *own.items,
                        by_cause);
    }
    GATHER_ARRAY(engine->worker, result->waited_for, own);
    free(own.items);
    size_t components = engine->options->component_count;
    if (engine->ledger.component_waits)
        exchange_sum_times(engine->worker, engine->ledger.component_waits,
                           components * components);
    result->component_waits = engine->ledger.component_waits;
    engine->ledger.component_waits = NULL;
}

static void gather_messages(struct engine *engine, struct analysis *result)
{
    struct matcher *matcher = &engine->matcher;
    result->messages = matcher->counts;
    memcpy(result->sizes, matcher->sizes, sizeof result->sizes);
    exchange_sum_counts(engine->worker, &result->messages, sizeof result->messages);
    exchange_sum_counts(engine->worker, result->sizes, sizeof result->sizes);
    GATHER_ARRAY(engine->worker, result->unmatched, matcher->unmatched);
    result->unmatched.count = unmatched_sort(result->unmatched.items, result->unmatched.count);
}

void results_gather(struct engine *engine, struct analysis *result)
{
    for (uint32_t i = 0; i < engine->matcher.location_count; i++) {
        const struct slots *slots = &engine->matcher.threads[i].slots;
        for (size_t k = 1; k < slots->count; k++)
            time_add(&result->critical_path_length, slots->items[k].critical);
    }
    exchange_sum_times(engine->worker, &result->critical_path_length, 1);
    gather_messages(engine, result);
    gather_ranks(engine, result);
    gather_pairs(engine, result);
    gather_worst_waits(engine, result);
    gather_causes(engine, result);
    if (engine->worker->index == 0) {
        result->profile = profile_for_trace(engine->trace);
        profile_add_standard_metrics(result->profile);
        call_tree_define(engine, result->profile);
    }
    values_gather(engine, result);
    if (result->profile)
        imbalance_compute(result->profile);
}
