#include "analysis/tasks/lane.h"

#include <stdlib.h>

#include "analysis/times.h"

static struct frame *top_of(const struct lane *lane)
{
    return &lane->frames.items[lane->frames.count - 1];
}

static bool is_within(const struct builder *builder, nanoseconds time)
{
    return time >= builder->from && time < builder->to;
}

static uint32_t add_actor(struct builder *builder, bool is_task, uint64_t id)
{
    uint32_t actor = (uint32_t)builder->actors.count;
    uint32_t first = strands_add(&builder->strands, is_task ? actor : NONE);
    ARRAY_PUSH(builder->actors,
               (struct actor){first, first, first, NONE, NONE, .is_task = is_task});
    ARRAY_PUSH(builder->graph->tasks, (struct task){.id = id,
                                                    .parent = NONE,
                                                    .creator = NONE,
                                                    .created = TASK_UNKNOWN,
                                                    .ready = TASK_UNKNOWN});
    if (is_task) {
        builder->actors.items[actor].last = strands_add(&builder->strands, NONE);
        strands_link(&builder->strands, first, builder->actors.items[actor].last);
    }
    return actor;
}

static uint32_t find_task(struct builder *builder, enum task_scope scope, uint64_t id)
{
    uint32_t actor = id || scope == SCOPE_TRACE ? map_get(&builder->ids[scope], id) : NONE;
    if (actor == NONE) {
        actor = add_actor(builder, true, id);
        builder->graph->tasks.items[actor].has_id = id || scope == SCOPE_TRACE;
        map_put(&builder->ids[scope], id, actor);
    }
    builder->actors.items[actor].named_within |= is_within(builder, builder->now);
    return actor;
}

/* Ends the actor's strand and begins one that also follows `after`, which may be NONE. */
static void cut_strand(struct builder *builder, uint32_t id, uint32_t after)
{
    struct actor *actor = &builder->actors.items[id];
    uint32_t next = strands_add(&builder->strands, actor->is_task ? id : NONE);
    strands_link(&builder->strands, actor->current, next);
    strands_link(&builder->strands, after, next);
    actor->current = next;
}

/* A task begins where it is first seen running within the interval. */
static void note_run(struct builder *builder, struct lane *lane, const struct frame *frame)
{
    struct actor *actor = &builder->actors.items[frame->actor];
    struct task *task = &builder->graph->tasks.items[frame->actor];
    if (actor->ran_within)
        return;
    actor->ran_within = true;
    task->location = lane->location;
    task->begin = MAX(frame->entered, builder->from);
    lane->tasks++;
}

static void begin_run(struct builder *builder, struct lane *lane, enum task_scope scope,
                      uint64_t id)
{
    struct frame *frame = top_of(lane);
    frame->actor = find_task(builder, scope, id);
    if (actor_has_run(&builder->actors.items[frame->actor]) && scope == SCOPE_TRACE) {
        builder->graph->repeated_ids += id && frame->entered >= builder->from;
        frame->actor = add_actor(builder, true, id);
    }
    struct actor *actor = &builder->actors.items[frame->actor];
    struct task *task = &builder->graph->tasks.items[frame->actor];
    if (!actor_has_run(actor))
        task->region = (uint32_t)(frame->region - builder->trace->regions.items);
    task->last_location = lane->location;
    if (frame->entered < builder->from)
        actor->ran_before = true;
    else
        note_run(builder, lane, frame);
}

/* Gives the time up to `until` to the task that runs. */
static void spend(struct builder *builder, struct lane *lane, nanoseconds until)
{
    const struct frame *frame = top_of(lane);
    const struct actor *actor = &builder->actors.items[frame->actor];
    if (actor->is_task && !frame->waits && until > lane->now) {
        time_add(&builder->strands.list.items[actor->current].weight, until - lane->now);
        time_add(&builder->graph->tasks.items[frame->actor].time, until - lane->now);
        lane->in_tasks += until - lane->now;
    }
    lane->now = MAX(lane->now, until);
}

/* The strand that follows a team's work up to one of its barriers; number 0 is the fork. */
static uint32_t barrier_strand(struct builder *builder, uint64_t team, uint32_t number)
{
    uint64_t key[] = {team, number};
    uint32_t *strand = dictionary_at(&builder->barriers, key, sizeof key);
    if (*strand == NONE)
        *strand = strands_add(&builder->strands, NONE);
    return *strand;
}

static void join_team(struct builder *builder, const struct lane *lane, struct frame *frame)
{
    uint32_t outer = frame->actor;
    frame->actor = add_actor(builder, false, 0);
    frame->parallel = (uint32_t)lane->frames.count;
    frame->team = lane->team.request;
    struct actor *actor = &builder->actors.items[frame->actor];
    uint32_t fork = barrier_strand(builder, frame->team, 0);
    if (!lane->team.tag)
        strands_link(&builder->strands, builder->actors.items[outer].current, fork);
    strands_link(&builder->strands, fork, actor->current);
    actor->group = barrier_strand(builder, frame->team, 1);
}

