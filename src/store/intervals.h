/* The column of times. Each interval is split into a class, which holds its magnitude and its
 * three leading bits and compresses well, and its remaining bits, which are noise and are packed
 * as they are. */
#pragma once

#include <string.h>

#include "store/block.h"

enum {
    /* Readers and writers of the packed bits touch up to this many bytes past their end. */
    INTERVAL_SLACK = 8,
    INTERVAL_CLASSES = 124
};

/* Appends the section of classes, then the packed bits with their length before them. */
void intervals_pack(struct packer *packer, const uint32_t *intervals, size_t count);

static ALWAYS_INLINE unsigned interval_low_bits(unsigned class)
{
    return class < 8 ? 0 : class / 4 - 1;
}

/* Reads one interval at bit `*position` of `bits`. `class` is below INTERVAL_CLASSES. */
static ALWAYS_INLINE uint64_t interval_unpack(unsigned class, const uint8_t *bits,
                                              size_t *position)
{
    unsigned shift = interval_low_bits(class);
    uint64_t word;
    memcpy(&word, bits + *position / 8, sizeof word);
    uint64_t low = (word >> (*position % 8)) & (((uint64_t)1 << shift) - 1);
    *position += shift;
    return (uint64_t)(class - 4 * shift) << shift | low;
}
