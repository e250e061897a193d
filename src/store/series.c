#include "store/series.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 256,
    LARGEST_CAPACITY = 16384,
    /* As `noted_in` of a communicator's series of collectives. */
    RETIRED = -1
};

static struct series *probe(const struct series_table *table, uint64_t key)
{
    uint32_t at = series_home(table, key);
    while (table->entries[at].key && table->entries[at].key != key)
        at = (at + 1) & table->mask;
    return &table->entries[at];
}

static bool is_retired(const struct series_table *table, uint64_t key)
{
    uint64_t collectives = series_key(REQUEST_COLLECTIVE, (uint32_t)(key >> 32), 0, 0);
    return probe(table, collectives)->noted_in == (uint32_t)RETIRED;
}

/* Drops retired series and grows, until the table is at most a quarter full. */
static bool make_room(struct series_table *table)
{
    uint32_t capacity = table->entries ? table->mask + 1 : 0;
    uint32_t living = 0;
    for (uint32_t i = 0; i < capacity; i++)
        living += table->entries[i].key && !is_retired(table, table->entries[i].key);
    uint32_t wanted = MAX(capacity, FIRST_CAPACITY);
    wanted *= 4 * living > wanted ? 2 : 1;
    struct series_table fresh = {.mask = wanted - 1, .count = living, .closed = table->closed};
    if (wanted > LARGEST_CAPACITY || !(fresh.entries = calloc(wanted, sizeof *fresh.entries)))
        return false;
    for (uint32_t i = 0; i < capacity; i++)
        if (table->entries[i].key && !is_retired(table, table->entries[i].key))
            *probe(&fresh, table->entries[i].key) = table->entries[i];
    free(table->entries);
    fresh.stamp = table->stamp + 1;
    *table = fresh;
    return true;
}

static struct series *add(struct series_table *table, uint64_t key)
{
    if ((!table->entries || 2 * table->count > table->mask) && !make_room(table)) {
        table->closed = true;
        return NULL;
    }
    struct series *series = probe(table, key);
    table->count += !series->key;
    *series = (struct series){.key = key};
    return series;
}

struct series *series_find_slowly(struct series_table *table, uint64_t key)
{
    struct series *series = table->entries ? probe(table, key) : NULL;
    if (series && series->key)
        return series;
    return table->closed ? NULL : add(table, key);
}

void series_take_back(struct series_table *table, const struct event *cancelled)
{
    uint64_t key = series_key(REQUEST_SEND, cancelled->comm, cancelled->peer, cancelled->tag);
    struct series *series = series_find(table, key);
    if (series) {
        series->count--;
        series->tag_sum -= event_tag_hash(cancelled->tag);
    }
}

void series_retire(struct series_table *table, uint32_t comm)
{
    struct series *collectives = series_find(table, series_key(REQUEST_COLLECTIVE, comm, 0, 0));
    if (collectives)
        collectives->noted_in = (uint32_t)RETIRED;
}

void series_forget(struct series_table *table)
{
    free(table->entries);
    *table = (struct series_table){.stamp = table->stamp + 1, .closed = true};
}

void series_restore(struct series_table *table, const struct event *total)
{
    struct series *series =
        add(table, series_key(total->operation, total->comm, total->peer, total->tag));
    if (series) {
        series->count = total->count;
        series->tag_sum = (uint32_t)total->received;
    }
}

void series_free(struct series_table *table)
{
    free(table->entries);
    *table = (struct series_table){0};
}
