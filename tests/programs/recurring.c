/* One rank makes the same calls with itself in every round, and each round ends in MPI_Barrier.
 * From the third round on they are familiar to the recorder, and in the last two they go wrong or
 * are cancelled. Round R sends R + 1 items. */
#include <mpi.h>
#include <stdio.h>

enum {
    ROUNDS = 8,
    TRUNCATED_ROUND = 6,
    CANCELLED_ROUND = 7,
    ROOM = 64
};

static double out[ROOM], in[ROOM];

static void exchange(int round, MPI_Datatype type, MPI_Comm comm)
{
    MPI_Request request;
    MPI_Irecv(in, round == TRUNCATED_ROUND ? 1 : ROOM, MPI_INT, 0, 3, comm, &request);
    if (round == CANCELLED_ROUND)
        MPI_Cancel(&request);
    MPI_Send(out, round == CANCELLED_ROUND ? -1 : round + 1, type, 0, 3, comm);
    if (MPI_Wait(&request, MPI_STATUS_IGNORE) != MPI_SUCCESS)
        puts("wait failed");
}

static void send_first(int round, MPI_Comm comm)
{
    MPI_Request request;
    MPI_Isend(out, round + 1, MPI_DOUBLE, 0, 4, comm, &request);
    MPI_Recv(in, ROOM, MPI_DOUBLE, 0, 4, comm, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void reduce(int round, const void *terms)
{
    MPI_Allreduce(terms, in, round + 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

int main(int count, char **words)
{
    MPI_Init(&count, &words);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (int round = 0; round < ROUNDS; round++) {
        exchange(round, MPI_INT, MPI_COMM_WORLD);
        send_first(round, MPI_COMM_WORLD);
        reduce(round, round % 4 == 3 ? MPI_IN_PLACE : out); /* NOLINT(performance-no-int-to-ptr) */
        MPI_Barrier(MPI_COMM_WORLD);
    }
    /* The handles of these come back with new meanings. */
    for (int round = 0; round < 3; round++) {
        MPI_Comm comm;
        MPI_Datatype type;
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        MPI_Type_contiguous(round + 1, MPI_INT, &type);
        MPI_Type_commit(&type);
        for (int i = 0; i < 4; i++) {
            exchange(0, type, MPI_COMM_WORLD);
            send_first(0, comm);
        }
        MPI_Type_free(&type);
        MPI_Comm_free(&comm);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
