/* Follows the regions of each thread: their time, their visits, and the calls around operations.
 */
#include "analysis/match/parts.h"
#include "analysis/timeline.h"

/* A call is read in one go, unless it is longer than these. One that is never left may hold all
 * the rest of its thread. */
enum {
    MOST_STEPS_IN_CALL = 1024,
    MOST_HELD_EVENTS = 64 * 1024
};

static ALWAYS_INLINE void put_piece(struct matcher *matcher, struct thread *thread, uint32_t slot,
                                    nanoseconds time)
{
    if (time > 0) {
        thread->slots.items[slot].time += time;
        thread->now += time;
        timeline_put(&matcher->timeline, slot, time);
    }
}

static COLD void take_out_overhead(struct matcher *matcher, struct thread *thread,
                                   nanoseconds until)
{
    nanoseconds time = MAX(0, MIN(thread->overhead, until - thread->now));
    thread->overhead -= time;
    put_piece(matcher, thread, slots_find(&thread->slots, SLOT_NOWHERE, NONE, PATH_OVERHEAD, 0),
              time);
}

static ALWAYS_INLINE void spend(struct matcher *matcher, struct thread *thread, uint32_t slot,
                                nanoseconds until)
{
    if (UNLIKELY(thread->overhead))
        take_out_overhead(matcher, thread, until);
    put_piece(matcher, thread, slot, until - thread->now);
}

void walk_pass_over(struct matcher *matcher, struct thread *thread, nanoseconds until)
{
    spend(matcher, thread, SLOT_NOWHERE, until);
}

static COLD uint32_t add_computation(const struct matcher *matcher, struct thread *thread,
                                     uint32_t root)
{
    const struct slot *slot = &thread->slots.items[root];
    if (!thread->computes && !(slot->traits & TRAIT_MPI))
        return SLOT_NOWHERE;
    uint32_t site = matcher->has_places ? slot->site : NONE;
    uint32_t before = slots_find(&thread->slots, SLOT_NOWHERE, site, PATH_COMPUTATION, 0);
    return thread->slots.items[root].before = before;
}

/* Accounts for the time outside `slot` that leads up to it. */
static ALWAYS_INLINE void spend_before(struct matcher *matcher, struct thread *thread,
                                       uint32_t slot, nanoseconds until)
{
    if (until <= thread->now)
        return;
    const struct slot *item = &thread->slots.items[slot];
    uint32_t outside = item->parent ? item->parent : item->before;
    spend(matcher, thread, LIKELY(outside) ? outside : add_computation(matcher, thread, slot),
          until);
}

/* The same where no further call is known. */
static void spend_last(struct matcher *matcher, struct thread *thread, nanoseconds until)
{
    uint32_t slot = thread->top;
    if (!slot && thread->computes && until > thread->now)
        slot = slots_find(&thread->slots, SLOT_NOWHERE, NONE, PATH_COMPUTATION, 0);
    spend(matcher, thread, slot, until);
}

static COLD struct milestone milestone_now(const struct thread *thread)
{
    struct milestone milestone = {
        .reached = true, .time = thread->now, .unknown = thread->slots.items[SLOT_NOWHERE].time};
    for (size_t i = 1; i < thread->slots.count; i++) {
        const struct slot *slot = &thread->slots.items[i];
        if (slot->kind != PATH_OVERHEAD && !(slot->traits & TRAIT_MPI))
            milestone.useful += slot->time;
    }
    return milestone;
}

static COLD void begin_thread(struct thread *thread)
{
    thread->first = milestone_now(thread);
    thread->path_begin = thread->now;
}

static ALWAYS_INLINE void enter(struct matcher *matcher, struct thread *thread,
                                const struct event *event)
{
    if (UNLIKELY(!thread->first.reached))
        begin_thread(thread);
    uint32_t id = slots_find_call(&thread->slots, thread->top, event->site, matcher->traits);
    spend_before(matcher, thread, id, event->time);
    struct slot *slot = &thread->slots.items[id];
    slot->entered = event->time;
    thread->top = id;
    if (LIKELY(!(slot->traits & (TRAIT_FINALIZE | TRAIT_TEAM))))
        return;
    if (slot->traits & TRAIT_TEAM)
        teams_enter(matcher, thread);
    else if (!thread->finalizing.reached)
        thread->finalizing = milestone_now(thread);
}

