#include "analysis/hangs.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/deadlock.h"

enum {
    /* A poller does no work if it spends all but this part of its time in MPI, or at least this
     * part with no more than a loop's own cost between two polls. */
    POLLING_PART = 10,
    LOOP_NANOSECONDS = 300,
    SLEEPING_PERCENT = 10,
    /* Use of the CPU beyond that of the waiting threads, above which another thread works. */
    WORKING_PERCENT = 8
};

/* A poller that has not polled for this long has gone on to something else. */
#define LONGEST_POLL_GAP (3 * SECOND)
/* Keepers report each second, but network file systems cache. */
#define STALE_NEWS (90 * SECOND)

static bool sleeps(const struct rank *rank)
{
    return rank->cpu_percent >= 0 && rank->cpu_percent < SLEEPING_PERCENT && !rank->does_io;
}

static bool polls_in_vain(const struct rank *rank, const struct last_state *last)
{
    bool has_gone_on = last->last_site == NONE || rank->news - last->last_poll > LONGEST_POLL_GAP;
    if (last->polls < 2 || (last->open_site == NONE && has_gone_on))
        return false;
    nanoseconds span = MAX(0, last->last_poll - last->since);
    nanoseconds between = span - MIN(MAX(0, last->poll_inside), span);
    nanoseconds worked =
        last->cpu_percent > 0 ? between / 100 * MIN(last->cpu_percent, 100) : between;
    return sleeps(rank) || between <= span / POLLING_PART ||
           (last->poll_inside >= span / POLLING_PART &&
            (uint64_t)worked / last->polls < LOOP_NANOSECONDS);
}

static enum stance_activity activity_of(const struct rank *rank, const struct last_state *last)
{
    if (polls_in_vain(rank, last))
        return STANCE_POLLING;
    return last->open_site != NONE && last->polls < 2 ? STANCE_IN_CALL : STANCE_COMPUTING;
}

/* Threads that never call MPI are not in the trace, but their use of the CPU is the rank's. */
static bool works_aside(const struct trace *trace, const struct rank *rank)
{
    int64_t unexplained = rank->cpu_percent;
    bool some_outside = false;
    for (uint32_t i = 0; i < rank->location_count; i++) {
        const struct last_state *last = &trace->locations.items[rank->first_location + i].last;
        if (activity_of(rank, last) == STANCE_COMPUTING)
            some_outside = true;
        else
            unexplained -= last->cpu_percent < 0 ? 100 : last->cpu_percent;
    }
    /* Until the keeper has measured, a thread outside MPI gets the benefit of the doubt. */
    return rank->cpu_percent < 0 ? some_outside : rank->does_io || unexplained > WORKING_PERCENT;
}

static struct stance stance_of(const struct trace *trace, const struct rank *rank)
{
    struct stance stance = {.activity = STANCE_UNKNOWN,
                            .last = &trace->locations.items[rank->first_location].last};
    nanoseconds latest = 0;
    for (uint32_t i = 0; i < rank->location_count; i++) {
        const struct last_state *last = &trace->locations.items[rank->first_location + i].last;
        enum stance_activity activity = activity_of(rank, last);
        if (activity < stance.activity ||
            (activity == stance.activity && last->since > stance.last->since)) {
            stance.activity = activity;
            stance.last = last;
        }
        /* Progress in any thread is progress. */
        latest = MAX(latest,
                     activity == STANCE_COMPUTING && last->polls ? last->last_poll : last->since);
    }
    stance.site = stance.last->open_site != NONE ? stance.last->open_site : stance.last->last_site;
    stance.lasted = MAX(rank->news - latest, 0);
    stance.works_aside = works_aside(trace, rank);
    /* Other formats say nothing of how a rank ended once its recording was switched off. */
    stance.dead =
        !rank->finalized &&
        (rank->fate == RANK_DIED || (rank->fate == RANK_EXITED && rank->limit != LIMIT_STOPPED));
    if (rank->finalized)
        stance.activity = STANCE_FINALIZED;
    else if (rank->fate == RANK_MISSING || rank->unselected ||
             (rank->limit == LIMIT_STOPPED && stance.last->open_site == NONE))
        stance.activity = STANCE_UNKNOWN;
    return stance;
}

static bool is_aborting(const struct standstill *standstill, uint32_t rank)
{
    const struct trace *trace = standstill->trace;
    uint32_t site = standstill->ranks[rank].last->open_site;
    return site != NONE &&
           strcmp(trace->regions.items[trace->sites.items[site].region].name, "MPI_Abort") == 0;
}

/* On a busy node, the launcher can learn of a death and kill the rest before the kernel shows that
 * death to the keeper. A rank that has been waiting hardly dies by itself, so it is the first only
 * by a margin. */
static nanoseconds death_with_margin(const struct standstill *standstill, uint32_t id)
{
    const nanoseconds margin = 200 * MILLISECOND;
    const struct stance *stance = &standstill->ranks[id];
    return standstill->trace->ranks.items[id].news +
           (stance_waits(stance) && stance->lasted > margin ? margin : 0);
}

/* Lower is earlier. A launcher may kill the rest before a keeper has looked, so of those found
 * dead together, one that was not waiting is taken for the cause. */
static int order_of_death(const struct standstill *standstill, uint32_t a, uint32_t b)
{
    bool aborts = is_aborting(standstill, a);
    if (aborts != is_aborting(standstill, b))
        return aborts ? -1 : 1;
    if (aborts)
        return COMPARE(standstill->ranks[a].last->since, standstill->ranks[b].last->since);
    int order = COMPARE(death_with_margin(standstill, a), death_with_margin(standstill, b));
    return order
               ? order
               : COMPARE(stance_waits(&standstill->ranks[a]), stance_waits(&standstill->ranks[b]));
}

