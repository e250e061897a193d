#include "analysis/hops.h"

#include <stdlib.h>
#include <string.h>

struct hop_counter {
    struct hops *hops;
    const struct grid *machine;
    struct map classes; /* by hops */
};

static void count_way(struct hop_counter *counter, const int32_t *from, const int32_t *to,
                      uint64_t count, uint64_t bytes)
{
    struct hops *hops = counter->hops;
    if (!from || !to) {
        hops->unplaced += count;
        return;
    }
    uint64_t length = 0;
    for (uint32_t i = 0; i < counter->machine->dimension_count; i++) {
        const struct dimension *axis = &counter->machine->dimensions[i];
        uint32_t steps = (uint32_t)abs(from[i] - to[i]);
        length += axis->periodic ? MIN(steps, axis->size - steps) : steps;
    }
    uint32_t at = map_get(&counter->classes, length);
    if (at >= hops->classes.count) {
        at = (uint32_t)hops->classes.count;
        map_put(&counter->classes, length, at);
        ARRAY_PUSH(hops->classes, (struct hop_class){.hops = length});
    }
    hops->classes.items[at].count += count;
    hops->classes.items[at].bytes += bytes;
}

static int by_hops(const void *one, const void *other)
{
    return COMPARE(((const struct hop_class *)one)->hops, ((const struct hop_class *)other)->hops);
}

static void sum_up(struct hop_counter *counter)
{
    struct hops *hops = counter->hops;
    double bytes = 0;
    ARRAY_SORT(hops->classes, by_hops);
    for (size_t i = 0; i < hops->classes.count; i++) {
        const struct hop_class *class = &hops->classes.items[i];
        hops->count += class->count;
        hops->most = class->hops;
        hops->mean += (double)class->hops * (double)class->count;
        hops->mean_by_bytes += (double)class->hops * (double)class->bytes;
        bytes += (double)class->bytes;
    }
    hops->mean /= (double)MAX(hops->count, 1);
    hops->mean_by_bytes /= MAX(bytes, 1);
    map_free(&counter->classes);
}

void hops_of_messages(struct hops *hops, const struct grid *machine,
                      const struct analysis *analysis, const struct rank_set *picked)
{
    *hops = (struct hops){0};
    struct hop_counter counter = {.hops = hops, .machine = machine};
    const struct trace *definitions = analysis->profile->definitions;
    for (size_t i = 0; i < analysis->pairs.count; i++) {
        const struct pair *pair = &analysis->pairs.items[i];
        if (pair->count && pair->receiver < definitions->ranks.count &&
            rank_set_has(picked, pair->sender))
            count_way(&counter, grid_rank_point(machine, definitions, pair->sender),
                      grid_rank_point(machine, definitions, pair->receiver), pair->count,
                      pair->bytes);
    }
    sum_up(&counter);
}

static const int32_t *machine_point(const struct grid *machine, const struct trace *definitions,
                                    uint32_t location)
{
    const int32_t *own = grid_point(machine, location);
    return own ? own
               : grid_rank_point(machine, definitions,
                                 definitions->locations.items[location].rank);
}

void hops_of_neighbours(struct hops *hops, const struct grid *machine,
                        const struct grid *application, const struct trace *definitions)
{
    *hops = (struct hops){0};
    struct hop_counter counter = {.hops = hops, .machine = machine};
    size_t size = application->dimension_count * sizeof(int32_t);
    struct dictionary first = {0};
    for (uint32_t i = application->place_count; i-- > 0;)
        *dictionary_at(&first, application->places[i].point, size) =
            application->places[i].location;
    for (uint32_t i = 0; i < application->place_count; i++) {
        const struct grid_place *place = &application->places[i];
        if (dictionary_get(&first, place->point, size) != place->location)
            continue;
        for (uint32_t d = 0; d < application->dimension_count; d++) {
            const struct dimension *axis = &application->dimensions[d];
            int32_t next[MOST_DIMENSIONS];
            memcpy(next, place->point, size);
            if ((uint32_t)++next[d] == axis->size && axis->periodic && axis->size > 2)
                next[d] = 0;
            uint32_t neighbour = dictionary_get(&first, next, size);
            if (neighbour != NONE)
                count_way(&counter, machine_point(machine, definitions, place->location),
                          machine_point(machine, definitions, neighbour), 1, 0);
        }
    }
    dictionary_free(&first);
    sum_up(&counter);
}
