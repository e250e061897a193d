#include "analysis/places.h"

static uint64_t key_of(uint32_t comm, uint32_t rank)
{
    return (uint64_t)comm << 32 | rank;
}

uint32_t places_find(struct places *places, uint32_t comm, uint32_t rank)
{
    if (comm == NONE)
        return rank;
    const uint32_t *members = places->trace->comms.items[comm].members;
    uint32_t count = places_count(places, comm);
    if (rank < count && members[rank] == rank)
        return rank;
    uint32_t place = map_get(&places->by_member, key_of(comm, rank));
    /* The key with no rank says that the communicator has been indexed. */
    if (place != NONE || map_get(&places->by_member, key_of(comm, NONE)) != NONE)
        return place;
    for (uint32_t i = 0; i < count; i++)
        map_put(&places->by_member, key_of(comm, members[i]), i);
    map_put(&places->by_member, key_of(comm, NONE), 0);
    return map_get(&places->by_member, key_of(comm, rank));
}

void places_free(struct places *places)
{
    map_free(&places->by_member);
}
