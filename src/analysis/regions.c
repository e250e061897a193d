#include "analysis/regions.h"

#include <string.h>

#include "base/file.h"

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
    {"MPI_Sendrecv_c", TRAIT_EXCHANGES},
    {"MPI_Sendrecv_replace", TRAIT_EXCHANGES},
    {"MPI_Sendrecv_replace_c", TRAIT_EXCHANGES},
};

static const uint8_t role_traits[ROLE_KINDS] = {
    [ROLE_INIT] = TRAIT_INIT,
    [ROLE_FINALIZE] = TRAIT_FINALIZE,
    [ROLE_WAIT] = TRAIT_HOLDS_SEND,
    [ROLE_TEST] = TRAIT_POLLS,
};

bool region_is_mpi_call(const struct region *region)
{
    return region->paradigm == PARADIGM_MPI && strcmp(region->name, "PARALLEL") != 0;
}

uint8_t *site_traits(const struct trace *trace)
{
    uint8_t *traits = NEW(uint8_t, trace->sites.count);
    for (size_t i = 0; i < trace->sites.count; i++) {
        const struct region *region = &trace->regions.items[trace->sites.items[i].region];
        if (region->paradigm == PARADIGM_OPENMP &&
            (region->role == ROLE_PARALLEL || region->role == ROLE_BARRIER ||
             region->role == ROLE_IMPLICIT_BARRIER || region->role == ROLE_TASK))
            traits[i] = TRAIT_TEAM;
        if (!region_is_mpi_call(region))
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

static const enum standard_metric role_metrics[ROLE_KINDS] = {
    [ROLE_FUNCTION] = METRIC_MPI_MANAGEMENT,
    [ROLE_LOOP] = METRIC_MPI_MANAGEMENT,
    [ROLE_ARTIFICIAL] = METRIC_MPI_MANAGEMENT,
    [ROLE_INIT] = METRIC_MPI_INIT_EXIT,
    [ROLE_FINALIZE] = METRIC_MPI_INIT_EXIT,
    [ROLE_POINT_TO_POINT] = METRIC_MPI_POINT_TO_POINT,
    [ROLE_PROBE] = METRIC_MPI_POINT_TO_POINT,
    [ROLE_WAIT] = METRIC_MPI_POINT_TO_POINT,
    [ROLE_TEST] = METRIC_MPI_POINT_TO_POINT,
    [ROLE_BARRIER] = METRIC_MPI_BARRIER,
    [ROLE_ONE_TO_ALL] = METRIC_MPI_COLLECTIVE,
    [ROLE_ALL_TO_ONE] = METRIC_MPI_COLLECTIVE,
    [ROLE_ALL_TO_ALL] = METRIC_MPI_COLLECTIVE,
    [ROLE_SCAN] = METRIC_MPI_COLLECTIVE,
    [ROLE_COMM] = METRIC_MPI_MANAGE_COMM,
    [ROLE_RMA] = METRIC_MPI_ONE_SIDED,
    [ROLE_ATOMIC] = METRIC_MPI_ONE_SIDED,
    [ROLE_RMA_SYNC] = METRIC_MPI_WINDOW_SYNC,
    [ROLE_FILE_IO] = METRIC_MPI_IO,
    [ROLE_FILE_METADATA] = METRIC_MPI_MANAGE_FILE,
};

enum standard_metric region_time_metric(const struct region *region)
{
    if (region_is_mpi_call(region))
        return role_metrics[region->role];
    return region->paradigm == PARADIGM_MEASUREMENT ? METRIC_OVERHEAD : runtime_metric(region);
}

const char *program_name(const struct trace *trace, uint32_t rank, const char *unknown)
{
    const char *path =
        rank < trace->ranks.count ? rank_property(&trace->ranks.items[rank], "executable") : NULL;
    return path && path[0] ? path_name(path) : unknown;
}
