/* What a graph of tasks says about a run: time by type, the use of workers, and how long tasks
 * stood ready. See docs/tasks.md. */
#pragma once

#include "analysis/tasks.h"
#include "base/rank_set.h"

/* From ready to running, over the tasks for which that is known. */
struct task_delay {
    uint64_t count;
    nanoseconds total;
    nanoseconds most;
};

/* The tasks of all regions with one name. */
struct task_type {
    uint32_t region;
    uint64_t count;
    uint64_t folded; /* those of `count` that were only counted, and are in none of the extremes */
    nanoseconds time;
    nanoseconds least;
    nanoseconds most;
    nanoseconds critical;
    struct task_delay delay;
};

struct task_use {
    struct task_type all;
    ARRAY(struct task_type) types;     /* the most time first */
    ARRAY(struct task_worker) workers; /* by location */
    nanoseconds begin;                 /* of the first task */
    nanoseconds end;
    nanoseconds median_delay;
    /* The time of workers without a task while as many tasks were ready. */
    nanoseconds idle_while_ready;
    uint64_t unfinished;
    uint64_t edges;
    uint64_t bytes;
    uint64_t bytes_between_ranks;
    uint64_t bytes_between_nodes;
};

/* Counts what ran on the `picked` ranks, which may be NULL. */
void task_use_measure(struct task_use *use, const struct task_graph *graph,
                      const struct trace *trace, const struct rank_set *picked);

void task_use_free(struct task_use *use);

/* The time that the workers had for tasks. */
static inline double task_use_budget(const struct task_use *use)
{
    return (double)use->workers.count * units_seconds(use->end - use->begin);
}

/* The part of that which tasks took, from 0 to 1. */
static inline double task_use_share(const struct task_use *use)
{
    double budget = task_use_budget(use);
    return budget > 0 ? MIN(units_seconds(use->all.time) / budget, 1) : 1;
}
