/* The graph of a trace's tasks, OpenMP's and declared ones alike, over all its processes. It is
 * held in memory, at about 400 bytes a task while it is built. Tasks need neither ids nor edges: a
 * visit of a region with ROLE_TASK is enough. See docs/tasks.md. */
#pragma once

#include "model/trace.h"

/* A time that the trace does not tell. */
#define TASK_UNKNOWN INT64_MIN

/* A task that has begun to run. */
struct task {
    uint64_t id;            /* 0 if it has none */
    uint32_t region;        /* whose name is its type */
    uint32_t location;      /* where it began */
    uint32_t last_location; /* where it ended, which differs only if it was suspended */
    uint32_t parent;        /* the task that created it, or NONE */
    uint32_t creator;       /* the location that did, or NONE */
    bool has_id;
    bool finished;       /* else `end` is where its events stop */
    nanoseconds created; /* or TASK_UNKNOWN */
    /* When it had been created and all that it depends on had ended, and at most `begin`. It is
     * TASK_UNKNOWN with neither a creation nor an edge, or if it began before a selection. */
    nanoseconds ready;
    nanoseconds begin;
    nanoseconds end;
    /* Its own time: not suspended, in another task, or waiting for tasks or at a barrier. */
    nanoseconds time;
    nanoseconds critical; /* the part of that on the critical path */
};

/* Task `to` could not begin before task `from` had ended. */
struct task_edge {
    uint32_t from;
    uint32_t to;
    uint64_t bytes;
    bool critical; /* the critical path takes it */
};

/* Runs of one type on one location that were too short to be recorded one by one. */
struct folded_tasks {
    uint32_t region;
    uint32_t location;
    uint64_t count;
    nanoseconds time;
    nanoseconds begin; /* none ran outside these two */
    nanoseconds end;
};

/* A thread that ran a task, or was in a team of a rank that ran OpenMP's tasks. */
struct task_worker {
    uint32_t location;
    uint64_t count; /* of the tasks that began on it */
    nanoseconds time;
};

struct task_graph {
    ARRAY(struct task_worker) workers; /* by location */
    ARRAY(struct task) tasks;          /* by `begin`, then location */
    ARRAY(struct task_edge) edges;     /* by `to`, then `from`; no two join the same tasks */
    ARRAY(struct folded_tasks) folded;
    /* The chain with the most time in tasks, first task first. It follows edges, the creation of
     * tasks and waits for them. Empty if nothing in the trace orders the tasks. */
    ARRAY(uint32_t) critical_path;
    nanoseconds critical_length;
    uint64_t never_ran;    /* tasks that were created, or named in a dependence, only */
    uint64_t repeated_ids; /* runs whose id a finished task already had */
    uint64_t cyclic_edges; /* those that the critical path ignores, as they close a cycle */
};

/* Whether any region has ROLE_TASK. If not, the graph is empty and costs nothing. */
bool trace_has_tasks(const struct trace *trace);

/* Reads the trace's events once. Of a selection (model/selection.h) it reads those outside too, as
 * they may order its tasks. Free the graph whatever this returns. */
MUST_CHECK bool task_graph_build(struct task_graph *graph, const struct trace *trace,
                                 struct error *error);

void task_graph_free(struct task_graph *graph);
