/* A slab hands out blocks that start on a cache line, and reuses those given back. Once it is
 * large it lies on huge pages: state that is visited at random otherwise costs a page walk at each
 * visit. All zero is an empty slab. */
#pragma once

#include "base/memory.h"

enum {
    SLAB_LINE = 64,
    SLAB_CLASSES = 8 * 64 /* eight sizes for each power of two */
};

struct slab {
    char *unused;
    size_t unused_size;
    ARRAY(void *) chunks;
    void *spare[SLAB_CLASSES];
};

/* `size` bytes, which are not zeroed. */
void *slab_take(struct slab *slab, size_t size) __attribute__((returns_nonnull));

/* Takes back a block, or NULL, with the size that was asked for. */
void slab_give(struct slab *slab, void *block, size_t size);

/* Releases all blocks at once. */
void slab_free(struct slab *slab);

/* Asks for huge pages under a large array that has not been touched yet, and returns it. */
void *on_huge_pages(void *items, size_t size);

#define NEW_HUGE(type, count) ((type *)on_huge_pages(NEW(type, count), (count) * sizeof(type)))

static ALWAYS_INLINE void prefetch_bytes(const void *start, size_t size)
{
    for (size_t at = 0; at < size; at += SLAB_LINE)
        __builtin_prefetch((const char *)start + at);
}
