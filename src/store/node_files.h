/* The names of the files that a node has in a trace. Nothing here ends the process. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"

/* The files of a node are STEM followed by these. */
#define DATA_SUFFIX ".data"     /* events, and a second copy of all else */
#define DEFS_SUFFIX ".defs"     /* definitions and states */
#define LIVE_SUFFIX ".live"     /* journals */
#define TAIL_SUFFIX ".tail"     /* the keeper's latest copies of the journals */
#define KEEPER_SUFFIX ".keeper" /* there while a keeper runs */

/* The two that stay. */
enum node_file {
    NODE_DATA,
    NODE_DEFS,
    NODE_FILES
};

static inline const char *node_file_suffix(enum node_file file)
{
    return file == NODE_DATA ? DATA_SUFFIX : DEFS_SUFFIX;
}

/* The path of one of this host's files in a folder. `generation` counts the times that the host
 * began to record, from 1. */
MUST_CHECK bool node_file_path(char path[PATH_MAX], const char *folder, uint32_t generation,
                               const char *suffix);

/* Whether a file whose name ends like a node's is ours. A job may write its own beside them. */
bool node_file_is_ours(const char *path);
