#include "replay/engine/transfers.h"

#include <string.h>

enum {
    FIRST_CAPACITY = 16
};

void transfers_grow(struct transfers *transfers, struct slab *slab)
{
    size_t old_capacity = transfers->slots ? (size_t)transfers->mask + 1 : 0;
    size_t mask = MAX(2 * old_capacity, FIRST_CAPACITY) - 1;
    struct transfer *slots = slab_take(slab, (mask + 1) * sizeof *slots);
    memset(slots, 0, (mask + 1) * sizeof *slots);
    for (size_t i = 0; i < old_capacity; i++) {
        if (!transfers->slots[i].state)
            continue;
        size_t at = transfers->slots[i].id & mask;
        while (slots[at].state)
            at = (at + 1) & mask;
        slots[at] = transfers->slots[i];
    }
    slab_give(slab, transfers->slots, old_capacity * sizeof *slots);
    transfers->slots = slots;
    transfers->mask = (uint32_t)mask;
}

/* Later entries of the same run move up, so that no search ends early at the hole. */
void transfers_remove(struct transfers *transfers, struct transfer *transfer)
{
    struct transfer *slots = transfers->slots;
    size_t mask = transfers->mask;
    size_t hole = (size_t)(transfer - slots);
    for (size_t at = (hole + 1) & mask; slots[at].state; at = (at + 1) & mask) {
        if (((at - slots[at].id) & mask) >= ((at - hole) & mask)) {
            slots[hole] = slots[at];
            hole = at;
        }
    }
    slots[hole].state = 0;
    transfers->count--;
}
