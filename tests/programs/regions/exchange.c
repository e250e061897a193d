/* Two ranks, to be built with -finstrument-functions. With an argument, they pause. */
#include <mpi.h>
#include <ranktrace.h>

enum {
    LOOKUPS = 300000,
    LOOKUPS_A_CALL = 100000,
    MESSAGES = 12
};

static int rank;
static int data[MESSAGES];

static void look_up(int i)
{
    if (i % LOOKUPS_A_CALL == LOOKUPS_A_CALL - 1)
        MPI_Barrier(MPI_COMM_WORLD);
}

static void agree(void)
{
    MPI_Allreduce(MPI_IN_PLACE, data, 1, MPI_INT, MPI_MAX, MPI_COMM_SELF);
}

/* Message i has i integers, so that a wrong pair would show. */
static void pass(MPI_Comm comm, int i)
{
    if (rank == 0)
        MPI_Send(data, i, MPI_INT, 1, 0, comm);
    else
        MPI_Recv(data, MESSAGES, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
}

/* Rank 0 misses messages 2 to 4, and rank 1 misses 4 to 7. */
static void pause_by_turns(void)
{
    MPI_Comm made_in_pause = MPI_COMM_NULL;
    MPI_Request posted_in_pause = MPI_REQUEST_NULL;
    for (int i = 0; i < MESSAGES; i++) {
        if (i == (rank ? 4 : 2) || i == (rank ? 8 : 5))
            MPI_Pcontrol(i > 4);
        if (i == 4)
            MPI_Comm_dup(MPI_COMM_WORLD, &made_in_pause);
        if (i == 4 && rank == 1)
            MPI_Irecv(NULL, 0, MPI_INT, 0, 9, made_in_pause, &posted_in_pause);
        pass(MPI_COMM_WORLD, i);
    }
    if (rank == 0)
        MPI_Send(data, 0, MPI_INT, 1, 9, made_in_pause);
    MPI_Wait(&posted_in_pause, MPI_STATUS_IGNORE);
    MPI_Barrier(made_in_pause);
}

static void solve(void)
{
    for (int i = 0; i < LOOKUPS; i++)
        look_up(i);
    for (int i = 0; i < LOOKUPS / 10; i++)
        agree();
    for (int i = 0; i < MESSAGES; i++)
        pass(MPI_COMM_WORLD, i);
}

int main(int argc, char **argv)
{
    ranktrace_begin("before");
    ranktrace_end("before");
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc > 1)
        pause_by_turns();
    else
        solve();
    MPI_Finalize();
    ranktrace_begin("after");
    ranktrace_end("after");
    return 0;
}
