/* The rules for OpenMP's threads and for tasks. */
#include "analysis/threads.h"

#include <stdlib.h>

#include "analysis/findings/inquiry.h"
#include "analysis/task_use.h"

/* Starting a task or a parallel region takes about a microsecond. */
#define TINY_TASK (20 * MICROSECOND)
/* A critical path that takes this much of the time in which tasks ran is what bounds that time. */
#define BINDING_PATH 0.7

/* Whose time a loss is part of. */
struct crew {
    const struct inquiry *inquiry;
    const char *member;
    double size;
    double budget;
    double efficiency;
};

static struct finding *add(const struct crew *crew, enum finding_kind kind, double cost,
                           uint32_t place)
{
    struct inquiry inquiry = *crew->inquiry;
    inquiry_set_budget(&inquiry, crew->budget, crew->efficiency);
    struct finding *finding = inquiry_add(&inquiry, kind, cost, place);
    if (finding) {
        finding->weight = cost / crew->size * inquiry.size;
        finding->bearers = crew->size;
        finding->bearer = crew->member;
    }
    return finding;
}

static enum role role_at(const struct breakdown *breakdown, uint32_t place)
{
    return breakdown->definitions->regions.items[breakdown->places.items[place].region].role;
}

/* The place with the most time among those of an activity whose role is in the set of bits. */
static uint32_t top_place(const struct inquiry *inquiry, enum activity activity, uint64_t roles)
{
    const struct breakdown *breakdown = inquiry->breakdown;
    uint32_t top = NONE;
    double most = 0;
    for (uint32_t place = 0; place < breakdown->places.count; place++) {
        if (breakdown->places.items[place].activity != activity ||
            !(roles >> role_at(breakdown, place) & 1))
            continue;
        double time = breakdown_sum(breakdown, place, QUANTITY_TIME, inquiry->component);
        top = time > most ? place : top;
        most = MAX(most, time);
    }
    return top;
}

#define ROLE_BIT(role) ((uint64_t)1 << (role))

static uint32_t top_serial_place(const struct inquiry *inquiry)
{
    const struct breakdown *breakdown = inquiry->breakdown;
    const struct profile *profile = breakdown->profile;
    uint32_t top = NONE;
    double most = 0;
    bool *in_parallel = paths_within(profile, ROLE_PARALLEL);
    for (uint32_t path = 0; path < profile->paths.count; path++) {
        uint32_t id = breakdown->place_of_path[path];
        const struct place *place = &breakdown->places.items[id];
        if (place->activity != ACTIVITY_COMPUTATION ||
            breakdown->definitions->regions.items[place->region].paradigm == PARADIGM_OPENMP ||
            in_parallel[path])
            continue;
        double time = breakdown_metric_sum(breakdown, path, profile_metric(profile, METRIC_TIME),
                                           inquiry->component);
        top = time > most ? id : top;
        most = MAX(most, time);
    }
    free(in_parallel);
    return top;
}

/* Ends a finding's first sentence. */
static void tell_place(const struct inquiry *inquiry, struct finding *finding, const char *lead)
{
    if (finding->place != NONE)
        buffer_print(&finding->what, "%s %s", lead,
                     place_title(inquiry->breakdown, finding->place));
    buffer_print(&finding->what, ".");
}

static void tell_critical_path(const struct inquiry *inquiry, struct finding *finding)
{
    const struct task_use *use = inquiry->breakdown->tasks;
    const struct task_type *top = use->types.items;
    for (size_t i = 1; i < use->types.count; i++)
        top = use->types.items[i].critical > top->critical ? &use->types.items[i] : top;
    buffer_print(&finding->what,
                 "The longest chain of tasks takes %s of the %s in which tasks ran, so the graph "
                 "has work for only %.1f of the %zu workers. %.0f%% of that chain is %s.",
                 units_time(use->all.critical).text, units_time(use->end - use->begin).text,
                 (double)use->all.time / (double)use->all.critical, use->workers.count,
                 100 * (double)top->critical / (double)use->all.critical,
                 inquiry->breakdown->definitions->regions.items[top->region].name);
    buffer_print(&finding->advice, "split or speed up the tasks on that chain, or drop "
                                   "dependences that are not needed.");
}

static void explain_lack_of_tasks(const struct crew *crew, double cost)
{
    const struct task_use *use = crew->inquiry->breakdown->tasks;
    bool bound = (double)use->all.critical >= BINDING_PATH * (double)(use->end - use->begin);
    struct finding *finding =
        add(crew, bound ? FINDING_TASK_CHAIN : FINDING_IDLE_WORKERS, cost, NONE);
    if (finding && bound) {
        tell_critical_path(crew->inquiry, finding);
    } else if (finding) {
        buffer_print(&finding->what, "The %zu workers run tasks %.0f%% of the time%s.",
                     use->workers.count, 100 * task_use_share(use),
                     use->all.delay.count ? ", and often no task is ready" : "");
        buffer_print(&finding->what, " The longest task takes %s of the %s.",
                     units_time(use->all.most).text, units_time(use->end - use->begin).text);
        buffer_print(&finding->advice, "create tasks earlier, start the long ones first or split "
                                       "them, or use fewer workers.");
    }
}

