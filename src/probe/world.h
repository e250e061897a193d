/* How the programs of this folder begin. */
#pragma once

#include <mpi.h>

struct world {
    int rank;
    int size;
};

static inline struct world world_join(void)
{
    struct world world;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world.size);
    return world;
}
