/* What a process can learn of its place from its host and its launcher, without MPI. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/bytes.h"

struct host_name {
    char text[72];
};

struct host_name host_name(void);

/* The same, made safe to be part of a file's name. */
struct host_name host_file_name(void);

/* What the launcher says of this process. */
struct placement {
    int64_t rank; /* -1 if no launcher started it */
    int64_t size; /* -1 if not told */
};

struct placement launcher_placement(void);

/* A number that the processes of one launch share, and other launches do not. */
int64_t launcher_step(void);

/* Whether this process is a task of a Slurm job step, rather than of the batch script. */
bool launcher_is_slurm_step(void);

/* Folds a text into a digest. */
uint64_t text_digest(uint64_t digest, const char *text);

/* Ends the name of a file that is not yet whole. */
#define MOVING_SUFFIX ".moving"

/* Writes a file that processes on several hosts may write at once, with equal contents. It
 * appears whole or not at all. On failure errno says why. */
MUST_CHECK bool host_publish(const char *path, const struct buffer *contents);
