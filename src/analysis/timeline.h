/* A timeline is the sequence of slots in which a location spent its time, packed for the later
 * passes. A block holds runs; a run is a head and then one word for most pieces. */
#pragma once

#include <string.h>

#include "base/bytes.h"
#include "base/memory.h"
#include "base/units.h"

struct timeline_run {
    nanoseconds begin;
    nanoseconds end;
    uint32_t location;
    uint32_t size; /* of the pieces that follow, in bytes */
};

enum {
    PIECE_TIME_BITS = 20,
    PIECE_SLOT_BITS = 32 - PIECE_TIME_BITS,
    /* A piece that does not fit a word is a zero word, the slot, and the time. */
    PIECE_LONG_SIZE = 16
};

/* `time` is above zero. */
static ALWAYS_INLINE void timeline_put(struct buffer *block, uint32_t slot, nanoseconds time)
{
    if (UNLIKELY(block->capacity - block->size < PIECE_LONG_SIZE))
        buffer_must_reserve(block, PIECE_LONG_SIZE);
    uint32_t *words = (uint32_t *)(block->data + block->size);
    if (LIKELY(!(slot >> PIECE_SLOT_BITS | time >> PIECE_TIME_BITS))) {
        words[0] = slot << PIECE_TIME_BITS | (uint32_t)time;
        block->size += sizeof *words;
        return;
    }
    words[0] = 0;
    words[1] = slot;
    memcpy(&words[2], &time, sizeof time);
    block->size += PIECE_LONG_SIZE;
}

/* Reads one piece and returns the place of the next. */
static ALWAYS_INLINE const uint8_t *timeline_get(const uint8_t *at, uint32_t *slot,
                                                 nanoseconds *time)
{
    const uint32_t *words = (const uint32_t *)at;
    if (LIKELY(words[0])) {
        *slot = words[0] >> PIECE_TIME_BITS;
        *time = words[0] & ((1U << PIECE_TIME_BITS) - 1);
        return at + sizeof *words;
    }
    *slot = words[1];
    memcpy(time, &words[2], sizeof *time);
    return at + PIECE_LONG_SIZE;
}

/* The pieces of the block's next run, or NULL at its end. */
static inline const uint8_t *timeline_next_run(struct scanner *block, struct timeline_run *run)
{
    if (!scanner_left(block))
        return NULL;
    memcpy(run, block->at, sizeof *run);
    block->at += sizeof *run + run->size;
    return block->at - run->size;
}
