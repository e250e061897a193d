#include <stddef.h>

#include "base/map.h"
#include "record/attributes.h"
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
    for (uint32_t at = (uint32_t)(key * HASH_MULTIPLIER >> (64 - SPOT_BITS));;
         at = (at + 1) % MOST_SPOTS) {
        uint64_t found = SHARED_LOAD(spots[at].key);
        if (!found && at) {
            if (address && SHARED_LOAD(spot_count) >= MOST_SPOTS / 2)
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
    return (enum construct)((SHARED_LOAD(spots[spot].key) >> CONSTRUCT_SHIFT) - 1);
}

const void *spot_address(uint32_t spot)
{
    uintptr_t address = SHARED_LOAD(spots[spot].key) & (((uint64_t)1 << CONSTRUCT_SHIFT) - 1);
    return (const void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

uint32_t spot_region(uint32_t spot)
{
    static uint32_t handles[CONSTRUCTS];
    enum construct construct = spot_construct(spot);
    uint32_t handle = SHARED_LOAD(handles[construct]);
    if (UNLIKELY(!handle)) {
        handle = regions_define(regions[construct].name, NULL, 0, PARADIGM_OPENMP,
                                regions[construct].role);
        SHARED_STORE(handles[construct], handle);
    }
    return handle;
}

bool spot_is_throttled(uint32_t spot)
{
    return SHARED_LOAD(spots[spot].throttled);
}

void spot_review(uint32_t spot, uint32_t visits, uint32_t cuts, nanoseconds span)
{
    if (2 * cuts > visits) {
        SHARED_STORE(spots[spot].exempt, true);
        SHARED_STORE(spots[spot].throttled, false);
    }
    if (spot_is_throttled(spot) || SHARED_LOAD(spots[spot].exempt) || !regions_may_throttle())
        return;
    if (SHARED_LOAD(spots[spot].visits) < VISITS_KEPT)
        __atomic_fetch_add(&spots[spot].visits, visits, __ATOMIC_RELAXED);
    else if (span < visits * SHORTEST_PERIOD)
        SHARED_STORE(spots[spot].throttled, true);
}
