/* Calls MPI from the callback that runs as MPI_Finalize begins, and broadcasts with the
 * large-count function if it finds one at run time. Prints what it received. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

static int shut_down(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    int rank, token = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Sendrecv_replace(&token, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    return MPI_SUCCESS;
}

int main(int count, char **words)
{
    int rank, key;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, shut_down, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);

    int numbers[] = {rank + 5, rank + 6, rank + 7};
    int (*large)(void *, MPI_Count, MPI_Datatype, int, MPI_Comm) =
        dlsym(RTLD_DEFAULT, "MPI_Bcast_c");
    if (large)
        large(numbers, 3, MPI_INT, 0, MPI_COMM_WORLD);
    else
        MPI_Bcast(numbers, 3, MPI_INT, 0, MPI_COMM_WORLD);
    printf("%d\n", numbers[2]);
    return MPI_Finalize();
}
