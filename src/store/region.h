/* What kind of code a region is. The numbers are stored in traces: append, and never renumber. */
#pragma once

enum paradigm {
    PARADIGM_USER,
    PARADIGM_COMPILER,
    PARADIGM_MPI,
    PARADIGM_OPENMP,
    PARADIGM_PTHREAD,
    PARADIGM_IO,
    PARADIGM_MEMORY,
    PARADIGM_ACCELERATOR,
    PARADIGM_MEASUREMENT,
    PARADIGM_OTHER,
    PARADIGM_KINDS
};

enum role {
    ROLE_FUNCTION,
    ROLE_LOOP,
    ROLE_ARTIFICIAL,
    ROLE_INIT,     /* MPI_Init, MPI_Init_thread */
    ROLE_FINALIZE, /* MPI_Finalize */
    ROLE_POINT_TO_POINT,
    ROLE_PROBE, /* blocking or not */
    ROLE_WAIT,  /* MPI_Wait, MPI_Waitall, ... */
    ROLE_TEST,  /* MPI_Test, MPI_Testall, ... */
    ROLE_BARRIER,
    ROLE_ONE_TO_ALL,
    ROLE_ALL_TO_ONE,
    ROLE_ALL_TO_ALL, /* neighbour collectives too */
    ROLE_SCAN,
    ROLE_COMM, /* makes or frees a communicator */
    ROLE_RMA,
    ROLE_ATOMIC,
    ROLE_RMA_SYNC, /* makes, frees or synchronises a window */
    ROLE_FILE_IO,
    ROLE_FILE_METADATA,
    /* A visit is a run of a task, and the region's name is the task's type. */
    ROLE_TASK,
    ROLE_RUNTIME, /* a task runtime's own work, such as scheduling or moving data */
    /* OpenMP, whose loops are ROLE_LOOP and whose explicit barriers are ROLE_BARRIER. */
    ROLE_PARALLEL,
    ROLE_WORKSHARE, /* sections, single and the like */
    ROLE_IMPLICIT_BARRIER,
    ROLE_TASK_WAIT, /* for all children of the task */
    ROLE_TASK_GROUP,
    ROLE_DEPENDENCE_WAIT, /* for some tasks: at the end of a group, or those that it names */
    ROLE_LOCK_WAIT,       /* to get a lock, or into a critical or ordered section */
    ROLE_KINDS
};
