/* Puts a rank's receives in the order in which they took their messages. MPI gives a message to
 * the receive that was posted first, so a completed receive is held back while an older one that
 * accepts its message is pending: only that one's end says what it took. */
#include <stdlib.h>

#include "analysis/match/parts.h"

static ALWAYS_INLINE struct receiving *new_receiving(struct scene *scene,
                                                     const struct event *event)
{
    struct receiving *receiving = POOL_TAKE(&scene->matcher->pool, struct receiving);
    receiving->request.kind = REQUEST_RECV;
    receiving->role = RECEIVING_PLAIN;
    receiving->settled = false;
    receiving->comm = event->comm;
    receiving->partner = event->partner;
    receiving->tag = event->tag;
    receiving->order = ++scene->rank->postings;
    receiving->held = NULL;
    receiving->letter = NULL;
    receiving->receive.post = scene->call;
    receiving->receive.receiver = scene->rank->id;
    receiving->receive.is_probe = false;
    return receiving;
}

void receive_post(struct scene *scene, const struct event *event)
{
    struct rank_state *rank = scene->rank;
    if (UNLIKELY(!event->request)) {
        rank->lost_postings |= event->kind == EVENT_PENDING;
        return;
    }
    struct receiving *receiving = new_receiving(scene, event);
    if (UNLIKELY(event->kind == EVENT_PENDING))
        receiving->role = RECEIVING_CARRIED;
    table_add(&rank->requests, &receiving->request.entry, event->request);
    receiving->unordered = event->comm == NONE;
    if (receiving->unordered)
        return;
    receiving->previous = rank->newest_pending;
    receiving->next = NULL;
    *(rank->newest_pending ? &rank->newest_pending->next : &rank->oldest_pending) = receiving;
    rank->newest_pending = receiving;
}

static ALWAYS_INLINE void unlink_pending(struct rank_state *rank, struct receiving *receiving)
{
    if (receiving->unordered)
        return;
    *(receiving->previous ? &receiving->previous->next : &rank->oldest_pending) = receiving->next;
    *(receiving->next ? &receiving->next->previous : &rank->newest_pending) = receiving->previous;
}

static ALWAYS_INLINE bool accepts(const struct receiving *pending, const struct receiving *done)
{
    return pending->comm == done->comm && (pending->tag == done->tag || pending->tag == TAG_ANY) &&
           (pending->partner == done->partner || pending->partner == NONE);
}

static ALWAYS_INLINE void queue_to_match(struct rank_state *rank, struct receiving *receiving)
{
    receiving->next = NULL;
    *rank->to_match_end = receiving;
    rank->to_match_end = &receiving->next;
}

static void cast_doubt(struct receiving *receiving)
{
    if (receiving->role == RECEIVING_PLAIN || receiving->role == RECEIVING_CARRIED)
        receiving->role = RECEIVING_DOUBTFUL;
}

static ALWAYS_INLINE void submit(struct rank_state *rank, struct receiving *done)
{
    for (struct receiving *older = done->unordered ? NULL : rank->oldest_pending;
         older && older->order < done->order; older = older->next) {
        if (!accepts(older, done))
            continue;
        if (older->role == RECEIVING_ABANDONED) {
            cast_doubt(done);
            continue;
        }
        done->next = older->held;
        older->held = done;
        return;
    }
    queue_to_match(rank, done);
}

/* A probe has the order of the receive that its call may post, and goes before it. */
static int by_posting(const void *one, const void *other)
{
    const struct receiving *a = *(struct receiving *const *)one;
    const struct receiving *b = *(struct receiving *const *)other;
    return a->order != b->order ? COMPARE(a->order, b->order)
                                : COMPARE(b->receive.is_probe, a->receive.is_probe);
}

static void release_held(struct rank_state *rank, struct receiving *held)
{
    ARRAY(struct receiving *) all = {0};
    for (; held; held = held->next)
        ARRAY_PUSH(all, held);
    ARRAY_SORT(all, by_posting);
    for (size_t i = 0; i < all.count; i++)
        submit(rank, all.items[i]);
    free(all.items);
}

static COLD void queue_reset(struct scene *scene, struct inlet *inlet)
{
    struct receiving *reset = POOL_TAKE(&scene->matcher->pool, struct receiving);
    *reset = (struct receiving){.role = RECEIVING_RESET,
                                .unknown = inlet->tally.unknown,
                                .comm = inlet->tally.count + inlet->abandoned_count,
                                .partner = inlet->tally.sum + inlet->abandoned_sum,
                                .inlet = inlet};
    inlet->disturbed = true;
    queue_to_match(scene->rank, reset);
}

/* A younger receive of its series may have taken a message before the gap or in it. If the totals
 * rule that out, it keeps its place. */
static COLD void judge_carried(struct receiving *receiving)
{
    if (receiving->inlet->disturbed || receiving->unordered ||
        receiving->receive.post.location != receiving->receive.end.location)
        cast_doubt(receiving);
}

