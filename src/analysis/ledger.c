#include "analysis/ledger.h"

#include <stdlib.h>

#include "analysis/times.h"

void ledger_init(struct ledger *ledger, const struct trace *trace,
                 const struct analysis_options *options, uint32_t first_rank, uint32_t rank_count)
{
    size_t components = options->component_of ? options->component_count : 0;
    *ledger = (struct ledger){.trace = trace,
                              .options = options,
                              .first_rank = first_rank,
                              .causes = NEW(struct causes, rank_count),
                              .caused = NEW(nanoseconds, trace->ranks.count),
                              .component_waits =
                                  components ? NEW(nanoseconds, components * components) : NULL};
}

static void add_cause(struct causes *causes, uint32_t rank, nanoseconds wait)
{
    uint32_t at = 0;
    while (at < causes->count && causes->ranks[at] != rank)
        at++;
    if (at == CAUSES_KEPT) {
        at = 0;
        for (uint32_t i = 1; i < CAUSES_KEPT; i++)
            at = causes->weights[i] < causes->weights[at] ? i : at;
        causes->inherited[at] = causes->weights[at];
    }
    causes->count = MAX(causes->count, at + 1);
    causes->ranks[at] = rank;
    time_add(&causes->weights[at], wait);
    time_add(&causes->waiting, wait);
}

static void add_to_pair(struct ledger *ledger, uint32_t sender, uint32_t receiver,
                        nanoseconds wait)
{
    uint64_t key = (uint64_t)sender << 32 | receiver;
    uint32_t id = map_get(&ledger->pair_ids, key);
    if (id == NONE) {
        id = (uint32_t)ledger->pairs.count;
        map_put(&ledger->pair_ids, key, id);
        ARRAY_PUSH(ledger->pairs, (struct pair){.sender = sender, .receiver = receiver});
    }
    time_add(&ledger->pairs.items[id].waiting, wait);
}

void worst_wait_merge(struct worst_wait *worst, const struct worst_wait *other)
{
    uint64_t instances = worst->instances + other->instances;
    if (other->duration != worst->duration ? other->duration > worst->duration
        : other->time != worst->time       ? other->time < worst->time
                                           : other->location < worst->location)
        *worst = *other;
    worst->instances = instances;
}

static void add_instance(struct ledger *ledger, const struct worst_wait *instance)
{
    uint64_t key = (uint64_t)instance->kind << 32 | instance->path;
    uint32_t id = map_get(&ledger->worst_ids, key);
    if (id != NONE) {
        worst_wait_merge(&ledger->worst.items[id], instance);
        return;
    }
    map_put(&ledger->worst_ids, key, (uint32_t)ledger->worst.count);
    ARRAY_PUSH(ledger->worst, *instance);
}

void ledger_add(struct ledger *ledger, enum wait_kind kind, uint32_t path, const struct call *call,
                const struct call *cause, nanoseconds wait)
{
    uint32_t waiter = ledger->trace->locations.items[call->location].rank;
    uint32_t other = ledger->trace->locations.items[cause->location].rank;
    add_cause(&ledger->causes[waiter - ledger->first_rank], other, wait);
    time_add(&ledger->caused[other], wait);
    if (ledger->component_waits) {
        const uint32_t *component_of = ledger->options->component_of;
        size_t row = (size_t)component_of[waiter] * ledger->options->component_count;
        time_add(&ledger->component_waits[row + component_of[other]], wait);
    }
    if (kind == WAIT_LATE_RECEIVER)
        add_to_pair(ledger, waiter, other, wait);
    else if (kind == WAIT_LATE_SENDER || kind == WAIT_PROBE)
        add_to_pair(ledger, other, waiter, wait);
    add_instance(ledger, &(struct worst_wait){.kind = kind,
                                              .path = path,
                                              .instances = 1,
                                              .location = call->location,
                                              .time = call->enter,
                                              .duration = wait,
                                              .cause_location = cause->location,
                                              .cause_path = cause->slot});
}

void ledger_free(struct ledger *ledger)
{
    free(ledger->causes);
    free(ledger->caused);
    free(ledger->component_waits);
    free(ledger->pairs.items);
    free(ledger->worst.items);
    map_free(&ledger->pair_ids);
    map_free(&ledger->worst_ids);
}
