/* A trial is a real two-rank job, recorded as a user would, for `doctor`. `calibrate` finds and
 * runs its own program in the same way. */
#pragma once

#include "keeper/launch.h"
#include "model/trace.h"

struct trial {
    struct trace *trace;  /* NULL if nothing was recorded */
    bool sound;           /* the trace is complete, of one job, and has every call */
    int status;           /* of the job; -1 if it had to be ended */
    double call_cost;     /* nanoseconds; below 0 if the program did not say */
    bool keepers_ended;   /* keepers ran to their end */
    struct buffer output; /* what the job printed */
};

/* The launcher that this machine seems to have, with options for two ranks on two nodes if there
 * are two. `name` is the user's choice, or NULL. The list ends with NULL, and is empty if there is
 * no launcher. */
char *const *trial_default_launcher(const char *name);

enum {
    TRIAL_FAMILIES = 2
};

/* Finds one of our MPI programs as built for the launcher's likeliest MPI, or with a `choice` of
 * 1 for the other. */
bool trial_find_program(char path[PATH_MAX], const struct installation *installation,
                        const char *name, const char *launcher, size_t choice);

/* Runs a command with its output in `output`. Gives its status, or -1 if it ran too long. */
MUST_CHECK bool trial_run_quietly(char **command, struct buffer *output, int *status,
                                  struct error *error);

/* Runs a probe program for each MPI that this build knows, the likeliest first, until one works.
 * The trace is made in `folder`, and is removed once it is open. */
MUST_CHECK bool trial_run(struct trial *trial, const struct installation *installation,
                          char *const *launcher, const char *folder, struct error *error);

void trial_free(struct trial *trial);
