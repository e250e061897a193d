#include "analysis/slots.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    uint8_t traits;
} named_traits[] = {
    {"MPI_Send", TRAIT_HOLDS_SEND},
    {"MPI_Send_c", TRAIT_HOLDS_SEND},
    {"MPI_Ssend", TRAIT_HOLDS_SEND},
    {"MPI_Ssend_c", TRAIT_HOLDS_SEND},
    {"MPI_Iprobe", TRAIT_POLLS},
    {"MPI_Improbe", TRAIT_POLLS},
    {"MPI_Cancel", TRAIT_CANCELS},
    {"MPI_Sendrecv", TRAIT_EXCHANGES},
    {"MPI_Sendrecv_replace", TRAIT_EXCHANGES},
};

static const uint8_t role_traits[ROLE_KINDS] = {
    [ROLE_INIT] = TRAIT_INIT,
    [ROLE_FINALIZE] = TRAIT_FINALIZE,
    [ROLE_WAIT] = TRAIT_HOLDS_SEND,
    [ROLE_TEST] = TRAIT_POLLS,
};

uint8_t *site_traits(const struct trace *trace)
{
    uint8_t *traits = NEW(uint8_t, trace->sites.count);
    for (size_t i = 0; i < trace->sites.count; i++) {
        const struct region *region = &trace->regions.items[trace->sites.items[i].region];
        if (region->paradigm == PARADIGM_OPENMP &&
            (region->role == ROLE_PARALLEL || region->role == ROLE_BARRIER ||
             region->role == ROLE_IMPLICIT_BARRIER || region->role == ROLE_TASK))
            traits[i] = TRAIT_TEAM;
        if (region->paradigm != PARADIGM_MPI)
            continue;
        traits[i] = TRAIT_MPI | role_traits[region->role];
        for (size_t k = 0; k < COUNT_OF(named_traits); k++)
            if (strcmp(region->name, named_traits[k].name) == 0)
                traits[i] |= named_traits[k].traits;
    }
    return traits;
}

enum standard_metric runtime_metric(const struct region *region)
{
    static const enum standard_metric openmp[ROLE_KINDS] = {
        [ROLE_BARRIER] = METRIC_OMP_EXPLICIT_BARRIER,
        [ROLE_IMPLICIT_BARRIER] = METRIC_OMP_IMPLICIT_BARRIER,
        [ROLE_TASK_WAIT] = METRIC_OMP_TASK_WAIT,
        [ROLE_DEPENDENCE_WAIT] = METRIC_OMP_TASK_WAIT,
        [ROLE_LOCK_WAIT] = METRIC_OMP_LOCKS,
    };
    if (region->paradigm == PARADIGM_OPENMP && openmp[region->role])
        return openmp[region->role];
    return region->role == ROLE_RUNTIME ? METRIC_TASK_RUNTIME : METRIC_COMPUTATION;
}

void slots_init(struct slots *slots)
{
    *slots = (struct slots){0};
    ARRAY_PUSH(*slots, (struct slot){.site = NONE, .parent = NONE, .path = NONE});
}

uint32_t slots_find(struct slots *slots, uint32_t parent, uint32_t site, enum path_kind kind,
                    uint8_t traits)
{
    uint64_t key = (uint64_t)parent << 34 | (uint64_t)kind << 32 | site;
    uint32_t id = map_get(&slots->by_site, key);
    if (id == NONE) {
        id = (uint32_t)slots->count;
        map_put(&slots->by_site, key, id);
        ARRAY_PUSH(*slots,
                   (struct slot){
                       .site = site, .parent = parent, .kind = (uint8_t)kind, .traits = traits});
    }
    return id;
}

void slots_free(struct slots *slots)
{
    free(slots->items);
    map_free(&slots->by_site);
}
