#include "base/map.h"

#include <stdlib.h>

#include "base/memory.h"

static size_t find_slot(const struct map *map, uint64_t key)
{
    size_t at = hash_mix(key) & (map->capacity - 1);
    while (map->slots[at].value != NONE && map->slots[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return at;
}

static bool grow(struct map *map)
{
    struct map larger = {.capacity = map->capacity ? 2 * map->capacity : 8, .count = map->count};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < larger.capacity; i++)
        larger.slots[i].value = NONE;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value != NONE)
            larger.slots[find_slot(&larger, map->slots[i].key)] = map->slots[i];
    free(map->slots);
    *map = larger;
    return true;
}

bool map_try_put(struct map *map, uint64_t key, uint32_t value)
{
    if (3 * (map->count + 1) > 2 * map->capacity && !grow(map))
        return false;
    struct map_slot *slot = &map->slots[find_slot(map, key)];
    map->count += slot->value == NONE;
    *slot = (struct map_slot){key, value};
    return true;
}

void map_put(struct map *map, uint64_t key, uint32_t value)
{
    if (!map_try_put(map, key, value))
        memory_exhausted(2 * map->capacity, sizeof *map->slots);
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
