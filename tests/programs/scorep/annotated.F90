! Does what annotated.c does: with Score-P's macros, or if OWN_MODULE is defined, with our module.
#include "scorep/SCOREP_User.inc"

subroutine sweep(step)
    use mpi
#ifdef OWN_MODULE
    use ranktrace
#endif
    implicit none
    integer*8 :: step
    integer :: status
    SCOREP_USER_FUNC_DEFINE()
    SCOREP_USER_PARAMETER_DEFINE(number)
    SCOREP_USER_FUNC_BEGIN("sweep")
    SCOREP_USER_PARAMETER_INT64(number, "step", step)
#ifdef OWN_MODULE
    call ranktrace_begin("sweep   ")
    call ranktrace_counter_int64(ranktrace_counter_define("step", "", RANKTRACE_INT64), step)
#endif
    call MPI_Barrier(MPI_COMM_WORLD, status)
#ifdef OWN_MODULE
    call ranktrace_end("sweep")
#endif
    SCOREP_USER_FUNC_END()
end subroutine

#ifndef OWN_MODULE
subroutine run(rank, paused, on)
    implicit none
    integer :: rank, place(2)
    logical :: paused, on
    integer*8 :: step
    SCOREP_USER_REGION_DEFINE(loop)
    SCOREP_USER_GLOBAL_REGION_DEFINE(shared)
    SCOREP_USER_METRIC_LOCAL(residual)
    SCOREP_USER_METRIC_LOCAL(cells)
    SCOREP_USER_CARTESIAN_TOPOLOGY_DEFINE(grid)
    SCOREP_RECORDING_OFF()
    SCOREP_RECORDING_IS_ON(on)
    paused = .not. on
    call sweep(-1_8)
    SCOREP_RECORDING_ON()
    SCOREP_RECORDING_IS_ON(on)
    place = [2 - rank, rank]
    SCOREP_USER_CARTESIAN_TOPOLOGY_CREATE(grid, "mesh", 2)
    SCOREP_USER_CARTESIAN_TOPOLOGY_ADD_DIM(grid, 3, 0, "x")
    SCOREP_USER_CARTESIAN_TOPOLOGY_ADD_DIM(grid, 2, 1, "y")
    SCOREP_USER_CARTESIAN_TOPOLOGY_INIT(grid)
    SCOREP_USER_CARTESIAN_TOPOLOGY_SET_COORDS(grid, 2, place)
    SCOREP_USER_METRIC_INIT(residual, "residual", "m", SCOREP_USER_METRIC_TYPE_DOUBLE, 0)
    SCOREP_USER_METRIC_INIT(cells, "cells", "", SCOREP_USER_METRIC_TYPE_INT64, 1)
    SCOREP_USER_REGION_INIT(shared, "update", SCOREP_USER_REGION_TYPE_COMMON)
    SCOREP_USER_REGION_BY_NAME_BEGIN("TRACER_WallTime_all", SCOREP_USER_REGION_TYPE_COMMON)
    do step = 0, 2
        SCOREP_USER_OA_PHASE_BEGIN(loop, "TRACER_Loop  ", SCOREP_USER_REGION_TYPE_LOOP)
        call sweep(step)
        SCOREP_USER_REGION_ENTER(shared)
        SCOREP_USER_METRIC_DOUBLE(residual, 0.5d0 * step)
        SCOREP_USER_METRIC_INT64(cells, -step)
        SCOREP_USER_REGION_END(shared)
        SCOREP_USER_OA_PHASE_END(loop)
    end do
    SCOREP_USER_REGION_BY_NAME_END("TRACER_WallTime_all")
end subroutine
#else
subroutine run(rank, paused, on)
    use ranktrace
    implicit none
    integer :: rank
    logical :: paused, on
    integer*8 :: step
    integer(ranktrace_handle) :: loop, residual, cells
    call ranktrace_recording_off()
    paused = .not. ranktrace_recording_is_on()
    call sweep(-1_8)
    call ranktrace_recording_on()
    on = ranktrace_recording_is_on()
    call ranktrace_topology("mesh", [3, 2], [2 - rank, rank], [.false., .true.], ["x", "y"])
    residual = ranktrace_counter_define("residual", "m", RANKTRACE_DOUBLE)
    cells = ranktrace_counter_define("cells", "", RANKTRACE_INT64)
    loop = ranktrace_region_define("TRACER_Loop", RANKTRACE_LOOP)
    call ranktrace_phase_begin("TRACER_WallTime_all")
    do step = 0, 2
        call ranktrace_region_begin(loop)
        call sweep(step)
        call ranktrace_task_submit(3 * rank + step + 1)
        if (step > 0) call ranktrace_task_depends(3 * rank + step + 1, 3 * rank + step, 8_8)
        call ranktrace_task_begin("update", 3 * rank + step + 1)
        call ranktrace_counter_double(residual, 0.5d0 * step)
        call ranktrace_counter_int64(cells, -step)
        call ranktrace_task_end()
        call ranktrace_region_end(loop)
    end do
    call ranktrace_phase_end()
end subroutine
#endif

program annotated
    use mpi
    implicit none
    integer :: rank, status
    logical :: paused, on
    call MPI_Init(status)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, status)
    call run(rank, paused, on)
    print '(a, i1, a, i1)', "paused=", merge(1, 0, paused), " on=", merge(1, 0, on)
    call MPI_Finalize(status)
end program
