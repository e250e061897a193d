/* A coupled job: a model, and I/O servers that are idle nearly all the time, as they should be.
 * The planted fault is in the model, whose rank 1 has twice the work of the others.
 *
 *     mpirun -n 3 ./coupled_model : -n 2 ./coupled_server
 */
#include "coupled.h"
#include "work.h"

int main(int argc, char **argv)
{
    static double field[FIELD_SIZE];
    MPI_Init(&argc, &argv);
    struct coupling coupling = couple(0);
    int server =
        coupling.servers ? coupling.models + coupling.rank % coupling.servers : MPI_PROC_NULL;
    for (int output = 0; output < OUTPUTS; output++) {
        for (int step = 0; step < 4; step++) {
            work_for(coupling.rank == 1 ? 50 : 25);
            MPI_Allreduce(MPI_IN_PLACE, field, 1, MPI_DOUBLE, MPI_MAX, coupling.own);
        }
        MPI_Send(field, FIELD_SIZE, MPI_DOUBLE, server, 0, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
