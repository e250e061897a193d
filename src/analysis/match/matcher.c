#include "analysis/match/matcher.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/exchange.h"
#include "analysis/match/parts.h"

enum {
    /* A round's records should fit the processor's cache, yet each location needs enough calls
     * to be worth fetching its state. */
    LEAST_ROUND_CALLS = 16 * 1024,
    ROUND_CALLS_PER_RANK = 96,
    MOST_GROWTH = 4,
    MOST_THREADS = 256 /* each has a temporary file open */
};

#define POOL_CAP (32 * MIB)
#define POOL_CAP_PER_RANK (64 * KIB)

/* What a worker has done in a round; summed up, what all have. */
struct status {
    uint8_t type;
    bool busy; /* it put off some matching */
    bool stop;
    uint64_t calls;
    nanoseconds next;
};

struct ended_record {
    uint8_t type;
    uint32_t rank;
};

static void describe_ranks(struct matcher *matcher)
{
    const struct trace *trace = matcher->trace;
    uint32_t count = (uint32_t)trace->ranks.count;
    matcher->owners = NEW(uint32_t, count);
    matcher->worlds = NEW(uint32_t, count);
    matcher->ended = NEW(bool, count);
    for (uint32_t id = 0; id < count; id++) {
        const struct rank *rank = &trace->ranks.items[id];
        matcher->owners[id] = (uint32_t)((uint64_t)id * matcher->worker->count / count);
        matcher->worlds[id] = NONE;
        if (matcher->owners[id] != matcher->worker->index)
            continue;
        if (!matcher->rank_count++) {
            matcher->first_rank = id;
            matcher->first_location = rank->first_location;
        }
        matcher->location_count += rank->location_count;
    }
    for (uint32_t id = (uint32_t)trace->comms.count; id-- > 0;) {
        const struct comm *comm = &trace->comms.items[id];
        bool is_world = comm->kind == COMM_COMMUNICATOR && !strcmp(comm->name, "MPI_COMM_WORLD");
        for (uint32_t i = 0; is_world && i < comm->size; i++)
            if (comm->members[i] != NONE)
                matcher->worlds[comm->members[i]] = id;
    }
}

static uint32_t least_quota(const struct matcher *matcher)
{
    return (uint32_t)(2 * (uint64_t)matcher->round_calls / (matcher->trace->ranks.count + 1) + 1);
}

uint32_t matcher_threads(const struct trace *trace, uint32_t jobs)
{
    uint32_t most = (uint32_t)MIN(trace->ranks.count, MOST_THREADS);
    return MAX(1, MIN(jobs, most));
}

void matcher_init(struct matcher *matcher, const struct trace *trace, struct worker *worker,
                  struct spill *spill, uint32_t round_calls)
{
    uint64_t usual = MAX(LEAST_ROUND_CALLS, ROUND_CALLS_PER_RANK * trace->ranks.count);
    *matcher = (struct matcher){.trace = trace,
                                .worker = worker,
                                .round_calls = round_calls ? round_calls : (uint32_t)usual,
                                .traits = site_traits(trace),
                                .horizon = INT64_MIN,
                                .places.trace = trace,
                                .latest_listed = NEVER};
    describe_ranks(matcher);
    for (size_t i = 0; i < trace->sites.count; i++) {
        matcher->has_places = matcher->has_places || site_place(&trace->sites.items[i]).text[0];
        matcher->cancels = matcher->cancels || matcher->traits[i] & TRAIT_CANCELS;
    }
    matcher->pool =
        (struct pool){.spill = spill, .cap = POOL_CAP + POOL_CAP_PER_RANK * matcher->rank_count};
    matcher->threads = NEW(struct thread, matcher->location_count);
    for (uint32_t i = 0; i < matcher->location_count; i++) {
        struct thread *thread = &matcher->threads[i];
        const struct location *location = &trace->locations.items[matcher->first_location + i];
        thread->location = matcher->first_location + i;
        thread->computes = location->thread == 0 && location->kind == LOCATION_THREAD;
        thread->gap_end = NEVER;
        slots_init(&thread->slots);
    }
    matcher->ranks = NEW(struct rank_state, matcher->rank_count);
    for (uint32_t i = 0; i < matcher->rank_count; i++) {
        struct rank_state *state = &matcher->ranks[i];
        const struct rank *rank = &trace->ranks.items[matcher->first_rank + i];
        *state = (struct rank_state){.id = matcher->first_rank + i,
                                     .thread_count = rank->location_count,
                                     .threads = matcher_thread(matcher, rank->first_location),
                                     .quota = least_quota(matcher),
                                     .to_match_end = &state->to_match,
                                     .to_report_end = &state->to_report};
    }
}

static void open_cursors(struct matcher *matcher)
{
    for (uint32_t i = 0; i < matcher->location_count; i++) {
        struct thread *thread = &matcher->threads[i];
        thread->counted =
            rank_set_has(matcher->counted, matcher->trace->locations.items[thread->location].rank);
        if (!matcher->failed)
            thread->cursor = cursor_open(matcher->trace, thread->location, &matcher->error);
        matcher->failed = !thread->cursor;
        const struct event *first = thread->cursor ? cursor_peek(thread->cursor) : NULL;
        thread->now = first ? first->time : 0;
        thread->next = thread->cursor ? thread->now : NEVER;
        if (first && first->kind != EVENT_GAP && thread->computes &&
            (!matcher->has_places || matcher->trace->spans_measured))
            thread->now =
                MIN(thread->now, matcher->trace->locations.items[thread->location].begin);
    }
}

