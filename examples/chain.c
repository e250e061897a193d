/* A planted fault: each rank starts its work only when the one before it has finished. All have
 * the same amount of work, and yet only one works at a time.
 *
 *     mpirun -n 4 ./chain
 */
#include <mpi.h>

#include "work.h"

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int sweep = 0; sweep < 8; sweep++) {
        double edge = 0;
        if (rank > 0)
            MPI_Recv(&edge, 1, MPI_DOUBLE, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        work_for(20);
        if (rank < size - 1)
            MPI_Send(&edge, 1, MPI_DOUBLE, rank + 1, 0, MPI_COMM_WORLD);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
