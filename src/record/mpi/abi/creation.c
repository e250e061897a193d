/* Communicators, windows and files as they are made and freed. A process never lists the members
 * of one, which takes time that grows with the square of their number; see enum comm_origin. */
#include <string.h>

#include "record/mpi/abi/semantics.h"
#include "record/recorder.h"
#include "store/limits.h"

enum {
    /* A digest of a group looks at this many members. */
    SAMPLED_MEMBERS = 256,
    LONGEST_NAME = 1024,
    /* As the index of the communicator that leads to the processes that spawned this one. */
    PARENTS_INDEX = -2
};

static MPI_Group group_of(MPI_Comm comm, bool remote)
{
    MPI_Group group;
    (remote ? mpi.Comm_remote_group : mpi.Comm_group)(comm, &group);
    return group;
}

/* The rank in `within` of the first member of `group`, or -1. Frees both. */
static int64_t leader_in(MPI_Group group, MPI_Group within)
{
    const int first = 0;
    int rank = MPI_UNDEFINED;
    mpi.Group_translate_ranks(group, 1, &first, within, &rank);
    mpi.Group_free(&group);
    mpi.Group_free(&within);
    return rank < 0 ? -1 : rank;
}

static int64_t world_leader(MPI_Comm comm, bool remote)
{
    return has_world() ? leader_in(group_of(comm, remote), group_of(MPI_COMM_WORLD, false)) : -1;
}

/* Frees the group. */
static uint64_t digest_of(MPI_Group group)
{
    int size = 0;
    int places[SAMPLED_MEMBERS];
    int ranks[SAMPLED_MEMBERS];
    mpi.Group_size(group, &size);
    int count = has_world() ? MIN(size, SAMPLED_MEMBERS) : 0;
    for (int i = 0; i < count; i++)
        places[i] = (int)((int64_t)i * (size - 1) / MAX(count - 1, 1));
    if (count) {
        MPI_Group world = group_of(MPI_COMM_WORLD, false);
        mpi.Group_translate_ranks(group, count, places, world, ranks);
        mpi.Group_free(&world);
    }
    mpi.Group_free(&group);
    uint64_t digest = 0;
    for (int i = 0; i < count; i++)
        digest = hash_mix(digest + (uint32_t)ranks[i] + 1);
    return digest;
}

static struct comm_definition measure(MPI_Comm comm, enum comm_origin origin)
{
    int rank = 0;
    int size = 0;
    int inter = 0;
    int remote_size = 0;
    mpi.Comm_rank(comm, &rank);
    mpi.Comm_size(comm, &size);
    mpi.Comm_test_inter(comm, &inter);
    if (inter)
        mpi.Comm_remote_size(comm, &remote_size);
    return (struct comm_definition){.origin = origin,
                                    .parent = -1,
                                    .leader = -1,
                                    .remote_leader = -1,
                                    .rank = rank,
                                    .size = size,
                                    .remote_size = remote_size};
}

static struct comm_definition measure_in_world(MPI_Comm comm, enum comm_origin origin)
{
    struct comm_definition definition = measure(comm, origin);
    definition.leader = world_leader(comm, false);
    if (definition.remote_size)
        definition.remote_leader = world_leader(comm, true);
    return definition;
}

static struct comm_definition measure_by_members(MPI_Comm comm, int tag)
{
    struct comm_definition definition = measure_in_world(comm, ORIGIN_GROUP);
    /* A sum, so that both sides of an intercommunicator get the same. */
    uint64_t digest = hash_mix((uint64_t)tag) + digest_of(group_of(comm, false));
    if (definition.remote_size)
        digest += digest_of(group_of(comm, true));
    definition.index = (int64_t)(digest >> 1);
    return definition;
}

static void define_grid(MPI_Comm comm, uint32_t id)
{
    int topology = MPI_UNDEFINED;
    int count = 0;
    int sizes[MOST_DIMENSIONS];
    int periodic[MOST_DIMENSIONS];
    int coordinates[MOST_DIMENSIONS];
    mpi.Topo_test(comm, &topology);
    if (topology != MPI_CART || mpi.Cartdim_get(comm, &count) != MPI_SUCCESS || count < 1 ||
        count > MOST_DIMENSIONS || here.thread->encoder.journal->state.limit == LIMITED_COUNTS)
        return;
    mpi.Cart_get(comm, count, sizes, periodic, coordinates);
    struct guard guard = recorder_lock();
    recorder_define(DEFINITION(TOPOLOGY, topology, id, ""));
    for (int i = 0; i < count; i++)
        recorder_define(
            DEFINITION(DIMENSION, dimension, sizes[i], periodic[i], coordinates[i], ""));
    recorder_unlock(guard);
}

/* NOLINTBEGIN(performance-no-int-to-ptr): handles come back from HANDLE */
static struct comm_definition measure_handle(enum comm_kind kind, uintptr_t handle)
{
    if (kind == COMM_COMMUNICATOR && (MPI_Comm)handle == MPI_COMM_SELF)
        return (struct comm_definition){
            .origin = ORIGIN_SELF, .parent = -1, .size = 1, .name = "MPI_COMM_SELF"};
    if (kind == COMM_COMMUNICATOR && (MPI_Comm)handle == MPI_COMM_WORLD) {
        struct comm_definition world = measure(MPI_COMM_WORLD, ORIGIN_WORLD);
        world.name = "MPI_COMM_WORLD";
        return world;
    }
    if (kind == COMM_COMMUNICATOR)
        return measure_by_members((MPI_Comm)handle, -1);
    MPI_Group group;
    int rank = 0;
    int size = 0;
    if (kind == COMM_WINDOW)
        mpi.Win_get_group((MPI_Win)handle, &group);
    else
        mpi.File_get_group((MPI_File)handle, &group);
    mpi.Group_rank(group, &rank);
    mpi.Group_size(group, &size);
    return (struct comm_definition){.origin = ORIGIN_GROUP,
                                    .kind = kind,
                                    .parent = -1,
                                    .index = (int64_t)((digest_of(group) + kind) >> 1),
                                    .rank = rank,
                                    .size = size};
}
/* NOLINTEND(performance-no-int-to-ptr) */