/* A rank that meets a fatal error in MPI tells the launcher and lingers, so it may outlive those
 * that had long been waiting. Its call began just before their end. */
static bool may_have_failed_first(const struct standstill *standstill, uint32_t id, uint32_t first)
{
    const nanoseconds moment = 250 * MILLISECOND;
    const struct stance *early = &standstill->ranks[first];
    const struct stance *other = &standstill->ranks[id];
    nanoseconds death = standstill->trace->ranks.items[first].news;
    return other->dead && other->activity == STANCE_IN_CALL && stance_waits(early) &&
           !is_aborting(standstill, first) && early->lasted > moment &&
           other->last->since < death && death - other->last->since < moment;
}

static void find_first_dead(struct standstill *standstill)
{
    uint32_t first = NONE;
    bool tied = false;
    for (uint32_t i = 0; i < standstill->trace->ranks.count; i++) {
        if (!standstill->ranks[i].dead)
            continue;
        int order = first == NONE ? -1 : order_of_death(standstill, i, first);
        tied = order == 0 || (tied && order > 0);
        first = order < 0 ? i : first;
    }
    for (uint32_t i = 0; first != NONE && i < standstill->trace->ranks.count; i++)
        tied |= i != first && may_have_failed_first(standstill, i, first);
    standstill->first_dead = tied ? NONE : first;
}

void standstill_find(struct standstill *standstill, const struct trace *trace)
{
    *standstill =
        (struct standstill){.trace = trace, .ranks = NEW(struct stance, trace->ranks.count)};
    nanoseconds oldest = INT64_MAX;
    for (size_t i = 0; i < trace->ranks.count; i++) {
        const struct rank *rank = &trace->ranks.items[i];
        standstill->ranks[i] = stance_of(trace, rank);
        standstill->running |= rank->fate == RANK_RUNNING;
        standstill->news = MAX(standstill->news, MAX(rank->news, trace->duration));
        oldest = rank->fate == RANK_RUNNING ? MIN(oldest, rank->news) : oldest;
    }
    if (standstill->running)
        standstill->news = oldest;
    find_first_dead(standstill);
    deadlock_find(standstill);
}

void standstill_free(struct standstill *standstill)
{
    for (size_t i = 0; i < standstill->trace->ranks.count; i++)
        free(standstill->ranks[i].waits_for.items);
    for (size_t i = 0; i < standstill->gatherings.count; i++) {
        free(standstill->gatherings.items[i].present.items);
        free(standstill->gatherings.items[i].missing.items);
        free(standstill->gatherings.items[i].elsewhere.items);
    }
    free(standstill->ranks);
    free(standstill->gatherings.items);
    free(standstill->deadlock.items);
}

static enum role role_of_call(const struct trace *trace, const struct stance *stance)
{
    return trace->regions.items[trace->sites.items[stance->site].region].role;
}

static bool works_in_call(const struct trace *trace, const struct stance *stance)
{
    enum role role = role_of_call(trace, stance);
    bool awaits_io = false;
    for (uint32_t i = 0; i < stance->last->await_count; i++)
        awaits_io |= stance->last->awaits[i].kind == EVENT_IO;
    /* A collective call on a file waits like any other as long as members are missing. */
    bool in_io = (role == ROLE_FILE_IO || role == ROLE_FILE_METADATA || awaits_io) &&
                 !stance->waits_for.count;
    return in_io || stance->works_aside;
}

/* By rank, whether MPI could be waiting for it: it is in a communicator, or may be on its way to
 * an MPI_Init that others are in. The caller frees the list. */
static bool *find_partakers(const struct standstill *standstill)
{
    const struct trace *trace = standstill->trace;
    bool *partakes = NEW(bool, trace->ranks.count);
    bool some_start = false;
    for (size_t i = 0; i < trace->ranks.count; i++) {
        const struct stance *stance = &standstill->ranks[i];
        some_start |= stance_waits(stance) && role_of_call(trace, stance) == ROLE_INIT;
    }
    for (size_t i = 0; i < trace->ranks.count; i++)
        partakes[i] = some_start || standstill->ranks[i].activity != STANCE_COMPUTING;
    for (size_t i = 0; i < trace->comms.count; i++) {
        const struct comm *comm = &trace->comms.items[i];
        for (uint32_t k = 0; k < comm->size + comm->second_size; k++)
            if (comm->members[k] != NONE)
                partakes[comm->members[k]] = true;
    }
    return partakes;
}

enum verdict standstill_judge(const struct standstill *standstill, nanoseconds timeout,
                              nanoseconds now)
{
    bool some_wait = false;
    bool some_work = false;
    bool *partakes = find_partakers(standstill);
    for (size_t i = 0; i < standstill->trace->ranks.count; i++) {
        const struct rank *rank = &standstill->trace->ranks.items[i];
        const struct stance *stance = &standstill->ranks[i];
        bool silent = now - rank->news > MAX(timeout, STALE_NEWS);
        if (rank->fate != RANK_MISSING && (rank->fate != RANK_RUNNING || silent))
            continue;
        /* Such as a driver that has started the job, and sleeps until its end. */
        if (!partakes[i] && sleeps(rank))
            continue;
        bool stuck = stance_waits(stance) && stance->lasted >= timeout &&
                     !works_in_call(standstill->trace, stance);
        some_wait |= stuck;
        some_work |= !stuck;
    }
    free(partakes);
    return !some_wait ? VERDICT_MOVING : some_work ? VERDICT_SOME_WAIT : VERDICT_HUNG;
}
