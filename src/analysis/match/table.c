#include "analysis/match/table.h"

#include <stdlib.h>

#include "base/memory.h"

enum {
    FIRST_CAPACITY = 8
};

void table_grow(struct table *table)
{
    struct table larger = {.capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY,
                           .count = table->count};
    larger.buckets = NEW(struct entry *, larger.capacity);
    for (uint32_t i = 0; i < table->capacity; i++) {
        /* A bucket splits into two neighbours. Appending keeps the order of equal keys. */
        struct entry **halves = &larger.buckets[2 * (size_t)i];
        struct entry **ends[2] = {&halves[0], &halves[1]};
        for (struct entry *entry = table->buckets[i]; entry; entry = entry->next) {
            ptrdiff_t half = table_bucket(&larger, entry->key) - halves;
            *ends[half] = entry;
            ends[half] = &entry->next;
        }
        *ends[0] = *ends[1] = NULL;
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
