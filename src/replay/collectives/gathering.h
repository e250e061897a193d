/* Works out from a collective's event who takes part, and how large its blocks are. */
#pragma once

#include "replay/collectives/algorithms.h"

enum family collective_family(enum collective operation);

static inline bool family_has_root(enum family family)
{
    return family == FAMILY_BCAST || family == FAMILY_REDUCE || family == FAMILY_GATHER ||
           family == FAMILY_SCATTER;
}

/* Whether a rank's index among the members is its own number, as it mostly is. */
static inline bool comm_keeps_rank(const struct comm *comm, uint32_t rank)
{
    return rank < comm->size && comm->members[rank] == rank;
}

/* The index of a rank among the members, or NONE. */
uint32_t comm_index_of(const struct comm *comm, uint32_t rank);

/* Fills in all but the block, for the member with this index. `root` is as in the event. False if
 * the trace does not say enough. A member with nothing to do gets a size of 1. */
bool gathering_locate(struct gathering *gathering, const struct trace *trace,
                      enum collective operation, uint32_t comm, uint32_t index, int32_t root);

/* The block of a located gathering, from the bytes that its event counts. */
uint64_t gathering_block(const struct gathering *gathering, const struct event *event);

/* The trace's rank at a place, or NONE if that is not known. */
static inline uint32_t gathering_rank(const struct gathering *gathering, uint32_t place)
{
    if (gathering->first != NONE)
        return gathering->comm->members[place ? gathering->first + place - 1 : gathering->root];
    uint32_t index = place + gathering->root;
    return gathering->comm->members[index < gathering->size ? index : index - gathering->size];
}
