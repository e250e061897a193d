#include "replay/engine/tape.h"

#include <stdlib.h>

/* The place of an operation's shape plus 1, or 0 if the table is full. */
static ALWAYS_INLINE uint16_t shape_of(struct shapes *shapes, const struct op *op, uint32_t rank)
{
    uint32_t peer = op->peer - (op_has_peer(op) ? rank : 0);
    uint64_t hash = (op->bytes + ((uint64_t)peer << 32)) * 0xff51afd7ed558ccdU +
                    ((uint64_t)op->site << 40 ^ (uint64_t)op->kind << 32 ^ (uint32_t)op->tag);
    uint16_t *place = &shapes->recent[hash * HASH_MULTIPLIER >> (64 - SHAPE_HASH_BITS)];
    /* Two neighbouring entries serve a hash, so that two busy shapes do not push each other out.
     */
    uint16_t *other = &shapes->recent[(place - shapes->recent) ^ 1];
    for (int way = 0; way < 2; way++) {
        uint16_t found = way ? *other : *place;
        const struct op *shape = found ? &shapes->known.items[found - 1] : NULL;
        if (LIKELY(shape && shape->bytes == op->bytes && shape->peer == peer &&
                   shape->tag == op->tag && shape->site == op->site && shape->kind == op->kind &&
                   shape->flags == op->flags && shape->operation == op->operation))
            return found;
    }
    if (shapes->known.count == (1U << SHAPE_BITS) - 1)
        return 0;
    ARRAY_PUSH(shapes->known, *op);
    shapes->known.items[shapes->known.count - 1].peer = peer;
    *other = *place ? *place : *other;
    return *place = (uint16_t)shapes->known.count;
}

void tape_record(struct tape *tape, struct shapes *shapes, struct slab *slab, uint32_t rank,
                 const struct op *ops, size_t count)
{
    if (shapes->draft.capacity < count * (1 + WHOLE_OP_CELLS)) {
        shapes->draft.capacity = 2 * count * (1 + WHOLE_OP_CELLS);
        shapes->draft.items =
            memory_resize(shapes->draft.items, shapes->draft.capacity, sizeof(struct cell));
    }
    struct cell *cell = shapes->draft.items;
    for (const struct op *op = ops; op < ops + count; op++) {
        uint64_t work = (uint64_t)op->work;
        uint16_t shape = work >> (64 - SHAPE_BITS) ? 0 : shape_of(shapes, op, rank);
        *cell++ = (struct cell){op->id, shape ? work << SHAPE_BITS | shape : 0};
        if (UNLIKELY(!shape)) {
            memcpy(cell, op, sizeof *op);
            cell += WHOLE_OP_CELLS;
        }
    }
    if (tape->first)
        slab_give(slab, tape->first, (size_t)(tape->end - tape->first) * sizeof *cell);
    size_t cells = (size_t)(cell - shapes->draft.items);
    tape->first = slab_take(slab, cells * sizeof *cell);
    tape->next = memcpy(tape->first, shapes->draft.items, cells * sizeof *cell);
    tape->end = tape->first + cells;
}

void shapes_free(struct shapes *shapes)
{
    free(shapes->known.items);
    free(shapes->draft.items);
}
