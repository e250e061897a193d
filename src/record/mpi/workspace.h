/* What a thread keeps between its MPI calls, to spare itself locks and allocations. */
#pragma once

#include <stdlib.h>

#include "base/bytes.h"
#include "record/mpi/comms.h"
#include "store/stencil.h"

enum {
    CACHED_COMMS = 8,
    CACHED_TYPES = 16,
    SHORTCUT_BITS = 8
};

/* What makes two calls the same but for their times, sizes and requests. */
struct signature {
    uint64_t site;    /* see site_key */
    uint64_t comm;    /* a handle; for a wait, what the request does and where */
    uint64_t type;    /* a handle, if the size is worked out from it */
    uint64_t address; /* peer and tag */
};

/* All that the recorder would look up and encode for a signature. See abi/shortcuts.c. */
struct shortcut {
    struct signature signature;
    uint64_t stamp;
    uint64_t unit; /* bytes for each item of the count */
    uint32_t site;
    uint32_t tally;
    struct await await;
    struct stencil stencil;
    uint64_t candidate; /* the hash of the last signature that missed here */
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
    struct shortcut shortcuts[1 << SHORTCUT_BITS];
};

static inline void workspace_free(struct workspace *workspace)
{
    buffer_free(&workspace->claimed);
    buffer_free(&workspace->statuses);
}
