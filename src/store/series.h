/* Running totals of one thread's messages and collectives, by series (see EVENT_TOTAL). They let a
 * reader pair messages again after a gap. The table is bounded: when it is full, series that are
 * not yet in it go uncounted. Nothing here ends the process. */
#pragma once

#include <stddef.h>

#include "base/map.h"
#include "store/event.h"

struct series {
    uint64_t key; /* 0 in a free entry */
    uint64_t count;
    uint32_t tag_sum;
    uint32_t noted_in; /* the encoder's epoch in which the total was last written */
};

/* All zero is an empty table. */
struct series_table {
    struct series *entries;
    uint32_t mask;
    uint32_t count;
    uint64_t stamp; /* grows whenever entries move, or their totals must be written again */
    bool closed;    /* totals no longer start at zero, so only series_restore adds one */
};

/* The key has room for peers below 2^27. */
static ALWAYS_INLINE uint64_t series_key(enum request_kind kind, uint32_t comm, int32_t peer,
                                         int32_t tag)
{
    uint64_t address = kind == REQUEST_COLLECTIVE ? 0 : (uint64_t)(uint32_t)peer << 5;
    address |= kind == REQUEST_COLLECTIVE ? 0 : event_tag_bucket(tag) << 2;
    return (uint64_t)comm << 32 | (uint32_t)address | (kind + 1);
}

static ALWAYS_INLINE uint32_t series_home(const struct series_table *table, uint64_t key)
{
    return (uint32_t)((key * HASH_MULTIPLIER) >> 40) & table->mask;
}

struct series *series_find_slowly(struct series_table *table, uint64_t key);

/* The series, added if it is new; NULL if it is not counted. */
static ALWAYS_INLINE struct series *series_find(struct series_table *table, uint64_t key)
{
    struct series *first = table->entries ? &table->entries[series_home(table, key)] : NULL;
    return LIKELY(first && first->key == key) ? first : series_find_slowly(table, key);
}

/* Takes a cancelled send out of its series. */
void series_take_back(struct series_table *table, const struct event *cancelled);

/* Lets the series of a communicator that was freed make room for others. */
void series_retire(struct series_table *table, uint32_t comm);

/* Forgets all totals, for events that follow a gap. */
void series_forget(struct series_table *table);

/* Takes over a total from an EVENT_TOTAL. */
void series_restore(struct series_table *table, const struct event *total);

void series_free(struct series_table *table);
