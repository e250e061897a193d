/* Hash maps to 32-bit values, which are usually positions in an array. All zero is an empty map.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"

/* No value, position or id. */
#define NONE UINT32_MAX

/* 2^64 divided by the golden ratio: the top bits of a product with it are well spread. */
#define HASH_MULTIPLIER 0x9e3779b97f4a7c15U

/* Spreads every bit of `key` over the result. */
static inline uint64_t hash_mix(uint64_t key)
{
    key = (key ^ (key >> 32)) * HASH_MULTIPLIER;
    key = (key ^ (key >> 29)) * 0xbf58476d1ce4e5b9U;
    return key ^ (key >> 32);
}

/* A map whose keys are 64-bit integers. */
struct map {
    struct map_slot {
        uint64_t key;
        uint32_t value; /* NONE in a free slot */
    } * slots;
    size_t capacity; /* zero or a power of two */
    size_t count;
};

/* The key's value, or NONE. */
static inline uint32_t map_get(const struct map *map, uint64_t key)
{
    if (!map->capacity)
        return NONE;
    size_t at = hash_mix(key) & (map->capacity - 1);
    while (map->slots[at].value != NONE && map->slots[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return map->slots[at].value;
}

/* Sets or replaces. `value` must not be NONE. */
void map_put(struct map *map, uint64_t key, uint32_t value);

/* The same for the preloaded library: false if memory ran out. */
MUST_CHECK bool map_try_put(struct map *map, uint64_t key, uint32_t value);

/* Removes the key and returns the value that it had, or NONE. */
uint32_t map_take(struct map *map, uint64_t key);

void map_free(struct map *map);

/* A map whose keys are strings of bytes. It keeps copies of them. */
struct dictionary {
    struct map by_hash;
    struct dictionary_entry *entries;
    size_t count;
    size_t capacity;
    struct arena keys;
};

/* The key's value, or NONE. */
uint32_t dictionary_get(const struct dictionary *dictionary, const void *key, size_t size);

/* The place of the key's value, valid until the next call. A new key starts with NONE. */
uint32_t *dictionary_at(struct dictionary *dictionary, const void *key, size_t size);

void dictionary_free(struct dictionary *dictionary);