/* Shares out the time that workers spend without a task. */
static void explain_task_loss(const struct crew *crew, double loss)
{
    const struct task_use *use = crew->inquiry->breakdown->tasks;
    nanoseconds mean = use->all.time / (nanoseconds)MAX(use->all.count, 1);
    if (mean < TINY_TASK && 2 * use->all.critical <= use->end - use->begin) {
        struct finding *finding = add(crew, FINDING_TINY_TASKS, loss, NONE);
        if (!finding)
            return;
        buffer_print(&finding->what,
                     "The %s tasks take %s each on average, which is little beside what it takes "
                     "to create and start one.",
                     units_count(use->all.count).text, units_time(mean).text);
        buffer_print(&finding->advice, "give each task more work, as with a cut-off or a larger "
                                       "block or chunk size.");
        return;
    }
    double late = MIN(units_seconds(use->idle_while_ready), loss);
    struct finding *finding = add(crew, FINDING_TASK_DELAY, late, NONE);
    if (finding) {
        buffer_print(&finding->what,
                     "Workers have no task while tasks are ready. Half of the tasks start more "
                     "than %s after they could have, and one after %s.",
                     units_time(use->median_delay).text, units_time(use->all.delay.most).text);
        buffer_print(&finding->advice, "look at the scheduler and at moving the tasks' data; "
                                       "larger tasks hide both.");
    }
    if (use->workers.count > 1)
        explain_lack_of_tasks(crew, loss - late);
}

static void find_thread_waits(const struct crew *crew, const struct thread_use *use)
{
    const struct inquiry *inquiry = crew->inquiry;
    const struct task_use *tasks = inquiry->breakdown->tasks;
    if (tasks && tasks->all.count && (2 * use->in_tasks > use->useful || tasks->all.folded)) {
        explain_task_loss(crew, use->waiting_loss);
        return;
    }
    struct finding *finding =
        add(crew, FINDING_THREAD_IMBALANCE, use->waiting_loss,
            top_place(inquiry, ACTIVITY_RUNTIME,
                      ROLE_BIT(ROLE_BARRIER) | ROLE_BIT(ROLE_IMPLICIT_BARRIER) |
                          ROLE_BIT(ROLE_TASK_WAIT) | ROLE_BIT(ROLE_DEPENDENCE_WAIT)));
    if (!finding)
        return;
    buffer_print(&finding->what, "Threads wait for the slowest of their team");
    tell_place(inquiry, finding, ", longest in");
    buffer_print(&finding->advice, "share the work before it out more evenly, as with "
                                   "schedule(dynamic), or drop the barrier with nowait.");
}

static void find_thread_losses(const struct inquiry *inquiry, const struct thread_use *use)
{
    struct crew crew = {inquiry, "thread", use->threads, use->budget, use->parallel};
    struct finding *finding =
        add(&crew, FINDING_IDLE_THREADS, use->serial_loss, top_serial_place(inquiry));
    if (finding) {
        buffer_print(&finding->what, "Outside parallel regions only the main thread works");
        tell_place(inquiry, finding, ", longest in");
        buffer_print(&finding->advice,
                     "run that code in parallel too, or use fewer threads and more ranks.");
    }
    find_thread_waits(&crew, use);
    finding = add(&crew, FINDING_LOCKS, use->lock_wait,
                  top_place(inquiry, ACTIVITY_RUNTIME, ROLE_BIT(ROLE_LOCK_WAIT)));
    if (finding) {
        buffer_print(&finding->what, "Threads wait for their turn");
        tell_place(inquiry, finding, ", longest in");
        buffer_print(&finding->advice, "hold the lock for less time, or use a reduction.");
    }
    finding = add(&crew, FINDING_THREAD_RUNTIME, use->runtime,
                  top_place(inquiry, ACTIVITY_RUNTIME, ~ROLE_BIT(ROLE_LOCK_WAIT)));
    if (finding) {
        buffer_print(&finding->what, "Threads are slow to go on once their team is complete");
        tell_place(inquiry, finding, "; most time is in");
        buffer_print(&finding->advice, "give each thread a CPU of its own, and use fewer and "
                                       "larger parallel regions.");
    }
}

void find_threads_and_tasks(const struct inquiry *inquiry)
{
    const struct breakdown *breakdown = inquiry->breakdown;
    const struct task_use *tasks = breakdown->tasks;
    struct thread_use use = thread_use_measure(breakdown, inquiry->component);
    bool first = inquiry->component->ranks.count &&
                 inquiry->component->ranks.items[0] == inquiry->components->shown.ranks.items[0];
    if (use.threads > inquiry->component->ranks.count) {
        find_thread_losses(inquiry, &use);
    } else if (first && tasks && tasks->all.count && !breakdown_uses_mpi(breakdown)) {
        /* With MPI, workers without a task wait in it, and other rules have that time. */
        struct crew crew = {inquiry, "worker", (double)tasks->workers.count,
                            task_use_budget(tasks), task_use_share(tasks)};
        explain_task_loss(&crew, crew.budget - units_seconds(tasks->all.time));
    }
}
