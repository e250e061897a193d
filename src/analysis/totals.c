/* Where a thread's events were dropped for lack of space, or not read at all, its running totals
 * supply the calls, time and messages that the events lack. */
#include <stdlib.h>

#include "analysis/engine.h"

/* The calls that bound an efficiency's interval, where only the totals have them. */
struct additions {
    struct milestone init; /* `time` is the call's length */
    struct milestone finalize;
};

static struct additions add_calls(struct engine *engine, struct thread *thread,
                                  const struct location *location)
{
    struct additions added = {0};
    struct map ids = {0};
    struct site_total *lacking = NEW(struct site_total, location->total_count);
    for (uint32_t i = 0; i < location->total_count; i++) {
        const struct site_total *total = &location->totals[i];
        if (map_get(&ids, total->site) == NONE)
            map_put(&ids, total->site, i);
        struct site_total *sum = &lacking[map_get(&ids, total->site)];
        *sum =
            (struct site_total){total->site, sum->calls + total->calls, sum->time + total->time};
    }
    for (size_t i = 1; i < thread->slots.count; i++) {
        const struct slot *slot = &thread->slots.items[i];
        uint32_t id = slot->kind == PATH_CALL ? map_get(&ids, slot->site) : NONE;
        if (id != NONE) {
            lacking[id].calls -= MIN(lacking[id].calls, slot->visits);
            lacking[id].time -= MIN(lacking[id].time, slot->time);
        }
    }
    for (const struct site_total *lack = lacking; lack < lacking + location->total_count; lack++) {
        if (!lack->calls)
            continue;
        uint8_t traits = engine->matcher.traits[lack->site];
        uint32_t id = slots_find(&thread->slots, SLOT_NOWHERE, lack->site, PATH_CALL, traits);
        thread->slots.items[id].visits += lack->calls;
        thread->slots.items[id].time += lack->time;
        if (traits & (TRAIT_INIT | TRAIT_FINALIZE))
            *(traits & TRAIT_INIT ? &added.init : &added.finalize) =
                (struct milestone){.reached = true, .time = lack->time};
    }
    free(lacking);
    map_free(&ids);
    return added;
}

/* The rest of the time that no event covers was computation. */
static void add_computation(struct thread *thread, nanoseconds begin, nanoseconds end,
                            const struct additions *added)
{
    nanoseconds rest = end - begin;
    for (size_t i = 1; i < thread->slots.count; i++)
        rest -= thread->slots.items[i].time;
    rest = MAX(0, rest);
    uint32_t id = slots_find(&thread->slots, SLOT_NOWHERE, NONE, PATH_COMPUTATION, 0);
    thread->slots.items[id].time += rest;
    thread->first = (struct milestone){.reached = true, .time = begin};
    thread->last = (struct milestone){true, end, thread->last.useful + rest, 0};
    if (thread->finalizing.reached)
        thread->finalizing.useful += rest;
    else if (added->finalize.reached)
        thread->finalizing =
            (struct milestone){true, end - added->finalize.time, thread->last.useful, 0};
    if (!thread->initialized.reached && added->init.reached)
        thread->initialized = (struct milestone){true, begin + added->init.time, 0, 0};
    thread->initialized.unknown = thread->finalizing.unknown = 0;
}

void totals_apply(struct engine *engine)
{
    for (uint32_t i = 0; i < engine->matcher.location_count; i++) {
        struct thread *thread = &engine->matcher.threads[i];
        const struct location *location = &engine->trace->locations.items[thread->location];
        const struct rank *rank = &engine->trace->ranks.items[location->rank];
        bool limited = rank->limit == LIMIT_COUNTS || rank->limit == LIMIT_KEPT_LAST;
        if (!location->total_count || (!limited && (thread->first.reached || thread->gaps)))
            continue;
        struct additions added = add_calls(engine, thread, location);
        nanoseconds end = rank->limit == LIMIT_COUNTS ? rank->news : 0;
        if (thread->computes)
            add_computation(thread, location->begin, MAX(end, location->end), &added);
        thread->messages.sent = MAX(thread->messages.sent, location->messages.sent);
        thread->messages.received = MAX(thread->messages.received, location->messages.received);
        thread->messages.bytes = MAX(thread->messages.bytes, location->messages.bytes);
    }
}
