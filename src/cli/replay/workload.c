#include <stdlib.h>

#include "cli/input.h"
#include "cli/replay/session.h"

static bool has_loop(const struct trace *trace)
{
    for (size_t i = 0; i < trace->regions.count; i++)
        if (region_is_loop(&trace->regions.items[i]))
            return true;
    return false;
}

bool is_tracers_excerpt(const struct replay_request *request, const struct trace *trace)
{
    for (size_t i = 0; i < trace->ranks.count; i++)
        if (trace->ranks.items[i].limit != LIMIT_STOPPED)
            return false;
    return request->tracer_config && !trace->damaged;
}

static bool add_job(struct workload *workload, const struct replay_request *request,
                    const char *path, struct replay_job job, struct remarks *remarks,
                    struct error *error)
{
    if (!tracer_refuse_bigsim(path, error) || !(job.trace = formats_open_trace(path, error)))
        return false;
    ARRAY_PUSH(workload->jobs, job);
    for (size_t i = 0; i < job.trace->warnings.count; i++)
        remarks_add(remarks, !is_tracers_excerpt(request, job.trace), "%s: %s", path,
                    job.trace->warnings.items[i]);
    if (job.iterations > 1 && !has_loop(job.trace))
        remarks_add(remarks, true,
                    "%s has no region TRACER_Loop, so it runs once and not %u times", path,
                    job.iterations);
    if (!job.trace->ranks.count)
        return FAIL(error, "%s has no ranks to replay", path);
    if (job.trace->ranks.count > NETWORK_MAX_SLOTS - workload->ranks)
        return FAIL(error, "with %s there are more than %d ranks", path, NETWORK_MAX_SLOTS);
    if (has_loop(job.trace) && job.iterations > REPLAY_MAX_PASSES / job.trace->ranks.count)
        return FAIL(error,
                    "%s: %u iterations are too many; the limit for %zu ranks is %zu, and the time "
                    "of more follows from that of a few",
                    path, job.iterations, job.trace->ranks.count,
                    REPLAY_MAX_PASSES / job.trace->ranks.count);
    workload->ranks += (uint32_t)job.trace->ranks.count;
    return true;
}

static bool add_configured(struct workload *workload, const struct tracer_job *entry,
                           const struct replay_request *request, struct remarks *remarks,
                           struct error *error)
{
    struct replay_job job = {.iterations = request->iterations ? (uint32_t)request->iterations
                                                               : entry->iterations,
                             .edits = entry->edits};
    if (!add_job(workload, request, entry->trace, job, remarks, error))
        return false;
    size_t ranks = workload->jobs.items[workload->jobs.count - 1].trace->ranks.count;
    return ranks == entry->ranks ||
           FAIL(error, "job %zu is given %u ranks, but %s has %zu; write that number",
                workload->jobs.count - 1, entry->ranks, entry->trace, ranks);
}

bool workload_open(struct workload *workload, const struct replay_request *request,
                   struct remarks *remarks, struct error *error)
{
    *workload = (struct workload){0};
    if (request->hosts && !host_list_read(&workload->hosts, request->hosts, error))
        return false;
    const char *path = request->tracer_config;
    if (path && !tracer_config_read(&workload->config, path, remarks, error))
        return false;
    for (size_t i = 0; i < workload->config.jobs.count; i++) {
        const struct tracer_job *entry = &workload->config.jobs.items[i];
        if (!add_configured(workload, entry, request, remarks, error))
            return FAIL_BECAUSE(error, "%s:%u", path, entry->line);
    }
    struct replay_job job = {.iterations = (uint32_t)request->iterations};
    for (char **trace = request->traces; !path && *trace; trace++)
        if (!add_job(workload, request, *trace, job, remarks, error))
            return false;
    return true;
}

struct placement workload_placement(const struct workload *workload, const struct traffic *traffic)
{
    struct placement placement = {NEW(struct placed_job, workload->jobs.count),
                                  (uint32_t)workload->jobs.count};
    for (uint32_t i = 0; i < placement.job_count; i++) {
        placement.jobs[i].ranks = (uint32_t)workload->jobs.items[i].trace->ranks.count;
        placement.jobs[i].traffic = traffic ? &traffic[i] : NULL;
    }
    return placement;
}

void workload_close(struct workload *workload)
{
    for (size_t i = 0; i < workload->jobs.count; i++)
        trace_close((struct trace *)workload->jobs.items[i].trace);
    free(workload->jobs.items);
    host_list_free(&workload->hosts);
    tracer_config_free(&workload->config);
}
