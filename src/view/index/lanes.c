#include "view/index/lanes.h"

#include <stdlib.h>

static int by_node(const void *left, const void *right)
{
    const struct lane *a = left;
    const struct lane *b = right;
    return a->node != b->node ? COMPARE(a->node, b->node) : COMPARE(a->location, b->location);
}

void lanes_find(struct lanes *lanes, const struct trace *trace, const struct rank_set *picked,
                bool is_profile)
{
    struct map nodes = {0};
    *lanes = (struct lanes){.of_location = NEW(uint32_t, trace->locations.count)};
    for (uint32_t id = 0; id < trace->locations.count; id++) {
        const struct location *location = &trace->locations.items[id];
        uint32_t node = trace->ranks.items[location->rank].node;
        lanes->of_location[id] = NONE;
        bool is_blank = !is_profile && location->kind == LOCATION_METRIC && location->thread > 0;
        if (is_blank || !rank_set_has(picked, location->rank))
            continue;
        if (map_get(&nodes, node) == NONE)
            map_put(&nodes, node, (uint32_t)nodes.count);
        ARRAY_PUSH(lanes->list,
                   (struct lane){id, location->rank, location->thread, map_get(&nodes, node)});
    }
    map_free(&nodes);
    ARRAY_SORT(lanes->list, by_node);
    for (uint32_t lane = 0; lane < lanes->list.count; lane++)
        lanes->of_location[lanes->list.items[lane].location] = lane;
}

void lanes_free(struct lanes *lanes)
{
    free(lanes->list.items);
    free(lanes->of_location);
    *lanes = (struct lanes){0};
}
