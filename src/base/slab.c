#include "base/slab.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE = 2 << 20,
    SMALL_CHUNK = 256 << 10,
    SMALL_CHUNKS = 8,
    LARGE_CHUNK = 8 * HUGE_PAGE
};

void *on_huge_pages(void *items, size_t size)
{
    size_t skipped = -(uintptr_t)items % HUGE_PAGE;
    if (size >= skipped + HUGE_PAGE)
        madvise((char *)items + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return items;
}

/* Rounds the size up to that of its class. */
static size_t class_of(size_t *size)
{
    size_t lines = (MAX(*size, 1) - 1) / SLAB_LINE;
    size_t shift = lines < 16 ? 0 : (size_t)(60 - __builtin_clzll(lines));
    *size = (((lines >> shift) + 1) << shift) * SLAB_LINE;
    return 8 * shift + (lines >> shift);
}

static void add_chunk(struct slab *slab, size_t needed)
{
    bool small = slab->chunks.count < SMALL_CHUNKS && needed <= SMALL_CHUNK;
    size_t size = small ? SMALL_CHUNK : MAX(needed, LARGE_CHUNK);
    void *chunk;
    if (posix_memalign(&chunk, small ? SLAB_LINE : HUGE_PAGE, size) != 0)
        memory_exhausted(1, size);
    ARRAY_PUSH(slab->chunks, chunk);
    slab->unused = on_huge_pages(chunk, size);
    slab->unused_size = size;
}

void *slab_take(struct slab *slab, size_t size)
{
    void **spare = &slab->spare[class_of(&size)];
    void *block = *spare;
    if (block) {
        *spare = *(void **)block;
        return block;
    }
    if (size > slab->unused_size)
        add_chunk(slab, size);
    block = slab->unused;
    slab->unused += size;
    slab->unused_size -= size;
    return block;
}

void slab_give(struct slab *slab, void *block, size_t size)
{
    if (!block)
        return;
    void **spare = &slab->spare[class_of(&size)];
    *(void **)block = *spare;
    *spare = block;
}

void slab_free(struct slab *slab)
{
    for (size_t i = 0; i < slab->chunks.count; i++)
        free(slab->chunks.items[i]);
    free(slab->chunks.items);
    *slab = (struct slab){0};
}
