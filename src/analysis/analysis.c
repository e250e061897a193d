#include "analysis/analysis.h"

#include <stdlib.h>

#include "analysis/engine.h"
#include "analysis/exchange.h"

const struct wait_definition wait_definitions[WAIT_KINDS] = {
    [WAIT_LATE_SENDER] = {"late_sender", METRIC_LATE_SENDER, METRIC_DELAY_LATE_SENDER},
    [WAIT_LATE_RECEIVER] = {"late_receiver", METRIC_LATE_RECEIVER, METRIC_DELAY_LATE_RECEIVER},
    [WAIT_BARRIER] = {"wait_barrier", METRIC_BARRIER_WAIT, METRIC_DELAY_BARRIER},
    [WAIT_NXN] = {"wait_nxn", METRIC_NXN_WAIT, METRIC_DELAY_N_TO_N},
    [WAIT_EARLY_REDUCE] = {"early_reduce", METRIC_EARLY_REDUCE, METRIC_DELAY_N_TO_1},
    [WAIT_EARLY_SCAN] = {"early_scan", METRIC_EARLY_SCAN, STANDARD_METRICS},
    [WAIT_LATE_BROADCAST] = {"late_broadcast", METRIC_LATE_BROADCAST, METRIC_DELAY_1_TO_N},
    [WAIT_FINALIZE] = {"wait_finalize", METRIC_FINALIZE_WAIT, STANDARD_METRICS},
    [WAIT_NONBLOCKING] = {"wait_nonblocking_collective", METRIC_NONBLOCKING_WAIT,
                          METRIC_DELAY_OTHER},
    [WAIT_ALLTOALLV] = {"wait_alltoallv", METRIC_ALLTOALLV_WAIT, METRIC_DELAY_OTHER},
    [WAIT_PROBE] = {"wait_probe", METRIC_PROBE_WAIT, METRIC_DELAY_OTHER},
    [WAIT_FENCE] = {"wait_fence", METRIC_FENCE_WAIT, METRIC_DELAY_OTHER},
};

struct job {
    const struct trace *trace;
    const struct analysis_options *options;
    struct analysis *result;
};

static bool run_passes(struct engine *engine, struct analysis *result, struct error *error)
{
    if (!waits_find(engine, error))
        return false;
    result->clock_violations = exchange_total(engine->worker, engine->violations);
    if (result->clock_violations && engine->options->stop_at_violation)
        return true;
    totals_apply(engine);
    call_tree_agree(engine);
    const struct analysis_observer *observer = engine->options->observer;
    for (uint32_t i = 0; observer && i < engine->matcher.location_count; i++)
        observer->slots(observer->context, engine->matcher.first_location + i,
                        &engine->matcher.threads[i].slots);
    causes_forward(engine);
    causes_backward(engine);
    results_gather(engine, result);
    return spill_is_sound(&engine->spill, error);
}

static bool work(struct worker *worker, void *context, struct error *error)
{
    struct job *job = context;
    const struct analysis_options *options = job->options;
    struct engine engine = {.trace = job->trace,
                            .options = options,
                            .worker = worker,
                            .progress = progress_start(options->progress && worker->index == 0)};
    struct analysis *result = NEW(struct analysis, 1);
    spill_open(&engine.spill, options->tmp);
    matcher_init(&engine.matcher, job->trace, worker, &engine.spill, options->round_calls);
    engine.matcher.counted = options->counted;
    ledger_init(&engine.ledger, job->trace, options, engine.matcher.first_rank,
                engine.matcher.rank_count);
    bool fine = run_passes(&engine, result, error);
    progress_end(&engine.progress);
    ledger_free(&engine.ledger);
    matcher_free(&engine.matcher);
    spill_close(&engine.spill);
    arena_free(&engine.arena);
    free(engine.windows.items);
    free(engine.note_blocks.items);
    free(engine.tree.items);
    free(engine.finishes);
    if (worker->index == 0) {
        job->result = result;
        return fine;
    }
    if (options->transport) {
        job->result = NEW(struct analysis, 1);
        job->result->clock_violations = result->clock_violations;
    }
    analysis_free(result);
    return fine;
}

struct analysis *analysis_run(const struct trace *trace, const struct analysis_options *options,
                              struct error *error)
{
    struct job job = {trace, options, NULL};
    uint32_t threads = matcher_threads(trace, options->jobs);
    if (options->observer)
        options->observer->start(options->observer->context, trace, options, threads);
    if (workers_run(threads, options->transport, work, &job, error))
        return job.result;
    analysis_free(job.result);
    return NULL;
}

void analysis_free(struct analysis *analysis)
{
    if (!analysis)
        return;
    profile_free(analysis->profile);
    free(analysis->unmatched.items);
    free(analysis->pairs.items);
    free(analysis->worst_waits.items);
    free(analysis->waited_for.items);
    free(analysis->component_waits);
    free(analysis->ranks);
    free(analysis);
}

int pair_order(const void *one, const void *other)
{
    const struct pair *a = one;
    const struct pair *b = other;
    return a->sender != b->sender ? COMPARE(a->sender, b->sender)
                                  : COMPARE(a->receiver, b->receiver);
}

void efficiency_compute(struct efficiency *efficiency, const nanoseconds *useful, size_t count)
{
    double sum = 0;
    double most = 0;
    for (size_t i = 0; i < count; i++) {
        sum += (double)useful[i];
        most = MAX(most, (double)useful[i]);
    }
    double length = (double)(efficiency->end - efficiency->begin);
    efficiency->load_balance = most > 0 ? sum / (double)count / most : 1;
    efficiency->communication = length > 0 ? MIN(1, most / length) : 1;
    efficiency->parallel = efficiency->load_balance * efficiency->communication;
}
