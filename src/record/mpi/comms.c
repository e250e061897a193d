#include "record/mpi/comms.h"

#include <stdlib.h>

#include "record/mpi/lock.h"
#include "record/recorder.h"
#include "record/thread.h"

struct entry {
    struct comm_facts facts;
    int64_t children; /* in a free entry, the next free one */
};

uint64_t comms_generation = 1;

static struct map places;
static struct buffer entries;
static uint32_t first_free = NONE;
static uint32_t next_id;

static struct entry *entry_at(uint32_t place)
{
    return place == NONE ? NULL : (struct entry *)(void *)entries.data + place;
}

struct comm_facts comms_find(uint64_t key)
{
    tables_lock();
    const struct entry *entry = entry_at(map_get(&places, key));
    struct comm_facts facts = entry ? entry->facts : UNKNOWN_COMM;
    tables_unlock();
    return facts;
}

static struct entry *make_entry(uint64_t key)
{
    uint32_t place = map_get(&places, key);
    if (place != NONE) {
        __atomic_fetch_add(&comms_generation, 1, __ATOMIC_RELAXED);
        return entry_at(place);
    }
    if (first_free == NONE && buffer_reserve(&entries, sizeof(struct entry))) {
        first_free = (uint32_t)(entries.size / sizeof(struct entry));
        entries.size += sizeof(struct entry);
        entry_at(first_free)->children = NONE;
    }
    struct entry *entry = entry_at(first_free);
    if (!entry || !map_try_put(&places, key, first_free))
        return NULL;
    first_free = (uint32_t)entry->children;
    return entry;
}

struct comm_facts comms_add(uint64_t key, struct comm_definition definition)
{
    struct comm_facts facts = UNKNOWN_COMM;
    tables_lock();
    struct guard guard = recorder_lock();
    struct entry *entry = next_id < NONE - 1 ? make_entry(key) : NULL;
    if (entry) {
        definition.id = next_id;
        facts = (struct comm_facts){next_id++, (int32_t)definition.rank, (int32_t)definition.size,
                                    (int32_t)definition.remote_size};
        *entry = (struct entry){facts, 0};
        /* Without events they would only use up the space that the counts need. */
        if (here.thread->encoder.journal->state.limit != LIMITED_COUNTS)
            recorder_define(&(struct definition){.type = DEFINE_COMM, .comm = definition});
    }
    recorder_unlock(guard);
    tables_unlock();
    return facts;
}

int64_t comms_next_child(uint64_t key)
{
    tables_lock();
    struct entry *entry = entry_at(map_get(&places, key));
    int64_t index = entry ? entry->children++ : -1;
    tables_unlock();
    return index;
}

void comms_remove(uint64_t key, uint32_t id)
{
    tables_lock();
    struct entry *entry = entry_at(map_get(&places, key));
    if (entry && entry->facts.id == id) {
        entry->children = first_free;
        first_free = map_take(&places, key);
        __atomic_fetch_add(&comms_generation, 1, __ATOMIC_RELAXED);
    }
    tables_unlock();
}
