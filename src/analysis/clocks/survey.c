#include "analysis/clocks/survey.h"

#include <stdlib.h>

#include "analysis/clocks/ties.h"
#include "analysis/exchange.h"
#include "analysis/match/matcher.h"

enum {
    SAMPLE_MOMENTS_A_RANK = 64,
    SAMPLE_ROUNDS = 16
};

struct job {
    struct survey *survey;
    const struct trace *trace;
    const struct analysis_options *options;
    bool sample;
};

/* What a worker has counted. */
struct counts {
    uint64_t violations;
    nanoseconds inner_violation;
};

struct surveyor {
    const uint32_t *clock_of;
    struct bounds bounds;
    struct counts counts;
    bool collective; /* the present tie is */
    uint64_t moments_left;
    uint64_t rounds_left;
};

static void add_bound(struct surveyor *surveyor, const struct moment *cause,
                      const struct moment *effect, nanoseconds span)
{
    uint32_t from = surveyor->clock_of[cause->rank];
    uint32_t to = surveyor->clock_of[effect->rank];
    if (from != to)
        bounds_add(&surveyor->bounds, from, to, surveyor->collective, cause->time, effect->time,
                   span);
    else if (cause->rank != effect->rank)
        surveyor->counts.inner_violation =
            MAX(surveyor->counts.inner_violation, cause->time - effect->time);
}

/* Where all causes precede all effects, the rank that spent the least time in the call stands in
 * for each pair of ranks: going through it loosens a bound by just that time. */
static void add_bounds_through_hub(struct surveyor *surveyor, const struct moment *moments,
                                   size_t count)
{
    const struct moment *hub = NULL;
    for (size_t i = 0; i < count; i++) {
        if (i && moments[i - 1].is_effect && !moments[i].is_effect)
            return;
        if (moments[i].span >= 0 && (!hub || moments[i].span < hub->span))
            hub = &moments[i];
    }
    for (size_t i = 0; hub && i < count; i++) {
        struct moment arrival = {.time = hub->time - hub->span, .rank = hub->rank};
        if (moments[i].is_effect)
            add_bound(surveyor, &arrival, &moments[i], hub->span);
        else
            add_bound(surveyor, &moments[i], hub, INT64_MAX);
    }
}

static void on_tie(void *context, const struct moment *moments, size_t count)
{
    struct surveyor *surveyor = context;
    const struct moment *latest = NULL;
    surveyor->collective = count > 2;
    for (const struct moment *moment = moments; moment < moments + count; moment++) {
        if (!moment->is_effect && (!latest || moment->time > latest->time))
            latest = moment;
        if (moment->is_effect && latest) {
            surveyor->counts.violations += moment->time < latest->time;
            add_bound(surveyor, latest, moment, INT64_MAX);
        }
    }
    if (surveyor->collective)
        add_bounds_through_hub(surveyor, moments, count);
    surveyor->moments_left -= MIN(count, surveyor->moments_left);
}

static bool on_round(void *context)
{
    struct surveyor *surveyor = context;
    return surveyor->moments_left && --surveyor->rounds_left;
}

static void assign_clocks(struct survey *survey, const struct trace *trace)
{
    struct map ids = {0};
    survey->clock_of = NEW(uint32_t, trace->ranks.count);
    for (uint32_t id = 0; id < trace->ranks.count; id++) {
        const struct rank *rank = &trace->ranks.items[id];
        uint32_t owner = survey->by_rank ? id : rank->node;
        if (rank->fate == RANK_MISSING)
            continue;
        if (map_get(&ids, owner) == NONE)
            map_put(&ids, owner, survey->clock_count++);
        survey->clock_of[id] = map_get(&ids, owner);
    }
    survey->clock_count = MAX(survey->clock_count, 1);
    survey->pairs_of = memory_new(survey->clock_count, sizeof *survey->pairs_of);
    map_free(&ids);
}

static void keep_results(struct survey *survey, const struct bounds *bounds,
                         const struct worker *worker)
{
    for (uint32_t from = 0; from < worker->count; from++) {
        const struct counts *counts = (const void *)worker->in[from].data;
        survey->violations += counts->violations;
        survey->inner_violation = MAX(survey->inner_violation, counts->inner_violation);
    }
    survey->bounds = *bounds;
    for (uint32_t id = 0; id < bounds->pairs.count; id++)
        for (unsigned side = 0; side < 2; side++)
            ARRAY_PUSH(survey->pairs_of[bounds->pairs.items[id].clocks[side]], id);
}

static bool take_share(struct worker *worker, void *context, struct error *error)
{
    const struct job *job = context;
    struct surveyor surveyor = {
        .clock_of = job->survey->clock_of,
        .moments_left = job->sample ? SAMPLE_MOMENTS_A_RANK * job->trace->ranks.count : UINT64_MAX,
        .rounds_left = job->sample ? SAMPLE_ROUNDS : UINT64_MAX};
    bounds_init(&surveyor.bounds, job->survey->clock_count);
    struct tie_reader reader = {&surveyor, on_tie, on_round, "comparing clocks"};
    bool fine = ties_read(worker, job->trace, job->options, &reader, error);
    bounds_unite(&surveyor.bounds, worker);
    exchange_post_to_all(worker, &surveyor.counts, sizeof surveyor.counts);
    worker_exchange(worker);
    if (worker->index == 0 || job->options->transport)
        keep_results(job->survey, &surveyor.bounds, worker);
    else
        bounds_free(&surveyor.bounds);
    return fine;
}

bool survey_take(struct survey *survey, const struct trace *trace, bool by_rank,
                 const struct analysis_options *options, struct error *error)
{
    *survey = (struct survey){.by_rank = by_rank};
    assign_clocks(survey, trace);
    if (!options && survey->clock_count < 2)
        return true;
    struct job job = {survey, trace, options ? options : &(struct analysis_options){0}, !options};
    uint32_t threads = matcher_threads(trace, job.options->jobs);
    return workers_run(threads, job.options->transport, take_share, &job, error);
}

void survey_free(struct survey *survey)
{
    for (uint32_t clock = 0; clock < survey->clock_count; clock++)
        free(survey->pairs_of[clock].items);
    free(survey->pairs_of);
    bounds_free(&survey->bounds);
    free(survey->clock_of);
}
