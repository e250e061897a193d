#include "replay/collectives/gathering.h"

static const struct {
    enum family family;
    bool uneven;
} operations[COLLECTIVE_KINDS] = {
    [COLLECTIVE_BARRIER] = {FAMILY_BARRIER, false},
    [COLLECTIVE_BCAST] = {FAMILY_BCAST, false},
    [COLLECTIVE_GATHER] = {FAMILY_GATHER, false},
    [COLLECTIVE_GATHERV] = {FAMILY_GATHER, true},
    [COLLECTIVE_SCATTER] = {FAMILY_SCATTER, false},
    [COLLECTIVE_SCATTERV] = {FAMILY_SCATTER, true},
    [COLLECTIVE_ALLGATHER] = {FAMILY_ALLGATHER, false},
    [COLLECTIVE_ALLGATHERV] = {FAMILY_ALLGATHERV, true},
    [COLLECTIVE_ALLTOALL] = {FAMILY_ALLTOALL, false},
    [COLLECTIVE_ALLTOALLV] = {FAMILY_ALLTOALLV, true},
    [COLLECTIVE_ALLTOALLW] = {FAMILY_ALLTOALLV, true},
    [COLLECTIVE_ALLREDUCE] = {FAMILY_ALLREDUCE, false},
    [COLLECTIVE_REDUCE] = {FAMILY_REDUCE, false},
    [COLLECTIVE_REDUCE_SCATTER] = {FAMILY_REDUCE_SCATTER, true},
    [COLLECTIVE_REDUCE_SCATTER_BLOCK] = {FAMILY_REDUCE_SCATTER, false},
    [COLLECTIVE_SCAN] = {FAMILY_SCAN, false},
    [COLLECTIVE_EXSCAN] = {FAMILY_SCAN, false},
    [COLLECTIVE_CREATE] = {FAMILY_BARRIER, false},
};

enum family collective_family(enum collective operation)
{
    return operations[operation].family;
}

uint32_t comm_index_of(const struct comm *comm, uint32_t rank)
{
    if (comm_keeps_rank(comm, rank))
        return rank;
    for (uint32_t i = 0; i < comm->size + comm->second_size; i++)
        if (comm->members[i] == rank)
            return i;
    return NONE;
}

static bool covers(const struct topology *topology, const struct comm *comm)
{
    uint64_t cells = 1;
    for (uint32_t i = 0; i < topology->dimension_count && cells <= comm->size; i++)
        cells *= topology->dimensions[i].size;
    return cells == comm->size;
}

/* A duplicate has the grid of its parent. */
static const struct topology *grid_of(const struct trace *trace, uint32_t id)
{
    const struct comm *comm = &trace->comms.items[id];
    for (size_t depth = 0; id < trace->comms.count && depth < trace->comms.count; depth++) {
        for (size_t i = 0; i < trace->topologies.count; i++)
            if (trace->topologies.items[i].comm == id && covers(&trace->topologies.items[i], comm))
                return &trace->topologies.items[i];
        id = trace->comms.items[id].parent;
    }
    return NULL;
}

static bool locate_across(struct gathering *gathering, uint32_t index, int32_t root)
{
    const struct comm *comm = gathering->comm;
    bool in_first = index < comm->size;
    if (root == PEER_ROOT) {
        gathering->root = index;
        gathering->first = in_first ? comm->size : 0;
        gathering->size = 1 + (in_first ? comm->second_size : comm->size);
        gathering->me = 0;
        return true;
    }
    if (root < 0) {
        gathering->size = 1;
        gathering->me = 0;
        return true;
    }
    gathering->root = (uint32_t)root + (in_first ? comm->size : 0);
    gathering->first = in_first ? 0 : comm->size;
    gathering->size = 1 + (in_first ? comm->size : comm->second_size);
    gathering->me = 1 + index - gathering->first;
    return (uint32_t)root < (in_first ? comm->second_size : comm->size);
}

bool gathering_locate(struct gathering *gathering, const struct trace *trace,
                      enum collective operation, uint32_t comm, uint32_t index, int32_t root)
{
    const struct comm *group = &trace->comms.items[comm];
    *gathering = (struct gathering){.comm = group,
                                    .size = group->size + group->second_size,
                                    .me = index,
                                    .first = NONE,
                                    .uneven = operations[operation].uneven || group->second_size};
    if (index == NONE || operation > COLLECTIVE_CREATE)
        return false;
    if (operation >= COLLECTIVE_NEIGHBOR_ALLGATHER && operation <= COLLECTIVE_NEIGHBOR_ALLTOALLW) {
        gathering->grid = group->second_size ? NULL : grid_of(trace, comm);
        return gathering->grid != NULL;
    }
    if (!family_has_root(collective_family(operation)))
        return true;
    if (group->second_size)
        return locate_across(gathering, index, root);
    if (root < 0 || (uint32_t)root >= group->size)
        return false;
    gathering->root = (uint32_t)root;
    gathering->me = (index + group->size - gathering->root) % group->size;
    return true;
}

/* A total counts one's own block unless the data was in place, which the event does not say. */
static uint64_t one_of(uint64_t total, const struct gathering *gathering)
{
    const struct comm *comm = gathering->comm;
    if (comm->second_size)
        return total / (gathering->me < comm->size ? comm->second_size : comm->size);
    bool in_place = !gathering->uneven && total % comm->size && total % (comm->size - 1) == 0;
    return total / (comm->size - in_place);
}

/* `own` is what the event counts for the member itself, and `all` what it counts as the root. */
static uint64_t rooted_block(const struct gathering *gathering, uint64_t own, uint64_t all)
{
    if (gathering->me || (own && !gathering->uneven))
        return own;
    return (all - MIN(own, all)) / (gathering->size - 1);
}

uint64_t gathering_block(const struct gathering *gathering, const struct event *event)
{
    if (gathering->grid || gathering->size < 2)
        return event->bytes;
    switch (collective_family(event->operation)) {
    case FAMILY_BARRIER:
        return 0;
    case FAMILY_BCAST:
    case FAMILY_SCATTER:
        return rooted_block(gathering, event->received, event->bytes);
    case FAMILY_REDUCE:
    case FAMILY_GATHER:
        return rooted_block(gathering, event->bytes, event->received);
    case FAMILY_ALLGATHER:
    case FAMILY_ALLGATHERV:
        return one_of(event->received, gathering);
    case FAMILY_SCAN: {
        /* A block for each later member and from each earlier one, and maybe one's own twice. */
        uint64_t total = event->bytes + event->received;
        bool with_own = event->operation == COLLECTIVE_SCAN && total % (gathering->size + 1) == 0;
        return total / (with_own ? gathering->size + 1 : gathering->size - 1);
    }
    default:
        return one_of(event->bytes, gathering);
    }
}
