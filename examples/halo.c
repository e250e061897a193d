/* Heat spreads over a plate that is cut into strips, one for each rank. Nothing is wrong with this
 * program: all strips are the same size, and their edges travel while the insides are computed.
 *
 *     mpirun -n 2 ./halo [STEPS [ROWS]]
 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_ROWS = 1500, /* of one strip, without the two that belong to its neighbours */
    COLUMNS = 400,
    STEPS_BETWEEN_CHECKS = 20
};

typedef double row[COLUMNS];

/* Returns the sum of the squared changes. */
static double relax(row *old, row *new, int first, int last)
{
    double change = 0;
    for (int i = first; i <= last; i++) {
        for (int j = 1; j < COLUMNS - 1; j++) {
            new[i][j] = (old[i - 1][j] + old[i + 1][j] + old[i][j - 1] + old[i][j + 1]) / 4;
            change += (new[i][j] - old[i][j]) * (new[i][j] - old[i][j]);
        }
    }
    return change;
}

static double step(row *old, row *new, int rows, MPI_Comm strips)
{
    int above, below;
    MPI_Request requests[4];
    MPI_Status statuses[4];
    MPI_Cart_shift(strips, 0, 1, &above, &below);
    MPI_Irecv(old[0], COLUMNS, MPI_DOUBLE, above, 0, strips, &requests[0]);
    MPI_Irecv(old[rows + 1], COLUMNS, MPI_DOUBLE, below, 1, strips, &requests[1]);
    MPI_Isend(old[1], COLUMNS, MPI_DOUBLE, above, 1, strips, &requests[2]);
    MPI_Isend(old[rows], COLUMNS, MPI_DOUBLE, below, 0, strips, &requests[3]);
    double change = relax(old, new, 2, rows - 1);
    MPI_Waitall(4, requests, statuses);
    return change + relax(old, new, 1, 1) + relax(old, new, rows, rows);
}

int main(int argc, char **argv)
{
    static row plates[2][MOST_ROWS + 2];
    int rank, size, periodic = 0;
    MPI_Comm strips;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &periodic, 0, &strips);
    MPI_Comm_rank(strips, &rank);
    long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
    long rows = argc > 2 ? strtol(argv[2], NULL, 10) : MOST_ROWS;
    rows = rows < 2 || rows > MOST_ROWS ? MOST_ROWS : rows;

    /* The left edge is held hot. */
    for (int i = 0; i < rows + 2; i++)
        for (int j = 0; j < COLUMNS; j++)
            plates[0][i][j] = plates[1][i][j] = j ? 20 : 100;

    double change = 0;
    for (long done = 1; done <= steps; done++) {
        double mine = step(plates[done % 2], plates[1 - done % 2], (int)rows, strips);
        if (done % STEPS_BETWEEN_CHECKS == 0 || done == steps)
            MPI_Allreduce(&mine, &change, 1, MPI_DOUBLE, MPI_SUM, strips);
    }
    if (rank == 0)
        printf("%ld steps on %d ranks, last change %.6f\n", steps, size, sqrt(change));
    MPI_Comm_free(&strips);
    MPI_Finalize();
    return 0;
}
