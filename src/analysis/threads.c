#include "analysis/threads.h"

#include <math.h>
#include <stdlib.h>

bool *paths_within(const struct profile *profile, enum role role)
{
    bool *within = NEW(bool, profile->paths.count);
    for (size_t id = 0; id < profile->paths.count; id++) {
        const struct call_path *path = &profile->paths.items[id];
        within[id] = profile->definitions->regions.items[path->region].role == role ||
                     (path->parent != NONE && within[path->parent]);
    }
    return within;
}

/* Marks the locations that have time in OpenMP. False if there is none. */
static bool find_members(const struct breakdown *breakdown, bool *is_member)
{
    const struct profile *profile = breakdown->profile;
    const struct trace *definitions = breakdown->definitions;
    uint32_t time = profile_metric(profile, METRIC_TIME);
    bool any = false;
    for (uint32_t path = 0; path < profile->paths.count; path++) {
        const double *row = profile_row(profile, time, path);
        if (!row || definitions->regions.items[profile->paths.items[path].region].paradigm !=
                        PARADIGM_OPENMP)
            continue;
        for (size_t location = 0; location < definitions->locations.count; location++)
            any |= is_member[location] |= row[location] > 0;
    }
    return any;
}

/* A value summed over main threads, and over the other members of teams. */
struct split {
    double main;
    double others;
};

struct survey {
    const struct breakdown *breakdown;
    const struct component *component;
    const bool *is_member;
    const bool *in_task; /* by path */
};

static struct split sum_over_teams(const struct survey *survey, enum standard_metric metric,
                                   uint32_t path)
{
    const struct profile *profile = survey->breakdown->profile;
    const double *row = profile_row(profile, profile_metric(profile, metric), path);
    struct split sum = {0};
    for (size_t i = 0; row && i < survey->component->ranks.count; i++) {
        const struct rank *rank =
            &profile->definitions->ranks.items[survey->component->ranks.items[i]];
        sum.main += row[rank->first_location];
        for (uint32_t thread = 1; thread < rank->location_count; thread++)
            if (survey->is_member[rank->first_location + thread])
                sum.others += row[rank->first_location + thread];
    }
    return isfinite(sum.main + sum.others) ? sum : (struct split){0};
}

/* A profile without wait states shows only the barrier's whole time. */
static double barrier_wait(const struct survey *survey, enum standard_metric metric, uint32_t path,
                           double time)
{
    if (profile_metric(survey->breakdown->profile, metric) == NONE)
        return time;
    struct split wait = sum_over_teams(survey, metric, path);
    return wait.main + wait.others;
}

/* Main threads' useful time is known for the efficiency's interval, and only loses from that. */
static void add_path(const struct survey *survey, uint32_t path, struct thread_use *use)
{
    const struct breakdown *breakdown = survey->breakdown;
    const struct place *place = &breakdown->places.items[breakdown->place_of_path[path]];
    enum role role = breakdown->definitions->regions.items[place->region].role;
    struct split time = sum_over_teams(survey, METRIC_TIME, path);
    double idle = sum_over_teams(survey, METRIC_OMP_IDLE, path).others;
    double total = time.main + time.others - idle;
    use->idle += idle;
    if (profile_metric(breakdown->profile, METRIC_OMP_IDLE) == NONE)
        use->idle -= time.others;
    if (place->activity == ACTIVITY_COMPUTATION) {
        use->useful += time.others - idle;
        use->in_tasks += survey->in_task[path] ? total : 0;
    }
    if (place->activity != ACTIVITY_RUNTIME)
        return;
    double wait = total;
    use->useful -= time.main;
    if (role == ROLE_BARRIER)
        use->explicit_barrier_wait += wait =
            barrier_wait(survey, METRIC_OMP_EXPLICIT_WAIT, path, total);
    else if (role == ROLE_IMPLICIT_BARRIER)
        use->implicit_barrier_wait += wait =
            barrier_wait(survey, METRIC_OMP_IMPLICIT_WAIT, path, total);
    else if (role == ROLE_LOCK_WAIT)
        use->lock_wait += wait;
    else if (role == ROLE_RUNTIME)
        wait = 0;
    else
        use->task_wait += wait;
    use->runtime += total - wait;
}

static double ratio(double part, double whole)
{
    return whole > 0 ? MAX(0, MIN(part / whole, 1)) : 1;
}

/* Threads that wait while their main thread is in MPI lose time to MPI, not to OpenMP. */
static void rate(struct thread_use *use, double outside_mpi)
{
    double useful = MAX(0, MIN(use->useful, outside_mpi));
    double running = MIN(useful + use->runtime + use->lock_wait, outside_mpi);
    double in_teams =
        MIN(running + use->explicit_barrier_wait + use->implicit_barrier_wait + use->task_wait,
            outside_mpi);
    use->serial_loss = outside_mpi - in_teams;
    use->waiting_loss = in_teams - running;
    use->mpi = ratio(outside_mpi, use->budget);
    use->serial = ratio(in_teams, outside_mpi);
    use->load_balance = ratio(running, in_teams);
    use->scheduling = ratio(useful, running);
    use->openmp = use->serial * use->load_balance * use->scheduling;
    use->parallel = use->mpi * use->openmp;
}

struct thread_use thread_use_measure(const struct breakdown *breakdown,
                                     const struct component *component)
{
    const struct trace *definitions = breakdown->definitions;
    struct thread_use use = {0};
    bool *is_member = NEW(bool, definitions->locations.count);
    if (!find_members(breakdown, is_member)) {
        free(is_member);
        return use;
    }
    double outside_mpi = 0;
    double interval = units_seconds(breakdown->interval.end - breakdown->interval.begin);
    for (size_t i = 0; i < component->ranks.count; i++) {
        uint32_t id = component->ranks.items[i];
        const struct rank *rank = &definitions->ranks.items[id];
        /* What the workers did in a gap is not known, so gaps are left out altogether. */
        double known = breakdown->analysis ? 1 - breakdown->analysis->ranks[id].unknown : 1;
        double useful = known * units_seconds(breakdown->useful[id]);
        uint32_t threads = 1;
        for (uint32_t thread = 1; thread < rank->location_count; thread++)
            threads += is_member[rank->first_location + thread];
        use.threads += threads;
        use.useful += useful;
        use.budget += threads * known * interval;
        outside_mpi += threads * useful;
    }
    /* A profile without the metric has a worker's time only within parallel regions. */
    if (profile_metric(breakdown->profile, METRIC_OMP_IDLE) == NONE)
        use.idle = use.budget * (1 - (double)component->ranks.count / MAX(use.threads, 1));
    bool *in_task = paths_within(breakdown->profile, ROLE_TASK);
    struct survey survey = {breakdown, component, is_member, in_task};
    for (uint32_t path = 0; path < breakdown->profile->paths.count; path++)
        add_path(&survey, path, &use);
    use.idle = MAX(use.idle, 0);
    rate(&use, outside_mpi);
    free(in_task);
    free(is_member);
    return use;
}
