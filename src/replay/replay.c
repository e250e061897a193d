#include "replay/replay.h"

#include <stdlib.h>

#include "analysis/transport.h"
#include "replay/engine/engine.h"
#include "replay/timers.h"

struct session {
    const struct replay_plan *plan;
    struct census **censuses;
    struct outcome *outcome;
    struct engine **engines; /* by thread */
};

static bool work(struct worker *worker, void *context, struct error *error)
{
    struct session *session = context;
    const struct replay_plan *plan = session->plan;
    struct outcome *outcome = plan->transport || worker->index == 0 ? session->outcome : NULL;
    struct engine engine;
    struct usage usage = {0};
    engine_open(&engine, plan, session->censuses, worker);
    engine_run(&engine, worker, session->engines);
    fabric_finish(engine.fabric, outcome ? &outcome->usage : &usage);
    usage_free(&usage);
    engine_gather(&engine, worker, outcome);
    bool fine = true;
    for (uint32_t job = 0; job < plan->job_count && fine; job++) {
        fine = !engine.playbooks[job].failed;
        if (!fine)
            *error = engine.playbooks[job].error;
    }
    engine_close(&engine);
    return fine;
}

static bool is_whole(const struct trace *trace)
{
    for (size_t i = 0; i < trace->ranks.count; i++)
        if (trace->ranks.items[i].unselected)
            return false;
    return trace_is_complete(trace);
}

/* With MPI_IN_PLACE each rank's event lacks its own block, so near the limit of `auto` the ranks
 * may choose different algorithms. */
static bool disagrees_on_allgatherv(const struct replay_plan *plan, const struct outcome *outcome)
{
    for (size_t i = 0; i < outcome->stalls.count; i++)
        if (outcome->stalls.items[i].kind == STALL_COLLECTIVE &&
            outcome->stalls.items[i].operation == COLLECTIVE_ALLGATHERV)
            return plan->protocol->algorithms[FAMILY_ALLGATHERV] == 0;
    return false;
}

static bool play_out(struct session session, struct error *error)
{
    struct replay_plan plan = *session.plan;
    if (!workers_run(plan.threads, plan.transport, work, &session, error))
        return false;
    if (!disagrees_on_allgatherv(&plan, session.outcome))
        return true;
    struct protocol protocol = *plan.protocol;
    plan.protocol = &protocol;
    session.plan = &plan;
    outcome_free(session.outcome);
    session.outcome->ring_forced = true;
    return algorithm_find(FAMILY_ALLGATHERV, "ring", &protocol.algorithms[FAMILY_ALLGATHERV],
                          error) &&
           workers_run(plan.threads, plan.transport, work, &session, error);
}

/* A part that was exported from a whole run says so only by its gaps. */
static bool redo_for_gaps(struct session session, struct error *error)
{
    const struct replay_plan *plan = session.plan;
    bool fine = true;
    bool found = false;
    for (uint32_t job = 0; job < plan->job_count; job++) {
        if (session.censuses[job] || !session.outcome->jobs[job].met_gap)
            continue;
        found = true;
        fine = fine && (session.censuses[job] = census_take(plan, job, error)) != NULL;
    }
    if (!found)
        return true;
    outcome_free(session.outcome);
    return transport_agree(plan->transport, fine, error) && play_out(session, error);
}

bool replay_run(const struct replay_plan *plan, struct outcome *outcome, struct error *error)
{
    *outcome = (struct outcome){0};
    struct session session = {plan, NEW(struct census *, plan->job_count), outcome,
                              NEW(struct engine *, plan->threads)};
    bool fine = true;
    for (uint32_t job = 0; job < plan->job_count && fine; job++)
        if (!is_whole(plan->jobs[job].trace))
            fine = (session.censuses[job] = census_take(plan, job, error)) != NULL;
    fine = transport_agree(plan->transport, fine, error) && play_out(session, error) &&
           redo_for_gaps(session, error);
    if (fine)
        timers_collect(outcome);
    for (uint32_t job = 0; job < plan->job_count; job++)
        census_free(session.censuses[job]);
    free(session.censuses);
    free(session.engines);
    return fine;
}

void outcome_free(struct outcome *outcome)
{
    for (uint32_t id = 0; id < outcome->job_count; id++) {
        struct job_outcome *job = &outcome->jobs[id];
        for (uint32_t rank = 0; job->anchors && rank < job->ranks; rank++)
            buffer_free(&job->anchors[rank]);
        free(job->anchors);
        free(job->finishes);
        free(job->omissions.items);
    }
    free(outcome->jobs);
    free(outcome->marks.items);
    free(outcome->timers.items);
    free(outcome->stalls.items);
    usage_free(&outcome->usage);
    *outcome = (struct outcome){0};
}

bool replay_ideal_time(const struct trace *trace, nanoseconds *time, struct error *error)
{
    uint32_t ranks = (uint32_t)trace->ranks.count;
    struct remarks remarks = {0};
    struct network *network = network_open(
        &(struct network_request){.source = "ideal", .ranks = ranks}, &remarks, error);
    remarks_free(&remarks);
    if (!network)
        return false;
    uint32_t *slots = NEW(uint32_t, ranks + 1);
    for (uint32_t rank = 0; rank < ranks; rank++)
        slots[rank] = rank;
    struct protocol protocol = {.costs = network->mpi, .cpu_speed = 1, .only_order = true};
    struct replay_plan plan = {.network = network,
                               .protocol = &protocol,
                               .jobs = &(struct replay_job){.trace = trace, .slots = slots},
                               .job_count = 1,
                               .span = SPAN_INNER};
    struct outcome outcome;
    bool fine = replay_run(&plan, &outcome, error);
    *time = outcome.stalls.count || outcome.cut_short ? 0 : outcome.time / PS_PER_NS;
    outcome_free(&outcome);
    free(slots);
    network_close(network);
    return fine;
}
