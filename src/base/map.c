#include "base/map.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/memory.h"

static size_t find_slot(const struct map *map, uint64_t key)
{
    size_t at = hash_mix(key) & (map->capacity - 1);
    while (map->slots[at].value != NONE && map->slots[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return at;
}

static void grow(struct map *map)
{
    struct map larger = {.capacity = map->capacity ? 2 * map->capacity : 8, .count = map->count};
    larger.slots = NEW(struct map_slot, larger.capacity);
    for (size_t i = 0; i < larger.capacity; i++)
        larger.slots[i].value = NONE;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value != NONE)
            larger.slots[find_slot(&larger, map->slots[i].key)] = map->slots[i];
    free(map->slots);
    *map = larger;
}

void map_put(struct map *map, uint64_t key, uint32_t value)
{
    if (3 * (map->count + 1) > 2 * map->capacity)
        grow(map);
    struct map_slot *slot = &map->slots[find_slot(map, key)];
    map->count += slot->value == NONE;
    *slot = (struct map_slot){key, value};
}

uint32_t map_take(struct map *map, uint64_t key)
{
    if (!map->capacity)
        return NONE;
    size_t mask = map->capacity - 1;
    size_t hole = find_slot(map, key);
    uint32_t value = map->slots[hole].value;
    if (value == NONE)
        return NONE;
    /* Later slots of the same run move up, so that no search stops early at the hole. */
    for (size_t at = (hole + 1) & mask; map->slots[at].value != NONE; at = (at + 1) & mask) {
        size_t home = hash_mix(map->slots[at].key) & mask;
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].value = NONE;
    map->count--;
    return value;
}

void map_free(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}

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
