/* Follows OpenMP's teams: puts a worker's regions under the call path that forked them, and finds
 * the waits at barriers and the time for which workers have no team. */
#include <stdlib.h>

#include "analysis/match/parts.h"

enum {
    /* More than the barriers by which the walk of one member can be ahead of another's. */
    RELEASES_KEPT = 4
};

struct team {
    struct team *next; /* of the rank */
    uint64_t id;
    uint32_t users;
    const struct thread *master; /* NULL until it has joined */
    uint32_t outer;              /* the master's slot at the fork */
    /* By barrier: when the last member arrived, or the last task in it ended. */
    nanoseconds releases[RELEASES_KEPT];
};

struct membership {
    struct team *team;        /* NULL if the trace does not say */
    uint32_t barriers;        /* passed so far */
    bool grafted;             /* the slots above its region are copies of the master's */
    nanoseconds barrier_time; /* that the open barrier's slot had when it was entered */
};

struct teamwork {
    struct membership announced;
    ARRAY(struct membership) open;
    bool leads;
    bool serves;
    /* The barrier that it left last. Other members may not have been read that far by then. */
    struct passage {
        struct membership membership;
        uint32_t slot;
        nanoseconds time; /* in the barrier itself, not in tasks */
        nanoseconds left;
    } passage;
};

static struct teamwork *teamwork_of(struct thread *thread)
{
    if (!thread->teamwork) {
        thread->teamwork = NEW(struct teamwork, 1);
        ARRAY_PUSH(thread->teamwork->open, (struct membership){0});
    }
    return thread->teamwork;
}

static struct team *take_team(struct rank_state *rank, uint64_t id)
{
    struct team *team = rank->teams;
    while (team && team->id != id)
        team = team->next;
    if (!team) {
        team = NEW(struct team, 1);
        *team = (struct team){.next = rank->teams, .id = id};
        rank->teams = team;
    }
    team->users++;
    return team;
}

static void drop_team(struct rank_state *rank, struct team *team)
{
    if (!team || --team->users)
        return;
    struct team **place = &rank->teams;
    while (*place != team)
        place = &(*place)->next;
    *place = team->next;
    free(team);
}

static uint32_t copy_path(struct slots *to, const struct slots *from, uint32_t slot)
{
    ARRAY(uint32_t) chain = {0};
    for (; slot != SLOT_NOWHERE; slot = from->items[slot].parent)
        ARRAY_PUSH(chain, slot);
    while (chain.count) {
        struct slot step = from->items[chain.items[--chain.count]];
        slot = slots_find(to, slot, step.site, PATH_CALL, step.traits & TRAIT_TEAM);
    }
    free(chain.items);
    return slot;
}

void teams_announce(struct scene *scene, const struct event *event)
{
    struct thread *thread = scene->thread;
    struct teamwork *work = teamwork_of(thread);
    struct team *team = take_team(scene->rank, event->request);
    drop_team(scene->rank, work->announced.team);
    work->announced = (struct membership){.team = team};
    if (!event->tag) {
        team->master = thread;
        team->outer = thread->top;
        work->leads |= work->open.count == 1;
    } else if (team->master && thread->top == SLOT_NOWHERE && !thread->computes) {
        walk_pass_over(scene->matcher, thread, event->time);
        thread->top = copy_path(&thread->slots, &team->master->slots, team->outer);
        work->announced.grafted = true;
    }
}

static enum role role_of(const struct matcher *matcher, const struct slot *slot)
{
    const struct trace *trace = matcher->trace;
    return trace->regions.items[trace->sites.items[slot->site].region].role;
}

static bool is_barrier(enum role role)
{
    return role == ROLE_BARRIER || role == ROLE_IMPLICIT_BARRIER;
}

static void delay_release(const struct membership *membership, nanoseconds time)
{
    if (membership->team) {
        nanoseconds *release = &membership->team->releases[membership->barriers % RELEASES_KEPT];
        *release = MAX(*release, time);
    }
}

