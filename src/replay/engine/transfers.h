/* The transfers that one rank has under way, by id. Whichever comes first makes the
 * entry, be it the rank's call or a message from the network. All zero is an empty table. */
#pragma once

#include "base/map.h"
#include "base/slab.h"
#include "replay/network/network.h"

enum transfer_state {
    TRANSFER_USED = 1 << 0,
    TRANSFER_STARTED = 1 << 1,     /* the rank has sent or posted, at `time` */
    TRANSFER_READY = 1 << 2,       /* the receiver's word has reached the sender, at `time` */
    TRANSFER_DONE = 1 << 3,        /* a wait for it may end at `time` */
    TRANSFER_SYNCHRONOUS = 1 << 4, /* the sender waits to hear that the receive is posted */
    TRANSFER_RELEASED = 1 << 5,    /* nobody will wait for it */
    TRANSFER_AWAITED = 1 << 6,     /* by `waiter` */
};

struct transfer {
    uint64_t id;
    picoseconds time;
    uint64_t bytes;
    uint32_t waiter;
    uint32_t state;
};

struct transfers {
    struct transfer *slots;
    uint32_t mask;
    uint32_t count;
};

void transfers_grow(struct transfers *transfers, struct slab *slab);

/* The entry of an id, which is made if there is none. Valid until the table next changes. Ids are
 * hashes already. */
static inline struct transfer *transfers_at(struct transfers *transfers, struct slab *slab,
                                            uint64_t id)
{
    if (UNLIKELY(transfers->count >= transfers->mask - transfers->mask / 4))
        transfers_grow(transfers, slab);
    size_t at = id & transfers->mask;
    for (; transfers->slots[at].state; at = (at + 1) & transfers->mask)
        if (transfers->slots[at].id == id)
            return &transfers->slots[at];
    transfers->count++;
    transfers->slots[at] = (struct transfer){.id = id, .state = TRANSFER_USED};
    return &transfers->slots[at];
}

void transfers_remove(struct transfers *transfers, struct transfer *transfer);
