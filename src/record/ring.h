/* With --when-full keep-last, a process writes its events into stretches of the node's file that
 * are its own, and when it can get no more, over its oldest. */
#pragma once

#include "store/outlet.h"

enum {
    RING_STRETCHES = 256
};

/* All zero is empty. */
struct ring {
    struct stretch {
        uint64_t offset;
        uint64_t size;
        uint64_t used; /* up to here it holds blocks or zeros */
    } stretches[RING_STRETCHES];
    uint32_t count;
    uint32_t current;
    uint64_t head;   /* in the current stretch: where the next block goes */
    uint64_t intact; /* and where the first block of the previous round starts */
    uint64_t total;
    int cause; /* the errno that made it start over, or 0 while it still grows */
};

/* Takes the ring's first space, before other ranks can use up the node's. */
void ring_begin(struct ring *ring, struct outlet *outlet, uint64_t size);

MUST_CHECK bool ring_append(struct ring *ring, struct outlet *outlet, const struct buffer *block);