static COLD void leave_init_or_finalize(struct scene *scene, const struct event *event)
{
    struct thread *thread = scene->thread;
    scene->slot = &thread->slots.items[thread->top];
    scene->call = (struct call){scene->slot->entered, event->time, thread->location, thread->top};
    bool is_init = scene->slot->traits & TRAIT_INIT;
    /* One such call may be made of another. */
    if (!event->count || thread->slots.items[scene->slot->parent].traits & TRAIT_MPI)
        return;
    if (is_init) {
        thread->path_begin = scene->call.enter;
        thread->initialized = milestone_now(thread);
    }
    collective_implied(scene, is_init ? COLLECTIVE_INIT : COLLECTIVE_FINALIZE);
}

static ALWAYS_INLINE void leave(struct scene *scene, struct thread *thread,
                                const struct event *event)
{
    uint32_t id = thread->top;
    if (UNLIKELY(id == SLOT_NOWHERE))
        return;
    if (UNLIKELY(event->count > 1))
        spend_before(scene->matcher, thread, id, event->time - event->duration);
    spend(scene->matcher, thread, id, event->time);
    struct slot *slot = &thread->slots.items[id];
    slot->visits += event->count;
    if (UNLIKELY(slot->traits & (TRAIT_INIT | TRAIT_FINALIZE | TRAIT_TEAM))) {
        if (slot->traits & TRAIT_TEAM) {
            thread->top = teams_leave(scene, event);
            return;
        }
        leave_init_or_finalize(scene, event);
    }
    thread->top = slot->parent;
}

static COLD void cross_gap(struct scene *scene, const struct event *event)
{
    struct thread *thread = scene->thread;
    if (thread->first.reached && thread->gap_end != thread->now) {
        spend_last(scene->matcher, thread, event->time);
        thread->last = milestone_now(thread);
    }
    thread->overhead = 0;
    spend(scene->matcher, thread, SLOT_NOWHERE,
          time_clamp(event->time + time_clamp(event->duration)));
    thread->gap_end = thread->now;
    thread->top = SLOT_NOWHERE;
    thread->gaps++;
    scene->rank->has_gaps = true;
    sends_interrupt(scene);
    receives_interrupt(scene->matcher, scene->rank, thread->location);
}

static COLD void end_thread(struct scene *scene)
{
    struct matcher *matcher = scene->matcher;
    struct thread *thread = scene->thread;
    const struct rank *rank = &matcher->trace->ranks.items[scene->rank->id];
    if (thread->first.reached && thread->gap_end != thread->now) {
        bool ends_in_mpi = rank->finalized && thread->finalizing.reached;
        if (thread->top || !matcher->has_places || matcher->trace->spans_measured ||
            (!ends_in_mpi && rank->limit == LIMIT_NONE))
            spend_last(matcher, thread, matcher->trace->locations.items[thread->location].end);
        else if (thread->overhead)
            take_out_overhead(matcher, thread, time_clamp(thread->now + thread->overhead));
        thread->last = milestone_now(thread);
    }
    const struct milestone *end = thread->finalizing.reached ? &thread->finalizing : &thread->last;
    thread->path_end = end->reached ? end->time : INT64_MIN;
    thread->path_end_is_finalize = thread->finalizing.reached;
    struct error error;
    if (!cursor_close(thread->cursor, &error) && !matcher->failed) {
        matcher->failed = true;
        matcher->error = error;
    }
    thread->cursor = NULL;
    thread->next = NEVER;
}

static ALWAYS_INLINE bool is_operation(const struct event *event)
{
    return event->kind > EVENT_LEAVE && event->kind != EVENT_GAP;
}

/* For a call whose operations do not end within the cursor's batch. */
static void follow_long_call(struct scene *scene)
{
    struct matcher *matcher = scene->matcher;
    struct cursor *cursor = scene->thread->cursor;
    const struct event *event;
    matcher->held_events.count = 0;
    size_t most = scene->thread->steps_in_call > MOST_STEPS_IN_CALL ? 1 : MOST_HELD_EVENTS;
    for (; (event = cursor_peek(cursor)) && is_operation(event); cursor->next++) {
        if (matcher->held_events.count == most) {
            scene->thread->steps_in_call = MOST_STEPS_IN_CALL + 1;
            break;
        }
        ARRAY_PUSH(matcher->held_events, *event);
        scene->call.leave = event->time;
    }
    if (event)
        scene->call.leave = event->time;
    operations_follow(scene, matcher->held_events.items,
                      matcher->held_events.items + matcher->held_events.count);
}

