/* What a thread keeps between its MPI calls, to spare itself locks and allocations. */
#pragma once

#include <stdlib.h>

#include "base/bytes.h"
#include "record/mpi/comms.h"

enum {
    CACHED_COMMS = 8,
    CACHED_TYPES = 16
};

struct workspace {
    struct cached_comm {
        uint64_t key; /* see comm_key */
        uint64_t generation;
        struct comm_facts facts;
    } comms[CACHED_COMMS];
    struct cached_type {
        uintptr_t handle;
        int64_t size; /* -1 for a derived type, whose handle may come to mean another */
    } types[CACHED_TYPES];
    struct buffer claimed; /* struct request *, one for each handle given to the present call */
    struct buffer statuses;
};

static inline void workspace_free(struct workspace *workspace)
{
    buffer_free(&workspace->claimed);
    buffer_free(&workspace->statuses);
}
