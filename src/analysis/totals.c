/* Where a thread's events were dropped for lack of space, or not read at all, its running totals
 * supply the calls, time and messages that the events lack. They also supply the visits of
 * throttled functions. */
#include <stdlib.h>

#include "analysis/engine.h"

/* The calls that bound an efficiency's interval, where only the totals have them. */
struct additions {
    struct milestone init; /* `time` is the call's length */
    struct milestone finalize;
    nanoseconds useful; /* the time that was added to regions outside MPI */
};

/* Finds the slots of a location's totals, each when it is first needed. */
struct placer {
    const struct matcher *matcher;
    struct slots *slots;
    const struct site_total *totals;
    uint32_t *slot_of;        /* by total; SLOT_NOWHERE until then */
    struct map outermost;     /* by site, the slot that the events reached first, or the root */
    ARRAY(uint32_t) unplaced; /* a chain of callers, innermost first */
};

static struct placer placer_for(const struct matcher *matcher, struct thread *thread,
                                const struct location *location)
{
    struct placer placer = {matcher, &thread->slots, location->totals,
                            .slot_of = NEW(uint32_t, location->total_count)};
    for (uint32_t i = 1; i < thread->slots.count; i++) {
        const struct slot *slot = &thread->slots.items[i];
        if (slot->kind == PATH_CALL &&
            (!slot->parent || map_get(&placer.outermost, slot->site) == NONE))
            map_put(&placer.outermost, slot->site, i);
    }
    return placer;
}

/* A team's worker has its roots below the path of the thread that forked it. */
static uint32_t slot_for(struct placer *placer, uint32_t id)
{
    for (uint32_t at = id + 1; at && !placer->slot_of[at - 1]; at = placer->totals[at - 1].caller)
        ARRAY_PUSH(placer->unplaced, at - 1);
    while (placer->unplaced.count) {
        uint32_t next = placer->unplaced.items[--placer->unplaced.count];
        const struct site_total *total = &placer->totals[next];
        uint8_t traits = placer->matcher->traits[total->site];
        uint32_t known = !total->caller && traits & TRAIT_TEAM
                             ? map_get(&placer->outermost, total->site)
                             : NONE;
        uint32_t parent = total->caller ? placer->slot_of[total->caller - 1] : SLOT_NOWHERE;
        placer->slot_of[next] =
            known != NONE ? known
                          : slots_find(placer->slots, parent, total->site, PATH_CALL, traits);
    }
    return placer->slot_of[id];
}

static void placer_free(struct placer *placer)
{
    free(placer->slot_of);
    free(placer->unplaced.items);
    map_free(&placer->outermost);
}

static void add_untimed(struct engine *engine, struct thread *thread,
                        const struct location *location)
{
    struct placer placer = {0};
    for (uint32_t i = 0; i < location->total_count; i++) {
        if (!location->totals[i].untimed)
            continue;
        if (!placer.slot_of)
            placer = placer_for(&engine->matcher, thread, location);
        uint32_t id = slot_for(&placer, i);
        thread->slots.items[id].visits += location->totals[i].untimed;
    }
    placer_free(&placer);
}

struct amount {
    uint64_t calls;
    nanoseconds time;
};

/* Takes from `wanted` as much as `had` covers, and that from `had`. */
static void cover(struct amount *wanted, struct amount *had)
{
    struct amount both = {MIN(wanted->calls, had->calls), MIN(wanted->time, had->time)};
    *wanted = (struct amount){wanted->calls - both.calls, wanted->time - both.time};
    *had = (struct amount){had->calls - both.calls, had->time - both.time};
}

/* What the events have is set against the totals of the same path first, then of the same site,
 * as the totals lose their paths where a call tree has grown too large. */
static struct amount *find_lacking(struct placer *placer, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        slot_for(placer, i);
    const struct slots *slots = placer->slots;
    struct amount *lacking = NEW(struct amount, count);
    struct amount *had = NEW(struct amount, slots->count);
    for (size_t i = 1; i < slots->count; i++)
        had[i] = (struct amount){slots->items[i].visits, slots->items[i].time};
    nanoseconds room = LATEST_TIME; /* no thread has more, whatever its totals say */
    for (uint32_t i = 0; i < count; i++) {
        nanoseconds time = MIN(time_clamp(placer->totals[i].time), room);
        room -= time;
        lacking[i] = (struct amount){placer->totals[i].calls, time};
        cover(&lacking[i], &had[placer->slot_of[i]]);
    }
    struct map pools = {0}; /* by site, the slot that gathers what is left over */
    for (uint32_t i = 1; i < slots->count; i++) {
        uint32_t pool =
            slots->items[i].kind == PATH_CALL ? map_get(&pools, slots->items[i].site) : 0;
        if (pool == NONE)
            map_put(&pools, slots->items[i].site, i);
        else if (pool)
            had[pool] =
                (struct amount){had[pool].calls + had[i].calls, had[pool].time + had[i].time};
    }
    for (uint32_t i = 0; i < count; i++)
        cover(&lacking[i], &had[map_get(&pools, placer->totals[i].site)]);
    map_free(&pools);
    free(had);
    return lacking;
}

static struct additions add_calls(struct engine *engine, struct thread *thread,
                                  const struct location *location)
{
    struct additions added = {0};
    struct placer placer = placer_for(&engine->matcher, thread, location);
    struct amount *lacking = find_lacking(&placer, location->total_count);
    for (uint32_t i = 0; i < location->total_count; i++) {
        struct slot *slot = &thread->slots.items[placer.slot_of[i]];
        if (!lacking[i].calls && !location->totals[i].open)
            continue;
        slot->visits += lacking[i].calls;
        slot->time += lacking[i].time;
        added.useful += slot->traits & TRAIT_MPI ? 0 : lacking[i].time;
        if (slot->traits & (TRAIT_INIT | TRAIT_FINALIZE))
            *(slot->traits & TRAIT_INIT ? &added.init : &added.finalize) =
                (struct milestone){.reached = true, .time = lacking[i].time};
    }
    free(lacking);
    placer_free(&placer);
    return added;
}

/* The rest of the time that no event covers was computation. */
static void add_computation(struct thread *thread, nanoseconds begin, nanoseconds end,
                            nanoseconds paused, const struct additions *added)
{
    nanoseconds rest = end - begin - paused;
    for (size_t i = 1; i < thread->slots.count; i++)
        rest -= thread->slots.items[i].time;
    rest = MAX(0, rest);
    uint32_t id = slots_find(&thread->slots, SLOT_NOWHERE, NONE, PATH_COMPUTATION, 0);
    thread->slots.items[id].time += rest;
    rest += added->useful;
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
        add_untimed(engine, thread, location);
        bool limited = rank->limit == LIMIT_COUNTS || rank->limit == LIMIT_KEPT_LAST;
        if (!location->total_count || (!limited && (thread->first.reached || thread->gaps)))
            continue;
        struct additions added = add_calls(engine, thread, location);
        nanoseconds end = rank->limit == LIMIT_COUNTS ? time_clamp(rank->news) : 0;
        if (thread->computes)
            add_computation(thread, location->begin, MAX(end, location->end),
                            time_clamp(location->paused), &added);
        thread->messages.sent = MAX(thread->messages.sent, location->messages.sent);
        thread->messages.received = MAX(thread->messages.received, location->messages.received);
        thread->messages.bytes = MAX(thread->messages.bytes, location->messages.bytes);
    }
}
