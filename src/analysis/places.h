/* Finds a rank's place among a communicator's members, indexing each communicator when it is first
 * needed. All zero but `trace` is an empty index. */
#pragma once

#include "model/trace.h"

struct places {
    const struct trace *trace;
    struct map by_member;
};

/* NONE if the rank is no member. */
uint32_t places_find(struct places *places, uint32_t comm, uint32_t rank);

/* The members of both groups; all ranks for comm NONE. */
static inline uint32_t places_count(const struct places *places, uint32_t comm)
{
    if (comm == NONE)
        return (uint32_t)places->trace->ranks.count;
    return places->trace->comms.items[comm].size + places->trace->comms.items[comm].second_size;
}

void places_free(struct places *places);
