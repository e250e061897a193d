/* A planted fault: pairs of ranks pass an array to and fro in one message a number.
 *
 *     mpirun -n 2 ./tiny_messages
 */
#include <mpi.h>

enum {
    NUMBERS = 5000
};

int main(int argc, char **argv)
{
    static double numbers[NUMBERS];
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int partner = (rank ^ 1) < size ? rank ^ 1 : MPI_PROC_NULL;
    for (int step = 0; step < 40; step++) {
        for (int i = 0; i < NUMBERS; i++) {
            if (rank % 2 == step % 2)
                MPI_Send(&numbers[i], 1, MPI_DOUBLE, partner, 0, MPI_COMM_WORLD);
            else
                MPI_Recv(&numbers[i], 1, MPI_DOUBLE, partner, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
        }
    }
    MPI_Finalize();
    return 0;
}