static void end_rank(struct matcher *matcher, struct rank_state *rank)
{
    receives_abandon_all(matcher, rank);
    teams_finish(matcher, rank);
    struct ended_record record = {RECORD_ENDED, rank->id};
    exchange_post_to_all(matcher->worker, &record, sizeof record);
}

static void read_ranks(struct matcher *matcher, nanoseconds limit, struct status *status)
{
    uint32_t least = least_quota(matcher);
    matcher->timeline.size = 0;
    for (uint32_t i = 0; i < matcher->rank_count; i++) {
        struct rank_state *rank = &matcher->ranks[i];
        nanoseconds next = NEVER;
        if (matcher->ended[rank->id])
            continue;
        uint32_t calls = walk_rank(matcher, rank, limit, &next);
        if (next == NEVER)
            end_rank(matcher, rank);
        status->next = MIN(status->next, next);
        rank->quota = MAX(least, MIN(2 * calls, matcher->round_calls));
        status->calls += calls;
    }
    inlets_index_open_letters(matcher);
}

static void deliver(struct matcher *matcher, const struct buffer *in, struct status *all)
{
    for (const uint8_t *at = in->data, *end = at + in->size; at < end;) {
        if (LIKELY(*at == RECORD_SEND)) {
            inlet_deliver(matcher, (const void *)at);
            at += sizeof(struct send_record);
        } else if (*at == RECORD_MEMBER) {
            instance_deliver(matcher, (const void *)at);
            at += sizeof(struct member_record);
        } else if (*at == RECORD_SEND_END) {
            inlet_deliver_end(matcher, (const void *)at);
            at += sizeof(struct send_end_record);
        } else if (*at == RECORD_ENDED) {
            matcher->ended[((const struct ended_record *)at)->rank] = true;
            at += sizeof(struct ended_record);
        } else {
            const struct status *status = (const void *)at;
            all->busy |= status->busy;
            all->stop |= status->stop;
            all->calls += status->calls;
            all->next = MIN(all->next, status->next);
            at += sizeof *status;
        }
    }
}

static struct status exchange(struct matcher *matcher, const struct status *own)
{
    struct worker *worker = matcher->worker;
    struct status all = {.next = NEVER};
    exchange_post_to_all(worker, own, sizeof *own);
    worker_exchange(worker);
    for (uint32_t i = 0; i < worker->count; i++)
        deliver(matcher, &worker->in[i], &all);
    return all;
}

/* The time to read up to, so that the next round has the intended number of calls. */
static nanoseconds next_limit(const struct matcher *matcher, const struct status *all)
{
    double growth = MIN(MOST_GROWTH, (double)matcher->round_calls / (double)(all->calls + 1));
    double span = ((double)all->next - (double)MAX(matcher->horizon, 0)) * growth;
    double room = ((double)NEVER - (double)all->next) / 2;
    return all->next == NEVER ? NEVER : all->next + 1 + (nanoseconds)MAX(0, MIN(span, room));
}

bool matcher_run(struct matcher *matcher, const struct match_observer *observer,
                 struct error *error)
{
    struct status own = {.type = RECORD_STATUS};
    nanoseconds limit = NEVER;
    if (matcher->trace->duration > LATEST_TIME)
        return FAIL(error,
                    "%s claims to last more than 73 years, which is the limit; its times are "
                    "damaged, so record the run again",
                    matcher->trace->path);
    matcher->observer = observer;
    open_cursors(matcher);
    for (bool last = false; !last; matcher->round++) {
        own.calls = 0;
        own.next = NEVER;
        read_ranks(matcher, limit, &own);
        own.stop |= matcher->failed || matcher->pool.spill->failed;
        struct status all = exchange(matcher, &own);
        if (all.stop)
            break;
        last = matcher->horizon == NEVER && !all.busy;
        limit = next_limit(matcher, &all);
        matcher->horizon = all.next;
        own.busy = !instances_sweep(matcher);
        for (uint32_t i = 0; i < matcher->rank_count; i++) {
            own.busy |= !inlets_settle(matcher, &matcher->ranks[i]);
            if (last)
                inlets_close(matcher, &matcher->ranks[i]);
        }
        own.stop = observer->round && !observer->round(observer->context, matcher->horizon, last);
    }
    if (matcher->failed)
        *error = matcher->error;
    return worker_agree(matcher->worker,
                        !matcher->failed && spill_is_sound(matcher->pool.spill, error), error);
}

void matcher_free(struct matcher *matcher)
{
    for (uint32_t i = 0; i < matcher->location_count; i++) {
        struct error known;
        matcher->failed |= !cursor_close(matcher->threads[i].cursor, &known);
        slots_free(&matcher->threads[i].slots);
    }
    for (uint32_t i = 0; i < matcher->rank_count; i++) {
        table_free(&matcher->ranks[i].requests);
        table_free(&matcher->ranks[i].outlets);
        table_free(&matcher->ranks[i].inlets);
        table_free(&matcher->ranks[i].comms);
        teams_free(&matcher->ranks[i]);
    }
    table_free(&matcher->open_sends);
    table_free(&matcher->instances);
    places_free(&matcher->places);
    pool_free(&matcher->pool);
    arena_free(&matcher->arena);
    buffer_free(&matcher->timeline);
    free(matcher->held_events.items);
    free(matcher->members.items);
    free(matcher->open_letters.items);
    free(matcher->unmatched.items);
    free(matcher->threads);
    free(matcher->ranks);
    free(matcher->traits);
    free(matcher->ended);
    free(matcher->worlds);
    free(matcher->owners);
}
