#include "probe/probe.h"

#include <mpi.h>
#include <stdio.h>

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

int main(int count, char **words)
{
    int rank;
    int size;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int i = 0; i < PROBE_MESSAGES && size > 1; i++)
        MPI_Sendrecv_replace(&count, 1, MPI_INT, (rank + 1) % size, 0, (rank + size - 1) % size, 0,
                             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 0)
        printf(PROBE_COST "%.1f\n", (time_a_call(1) - time_a_call(0)) * 1e9);
    MPI_Finalize();
    return 0;
}
