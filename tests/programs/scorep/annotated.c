/* Uses each of Score-P's macros, with and without a semicolon. It is C and C++. */
#include <mpi.h>
#include <stdio.h>

#include <scorep/SCOREP_User.h>

SCOREP_USER_GLOBAL_REGION_DEFINE(shared)
SCOREP_USER_METRIC_GLOBAL(cells)

/* clang-format off */
static __attribute__((noinline)) void sweep(int step)
{
    SCOREP_USER_FUNC_DEFINE()
    SCOREP_USER_FUNC_BEGIN()
    SCOREP_USER_PARAMETER_INT64("step", step)
    SCOREP_USER_PARAMETER_STRING("method", "jacobi")
    MPI_Barrier(MPI_COMM_WORLD);
    SCOREP_USER_FUNC_END()
    (void)step;
}

int main(int count, char **words)
{
    SCOREP_USER_REGION_DEFINE(loop);
    SCOREP_USER_METRIC_LOCAL(residual);
    SCOREP_USER_CARTESIAN_TOPOLOGY_DEFINE(grid);
    SCOREP_USER_REWIND_DEFINE(attempt);
    int rank;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    SCOREP_RECORDING_OFF();
    printf("paused=%d ", !SCOREP_RECORDING_IS_ON());
    sweep(-1);
    SCOREP_RECORDING_ON();
    printf("on=%d\n", SCOREP_RECORDING_IS_ON());

    SCOREP_USER_CARTESIAN_TOPOLOGY_CREATE(grid, "mesh", 2);
    SCOREP_USER_CARTESIAN_TOPOLOGY_ADD_DIM(grid, 3, 0, "x");
    SCOREP_USER_CARTESIAN_TOPOLOGY_ADD_DIM(grid, 2, 1, "y");
    SCOREP_USER_CARTESIAN_TOPOLOGY_INIT(grid);
    SCOREP_USER_CARTESIAN_TOPOLOGY_SET_COORDS(grid, 2, 2 - rank, rank);

    SCOREP_USER_METRIC_INIT(residual, "residual", "m", SCOREP_USER_METRIC_TYPE_DOUBLE, SCOREP_USER_METRIC_CONTEXT_GLOBAL)
    SCOREP_USER_METRIC_INIT(cells, "cells", "", SCOREP_USER_METRIC_TYPE_INT64, SCOREP_USER_METRIC_CONTEXT_CALLPATH)
    SCOREP_USER_REGION_INIT(shared, "update", SCOREP_USER_REGION_TYPE_COMMON)
    SCOREP_USER_REGION_BY_NAME_BEGIN("TRACER_WallTime_all", SCOREP_USER_REGION_TYPE_COMMON);
    for (int step = 0; step < 3; step++) {
        SCOREP_USER_OA_PHASE_BEGIN(loop, "TRACER_Loop", SCOREP_USER_REGION_TYPE_LOOP);
        SCOREP_USER_REWIND_POINT(attempt, "attempt");
        sweep(step);
        SCOREP_USER_REWIND_CHECK(attempt, 0);
        SCOREP_USER_REGION_ENTER(shared);
        SCOREP_USER_METRIC_DOUBLE(residual, 0.5 * step);
        SCOREP_USER_METRIC_INT64(cells, -step);
        SCOREP_USER_REGION_END(shared);
        SCOREP_USER_OA_PHASE_END(loop);
    }
    SCOREP_USER_REGION_BY_NAME_END("TRACER_WallTime_all");
#ifdef __cplusplus
    {
        SCOREP_USER_REGION("scope", SCOREP_USER_REGION_TYPE_PHASE)
    }
#endif
    MPI_Finalize();
    return 0;
}
/* clang-format on */
