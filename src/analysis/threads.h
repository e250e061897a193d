/* How OpenMP's threads spent their time, and POP's hybrid efficiencies. It works on any profile.
 * Times are in seconds, summed over the threads of teams. See docs/tasks.md. */
#pragma once

#include "analysis/breakdown.h"

struct thread_use {
    uint32_t threads; /* 0 if no rank uses OpenMP; then all else is zero too */
    double useful;
    double in_tasks; /* the part of `useful` in OpenMP's tasks */
    double explicit_barrier_wait;
    double implicit_barrier_wait;
    double task_wait;
    double lock_wait;
    double runtime; /* the rest of the time in barriers, and in a task runtime's phases */
    double idle;    /* outside parallel regions, over the whole run */
    /* Within the efficiency's interval: threads times its length, and what is lost to serial code
     * outside MPI and to waiting at barriers or for tasks. */
    double budget;
    double serial_loss;
    double waiting_loss;
    /* parallel = mpi * openmp, and openmp = serial * load_balance * scheduling. */
    double parallel;
    double mpi;
    double openmp;
    double serial;
    double load_balance;
    double scheduling;
};

struct thread_use thread_use_measure(const struct breakdown *breakdown,
                                     const struct component *component);

/* For each call path, whether it is, or lies below, a region with this role. The caller frees. */
bool *paths_within(const struct profile *profile, enum role role);
