/* Orders records by location and then time, in linear time, keeping the order of equals. All zero
 * is an empty order. */
#pragma once

#include "analysis/match/match.h"

struct order {
    struct order_key {
        nanoseconds time;
        uint32_t location;
        uint32_t index;
    } * items;
    size_t count;
    size_t capacity;
    struct order_key *spare;
    size_t spare_capacity;
};

static inline void order_add(struct order *order, const struct call *call, size_t index)
{
    ARRAY_PUSH(*order, (struct order_key){call->enter, call->location, (uint32_t)index});
}

void order_sort(struct order *order);

void order_free(struct order *order);