static ALWAYS_INLINE void finish(struct scene *scene, struct receiving *receiving,
                                 const struct event *event)
{
    struct rank_state *rank = scene->rank;
    receiving->comm = event->comm;
    receiving->partner = event->partner;
    receiving->tag = event->tag;
    receiving->bytes = event->bytes;
    receiving->receive.end = scene->call;
    receiving->receive.time = event->time;
    receiving->receive.tag = event->tag;
    receiving->receive.blocks = !(scene->slot->traits & TRAIT_POLLS);
    receiving->next_to_report = NULL;
    *rank->to_report_end = receiving;
    rank->to_report_end = &receiving->next_to_report;
    if (UNLIKELY(rank->lost_postings))
        cast_doubt(receiving);
    if (UNLIKELY(event->partner == NONE)) {
        receiving->settled = true;
        return;
    }
    struct inlet *inlet =
        inlet_find(scene->matcher, rank, series_key(event->comm, event->partner, event->tag));
    receiving->inlet = inlet;
    if (UNLIKELY(rank->lost_postings))
        inlet->disturbed = true;
    if (!receiving->receive.is_probe) {
        if (tally_resume(&inlet->tally, scene))
            queue_reset(scene, inlet);
        inlet->tally.count++;
        inlet->tally.sum += event_tag_hash(event->tag);
        if (UNLIKELY(receiving->role == RECEIVING_CARRIED))
            judge_carried(receiving);
    } else if (inlet->tally.gaps != scene->thread->gaps) {
        cast_doubt(receiving);
    }
    submit(rank, receiving);
}

void receive_complete(struct scene *scene, const struct event *event, struct request *request)
{
    struct receiving *receiving = (struct receiving *)request;
    if (receiving) {
        unlink_pending(scene->rank, receiving);
    } else {
        receiving = new_receiving(scene, event);
        receiving->unordered = false;
        if (UNLIKELY(event->request && scene->rank->has_gaps))
            receiving->role = RECEIVING_DOUBTFUL;
    }
    finish(scene, receiving, event);
    if (UNLIKELY(receiving->held))
        release_held(scene->rank, receiving->held);
}

void receive_probe(struct scene *scene, const struct event *event, uint64_t order)
{
    struct receiving *probe = new_receiving(scene, event);
    probe->order = order + 1;
    probe->unordered = false;
    probe->receive.is_probe = true;
    finish(scene, probe, event);
}

/* A receive whose end will not be seen still takes a message. With a wildcard it stays among the
 * pending, and makes every receive doubtful whose message it would have accepted. */
static void abandon(struct matcher *matcher, struct rank_state *rank, struct receiving *receiving)
{
    struct receiving *held = receiving->held;
    receiving->held = NULL;
    receiving->role = RECEIVING_ABANDONED;
    if (receiving->unordered) {
        POOL_GIVE(&matcher->pool, receiving);
    } else if (receiving->partner != NONE && receiving->tag != TAG_ANY) {
        unlink_pending(rank, receiving);
        receiving->inlet = inlet_find(
            matcher, rank, series_key(receiving->comm, receiving->partner, receiving->tag));
        receiving->inlet->abandoned_count++;
        receiving->inlet->abandoned_sum += event_tag_hash(receiving->tag);
        submit(rank, receiving);
    }
    release_held(rank, held);
}

static void forget(struct matcher *matcher, struct rank_state *rank, struct receiving *receiving)
{
    unlink_pending(rank, receiving);
    release_held(rank, receiving->held);
    POOL_GIVE(&matcher->pool, receiving);
}

void receive_end(struct scene *scene, struct request *request, enum event_kind how)
{
    if (how == EVENT_CANCELLED)
        forget(scene->matcher, scene->rank, (struct receiving *)request);
    else
        abandon(scene->matcher, scene->rank, (struct receiving *)request);
}

void receives_interrupt(struct matcher *matcher, struct rank_state *rank, uint32_t location)
{
    if (rank->thread_count == 1)
        rank->lost_postings = false;
    for (struct receiving *pending = rank->oldest_pending, *next; pending; pending = next) {
        next = pending->next;
        if (pending->receive.post.location != location || pending->role == RECEIVING_ABANDONED)
            continue;
        for (struct receiving *held = pending->held; held; held = held->next) {
            cast_doubt(held);
            held->inlet->disturbed = true;
        }
        table_remove(&rank->requests, &pending->request.entry);
        forget(matcher, rank, pending);
    }
}

void receives_abandon_all(struct matcher *matcher, struct rank_state *rank)
{
    for (struct receiving *pending = rank->oldest_pending, *next; pending; pending = next) {
        next = pending->next;
        if (pending->held)
            abandon(matcher, rank, pending);
    }
    rank->oldest_pending = rank->newest_pending = NULL;
}