static bool is_barrier(const struct region *region)
{
    return region->paradigm == PARADIGM_OPENMP &&
           (region->role == ROLE_BARRIER || region->role == ROLE_IMPLICIT_BARRIER);
}

/* Such a task keeps its worker while a team of its own waits. */
static bool is_declared(const struct builder *builder, uint32_t actor)
{
    const struct task *task = &builder->graph->tasks.items[actor];
    return builder->actors.items[actor].is_task &&
           builder->trace->regions.items[task->region].paradigm != PARADIGM_OPENMP;
}

static void enter(struct builder *builder, struct lane *lane, const struct event *event)
{
    const struct region *region = &builder->trace->regions.items[event->region];
    const struct frame *outer = top_of(lane);
    struct frame frame = {.region = region,
                          .entered = event->time,
                          .actor = region->role == ROLE_TASK ? NONE : outer->actor,
                          .parallel = outer->parallel,
                          .waits = is_barrier(region) || region->role == ROLE_TASK_WAIT ||
                                   region->role == ROLE_DEPENDENCE_WAIT};
    frame.waits &= !is_declared(builder, outer->actor);
    if (region->role == ROLE_PARALLEL && lane->team.kind == EVENT_TEAM &&
        !builder->actors.items[outer->actor].is_task) {
        join_team(builder, lane, &frame);
    } else if (region->role == ROLE_TASK_GROUP) {
        frame.outer_group = builder->actors.items[frame.actor].group;
        builder->actors.items[frame.actor].group = strands_add(&builder->strands, NONE);
    }
    if (region->role == ROLE_PARALLEL)
        lane->team = (struct event){0};
    ARRAY_PUSH(lane->frames, frame);
}

static void end_run(struct builder *builder, uint32_t id, nanoseconds time, bool finished)
{
    const struct actor *actor = &builder->actors.items[id];
    builder->graph->tasks.items[id].end = time;
    builder->graph->tasks.items[id].finished = finished;
    if (actor->current != actor->first)
        strands_link(&builder->strands, actor->current, actor->last);
}

/* Makes `waiter` go on after the actor and all the tasks of its present group. */
static void await_group(struct builder *builder, uint32_t id, uint32_t waiter)
{
    const struct actor *actor = &builder->actors.items[id];
    strands_link(&builder->strands, actor->current, actor->group);
    cut_strand(builder, waiter, actor->group);
}

/* For a region that has been open within the interval. */
static void note_work(struct lane *lane, const struct region *region)
{
    lane->in_team |= region->role == ROLE_PARALLEL;
    lane->ran_openmp_task |= region->role == ROLE_TASK && region->paradigm == PARADIGM_OPENMP;
}

static void leave(struct builder *builder, struct lane *lane, nanoseconds time, uint64_t visits)
{
    struct frame frame = *top_of(lane);
    if (!frame.region)
        return;
    lane->frames.count--;
    if (time >= builder->from)
        note_work(lane, frame.region);
    struct actor *actor = &builder->actors.items[frame.actor];
    struct frame *parallel = &lane->frames.items[frame.parallel];
    if (frame.region->role == ROLE_TASK) {
        if (time >= builder->from)
            note_run(builder, lane, &frame);
        end_run(builder, frame.actor, time, visits > 0);
    } else if (frame.region->role == ROLE_TASK_WAIT && actor->children != NONE) {
        cut_strand(builder, frame.actor, actor->children);
        actor->children = NONE;
    } else if (frame.region->role == ROLE_TASK_GROUP) {
        await_group(builder, frame.actor, frame.actor);
        actor->group = frame.outer_group;
    } else if (frame.team) {
        await_group(builder, frame.actor, top_of(lane)->actor);
    } else if (visits && is_barrier(frame.region) && parallel->team &&
               parallel->actor == frame.actor) {
        await_group(builder, frame.actor, frame.actor);
        parallel->barriers += (uint32_t)visits;
        actor->group = barrier_strand(builder, parallel->team, parallel->barriers + 1);
    }
}

static void create(struct builder *builder, const struct lane *lane, const struct event *event)
{
    uint32_t id = find_task(builder, event->operation, event->request);
    uint32_t parent_id = top_of(lane)->actor;
    struct task *task = &builder->graph->tasks.items[id];
    if (task->created != TASK_UNKNOWN || id == parent_id)
        return;
    struct actor *parent = &builder->actors.items[parent_id];
    struct actor *child = &builder->actors.items[id];
    task->created = event->time;
    task->creator = lane->location;
    task->parent = parent->is_task ? parent_id : NONE;
    builder->ordered = true;
    strands_link(&builder->strands, parent->current, child->first);
    if (parent->is_task)
        cut_strand(builder, parent_id, NONE);
    if (event->operation != SCOPE_RANK)
        return;
    if (parent->children == NONE)
        parent->children = strands_add(&builder->strands, NONE);
    child->group = parent->group;
    strands_link(&builder->strands, child->last, parent->children);
    strands_link(&builder->strands, child->last, parent->group);
}

