#include <inttypes.h>

#include "cli/replay/session.h"

static void print_mark(const struct point *point, const struct mark *mark)
{
    const struct trace *trace = point->jobs[mark->job].trace;
    if (mark->kind == MARK_TASK)
        printf("[ %u %u : time at task %" PRIu64 "/%" PRIu64 " %f ]\n", mark->job, mark->rank,
               mark->task, point->outcome.jobs[mark->job].first_tasks, in_seconds(mark->time));
    else if (mark->kind != MARK_RESET)
        printf("[ %u %u : %s %s %f ]\n", mark->job, mark->rank,
               mark->kind == MARK_BEGIN ? "Begin" : "End", trace->regions.items[mark->region].name,
               in_seconds(mark->time));
}

static bool has_stalled(const struct outcome *outcome, uint32_t job)
{
    for (size_t i = 0; i < outcome->stalls.count; i++)
        if (outcome->stalls.items[i].job == job)
            return true;
    return false;
}

void tracer_lines_print(const struct point *point)
{
    const struct outcome *outcome = &point->outcome;
    for (size_t i = 0; i < outcome->marks.count; i++)
        print_mark(point, &outcome->marks.items[i]);
    for (uint32_t job = 0; job < outcome->job_count; job++)
        if (!has_stalled(outcome, job))
            printf("Job[%u]PE[0]: FINALIZE in %f seconds.\n", job,
                   in_seconds(outcome->jobs[job].finishes[0]));
    for (uint32_t job = 0; job < outcome->job_count; job++)
        if (!has_stalled(outcome, job))
            printf("Job %u Time %f s\n", job, in_seconds(outcome->jobs[job].time));
}
