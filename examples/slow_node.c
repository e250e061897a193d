/* A planted fault: on the named host, everything takes twice as long.
 *
 *     mpirun -n 8 --host n1:4,n2:4 ./slow_node n2
 */
#include <mpi.h>
#include <string.h>
#include <unistd.h>

#include "work.h"

int main(int argc, char **argv)
{
    char host[256] = "";
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    gethostname(host, sizeof host - 1);
    long slowness = argc > 1 && strcmp(host, argv[1]) == 0 ? 2 : 1;
    for (int step = 0; step < 10; step++) {
        double mine = rank, theirs;
        work_for(15 * slowness);
        MPI_Sendrecv(&mine, 1, MPI_DOUBLE, (rank + 1) % size, 0, &theirs, 1, MPI_DOUBLE,
                     (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        work_for(10 * slowness);
        MPI_Allreduce(MPI_IN_PLACE, &theirs, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
