/* A tape holds a batch of a rank's operations in 16 bytes each. Most of an operation, its shape,
 * recurs in every step and on every rank once the peer is counted from the rank itself, so the
 * tapes of a worker share one table of shapes. */
#pragma once

#include <string.h>

#include "base/slab.h"
#include "replay/script/script.h"

enum {
    SHAPE_BITS = 16,
    SHAPE_HASH_BITS = 12
};

struct cell {
    uint64_t id;
    /* The work, above the shape's place plus 1. If 0, a whole `struct op` is in the next cells. */
    uint64_t rest;
};

enum {
    WHOLE_OP_CELLS = (sizeof(struct op) + sizeof(struct cell) - 1) / sizeof(struct cell)
};

/* All zero is empty. */
struct shapes {
    op_list known;                         /* their work and id mean nothing */
    uint16_t recent[1 << SHAPE_HASH_BITS]; /* places plus 1, by a hash */
    ARRAY(struct cell) draft;
};

/* All zero is empty. */
struct tape {
    const struct cell *next;
    const struct cell *end;
    struct cell *first;
};

/* Replaces what is on the tape by one or more operations. */
void tape_record(struct tape *tape, struct shapes *shapes, struct slab *slab, uint32_t rank,
                 const struct op *ops, size_t count);

/* Gives the next operation, which must exist, and returns the cell that follows it. */
static ALWAYS_INLINE const struct cell *
tape_peek(const struct tape *tape, const struct shapes *shapes, uint32_t rank, struct op *op)
{
    const struct cell *cell = tape->next;
    if (UNLIKELY(!cell->rest)) {
        memcpy(op, cell + 1, sizeof *op);
        return cell + 1 + WHOLE_OP_CELLS;
    }
    *op = shapes->known.items[cell->rest % (1U << SHAPE_BITS) - 1];
    op->work = (picoseconds)(cell->rest >> SHAPE_BITS);
    op->id = cell->id;
    op->peer += op_has_peer(op) ? rank : 0;
    return cell + 1;
}

void shapes_free(struct shapes *shapes);
