#include <stddef.h>

#include "record/openmp/constructs.h"
#include "record/regions.h"

/* A spot is throttled once it has had this many visits, if a thread comes this often. */
#define VISITS_KEPT 100000
#define SHORTEST_PERIOD (50 * MICROSECOND)

/* The reader adds the place to these names, which are Score-P's where it has one. */
static const struct {
    const char *name;
    enum role role;
} regions[CONSTRUCTS] = {
    [CONSTRUCT_PARALLEL] = {"!$omp parallel", ROLE_PARALLEL},
    [CONSTRUCT_TASK] = {"!$omp task", ROLE_TASK},
    [CONSTRUCT_LOOP] = {"!$omp for", ROLE_LOOP},
    [CONSTRUCT_SECTIONS] = {"!$omp sections", ROLE_WORKSHARE},
    [CONSTRUCT_WORKSHARE] = {"!$omp workshare", ROLE_WORKSHARE},
    [CONSTRUCT_TASK_LOOP] = {"!$omp taskloop", ROLE_WORKSHARE},
    [CONSTRUCT_BARRIER] = {"!$omp barrier", ROLE_BARRIER},
    [CONSTRUCT_IMPLICIT_BARRIER] = {"!$omp implicit barrier", ROLE_IMPLICIT_BARRIER},
    [CONSTRUCT_TASK_WAIT] = {"!$omp taskwait", ROLE_TASK_WAIT},
    [CONSTRUCT_DEPENDENCE_WAIT] = {"!$omp taskwait depend", ROLE_DEPENDENCE_WAIT},
    [CONSTRUCT_TASK_GROUP] = {"!$omp taskgroup", ROLE_TASK_GROUP},
    [CONSTRUCT_GROUP_WAIT] = {"!$omp taskgroup wait", ROLE_DEPENDENCE_WAIT},
    [CONSTRUCT_CRITICAL] = {"!$omp critical", ROLE_LOCK_WAIT},
    [CONSTRUCT_ORDERED] = {"!$omp ordered", ROLE_LOCK_WAIT},
    [CONSTRUCT_LOCK] = {"omp_set_lock", ROLE_LOCK_WAIT},
};

enum {
    CONSTRUCT_SHIFT = 56
};

static struct spot {
    uint64_t key; /* 0 while it is free */
    uint32_t visits;
    bool throttled;
    bool exempt;
} spots[MOST_SPOTS];

static uint32_t spot_count;

uint32_t spot_find(enum construct construct, const void *address)
{
    uint64_t key = (uintptr_t)address | ((uint64_t)construct + 1) << CONSTRUCT_SHIFT;
    for (uint32_t at = (uint32_t)(key * 0x9e3779b97f4a7c15U >> (64 - SPOT_BITS));;
         at = (at + 1) % MOST_SPOTS) {
        uint64_t found = __atomic_load_n(&spots[at].key, __ATOMIC_RELAXED);
        if (!found && at) {
            if (address && __atomic_load_n(&spot_count, __ATOMIC_RELAXED) >= MOST_SPOTS / 2)
                return spot_find(construct, NULL);
            if (__atomic_compare_exchange_n(&spots[at].key, &found, key, false, __ATOMIC_RELAXED,
                                            __ATOMIC_RELAXED)) {
                __atomic_fetch_add(&spot_count, 1, __ATOMIC_RELAXED);
                return at;
            }
        }
        if (found == key)
            return at;
    }
}

enum construct spot_construct(uint32_t spot)
{
    return (enum construct)((spots[spot].key >> CONSTRUCT_SHIFT) - 1);
}

const void *spot_address(uint32_t spot)
{
    uintptr_t address = spots[spot].key & (((uint64_t)1 << CONSTRUCT_SHIFT) - 1);
    return (const void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

uint32_t spot_region(uint32_t spot)
{
    static uint32_t handles[CONSTRUCTS];
    enum construct construct = spot_construct(spot);
    uint32_t handle = __atomic_load_n(&handles[construct], __ATOMIC_RELAXED);
    if (UNLIKELY(!handle)) {
        handle = regions_define(regions[construct].name, NULL, 0, PARADIGM_OPENMP,
                                regions[construct].role);
        __atomic_store_n(&handles[construct], handle, __ATOMIC_RELAXED);
    }
    return handle;
}

bool spot_is_throttled(uint32_t spot)
{
    return __atomic_load_n(&spots[spot].throttled, __ATOMIC_RELAXED);
}

void spot_review(uint32_t spot, uint32_t visits, uint32_t cuts, nanoseconds span)
{
    if (2 * cuts > visits) {
        __atomic_store_n(&spots[spot].exempt, true, __ATOMIC_RELAXED);
        __atomic_store_n(&spots[spot].throttled, false, __ATOMIC_RELAXED);
    }
    if (spot_is_throttled(spot) || __atomic_load_n(&spots[spot].exempt, __ATOMIC_RELAXED) ||
        !regions_may_throttle())
        return;
    if (__atomic_load_n(&spots[spot].visits, __ATOMIC_RELAXED) < VISITS_KEPT)
        __atomic_fetch_add(&spots[spot].visits, visits, __ATOMIC_RELAXED);
    else if (span < visits * SHORTEST_PERIOD)
        __atomic_store_n(&spots[spot].throttled, true, __ATOMIC_RELAXED);
}
