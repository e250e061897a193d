/* The bytes of a collective are counted as Score-P counts them: one block for each partner,
 * oneself included unless the data is in place. Arguments that MPI ignores are never looked at. */
#include "record/mpi/abi/semantics.h"

struct traffic {
    uint64_t sent;
    uint64_t received;
};

static bool is_in_place(const struct side *side)
{
    return side->buffer == MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr) */
}

/* The block that belongs to one partner. */
static ALWAYS_INLINE uint64_t block(const struct call *call, const struct side *side, int partner)
{
    MPI_Count count = side->count;
    if (side->counts)
        count = side->count_size == sizeof(int) ? ((const int *)side->counts)[partner]
                                                : ((const MPI_Count *)side->counts)[partner];
    return count > 0 ? call_bytes(call, count, side->types ? side->types[partner] : side->type)
                     : 0;
}

/* The blocks of the first `partners`, without one's own if that stays in place. */
static ALWAYS_INLINE uint64_t blocks(const struct call *call, const struct side *side,
                                     int partners, bool in_place)
{
    if (!side->counts)
        return (uint64_t)(partners - in_place) * block(call, side, 0);
    uint64_t sum = 0;
    for (int i = 0; i < partners; i++)
        sum += in_place && i == call->comm.rank ? 0 : block(call, side, i);
    return sum;
}

/* As a scatter sees it: `many` is the root's side, and `one` everybody's. */
static struct traffic rooted(const struct call *call, int root, const struct side *many,
                             const struct side *one)
{
    if (root == MPI_PROC_NULL)
        return (struct traffic){0, 0};
    if (root == MPI_ROOT)
        return (struct traffic){blocks(call, many, partners_of(call), false), 0};
    if (call->comm.remote_size || root != call->comm.rank)
        return (struct traffic){0, block(call, one, 0)};
    bool in_place = is_in_place(one);
    return (struct traffic){blocks(call, many, call->comm.size, in_place),
                            in_place ? 0 : block(call, one, 0)};
}

/* At the edge of a grid, neighbours are MPI_PROC_NULL and get nothing. */
static struct traffic on_grid(const struct call *call, MPI_Comm comm, const struct side *out,
                              const struct side *in)
{
    struct traffic traffic = {0, 0};
    int dimensions = 0;
    mpi.Cartdim_get(comm, &dimensions);
    for (int d = 0; d < dimensions; d++) {
        int neighbors[2];
        mpi.Cart_shift(comm, d, 1, &neighbors[0], &neighbors[1]);
        for (int i = 0; i < 2; i++) {
            traffic.sent += neighbors[i] == MPI_PROC_NULL ? 0 : block(call, out, 2 * d + i);
            traffic.received += neighbors[i] == MPI_PROC_NULL ? 0 : block(call, in, 2 * d + i);
        }
    }
    return traffic;
}

static struct traffic with_neighbors(const struct call *call, MPI_Comm comm,
                                     const struct side *out, const struct side *in)
{
    int topology = MPI_UNDEFINED;
    int sources = 0;
    int targets = 0;
    int weighted;
    mpi.Topo_test(comm, &topology);
    if (topology == MPI_CART)
        return on_grid(call, comm, out, in);
    if (topology == MPI_GRAPH &&
        mpi.Graph_neighbors_count(comm, call->comm.rank, &sources) == MPI_SUCCESS)
        targets = sources;
    if (topology == MPI_DIST_GRAPH)
        mpi.Dist_graph_neighbors_count(comm, &sources, &targets, &weighted);
    return (struct traffic){targets ? blocks(call, out, targets, false) : 0,
                            sources ? blocks(call, in, sources, false) : 0};
}

static struct traffic among_all(const struct call *call, enum collective operation,
                                const struct side *out, const struct side *in)
{
    bool in_place = is_in_place(out);
    int rank = call->comm.rank;
    uint64_t others = (uint64_t)(partners_of(call) - in_place);
    switch (operation) {
    case COLLECTIVE_ALLGATHER:
    case COLLECTIVE_ALLGATHERV:
        return (struct traffic){others * (in_place ? block(call, in, rank) : block(call, out, 0)),
                                blocks(call, in, partners_of(call), in_place)};
    case COLLECTIVE_REDUCE_SCATTER:
    case COLLECTIVE_REDUCE_SCATTER_BLOCK:
        return (struct traffic){blocks(call, in, call->comm.size, in_place),
                                others * block(call, in, rank)};
    case COLLECTIVE_SCAN:
    case COLLECTIVE_EXSCAN: {
        bool with_own = operation == COLLECTIVE_SCAN && !in_place;
        return (struct traffic){(uint64_t)(call->comm.size - rank - 1 + with_own) *
                                    block(call, in, 0),
                                (uint64_t)(rank + with_own) * block(call, in, 0)};
    }
    default:
        return (struct traffic){blocks(call, in_place ? in : out, partners_of(call), in_place),
                                blocks(call, in, partners_of(call), in_place)};
    }
}

static struct traffic measure(const struct call *call, enum collective operation, int root,
                              MPI_Comm comm, const struct side *out, const struct side *in)
{
    switch (operation) {
    case COLLECTIVE_BCAST:
    case COLLECTIVE_SCATTER:
    case COLLECTIVE_SCATTERV:
        return rooted(call, root, out, in);
    case COLLECTIVE_GATHER:
    case COLLECTIVE_GATHERV:
    case COLLECTIVE_REDUCE: {
        struct traffic reversed = rooted(call, root, in, out);
        return (struct traffic){reversed.received, reversed.sent};
    }
    case COLLECTIVE_NEIGHBOR_ALLGATHER:
    case COLLECTIVE_NEIGHBOR_ALLGATHERV:
    case COLLECTIVE_NEIGHBOR_ALLTOALL:
    case COLLECTIVE_NEIGHBOR_ALLTOALLV:
    case COLLECTIVE_NEIGHBOR_ALLTOALLW:
        return with_neighbors(call, comm, out, in);
    default:
        return among_all(call, operation, out, in);
    }
}

static ALWAYS_INLINE void put_collective(struct call *call, enum collective operation, int root,
                                         struct traffic traffic)
{
    struct operation done = {
        EVENT_COLLECTIVE_START, (uint8_t)operation, call->comm.id, peer_of(root), 0,
        traffic.sent,           traffic.received};
    if (LIKELY(call->form == FORM_BLOCKING))
        call_put(call, EVENT_COLLECTIVE, &done, 0);
    else
        call_do_any(call, done);
}

void on_collective(struct call *call, enum collective operation, int root, MPI_Comm comm,
                   const struct side *out, const struct side *in)
{
    call_use(call, COMM_COMMUNICATOR, HANDLE(comm));
    put_collective(call, operation, root, measure(call, operation, root, comm, out, in));
}

void await_together(struct call *call, enum comm_kind kind, uintptr_t handle,
                    enum collective operation)
{
    call_find(call, kind, handle);
    visit_await(&call->visit,
                (struct await){EVENT_COLLECTIVE, (uint8_t)operation, call->comm.id, PEER_NONE, 0});
}

void on_together(struct call *call, enum comm_kind kind, uintptr_t handle,
                 enum collective operation)
{
    call_use(call, kind, handle);
    put_collective(call, operation, NO_ROOT, (struct traffic){0, 0});
}
