/* The communicators, windows and files that the process has open, by handle. */
#pragma once

#include "base/map.h"
#include "store/definition.h"

struct comm_facts {
    uint32_t id; /* NONE for a handle that is not known */
    int32_t rank;
    int32_t size;
    int32_t remote_size; /* 0 but for an intercommunicator */
};

#define UNKNOWN_COMM ((struct comm_facts){.id = NONE})

/* Changes whenever a handle loses its meaning. Never 0. */
extern uint64_t comms_generation HIDDEN;

/* Handles are small numbers or addresses, so the top bits are free. */
static inline uint64_t comm_key(enum comm_kind kind, uintptr_t handle)
{
    return handle ^ (uint64_t)kind << 62;
}

struct comm_facts comms_find(uint64_t key);

/* Numbers and defines a new one, whose handle replaces any earlier meaning. `definition` lacks
 * only its id. */
struct comm_facts comms_add(uint64_t key, struct comm_definition definition);

/* Counts one more call that makes children of it, and returns how many came before. */
int64_t comms_next_child(uint64_t key);

/* Forgets a handle, if it still means the communicator with this id. */
void comms_remove(uint64_t key, uint32_t id);
