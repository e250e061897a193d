#include "analysis/causes/order.h"

#include <stdlib.h>

enum {
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS
};

static ALWAYS_INLINE size_t digit_of(const struct order_key *key, bool by_time, uint64_t least,
                                     unsigned shift)
{
    return (((by_time ? (uint64_t)key->time : key->location) - least) >> shift) % DIGITS;
}

static ALWAYS_INLINE void sort_by(struct order *order, bool by_time, uint64_t least, uint64_t most)
{
    for (unsigned shift = 0; shift < 64 && (most - least) >> shift; shift += DIGIT_BITS) {
        uint32_t starts[DIGITS + 1] = {0};
        struct order_key *from = order->items;
        struct order_key *to = order->spare;
        size_t count = order->count;
        for (size_t i = 0; i < count; i++)
            starts[digit_of(&from[i], by_time, least, shift) + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[digit_of(&from[i], by_time, least, shift)]++] = from[i];
        order->items = to;
        order->spare = from;
    }
}

void order_sort(struct order *order)
{
    if (order->count < 2)
        return;
    if (order->spare_capacity != order->capacity) {
        order->spare = memory_resize(order->spare, order->capacity, sizeof *order->spare);
        order->spare_capacity = order->capacity;
    }
    struct order_key least = order->items[0];
    struct order_key most = least;
    for (const struct order_key *key = order->items; key < order->items + order->count; key++) {
        least.time = MIN(least.time, key->time);
        most.time = MAX(most.time, key->time);
        least.location = MIN(least.location, key->location);
        most.location = MAX(most.location, key->location);
    }
    sort_by(order, true, (uint64_t)least.time, (uint64_t)most.time);
    sort_by(order, false, least.location, most.location);
}

void order_free(struct order *order)
{
    free(order->items);
    free(order->spare);
}
