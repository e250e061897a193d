#include "analysis/causes/links.h"

#include "analysis/timeline.h"

enum {
    LINK_FIELDS = 12
};

const enum standard_metric delay_metrics[DELAY_KINDS] = {
    METRIC_DELAY_LATE_SENDER, METRIC_DELAY_LATE_RECEIVER, METRIC_DELAY_BARRIER,
    METRIC_DELAY_N_TO_1,      METRIC_DELAY_1_TO_N,        METRIC_DELAY_N_TO_N,
    METRIC_DELAY_OTHER};

void link_put(struct buffer *block, const struct link *link, const struct link *previous)
{
    uint8_t *at = buffer_must_reserve(block, LINK_FIELDS * VARINT_MAX_BYTES);
    at = varint_put(at, zigzag((int64_t)link->waiter - previous->waiter));
    at = varint_put(at, zigzag((int64_t)link->number - previous->number));
    at = varint_put(at, link->cause);
    at = varint_put(at, link->end_wait);
    at = varint_put(at, link->end_wait - link->first_wait);
    at = varint_put(at, link->delay_size);
    at = varint_put(at, link->delay_kind);
    at = varint_put(at, (uint64_t)link->wait);
    at = varint_put(at, (uint64_t)link->explained);
    at = varint_put(at, zigzag(link->cause_enter - previous->cause_enter));
    at = varint_put(at, zigzag(link->cause_enter - link->cause_resumed));
    at = varint_put(at, zigzag(link->cause_enter - link->waiter_resumed));
    block->size = (size_t)(at - block->data);
}

void link_get(struct scanner *block, struct link *link)
{
    link->waiter += (uint32_t)scanner_signed(block);
    link->number += (uint32_t)scanner_signed(block);
    link->cause = (uint32_t)scanner_varint(block);
    link->end_wait = (uint32_t)scanner_varint(block);
    link->first_wait = link->end_wait - (uint32_t)scanner_varint(block);
    link->delay_offset += link->delay_size;
    link->delay_size = (uint32_t)scanner_varint(block);
    link->delay_kind = (uint8_t)scanner_varint(block);
    link->wait = (nanoseconds)scanner_varint(block);
    link->explained = (nanoseconds)scanner_varint(block);
    link->cause_enter += scanner_signed(block);
    link->cause_resumed = link->cause_enter - scanner_signed(block);
    link->waiter_resumed = link->cause_enter - scanner_signed(block);
}

void delay_charge(struct slot *slots, const uint8_t *pieces, size_t size, unsigned kind,
                  bool long_term, double factor, struct arena *arena)
{
    for (const uint8_t *end = pieces + size; pieces < end;) {
        uint32_t slot;
        nanoseconds delay;
        pieces = timeline_get(pieces, &slot, &delay);
        slot_add_cost(&slots[slot], kind, long_term, factor * (double)delay, arena);
    }
}
