/* A hash table of records that begin with their own entry, so that they stay where they are and
 * adding one allocates nothing. All zero is an empty table. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/map.h"

struct entry {
    struct entry *next;
    uint64_t key;
};

struct table {
    struct entry **buckets;
    uint32_t capacity; /* zero or a power of two */
    uint32_t count;
};

void table_grow(struct table *table);

static ALWAYS_INLINE struct entry **table_bucket(const struct table *table, uint64_t key)
{
    uint64_t spread = ((key ^ key >> 32) * HASH_MULTIPLIER) >> 32;
    return &table->buckets[spread * table->capacity >> 32];
}

/* A record hides any earlier one with its key. */
static ALWAYS_INLINE void table_add(struct table *table, struct entry *entry, uint64_t key)
{
    if (UNLIKELY(++table->count > table->capacity / 2))
        table_grow(table);
    struct entry **bucket = table_bucket(table, key);
    *entry = (struct entry){*bucket, key};
    *bucket = entry;
}

/* The record with this key, or NULL. */
static ALWAYS_INLINE void *table_find(const struct table *table, uint64_t key)
{
    struct entry *entry = table->count ? *table_bucket(table, key) : NULL;
    while (entry && entry->key != key)
        entry = entry->next;
    return entry;
}

/* The same, and removes it. */
static ALWAYS_INLINE void *table_take(struct table *table, uint64_t key)
{
    if (!table->count)
        return NULL;
    struct entry **link = table_bucket(table, key);
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    struct entry *entry = *link;
    if (entry) {
        *link = entry->next;
        table->count--;
    }
    return entry;
}

/* Removes a record that is in the table. */
void table_remove(struct table *table, struct entry *entry);

/* The record after `entry` in no particular order, the first after NULL, or NULL at the end. */
void *table_next(const struct table *table, const struct entry *entry);

/* Leaves an empty table, and the records to their owner. */
void table_free(struct table *table);
