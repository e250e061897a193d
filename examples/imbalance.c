/* A planted fault: rank 2 has three times the work of the others, who wait for it in every step.
 *
 *     mpirun -n 4 ./imbalance
 */
#include <mpi.h>

#include "work.h"

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 10; step++) {
        double energy = rank;
        work_for(rank == 2 ? 60 : 20);
        MPI_Allreduce(MPI_IN_PLACE, &energy, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
