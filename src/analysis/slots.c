#include "analysis/slots.h"

#include <stdlib.h>

void slots_init(struct slots *slots)
{
    *slots = (struct slots){0};
    ARRAY_PUSH(*slots, (struct slot){.site = NONE, .parent = NONE, .path = NONE});
}

uint32_t slots_find(struct slots *slots, uint32_t parent, uint32_t site, enum path_kind kind,
                    uint8_t traits)
{
    uint64_t key = path_key(parent, kind, site);
    uint32_t id = map_get(&slots->by_site, key);
    if (id == NONE) {
        id = (uint32_t)slots->count;
        map_put(&slots->by_site, key, id);
        ARRAY_PUSH(*slots,
                   (struct slot){
                       .site = site, .parent = parent, .kind = (uint8_t)kind, .traits = traits});
    }
    return id;
}

void slots_free(struct slots *slots)
{
    free(slots->items);
    map_free(&slots->by_site);
}