static void add_declared_edge(struct builder *builder, const struct event *event)
{
    uint32_t from = find_task(builder, SCOPE_TRACE, event->received);
    uint32_t to = find_task(builder, SCOPE_TRACE, event->request);
    ARRAY_PUSH(builder->graph->edges, (struct task_edge){from, to, event->bytes, false});
    builder->ordered = true;
}

static void depend(struct builder *builder, const struct lane *lane, const struct event *event)
{
    uint32_t actor = top_of(lane)->actor;
    if (event->operation == DEPEND_TASK) {
        add_declared_edge(builder, event);
    } else if (event->request) {
        builder_apply_clause(builder, actor, find_task(builder, SCOPE_RANK, event->request),
                             event);
    } else {
        cut_strand(builder, actor, NONE);
        builder_apply_clause(builder, actor, NONE, event);
    }
}

static void add_folded(struct builder *builder, struct lane *lane, const struct event *event)
{
    struct frame frame = lane->frames.items[--lane->frames.count];
    if (event->time < builder->from)
        return;
    note_work(lane, frame.region);
    uint32_t region = (uint32_t)(frame.region - builder->trace->regions.items);
    nanoseconds begin = MAX(frame.entered, builder->from);
    uint64_t key = (uint64_t)lane->location << 32 | region;
    if (map_get(&builder->folded_ids, key) == NONE) {
        map_put(&builder->folded_ids, key, (uint32_t)builder->graph->folded.count);
        ARRAY_PUSH(builder->graph->folded,
                   (struct folded_tasks){region, lane->location, .begin = begin});
    }
    struct folded_tasks *folded =
        &builder->graph->folded.items[map_get(&builder->folded_ids, key)];
    nanoseconds span = MAX(0, event->time - lane->now);
    nanoseconds duration = time_clamp(event->duration);
    if (begin > frame.entered)
        duration = (nanoseconds)((__int128)duration * (event->time - begin) /
                                 (event->time - frame.entered));
    nanoseconds inside = event->count ? MIN(duration, span) : span;
    folded->count += event->count;
    folded->time += inside;
    folded->end = event->time;
    lane->tasks += event->count;
    lane->in_tasks += inside;
    spend(builder, lane, event->time - inside);
    lane->now = MAX(lane->now, event->time);
}

static void skip_overhead(struct lane *lane, const struct event *event)
{
    lane->now = MAX(lane->now, event->time + time_clamp(event->duration));
}

void lane_follow(struct builder *builder, struct lane *lane, const struct event *event)
{
    builder->now = event->time;
    /* The recorder may seal a block between a task's ENTER and its EVENT_TASK_RUN. */
    if (top_of(lane)->actor == NONE && event->kind == EVENT_OVERHEAD) {
        skip_overhead(lane, event);
        return;
    }
    if (top_of(lane)->actor == NONE) {
        /* A fold that another event cuts short may hold no end of a task. */
        if (event->kind == EVENT_LEAVE &&
            (event->count > 1 ||
             (!event->count && top_of(lane)->region->paradigm == PARADIGM_OPENMP))) {
            add_folded(builder, lane, event);
            return;
        }
        bool named = event->kind == EVENT_TASK_RUN;
        begin_run(builder, lane, named ? event->operation : SCOPE_RANK,
                  named ? event->request : 0);
    }
    spend(builder, lane, event->time);
    if (event->kind == EVENT_ENTER)
        enter(builder, lane, event);
    else if (event->kind == EVENT_LEAVE)
        leave(builder, lane, event->time, event->count);
    else if (event->kind == EVENT_TASK_CREATE)
        create(builder, lane, event);
    else if (event->kind == EVENT_TASK_DEPEND)
        depend(builder, lane, event);
    else if (event->kind == EVENT_OVERHEAD)
        skip_overhead(lane, event);
    else if (event->kind == EVENT_TEAM && event->request)
        lane->team = *event;
}

bool lane_open(struct builder *builder, struct lane *lane, uint32_t location, struct error *error)
{
    *lane = (struct lane){.cursor = cursor_open(builder->trace, location, error),
                          .location = location,
                          .now = builder->from};
    if (lane->cursor)
        ARRAY_PUSH(lane->frames, (struct frame){.actor = add_actor(builder, false, 0)});
    return lane->cursor != NULL;
}

void lane_finish(struct builder *builder, struct lane *lane)
{
    nanoseconds end = MIN(builder->trace->locations.items[lane->location].end, builder->to);
    while (lane->frames.count > 1)
        lane_follow(builder, lane, &(struct event){.kind = EVENT_LEAVE, .time = end});
    builder->now = builder->to;
    for (const struct event *event;
         builder->has_declared_tasks && (event = cursor_next(lane->cursor));)
        if (event->kind == EVENT_TASK_DEPEND && event->operation == DEPEND_TASK)
            add_declared_edge(builder, event);
    free(lane->frames.items);
}
