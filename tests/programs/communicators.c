/* Every way to make a communicator from others, on four ranks. On each new one, every member sends
 * its world rank to the next, so the program itself learns who the partners are. */
#include "ledger.h"

static MPI_Group world_group;

/* The message's tag is its sender's world rank, and it goes to the next rank of `comm`, or to
 * the same rank of an intercommunicator's other group. */
SCENARIO use(MPI_Comm comm)
{
    int own, members, inter, sender;
    MPI_Comm_rank(comm, &own);
    MPI_Comm_size(comm, &members);
    MPI_Comm_test_inter(comm, &inter);
    CALL(Sendrecv, &rank, 1, MPI_INT, inter ? own : (own + 1) % members, rank, &sender, 1, MPI_INT,
         MPI_ANY_SOURCE, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
}

SCENARIO use_and_free(MPI_Comm comm)
{
    if (comm == MPI_COMM_NULL)
        return;
    use(comm);
    CALL(Comm_free, &comm);
}

static MPI_Group group_of(int count, const int *ranks)
{
    MPI_Group group;
    MPI_Group_incl(world_group, count, ranks, &group);
    return group;
}

SCENARIO duplicates(void)
{
    MPI_Comm comm;
    CALL(Comm_dup, WORLD, &comm);
    use_and_free(comm);
    CALL(Comm_dup_with_info, WORLD, MPI_INFO_NULL, &comm);
    CALL(Comm_set_info, comm, no_hints());
    use_and_free(comm);
}

SCENARIO of_self(void)
{
    MPI_Comm comm;
    use(MPI_COMM_SELF);
    CALL(Comm_dup, MPI_COMM_SELF, &comm);
    use_and_free(comm);
}

SCENARIO splits(void)
{
    MPI_Comm comm, nested;
    CALL(Comm_split, WORLD, rank % 2, -rank, &comm);
    use_and_free(comm);
    CALL(Comm_split, WORLD, rank == 0 ? MPI_UNDEFINED : 5, -rank, &comm);
    if (comm != MPI_COMM_NULL) {
        CALL(Comm_split, comm, rank == 2, 0, &nested);
        use_and_free(nested);
    }
    use_and_free(comm);
    CALL(Comm_split_type, WORLD, MPI_COMM_TYPE_SHARED, (rank + 1) % 4, MPI_INFO_NULL, &comm);
    use_and_free(comm);
}

/* Odd and even ranks finish the two duplications in opposite orders. */
SCENARIO immediate(void)
{
    MPI_Comm comms[2], reversed;
    MPI_Request requests[2];
    CALL(Comm_split, WORLD, 0, -rank, &reversed);
    CALL(Comm_idup, WORLD, &comms[0], &requests[0]);
#if MPI_VERSION >= 4
    CALL(Comm_idup_with_info, reversed, MPI_INFO_NULL, &comms[1], &requests[1]);
#else
    CALL(Comm_idup, reversed, &comms[1], &requests[1]);
#endif
    WAIT(&requests[rank % 2]);
    WAIT(&requests[1 - rank % 2]);
    use_and_free(comms[0]);
    use_and_free(comms[1]);
    use_and_free(reversed);
}

/* Only members call MPI_Comm_create_group, and rank 3 leads three with the same tag. */
SCENARIO from_groups(void)
{
    MPI_Comm comm;
    for (int round = 0; round < 3; round++) {
        int partner = round == 1 ? 2 : 1;
        if (rank == 3 || rank == partner) {
            CALL(Comm_create_group, WORLD, group_of(2, (int[]){3, partner}), 7, &comm);
            use_and_free(comm);
        }
    }
    CALL(Comm_create, WORLD, group_of(3, (int[]){2, 0, 3}), &comm);
    use_and_free(comm);
}

/* The even ranks face the odd ones, twice with the same tag. The leaders are ranks 2 and 3. */
SCENARIO intercommunicators(void)
{
    MPI_Comm half, inter, comm;
    CALL(Comm_split, WORLD, rank % 2, 0, &half);
    CALL(Intercomm_create, half, 1, WORLD, 3 - rank % 2, 9, &inter);
    use_and_free(inter);
    CALL(Intercomm_create, half, 1, rank < 2 ? MPI_COMM_NULL : WORLD, 3 - rank % 2, 9, &inter);
    CALL(Comm_dup, inter, &comm);
    use_and_free(comm);
    CALL(Comm_split, inter, rank / 2, 0, &comm);
    use_and_free(comm);
    CALL(Intercomm_merge, inter, rank % 2 == 0, &comm);
    use_and_free(comm);
    use_and_free(inter);
    use_and_free(half);
}

SCENARIO reused_handles(void)
{
    MPI_Comm comm, last = MPI_COMM_NULL;
    for (int round = 0; round < 4; round++) {
        CALL(Comm_split, WORLD, round % 2 ? rank / 2 : rank % 2, 0, &comm);
        fact("handles_reused", comm == last);
        last = comm;
        use_and_free(comm);
    }
}

/* The receive completes after its communicator was freed and another was made. */
SCENARIO freed_early(void)
{
    MPI_Comm comm;
    MPI_Request request;
    int sender;
    CALL(Comm_split, WORLD, 0, -rank, &comm);
    CALL(Irecv, &sender, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &request);
    CALL(Send, &rank, 1, MPI_INT, rank, rank, comm);
    CALL(Comm_free, &comm);
    CALL(Comm_dup, WORLD, &comm);
    WAIT(&request);
    use_and_free(comm);
}

SCENARIO grids(void)
{
    MPI_Comm grid, comm;
    CALL(Cart_create, WORLD, 3, (int[]){2, 1, 2}, (int[]){1, 0, 0}, 0, &grid);
    CALL(Cart_sub, grid, (int[]){1, 0, 0}, &comm);
    use_and_free(comm);
    use_and_free(grid);
    CALL(Cart_create, WORLD, 1, (int[]){3}, (int[]){0}, 0, &comm);
    use_and_free(comm);
}

SCENARIO graphs(void)
{
    MPI_Comm comm;
    int one = 1, next = (rank + 1) % 4;
    CALL(Graph_create, WORLD, 2, (int[]){1, 2}, (int[]){1, 0}, 0, &comm);
    use_and_free(comm);
    CALL(Dist_graph_create, WORLD, 1, &rank, &one, &next, &one, MPI_INFO_NULL, 0, &comm);
    use_and_free(comm);
}

#if MPI_VERSION >= 4
SCENARIO without_parent(void)
{
    MPI_Comm comm;
    MPI_Group evens = group_of(2, (int[]){2, 0}), odds = group_of(2, (int[]){3, 1});
    MPI_Group own = rank % 2 ? odds : evens, other = rank % 2 ? evens : odds;
    CALL(Comm_create_from_group, own, rank % 2 ? "odds" : "evens", MPI_INFO_NULL,
         MPI_ERRORS_ARE_FATAL, &comm);
    use_and_free(comm);
    CALL(Intercomm_create_from_groups, own, 0, other, 0, "both", MPI_INFO_NULL,
         MPI_ERRORS_ARE_FATAL, &comm);
    use_and_free(comm);
}
#endif

int main(void)
{
    CALL(Init, NULL, NULL);
    ledger_open(4);
    MPI_Comm_group(WORLD, &world_group);
    duplicates();
    of_self();
    splits();
    immediate();
    from_groups();
    intercommunicators();
    reused_handles();
    freed_early();
    grids();
    graphs();
#if MPI_VERSION >= 4
    without_parent();
#endif
    CALL(Finalize, );
    return ledger_close();
}
