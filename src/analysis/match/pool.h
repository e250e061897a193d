/* A pool hands out the small records of operations that await a partner. Past a cap they live in
 * the spill's file, so that a pile of unmatched messages costs disk and not memory. */
#pragma once

#include "analysis/spill.h"
#include "base/slab.h"

enum {
    POOL_GRAIN = 16,
    POOL_LARGEST = 256,
    SHELF_LARGEST = 256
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

/* Takes the first of a list of spare records, each of which names the next. */
static ALWAYS_INLINE void *pool_pop(void **list, size_t size)
{
    void **record = *list;
    char *next = *list = *record;
#pragma GCC unroll 4
    for (size_t offset = 0; offset < size; offset += SLAB_LINE)
        __builtin_prefetch((next ? next : (char *)record) + offset, 1);
    return record;
}

/* `size` bytes, which are not zeroed. */
static ALWAYS_INLINE void *pool_take(struct pool *pool, size_t size)
{
    size_t grains = (size + POOL_GRAIN - 1) / POOL_GRAIN;
    if (UNLIKELY(!pool->spare[grains]))
        return pool_carve(pool, grains * POOL_GRAIN);
    return pool_pop(&pool->spare[grains], size);
}

static ALWAYS_INLINE void pool_give(struct pool *pool, void *record, size_t size)
{
    size_t grains = (size + POOL_GRAIN - 1) / POOL_GRAIN;
    *(void **)record = pool->spare[grains];
    pool->spare[grains] = record;
    if (UNLIKELY(pool->mappings.count))
        pool_page_out(pool);
}

/* Spare records of one size that one user keeps for itself. Records that pass through the pool in
 * one order and come back in another end up scattered over all memory; these stay together. */
struct shelf {
    void *spare;
    uint32_t count;
};

void shelf_stock(struct shelf *shelf, struct pool *pool, size_t size);

static ALWAYS_INLINE void *shelf_take(struct shelf *shelf, struct pool *pool, size_t size)
{
    if (UNLIKELY(!shelf->count))
        shelf_stock(shelf, pool, size);
    shelf->count--;
    return pool_pop(&shelf->spare, size);
}

static ALWAYS_INLINE void shelf_give(struct shelf *shelf, struct pool *pool, void *record,
                                     size_t size)
{
    if (UNLIKELY(shelf->count == SHELF_LARGEST)) {
        pool_give(pool, record, size);
        return;
    }
    shelf->count++;
    *(void **)record = shelf->spare;
    shelf->spare = record;
}

#define POOL_TAKE(pool, type) ((type *)pool_take((pool), sizeof(type)))
#define POOL_GIVE(pool, record) pool_give((pool), (record), sizeof *(record))

/* Releases all records at once. */
void pool_free(struct pool *pool);
