#include <stdio.h>

#include "foreign.h"

int main(int count, char **words)
{
    MPI_Init(&count, &words);
    printf("result %d\n", MPI_Sendrecv("out", 1, 20000000000, 3, 4, "in", 5, 60000000000, 7, 8,
                                       90000000000, "status"));
    return MPI_Finalize();
}
