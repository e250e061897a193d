#include "analysis/findings.h"

#include <stdlib.h>

#include "analysis/findings/inquiry.h"

const struct finding_name finding_names[FINDING_KINDS] = {
    [FINDING_IMBALANCE] = {"imbalance", "Load imbalance"},
    [FINDING_SLOW_NODE] = {"slow_node", "Slow node"},
    [FINDING_CHAIN] = {"serialisation", "Serialised chain"},
    [FINDING_JITTER] = {"jitter", "Ranks take turns being late"},
    [FINDING_TINY_MESSAGES] = {"tiny_messages", "Many tiny messages"},
    [FINDING_TRANSFER] = {"transfer", "Message transfer"},
    [FINDING_POLLING] = {"polling", "Polling"},
    [FINDING_COLLECTIVES] = {"collectives", "Costly collectives"},
    [FINDING_ONE_SIDED] = {"one_sided", "One-sided communication"},
    [FINDING_MANAGEMENT] = {"management", "Setting up communicators"},
    [FINDING_FILES] = {"io", "File I/O"},
    [FINDING_COUPLING] = {"coupling", "Waiting for another component"},
    [FINDING_IDLE_THREADS] = {"idle_threads", "Idle threads"},
    [FINDING_THREAD_IMBALANCE] = {"thread_imbalance", "Imbalance between threads"},
    [FINDING_LOCKS] = {"locks", "Waiting for locks"},
    [FINDING_THREAD_RUNTIME] = {"thread_runtime", "Costly barriers"},
    [FINDING_TASK_CHAIN] = {"task_chain", "Long chain of tasks"},
    [FINDING_TASK_DELAY] = {"task_delay", "Ready tasks start late"},
    [FINDING_TINY_TASKS] = {"tiny_tasks", "Many tiny tasks"},
    [FINDING_IDLE_WORKERS] = {"idle_workers", "Idle workers"},
};

static void measure_waiting(struct inquiry *inquiry, const struct efficiency *efficiency)
{
    const struct analysis *analysis = inquiry->breakdown->analysis;
    inquiry->waiting =
        breakdown_sum(inquiry->breakdown, NONE, QUANTITY_WAITING, inquiry->component);
    double lead_cost = inquiry->budget * (efficiency->communication - efficiency->parallel);
    inquiry->unseen_waiting = MAX(lead_cost - inquiry->waiting, 0);
    size_t own = inquiry->id * (inquiry->components->list.count + 1);
    if (analysis && analysis->component_waits)
        inquiry->waiting = units_seconds(analysis->component_waits[own]);
}

static void examine(struct inquiry *inquiry)
{
    struct efficiency efficiency = breakdown_efficiency(inquiry->breakdown, inquiry->component);
    inquiry->size = (double)inquiry->component->ranks.count;
    inquiry_set_budget(inquiry, inquiry->size * units_seconds(efficiency.end - efficiency.begin),
                       efficiency.parallel);
    measure_waiting(inquiry, &efficiency);
    if (inquiry->budget <= 0)
        return;
    bool serves = inquiry_is_of_server(inquiry, efficiency.parallel);
    inquiry->findings->serves[inquiry->id] = serves;
    find_costly_calls(inquiry, serves);
    if (serves)
        return;
    find_delays(inquiry);
    find_coupling(inquiry);
    find_threads_and_tasks(inquiry);
}

static int costliest_first(const void *left, const void *right)
{
    const struct finding *a = left;
    const struct finding *b = right;
    double a_weight = a->weight > 0 ? a->weight : a->cost;
    double b_weight = b->weight > 0 ? b->weight : b->cost;
    if (a_weight != b_weight)
        return COMPARE(b_weight, a_weight);
    return a->place != b->place ? COMPARE(a->place, b->place) : COMPARE(a->kind, b->kind);
}

static void keep_first(struct findings *findings, size_t count)
{
    while (findings->list.count > count) {
        struct finding *finding = &findings->list.items[--findings->list.count];
        free(finding->ranks.items);
        buffer_free(&finding->what);
        buffer_free(&finding->advice);
    }
}

void findings_make(struct findings *findings, const struct breakdown *breakdown,
                   const struct components *components)
{
    *findings = (struct findings){.serves = NEW(bool, components->list.count)};
    find_crowding(breakdown->definitions, &findings->crowding);
    for (uint32_t id = 0; id < components->list.count; id++) {
        struct inquiry inquiry = {.breakdown = breakdown,
                                  .components = components,
                                  .component = &components->list.items[id],
                                  .id = id,
                                  .crowded = findings->crowding.size > 0,
                                  .findings = findings};
        if (inquiry.component->shown)
            examine(&inquiry);
    }
    ARRAY_SORT(findings->list, costliest_first);
    keep_first(findings, MOST_FINDINGS);
}

void findings_free(struct findings *findings)
{
    keep_first(findings, 0);
    free(findings->list.items);
    free(findings->serves);
    buffer_free(&findings->crowding);
}
