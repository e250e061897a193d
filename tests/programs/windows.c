/* Every one-sided call, on two ranks that each aim at the other. */
#include "ledger.h"

enum {
    INTS = 128
};

static int out[INTS], in[INTS], other;
static MPI_Win window;

SCENARIO fences(void)
{
    CALL(Win_fence, 0, window);
    BIG(Put, out, 1, MPI_INT, other, 0, 1, MPI_INT, window);
    BIG(Get, in, 2, MPI_INT, other, 10, 2, MPI_INT, window);
    BIG(Accumulate, out, 3, MPI_INT, other, 20, 3, MPI_INT, MPI_SUM, window);
    CALL(Win_fence, MPI_MODE_NOSUCCEED, window);
}

SCENARIO atomics(void)
{
    CALL(Win_lock, MPI_LOCK_EXCLUSIVE, other, 0, window);
    BIG(Get_accumulate, out, 4, MPI_INT, in, 4, MPI_INT, other, 0, 4, MPI_INT, MPI_SUM, window);
    BIG(Get_accumulate, NULL, 0, MPI_DATATYPE_NULL, in + 10, 5, MPI_INT, other, 10, 5, MPI_INT,
        MPI_NO_OP, window);
    CALL(Fetch_and_op, out, in + 20, MPI_INT, other, 20, MPI_SUM, window);
    CALL(Compare_and_swap, out, out + 1, in + 30, MPI_INT, other, 30, window);
    CALL(Win_flush, other, window);
    CALL(Win_flush_local, other, window);
    CALL(Win_unlock, other, window);
    CALL(Win_lock, MPI_LOCK_SHARED, other, 0, window);
    CALL(Win_unlock, other, window);
}

SCENARIO with_requests(void)
{
    MPI_Request requests[4];
    CALL(Win_lock_all, 0, window);
    BIG(Rput, out, 6, MPI_INT, other, 0, 6, MPI_INT, window, &requests[0]);
    BIG(Rget, in, 7, MPI_INT, other, 10, 7, MPI_INT, window, &requests[1]);
    BIG(Raccumulate, out, 8, MPI_INT, other, 20, 8, MPI_INT, MPI_SUM, window, &requests[2]);
    BIG(Rget_accumulate, out, 9, MPI_INT, in + 30, 9, MPI_INT, other, 30, 9, MPI_INT, MPI_SUM,
        window, &requests[3]);
    CALL(Waitall, 4, requests, MPI_STATUSES_IGNORE);
    CALL(Win_flush_all, window);
    CALL(Win_flush_local_all, window);
    CALL(Win_sync, window);
    CALL(Win_unlock_all, window);
}

SCENARIO epochs(void)
{
    MPI_Group all, partner;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 1, &other, &partner);
    for (int round = 0; round < 2; round++) {
        CALL(Win_post, partner, 0, window);
        CALL(Win_start, partner, 0, window);
        CALL(Win_complete, window);
        if (round == 0)
            CALL(Win_wait, window);
        for (int done = round == 0; !done;)
            CALL(Win_test, window, &done);
    }
}

/* On a communicator that has the ranks the other way round. */
SCENARIO kinds(void)
{
    static int memory[INTS];
    MPI_Comm reversed;
    void *base;
    CALL(Comm_split, WORLD, 0, -rank, &reversed);
    BIG(Win_create, memory, sizeof memory, sizeof(int), MPI_INFO_NULL, reversed, &window);
    CALL(Win_fence, 0, window);
    BIG(Put, out, 1, MPI_INT, rank, 0, 1, MPI_INT, window);
    CALL(Win_fence, 0, window);
    CALL(Win_free, &window);
    BIG(Win_allocate_shared, 64, 1, MPI_INFO_NULL, reversed, &base, &window);
    CALL(Win_free, &window);
    CALL(Win_create_dynamic, MPI_INFO_NULL, reversed, &window);
    CALL(Win_set_info, window, no_hints());
    CALL(Win_attach, window, memory, sizeof memory);
    CALL(Win_detach, window, memory);
    CALL(Win_free, &window);
    CALL(Comm_free, &reversed);
}

int main(void)
{
    static void (*const scenarios[])(void) = {fences, atomics, with_requests, epochs};
    void *base;
    CALL(Init, NULL, NULL);
    ledger_open(2);
    other = 1 - rank;
    BIG(Win_allocate, sizeof in, sizeof(int), MPI_INFO_NULL, WORLD, &base, &window);
    for (int i = 0; i < LENGTH(scenarios); i++) {
        scenarios[i]();
        CALL(Barrier, WORLD);
    }
    CALL(Win_free, &window);
    kinds();
    CALL(Finalize, );
    return ledger_close();
}
