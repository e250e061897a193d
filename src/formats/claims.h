/* How much a file may claim. Threads and members take memory before any event shows that they are
 * real, so a small file may not claim many. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Threads, processes or nodes. */
MUST_CHECK bool claims_check_threads(uint64_t count, uint64_t file_bytes, struct error *error);

/* The members of all communicators and the coordinates of all topologies, together. */
MUST_CHECK bool claims_check_members(uint64_t count, uint64_t file_bytes, struct error *error);
