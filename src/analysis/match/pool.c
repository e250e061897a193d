#include "analysis/match/pool.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/units.h"

#define SLAB_SIZE (64 * KIB)
#define MAPPING_SIZE (64 * MIB)
#define SHELF_STOCK 16
#define RECORDS_BETWEEN_PAGE_OUTS 65536

void pool_page_out(struct pool *pool)
{
    if (++pool->traffic % RECORDS_BETWEEN_PAGE_OUTS)
        return;
    for (size_t i = 0; i < pool->mappings.count; i++)
        madvise(pool->mappings.items[i], MAPPING_SIZE, MADV_DONTNEED);
}

static void grow(struct pool *pool)
{
    bool capped = pool->slabs.count * SLAB_SIZE >= pool->cap;
    pool->unused = capped ? spill_map(pool->spill, MAPPING_SIZE) : NULL;
    if (pool->unused) {
        pool->unused_size = MAPPING_SIZE;
        ARRAY_PUSH(pool->mappings, pool->unused);
        return;
    }
    /* If the spill has failed, the analysis ends with this round. */
    char *slab = memory_resize(NULL, 1, SLAB_SIZE + SLAB_LINE);
    ARRAY_PUSH(pool->slabs, slab);
    pool->unused = slab + SLAB_LINE - (uintptr_t)slab % SLAB_LINE;
    pool->unused_size = SLAB_SIZE;
}

void *pool_carve(struct pool *pool, size_t size)
{
    if (pool->unused_size < size)
        grow(pool);
    pool_page_out(pool);
    pool->unused += size;
    pool->unused_size -= size;
    return pool->unused - size;
}

void shelf_stock(struct shelf *shelf, struct pool *pool, size_t size)
{
    while (shelf->count < SHELF_STOCK)
        shelf_give(shelf, pool, pool_take(pool, size), size);
}

void pool_free(struct pool *pool)
{
    for (size_t i = 0; i < pool->slabs.count; i++)
        free(pool->slabs.items[i]);
    for (size_t i = 0; i < pool->mappings.count; i++)
        munmap(pool->mappings.items[i], MAPPING_SIZE);
    free(pool->slabs.items);
    free(pool->mappings.items);
}
