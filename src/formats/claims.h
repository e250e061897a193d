/* How much a file may claim. Threads and members take memory before any event shows that they are
 * real, so a small file may not claim many, and no file more than the memory holds. */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum {
    MOST_THREADS_OF_A_FILE = 1 << 22
};

/* Threads, processes or nodes. */
MUST_CHECK bool claims_check_threads(uint64_t count, uint64_t file_bytes, struct error *error);

/* The members of all communicators and the coordinates of all topologies, together. */
MUST_CHECK bool claims_check_members(uint64_t count, uint64_t file_bytes, struct error *error);
