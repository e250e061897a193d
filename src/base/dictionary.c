#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/map.h"
#include "base/memory.h"

struct dictionary_entry {
    const void *key;
    size_t size;
    uint32_t value;
};

/* Keys with equal hashes take consecutive hashes. Leaves in `hash` the key's own or a free one. */
static struct dictionary_entry *find_entry(const struct dictionary *dictionary, const void *key,
                                           size_t size, uint64_t *hash)
{
    for (*hash = XXH3_64bits(key, size);; ++*hash) {
        uint32_t index = map_get(&dictionary->by_hash, *hash);
        if (index == NONE)
            return NULL;
        struct dictionary_entry *entry = &dictionary->entries[index];
        if (entry->size == size && (!size || memcmp(entry->key, key, size) == 0))
            return entry;
    }
}

uint32_t dictionary_get(const struct dictionary *dictionary, const void *key, size_t size)
{
    uint64_t hash;
    const struct dictionary_entry *entry = find_entry(dictionary, key, size, &hash);
    return entry ? entry->value : NONE;
}

uint32_t *dictionary_at(struct dictionary *dictionary, const void *key, size_t size)
{
    uint64_t hash;
    struct dictionary_entry *entry = find_entry(dictionary, key, size, &hash);
    if (entry)
        return &entry->value;
    dictionary->entries = memory_make_room(dictionary->entries, dictionary->count,
                                           &dictionary->capacity, sizeof *entry);
    map_put(&dictionary->by_hash, hash, (uint32_t)dictionary->count);
    entry = &dictionary->entries[dictionary->count++];
    *entry = (struct dictionary_entry){arena_copy(&dictionary->keys, key, size), size, NONE};
    return &entry->value;
}

void dictionary_free(struct dictionary *dictionary)
{
    map_free(&dictionary->by_hash);
    free(dictionary->entries);
    arena_free(&dictionary->keys);
    *dictionary = (struct dictionary){0};
}
