/* A pool hands out the small records of operations that await a partner. Past a cap they live in
 * the spill's file, so that a pile of unmatched messages costs disk and not memory. */
#pragma once

#include "analysis/spill.h"
#include "base/memory.h"

enum {
    CACHE_LINE = 64,
    POOL_GRAIN = 16,
    POOL_LARGEST = 256
};

/* All zero but `spill` and `cap` is an empty pool. */
struct pool {
    struct spill *spill;
    uint64_t cap; /* in bytes */
    void *spare[POOL_LARGEST / POOL_GRAIN + 1];
    char *unused;
    size_t unused_size;
    uint32_t traffic;
    ARRAY(void *) slabs;
    ARRAY(void *) mappings;
};

void *pool_carve(struct pool *pool, size_t size) __attribute__((returns_nonnull));
void pool_page_out(struct pool *pool);

/* `size` bytes, which are not zeroed. */
static ALWAYS_INLINE void *pool_take(struct pool *pool, size_t size)
{
    size_t grains = (size + POOL_GRAIN - 1) / POOL_GRAIN;
    void **record = pool->spare[grains];
    if (UNLIKELY(!record))
        return pool_carve(pool, grains * POOL_GRAIN);
    char *next = pool->spare[grains] = *record;
    /* Spare records lie scattered, and each names the next. */
    for (size_t offset = 0; next && offset < size + CACHE_LINE - POOL_GRAIN; offset += CACHE_LINE)
        __builtin_prefetch(next + offset, 1);
    return record;
}

static ALWAYS_INLINE void pool_give(struct pool *pool, void *record, size_t size)
{
    size_t grains = (size + POOL_GRAIN - 1) / POOL_GRAIN;
    *(void **)record = pool->spare[grains];
    pool->spare[grains] = record;
    if (UNLIKELY(pool->mappings.count))
        pool_page_out(pool);
}

#define POOL_TAKE(pool, type) ((type *)pool_take((pool), sizeof(type)))
#define POOL_GIVE(pool, record) pool_give((pool), (record), sizeof *(record))

/* Releases all records at once. */
void pool_free(struct pool *pool);
