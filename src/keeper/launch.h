/* Starts a program with the recorder preloaded, on this node and, through a launcher, on others.
 */
#pragma once

#include <limits.h>

#include "base/error.h"

/* This executable, and the recorder that belongs to it. */
struct installation {
    char tool[PATH_MAX];
    char library[PATH_MAX];
};

MUST_CHECK bool installation_find(struct installation *installation, struct error *error);

/* Whether the program is one that starts the ranks of a job, such as mpirun. */
bool launch_is_launcher(const char *program);

/* Finds a program as a shell would. */
MUST_CHECK bool launch_find_program(const char *name, char path[PATH_MAX], struct error *error);

/* Sets the environment in which programs are recorded into `trace`. */
void launch_preload(const struct installation *installation, const char *trace);

/* Open MPI's launcher does not take the environment to other nodes. This makes it start each rank
 * through `ranktrace rank WORD PROGRAM...`, where WORD stands for the trace. */
void launch_arrange_agent(const struct installation *installation, const char *trace);

/* That command. Returns only on failure. */
void launch_as_agent(const char *word, char **command, struct error *error);

/* Whether `record --libomp` can work on this node. */
MUST_CHECK bool launch_check_libomp(struct error *error);
