/* A job is a child process that gets the signals meant for this one. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "base/units.h"

struct job {
    pid_t pid;
    bool is_rank;
    bool ended;
    int wait_status;
    sigset_t earlier_mask;
};

/* With `is_rank`, this process stands in for one that a launcher started: killing it kills the
 * child too, and the launcher's signals, which go to both, are not passed on. */
MUST_CHECK bool job_start(struct job *job, char **command, bool is_rank, struct error *error);

/* Waits for its end for at most `time`, passing signals on. True once it has ended. */
bool job_wait(struct job *job, nanoseconds time);

/* Its exit status, or 128 plus the signal that ended it. */
int job_status(const struct job *job);

/* If a signal ended it, ends this process with the same. */
void job_share_fate(const struct job *job);
