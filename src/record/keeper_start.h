/* Starts the node's keeper so that the program cannot notice: it is no child of the program, sends
 * it no SIGCHLD, and holds none of its streams open. */
#pragma once

#include "store/live.h"

/* Hands `live_file` over to the keeper, and closes it. On failure errno says why. */
MUST_CHECK bool keeper_start(const struct settings *settings, const char *trace,
                             const struct live_header *header, int live_file);
