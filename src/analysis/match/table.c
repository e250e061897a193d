#include "analysis/match/table.h"

#include <stdlib.h>

#include "base/memory.h"

void table_grow(struct table *table)
{
    struct table larger = {.capacity = table->capacity ? 2 * table->capacity : 8,
                           .count = table->count};
    larger.buckets = NEW(struct entry *, larger.capacity);
    for (uint32_t i = 0; i < table->capacity; i++) {
        for (struct entry *entry; (entry = table->buckets[i]);) {
            /* To the end of its bucket, to keep the order of equal keys. */
            struct entry **link = table_bucket(&larger, entry->key);
            while (*link)
                link = &(*link)->next;
            table->buckets[i] = entry->next;
            entry->next = NULL;
            *link = entry;
        }
    }
    free(table->buckets);
    *table = larger;
}

void table_remove(struct table *table, struct entry *entry)
{
    struct entry **link = table_bucket(table, entry->key);
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    table->count--;
}

void *table_next(const struct table *table, const struct entry *entry)
{
    if (entry && entry->next)
        return entry->next;
    size_t at = entry ? (size_t)(table_bucket(table, entry->key) - table->buckets) + 1 : 0;
    while (at < table->capacity && !table->buckets[at])
        at++;
    return at < table->capacity ? table->buckets[at] : NULL;
}

void table_free(struct table *table)
{
    free(table->buckets);
    *table = (struct table){0};
}
