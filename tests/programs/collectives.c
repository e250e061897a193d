/* Every collective, blocking, non-blocking and persistent, on three ranks with rank 1 as the root.
 * A block is 5 ints. In the v and w forms, rank R's block is R + 1 items; between ranks R and S of
 * an all-to-all it is R + 2 S + 1. Whatever MPI ignores is a null pointer or a null datatype. */
#include "ledger.h"

#if MPI_VERSION >= 4
#define PERSISTENT(name, ...) BIG(name, __VA_ARGS__)
#else
#include <mpi-ext.h>
#define PERSISTENT(name, ...)                                                                     \
    REQUIRE((tally("MPI_" #name, __LINE__), MPIX_##name(__VA_ARGS__)) == MPI_SUCCESS)
#endif

#define EACH_FORM(blocking, immediate, ...)                                                       \
    (BIG(blocking, __VA_ARGS__), BIG(immediate, __VA_ARGS__, &request), WAIT(&request),           \
     PERSISTENT(blocking##_init, __VA_ARGS__, MPI_INFO_NULL, &request), start(1))

#define AT_ROOT(value, otherwise) (rank == ROOT ? (value) : (otherwise))
#define NO_TYPE MPI_DATATYPE_NULL

enum {
    RANKS = 3,
    ROOT = 1,
    BLOCK = 5
};

static int out[256], in[256];
static MPI_Request request;
static const big_count by_rank[RANKS] = {1, 2, 3};
static const big_offset places[RANKS] = {0, 64, 128};

/* MPICH 4.0 cannot start a persistent scatter again. */
SCENARIO start(int rounds)
{
    for (int round = 0; round < rounds; round++) {
        CALL(Start, &request);
        WAIT(&request);
    }
    CALL(Request_free, &request);
}

SCENARIO barriers(void)
{
    CALL(Barrier, WORLD);
    CALL(Ibarrier, WORLD, &request);
    WAIT(&request);
#ifndef LARGE_COUNT
    PERSISTENT(Barrier_init, WORLD, MPI_INFO_NULL, &request);
    start(2);
#endif
}

SCENARIO rooted(void)
{
    int *root_in = AT_ROOT(in, NULL), *root_out = AT_ROOT(out, NULL);
    MPI_Datatype root_type = AT_ROOT(MPI_INT, NO_TYPE);
    const big_count *counts = AT_ROOT(by_rank, NULL);
    const big_offset *offsets = AT_ROOT(places, NULL);
    EACH_FORM(Bcast, Ibcast, in, BLOCK, MPI_INT, ROOT, WORLD);
    EACH_FORM(Reduce, Ireduce, out, root_in, BLOCK, MPI_INT, MPI_SUM, ROOT, WORLD);
    EACH_FORM(Gather, Igather, out, BLOCK, MPI_INT, root_in, BLOCK, root_type, ROOT, WORLD);
    EACH_FORM(Scatter, Iscatter, root_out, BLOCK, root_type, in, BLOCK, MPI_INT, ROOT, WORLD);
    EACH_FORM(Gatherv, Igatherv, out, rank + 1, MPI_INT, root_in, counts, offsets, root_type, ROOT,
              WORLD);
    EACH_FORM(Scatterv, Iscatterv, root_out, counts, offsets, root_type, in, rank + 1, MPI_INT,
              ROOT, WORLD);
}

/* In the w form, items from rank 0 are shorts and the others ints. */
SCENARIO unrooted(void)
{
    big_count to[RANKS], from[RANKS];
    MPI_Datatype to_types[RANKS], from_types[RANKS];
    for (int other = 0; other < RANKS; other++) {
        to[other] = rank + 2 * other + 1;
        from[other] = other + 2 * rank + 1;
        to_types[other] = rank == 0 ? MPI_SHORT : MPI_INT;
        from_types[other] = other == 0 ? MPI_SHORT : MPI_INT;
    }
    EACH_FORM(Allreduce, Iallreduce, out, in, BLOCK, MPI_INT, MPI_SUM, WORLD);
    EACH_FORM(Allgather, Iallgather, out, BLOCK, MPI_INT, in, BLOCK, MPI_INT, WORLD);
    EACH_FORM(Allgatherv, Iallgatherv, out, rank + 1, MPI_INT, in, by_rank, places, MPI_INT,
              WORLD);
    EACH_FORM(Alltoall, Ialltoall, out, BLOCK, MPI_INT, in, BLOCK, MPI_INT, WORLD);
    EACH_FORM(Alltoallv, Ialltoallv, out, to, places, MPI_INT, in, from, places, MPI_INT, WORLD);
    EACH_FORM(Alltoallw, Ialltoallw, out, to, places, to_types, in, from, places, from_types,
              WORLD);
    EACH_FORM(Reduce_scatter, Ireduce_scatter, out, in, by_rank, MPI_INT, MPI_SUM, WORLD);
    EACH_FORM(Reduce_scatter_block, Ireduce_scatter_block, out, in, BLOCK, MPI_INT, MPI_SUM,
              WORLD);
    EACH_FORM(Scan, Iscan, out, in, BLOCK, MPI_INT, MPI_SUM, WORLD);
    EACH_FORM(Exscan, Iexscan, out, in, BLOCK, MPI_INT, MPI_SUM, WORLD);
}

/* Each rank sends to all higher ranks, so the numbers of sources and of destinations differ. */
SCENARIO neighbours(void)
{
    static const int ranks[RANKS + 1] = {0, 1, 2}, weights[RANKS] = {1, 1, 1};
    static const MPI_Aint bytes[RANKS] = {0, 64, 128};
    const MPI_Datatype types[RANKS] = {MPI_INT, MPI_INT, MPI_INT};
    const big_count own[RANKS] = {rank + 1, rank + 1, rank + 1};
    MPI_Comm graph;
    CALL(Dist_graph_create_adjacent, WORLD, rank, ranks, weights, RANKS - 1 - rank,
         ranks + rank + 1, weights, MPI_INFO_NULL, 0, &graph);
    EACH_FORM(Neighbor_allgather, Ineighbor_allgather, out, BLOCK, MPI_INT, in, BLOCK, MPI_INT,
              graph);
    EACH_FORM(Neighbor_alltoall, Ineighbor_alltoall, out, BLOCK, MPI_INT, in, BLOCK, MPI_INT,
              graph);
    EACH_FORM(Neighbor_allgatherv, Ineighbor_allgatherv, out, rank + 1, MPI_INT, in, by_rank,
              places, MPI_INT, graph);
    EACH_FORM(Neighbor_alltoallv, Ineighbor_alltoallv, out, own, places, MPI_INT, in, by_rank,
              places, MPI_INT, graph);
    EACH_FORM(Neighbor_alltoallw, Ineighbor_alltoallw, out, own, bytes, types, in, by_rank, bytes,
              types, graph);
    CALL(Comm_free, &graph);
}

/* In place, the v and w all-to-alls must be symmetric: R + S + 1 ints. */
SCENARIO in_place(void)
{
    void *place = MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr) */
    void *source = AT_ROOT(place, out), *target = AT_ROOT(place, in);
    MPI_Datatype own_type = AT_ROOT(NO_TYPE, MPI_INT);
    const MPI_Datatype types[RANKS] = {MPI_INT, MPI_INT, MPI_INT};
    const big_count both[RANKS] = {rank + 1, rank + 2, rank + 3};
    BIG(Reduce, source, in, BLOCK, MPI_INT, MPI_SUM, ROOT, WORLD);
    BIG(Gather, source, BLOCK, own_type, in, BLOCK, MPI_INT, ROOT, WORLD);
    BIG(Scatter, out, BLOCK, MPI_INT, target, BLOCK, own_type, ROOT, WORLD);
    BIG(Gatherv, source, rank + 1, own_type, in, by_rank, places, MPI_INT, ROOT, WORLD);
    BIG(Scatterv, out, by_rank, places, MPI_INT, target, rank + 1, own_type, ROOT, WORLD);
    BIG(Allreduce, place, in, BLOCK, MPI_INT, MPI_SUM, WORLD);
    BIG(Allgather, place, 0, NO_TYPE, in, BLOCK, MPI_INT, WORLD);
    BIG(Allgatherv, place, 0, NO_TYPE, in, by_rank, places, MPI_INT, WORLD);
    BIG(Alltoall, place, 0, NO_TYPE, in, BLOCK, MPI_INT, WORLD);
    BIG(Alltoallv, place, NULL, NULL, NO_TYPE, in, both, places, MPI_INT, WORLD);
    BIG(Alltoallw, place, NULL, NULL, NULL, in, both, places, types, WORLD);
    BIG(Reduce_scatter, place, in, by_rank, MPI_INT, MPI_SUM, WORLD);
    BIG(Reduce_scatter_block, place, in, BLOCK, MPI_INT, MPI_SUM, WORLD);
    BIG(Scan, place, in, BLOCK, MPI_INT, MPI_SUM, WORLD);
    BIG(Exscan, place, in, BLOCK, MPI_INT, MPI_SUM, WORLD);
}

/* Between the groups {0, 1} and {2}. */
SCENARIO between_groups(void)
{
    MPI_Comm group, inter;
    CALL(Comm_split, WORLD, rank / 2, 0, &group);
    CALL(Intercomm_create, group, 0, WORLD, rank < 2 ? 2 : 0, 1, &inter);
    int root = (int[]){MPI_PROC_NULL, MPI_ROOT, ROOT}[rank];
    BIG(Bcast, in, BLOCK, MPI_INT, root, inter);
    BIG(Gatherv, out, 1, MPI_INT, AT_ROOT(in, NULL), AT_ROOT(by_rank, NULL), AT_ROOT(places, NULL),
        AT_ROOT(MPI_INT, NO_TYPE), root, inter);
    BIG(Allgather, out, BLOCK, MPI_INT, in, BLOCK, MPI_INT, inter);
    CALL(Comm_free, &inter);
    CALL(Comm_free, &group);
}

/* 8 GiB, of which a broadcast to nobody touches nothing. */
SCENARIO huge(void)
{
    MPI_Datatype type;
    MPI_Type_contiguous(1 << 29, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    BIG(Bcast, in, 2, type, 0, MPI_COMM_SELF);
    MPI_Type_free(&type);
}

int main(void)
{
    CALL(Init, NULL, NULL);
    ledger_open(RANKS);
    barriers();
    rooted();
    unrooted();
    neighbours();
    in_place();
    between_groups();
    huge();
    CALL(Finalize, );
    return ledger_close();
}
