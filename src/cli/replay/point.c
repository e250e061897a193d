#include <sched.h>
#include <stdlib.h>

#include "analysis/transport.h"
#include "cli/replay/session.h"

enum {
    /* With fewer, a thread may have too little to do between two meetings to be worth a core. */
    RANKS_PER_THREAD = 16384
};

bool point_open(struct point *point, const struct replay_request *request,
                const struct workload *workload, size_t index, struct remarks *remarks,
                struct error *error)
{
    *point = (struct point){.request = request,
                            .workload = workload,
                            .settings = sweep_settings(&request->settings, index)};
    struct network_request wanted = {.source = request->network,
                                     .ranks = workload->ranks,
                                     .model = (enum network_model)request->model,
                                     .settings = (const char *const *)point->settings,
                                     .setting_count = request->settings.words.count,
                                     .empty_is_chunk = request->tracer_config != NULL,
                                     .other_keys = protocol_keys};
    point->network = network_open(&wanted, remarks, error);
    return point->network && protocol_read(&point->protocol, point->network, error);
}

static void release_placement(struct placement *placement)
{
    placement_free(placement);
    free(placement->jobs);
}

static bool read_maps(struct point *point, struct error *error)
{
    const struct tracer_config *config = &point->workload->config;
    const char **maps = NEW(const char *, config->jobs.count);
    for (size_t i = 0; i < config->jobs.count; i++)
        maps[i] = config->jobs.items[i].map;
    bool fine = placement_read(&point->placement, point->network, config->global_map, maps, error);
    free(maps);
    return fine;
}

static bool place(struct point *point, struct traffic *traffic, struct error *error)
{
    const struct replay_request *request = point->request;
    const struct workload *workload = point->workload;
    point->placement = workload_placement(workload, traffic);
    for (size_t i = 0; traffic && i < workload->jobs.count; i++)
        if (!replay_traffic(&workload->jobs.items[i], &point->protocol, &traffic[i], error))
            return false;
    if (request->place)
        return placement_make(&point->placement, point->network, request->place, error);
    bool fine = workload->config.global_map
                    ? read_maps(point, error)
                    : placement_make(&point->placement, point->network, "linear", error);
    if (!fine && request->tracer_config)
        error_prefix(error, "%s:%u", request->tracer_config,
                     workload->config.global_map
                         ? workload->config.map_line
                         : workload->config.jobs.items[workload->config.jobs.count - 1].line);
    return fine;
}

static struct replay_job *placed_jobs(const struct workload *workload,
                                      const struct placement *placement)
{
    struct replay_job *jobs = NEW(struct replay_job, workload->jobs.count);
    for (size_t i = 0; i < workload->jobs.count; i++) {
        jobs[i] = workload->jobs.items[i];
        jobs[i].slots = placement->jobs[i].slots;
    }
    return jobs;
}

/* The time of other jobs, or other places, on the point's network. */
static bool time_variant(const struct point *point, const struct replay_job *jobs, uint32_t count,
                         picoseconds *time, struct error *error)
{
    struct replay_plan plan = point->plan;
    plan.jobs = jobs;
    plan.job_count = count;
    plan.keep_anchors = false;
    struct outcome outcome;
    bool fine = replay_run(&plan, &outcome, error);
    *time = outcome.time;
    outcome_free(&outcome);
    return fine;
}

static bool measure_gain(struct point *point, const struct traffic *traffic, struct error *error)
{
    struct placement linear = workload_placement(point->workload, traffic);
    bool fine = placement_make(&linear, point->network, "linear", error);
    if (fine) {
        struct replay_job *jobs = placed_jobs(point->workload, &linear);
        point->gain.known = true;
        point->gain.hop_bytes = placement_hop_bytes(&point->placement, point->network);
        point->gain.linear_hop_bytes = placement_hop_bytes(&linear, point->network);
        fine = time_variant(point, jobs, linear.job_count, &point->gain.linear_time, error);
        free(jobs);
    }
    release_placement(&linear);
    return fine;
}

static bool compare(struct point *point, const struct traffic *traffic, struct error *error)
{
    if (point->outcome.stalls.count || point->outcome.cut_short)
        return true;
    uint32_t count = point->plan.job_count;
    point->alone = count > 1 ? NEW(picoseconds, count) : NULL;
    for (uint32_t i = 0; point->alone && i < count; i++)
        if (!time_variant(point, &point->jobs[i], 1, &point->alone[i], error))
            return false;
    return !traffic || measure_gain(point, traffic, error);
}

static uint32_t thread_count(const struct point *point)
{
    cpu_set_t allowed;
    if (point->request->threads)
        return MAX(MIN(point->request->threads, point->workload->ranks), 1);
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 1;
    return MAX(MIN(point->workload->ranks / RANKS_PER_THREAD, (uint32_t)CPU_COUNT(&allowed)), 1);
}

bool point_run(struct point *point, struct error *error)
{
    const struct replay_request *request = point->request;
    size_t count = point->workload->jobs.count;
    bool searches = request->place && placement_needs_traffic(request->place);
    struct traffic *traffic = searches ? NEW(struct traffic, count) : NULL;
    struct progress progress = progress_start(request_prints(request));
    bool fine = transport_agree(request->transport, place(point, traffic, error), error);
    if (fine) {
        point->jobs = placed_jobs(point->workload, &point->placement);
        point->plan = (struct replay_plan){
            .network = point->network,
            .protocol = &point->protocol,
            .jobs = point->jobs,
            .job_count = (uint32_t)count,
            .span = request->tracer_config ? SPAN_TRACER
                    : request->skip_init   ? SPAN_INNER
                                           : SPAN_WHOLE,
            .end = request->end,
            .progress_each = request->tracer_config ? request->timer_frequency : 0,
            .keep_anchors = request->output != NULL,
            .threads = thread_count(point),
            .transport = request->transport,
            .progress = &progress};
        fine = replay_run(&point->plan, &point->outcome, error) && compare(point, traffic, error);
        point->plan.progress = NULL;
    }
    progress_end(&progress);
    for (size_t i = 0; traffic && i < count; i++) {
        traffic_free(&traffic[i]);
        point->placement.jobs[i].traffic = NULL;
    }
    free(traffic);
    return fine;
}

void point_close(struct point *point)
{
    for (char **setting = point->settings; setting && *setting; setting++)
        free(*setting);
    free(point->settings);
    outcome_free(&point->outcome);
    release_placement(&point->placement);
    free(point->jobs);
    free(point->alone);
    network_close(point->network);
}
