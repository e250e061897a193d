#include "view/index/worst.h"

#include "view/json.h"

/* The longest piece at a place. Without one, in any MPI call, or else anywhere. */
static struct instance_span longest_at(const struct subject *subject, uint32_t place)
{
    const struct breakdown *breakdown = subject->sources->breakdown;
    struct instance_span fitting = {0};
    struct instance_span any = {0};
    for (size_t path = 0; path < subject->profile->paths.count; path++) {
        struct instance_span span = subject->timeline->longest[path];
        uint32_t own = breakdown->place_of_path[path];
        enum activity activity = breakdown->places.items[own].activity;
        if (activity == ACTIVITY_INIT_FINALIZE && own != place)
            continue;
        if (span.duration > any.duration)
            any = span;
        if (span.duration > fitting.duration &&
            (place == NONE ? activity_is_mpi(activity) : own == place))
            fitting = span;
    }
    return fitting.duration || place != NONE ? fitting : any;
}

/* The more, the better a task shows a finding of this kind; 0 if it does not. */
static double badness(const struct task *task, enum finding_kind kind)
{
    switch (kind) {
    case FINDING_TASK_CHAIN:
        return (double)task->critical;
    case FINDING_TASK_DELAY:
        return task->ready == TASK_UNKNOWN ? 0 : (double)(task->begin - task->ready);
    case FINDING_TINY_TASKS:
        return task->time > 0 ? 1 / (double)task->time : 0;
    case FINDING_IDLE_WORKERS:
        return (double)task->time;
    default:
        return 0;
    }
}

static struct instance_span worst_task(const struct subject *subject, enum finding_kind kind)
{
    const struct task_graph *graph = subject->sources->graph;
    struct instance_span span = {0};
    double worst = 0;
    for (size_t i = 0; i < graph->tasks.count; i++) {
        const struct task *task = &graph->tasks.items[i];
        uint32_t lane = subject->lanes->of_location[task->location];
        if (lane == NONE || badness(task, kind) <= worst)
            continue;
        worst = badness(task, kind);
        span = kind == FINDING_TASK_DELAY
                   ? (struct instance_span){task->ready, task->begin - task->ready, lane}
                   : (struct instance_span){task->begin, task->end - task->begin, lane};
    }
    return span;
}

json_t *worst_instance(const struct subject *subject, const struct finding *finding)
{
    if (!subject->timeline)
        return json_null();
    const uint32_t *lanes = subject->lanes->of_location;
    const struct worst_wait *wait = finding->worst;
    bool is_wait = wait && lanes[wait->location] != NONE;
    uint32_t cause = is_wait ? lanes[wait->cause_location] : NONE;
    struct instance_span span =
        is_wait ? (struct instance_span){wait->time, wait->duration, lanes[wait->location]}
                : worst_task(subject, finding->kind);
    if (!span.duration)
        span = longest_at(subject, finding->place);
    if (!span.duration)
        return json_null();
    return with_span(
        json_pack("{soso}", "lane", json_count(span.lane), "cause_lane", json_id(cause)),
        span.begin, span.begin + span.duration);
}
