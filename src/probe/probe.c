#include "probe/probe.h"

#include <mpi.h>
#include <stdio.h>

#include "probe/world.h"

enum {
    ROUNDS = 5,
    CALLS = 8192 /* a round: enough to include sealing */
};

/* The quickest round counts, as the others were disturbed. */
static double time_a_call(int recorded)
{
    double best = 1;
    for (int round = 0; round < ROUNDS; round++) {
        double start = MPI_Wtime();
        for (int i = 0; i < CALLS; i++) {
            if (recorded)
                MPI_Send(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
            else
                PMPI_Send(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
        }
        double each = (MPI_Wtime() - start) / CALLS;
        best = each < best ? each : best;
    }
    return best;
}

int main(void)
{
    struct world world = world_join();
    int next = (world.rank + 1) % world.size;
    int previous = (world.rank + world.size - 1) % world.size;
    for (int i = 0, token = 0; i < PROBE_MESSAGES && world.size > 1; i++)
        MPI_Sendrecv_replace(&token, 1, MPI_INT, next, 0, previous, 0, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
    if (world.rank == 0)
        printf(PROBE_COST "%.1f\n", (time_a_call(1) - time_a_call(0)) * 1e9);
    MPI_Finalize();
    return 0;
}