struct comm_facts adopt_handle(enum comm_kind kind, uintptr_t handle)
{
    struct guard guard = guard_begin();
    struct comm_facts facts = comms_add(comm_key(kind, handle), measure_handle(kind, handle));
    guard_end(guard);
    return facts;
}

static uint32_t announce(struct call *call, enum comm_kind kind, uintptr_t handle,
                         struct comm_definition definition)
{
    definition.kind = kind;
    uint32_t id = comms_add(comm_key(kind, handle), definition).id;
    if (id != NONE) {
        visit_put_any(&call->visit, EVENT_COMM_NEW, &(struct event){.comm = id});
        visit_state(&call->visit)->recent[id % RECENT_COMMS] = (struct recent_comm){id, 0};
    }
    return id;
}

void define_first_comms(struct call *call)
{
    call_use(call, COMM_COMMUNICATOR, HANDLE(MPI_COMM_WORLD));
    MPI_Comm parents = MPI_COMM_NULL;
    mpi.Comm_get_parent(&parents);
    if (parents == MPI_COMM_NULL)
        return;
    struct comm_definition definition = measure_in_world(parents, ORIGIN_HALF);
    definition.parent = call->comm.id;
    definition.index = PARENTS_INDEX;
    announce(call, COMM_COMMUNICATOR, HANDLE(parents), definition);
}

/* Writes the collective on the parent, and gives a child that has the parent's members. Every
 * member counts the call, also one that gets no communicator from it. */
static struct comm_definition next_child(struct call *call, MPI_Comm parent)
{
    on_together(call, COMM_COMMUNICATOR, HANDLE(parent), COLLECTIVE_CREATE);
    return (struct comm_definition){.origin = ORIGIN_CHILD,
                                    .parent = call->comm.id,
                                    .index = comms_next_child(call->comm_key),
                                    .leader = -1,
                                    .remote_leader = -1,
                                    .rank = call->comm.rank,
                                    .size = call->comm.size,
                                    .remote_size = call->comm.remote_size};
}

static uint32_t announce_child(struct call *call, struct comm_definition family, MPI_Comm made,
                               struct comm_definition definition)
{
    definition.parent = family.parent;
    definition.index = family.index;
    return announce(call, COMM_COMMUNICATOR, HANDLE(made), definition);
}

/* The new one may not be asked anything before a non-blocking copy is complete. */
void on_comm_copy(struct call *call, MPI_Comm parent, MPI_Comm made)
{
    uint32_t id = announce(call, COMM_COMMUNICATOR, HANDLE(made), next_child(call, parent));
    if (!call->comm.remote_size)
        define_grid(parent, id);
}

void on_comm_child(struct call *call, MPI_Comm parent, MPI_Comm made)
{
    struct comm_definition family = next_child(call, parent);
    if (made == MPI_COMM_NULL)
        return;
    struct comm_definition definition = measure(made, ORIGIN_CHILD);
    definition.leader = leader_in(group_of(made, false), group_of(parent, false));
    if (definition.remote_size)
        definition.remote_leader = leader_in(group_of(made, true), group_of(parent, true));
    uint32_t id = announce_child(call, family, made, definition);
    if (!definition.remote_size)
        define_grid(made, id);
}

void on_comm_merge(struct call *call, MPI_Comm parent, MPI_Comm made)
{
    struct comm_definition family = next_child(call, parent);
    announce_child(call, family, made, measure(made, ORIGIN_CHILD));
}

void on_comm_half(struct call *call, MPI_Comm parent, MPI_Comm made)
{
    struct comm_definition family = next_child(call, parent);
    if (made != MPI_COMM_NULL)
        announce_child(call, family, made, measure_in_world(made, ORIGIN_HALF));
}

/* Only the members take part, so this is no collective of the parent. */
void on_comm_of_group(struct call *call, MPI_Comm parent, int tag, MPI_Comm made)
{
    if (made == MPI_COMM_NULL)
        return;
    struct comm_definition definition = measure_by_members(made, tag);
    if (parent != MPI_COMM_NULL) {
        call_use(call, COMM_COMMUNICATOR, HANDLE(parent));
        definition.parent = call->comm.id;
    }
    announce(call, COMM_COMMUNICATOR, HANDLE(made), definition);
}

void on_open(struct call *call, enum comm_kind kind, MPI_Comm parent, uintptr_t made,
             const char *name)
{
    struct comm_definition definition = next_child(call, parent);
    size_t length = strlen(name);
    definition.name = name + (length > LONGEST_NAME ? length - LONGEST_NAME : 0);
    announce(call, kind, made, definition);
}

void on_free(struct call *call)
{
    if (call->comm.id == NONE)
        return;
    call_put_any(
        call,
        &(struct operation){EVENT_COLLECTIVE, COLLECTIVE_FREE, call->comm.id, .peer = PEER_NONE},
        0);
    series_retire(&call->visit.thread->encoder.series, call->comm.id);
    comms_remove(call->comm_key, call->comm.id);
}
