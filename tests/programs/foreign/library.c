/* Prints the arguments that reach it. */
#include <stdio.h>

#include "foreign.h"

int MPI_Init(int *count, char ***words)
{
    printf("init %d %d\n", *count, words != NULL);
    return 0;
}

int MPI_Sendrecv(const void *out, int out_count, long out_type, int to, int out_tag, void *in,
                 int in_count, long in_type, int from, int in_tag, long comm, void *status)
{
    printf("%s %d %ld %d %d %s %d %ld %d %d %ld %s\n", (const char *)out, out_count, out_type, to,
           out_tag, (char *)in, in_count, in_type, from, in_tag, comm, (char *)status);
    return 17;
}

int MPI_Finalize(void)
{
    return 0;
}

extern __typeof__(MPI_Init) PMPI_Init __attribute__((alias("MPI_Init")));
extern __typeof__(MPI_Sendrecv) PMPI_Sendrecv __attribute__((alias("MPI_Sendrecv")));
extern __typeof__(MPI_Finalize) PMPI_Finalize __attribute__((alias("MPI_Finalize")));