/* An operation is followed once the end of its call is known. */
static ALWAYS_INLINE void follow_operations(struct scene *scene, struct thread *thread,
                                            struct cursor *cursor)
{
    const struct event *first = cursor->next;
    const struct event *end = first + 1;
    scene->slot = &thread->slots.items[thread->top];
    scene->call.slot = thread->top;
    if (UNLIKELY(!(scene->slot->traits & TRAIT_MPI))) {
        scene->call.enter = scene->call.leave = first->time;
    } else {
        scene->call.enter = scene->slot->entered;
        while (end < cursor->end && is_operation(end))
            end++;
        if (UNLIKELY(end == cursor->end)) {
            follow_long_call(scene);
            return;
        }
        scene->call.leave = end->time;
    }
    cursor->next = end;
    operations_follow(scene, first, end);
}

/* Between MPI calls, so that no partner waits for the rest of one. */
static ALWAYS_INLINE bool may_stop(struct thread *thread)
{
    if (!(thread->slots.items[thread->top].traits & TRAIT_MPI)) {
        thread->steps_in_call = 0;
        return true;
    }
    if (UNLIKELY(thread->steps_in_call > MOST_STEPS_IN_CALL))
        return true;
    thread->steps_in_call++;
    return false;
}

static uint32_t walk_thread(struct scene *scene, nanoseconds limit, uint32_t quota)
{
    struct thread *thread = scene->thread;
    struct cursor *cursor = thread->cursor;
    uint32_t calls = 0;
    for (const struct event *event; (event = cursor_peek(cursor));) {
        if (event->kind == EVENT_LEAVE) {
            cursor->next++;
            leave(scene, thread, event);
            continue;
        }
        if (may_stop(thread)) {
            if (UNLIKELY(event->time >= limit || calls == quota)) {
                thread->next = event->time;
                return calls;
            }
            calls++;
        }
        if (event->kind == EVENT_ENTER) {
            cursor->next++;
            enter(scene->matcher, thread, event);
        } else if (UNLIKELY(event->kind == EVENT_GAP)) {
            cursor->next++;
            cross_gap(scene, event);
        } else if (UNLIKELY(event->kind == EVENT_TEAM)) {
            cursor->next++;
            teams_announce(scene, event);
        } else {
            follow_operations(scene, thread, cursor);
        }
    }
    end_thread(scene);
    return calls;
}

static uint32_t walk_run(struct scene *scene, nanoseconds limit, uint32_t quota)
{
    struct buffer *timeline = &scene->matcher->timeline;
    struct timeline_run run = {.begin = scene->thread->now, .location = scene->thread->location};
    size_t head = timeline->size;
    buffer_must_reserve(timeline, sizeof run);
    timeline->size += sizeof run;
    scene->call.location = run.location;
    uint32_t calls = walk_thread(scene, limit, quota);
    run.end = scene->thread->now;
    run.size = (uint32_t)(timeline->size - head - sizeof run);
    memcpy(timeline->data + head, &run, sizeof run);
    return calls;
}

/* The thread whose turn it is, and in `until` the time up to which it stays so. */
static struct thread *earliest_thread(const struct rank_state *rank, nanoseconds *until)
{
    struct thread *earliest = rank->threads;
    *until = NEVER;
    for (struct thread *other = earliest + 1; other < rank->threads + rank->thread_count;
         other++) {
        *until = MIN(*until, MAX(other->next, earliest->next));
        if (other->next < earliest->next)
            earliest = other;
    }
    if (*until == earliest->next && *until != NEVER)
        ++*until;
    return earliest;
}

uint32_t walk_rank(struct matcher *matcher, struct rank_state *rank, nanoseconds limit,
                   nanoseconds *next)
{
    struct scene scene = {.matcher = matcher, .rank = rank};
    uint32_t calls = 0;
    for (;;) {
        nanoseconds until;
        scene.thread = earliest_thread(rank, &until);
        if (scene.thread->next >= limit || calls == rank->quota)
            break;
        calls += walk_run(&scene, MIN(limit, until), rank->quota - calls);
    }
    *next = scene.thread->next;
    return calls;
}