void teams_enter(struct matcher *matcher, struct thread *thread)
{
    struct teamwork *work = teamwork_of(thread);
    const struct slot *slot = &thread->slots.items[thread->top];
    struct membership *membership = &work->open.items[work->open.count - 1];
    enum role role = role_of(matcher, slot);
    work->serves = true;
    if (role == ROLE_PARALLEL) {
        ARRAY_PUSH(work->open, work->announced);
        work->announced = (struct membership){0};
    } else if (is_barrier(role)) {
        membership->barrier_time = slot->time;
        delay_release(membership, slot->entered);
    }
}

/* Without a team, and in folded visits, all the time in a barrier counts as waiting. */
static void settle_passage(struct matcher *matcher, struct rank_state *rank, struct thread *thread)
{
    struct passage *passage = &thread->teamwork->passage;
    struct team *team = passage->membership.team;
    struct slot *slot = &thread->slots.items[passage->slot];
    nanoseconds wait = passage->time;
    if (team)
        wait -=
            MAX(0, passage->left - team->releases[passage->membership.barriers % RELEASES_KEPT]);
    if (wait > 0)
        slot_add_wait(slot,
                      role_of(matcher, slot) == ROLE_BARRIER ? METRIC_OMP_EXPLICIT_WAIT
                                                             : METRIC_OMP_IMPLICIT_WAIT,
                      wait, &matcher->arena);
    drop_team(rank, team);
    *passage = (struct passage){0};
}

uint32_t teams_leave(struct scene *scene, const struct event *event)
{
    struct thread *thread = scene->thread;
    struct teamwork *work = teamwork_of(thread);
    const struct slot *slot = &thread->slots.items[thread->top];
    const struct slot *parent = &thread->slots.items[slot->parent];
    struct membership *membership = &work->open.items[work->open.count - 1];
    enum role role = role_of(scene->matcher, slot);
    if (role == ROLE_PARALLEL && work->open.count > 1) {
        drop_team(scene->rank, membership->team);
        work->open.count--;
        return membership->grafted ? SLOT_NOWHERE : slot->parent;
    }
    if (is_barrier(role)) {
        settle_passage(scene->matcher, scene->rank, thread);
        work->passage = (struct passage){*membership, thread->top,
                                         slot->time - membership->barrier_time, event->time};
        membership->barriers += (uint32_t)event->count;
        if (event->count != 1)
            work->passage.membership.team = NULL;
        else if (membership->team)
            membership->team->users++;
    } else if (parent->traits & TRAIT_TEAM && is_barrier(role_of(scene->matcher, parent))) {
        delay_release(membership, event->time);
    }
    return slot->parent;
}

/* A worker is idle for as much of the main thread's run as it spends in no region. */
static void add_idle_time(const struct thread *main, struct thread *thread)
{
    nanoseconds idle =
        main->last.time - main->first.time - (main->last.unknown - main->first.unknown);
    for (size_t i = 1; i < thread->slots.count; i++)
        idle -= thread->slots.items[i].time;
    if (idle > 0) {
        uint32_t id = slots_find(&thread->slots, SLOT_NOWHERE, NONE, SLOT_IDLE, 0);
        thread->slots.items[id].time += idle;
    }
}

void teams_finish(struct matcher *matcher, struct rank_state *rank)
{
    for (struct thread *thread = rank->threads; thread < rank->threads + rank->thread_count;
         thread++) {
        if (!thread->teamwork)
            continue;
        settle_passage(matcher, rank, thread);
        if (thread->teamwork->serves && !thread->teamwork->leads && !thread->computes)
            add_idle_time(rank->threads, thread);
    }
}

void teams_free(struct rank_state *rank)
{
    for (uint32_t i = 0; i < rank->thread_count; i++) {
        if (rank->threads[i].teamwork)
            free(rank->threads[i].teamwork->open.items);
        free(rank->threads[i].teamwork);
    }
    while (rank->teams) {
        struct team *next = rank->teams->next;
        free(rank->teams);
        rank->teams = next;
    }
}
