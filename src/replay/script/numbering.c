/* Gives the operations of both ends of a message, and of all members of a collective, one id. */
#include <stdlib.h>

#include "replay/script/reader.h"

enum {
    FIRST_CHANNELS = 32
};

static ALWAYS_INLINE struct channel_count *slot_for(const struct channel_counts *counts,
                                                    uint64_t end)
{
    size_t at = end & counts->mask;
    while (counts->slots[at].count && counts->slots[at].end != end)
        at = (at + 1) & counts->mask;
    return &counts->slots[at];
}

static void grow(struct channel_counts *counts)
{
    size_t capacity = counts->slots ? (size_t)counts->mask + 1 : 0;
    struct channel_counts larger = {.mask = (uint32_t)(MAX(2 * capacity, FIRST_CHANNELS) - 1),
                                    .used = counts->used};
    larger.slots = NEW(struct channel_count, (size_t)larger.mask + 1);
    for (size_t i = 0; i < capacity; i++)
        if (counts->slots[i].count)
            *slot_for(&larger, counts->slots[i].end) = counts->slots[i];
    free(counts->slots);
    *counts = larger;
}

static ALWAYS_INLINE struct channel_count *counter_of(struct channel_counts *counts, uint64_t end)
{
    if (UNLIKELY(counts->used >= counts->mask - counts->mask / 4))
        grow(counts);
    struct channel_count *counter = slot_for(counts, end);
    counter->end = end;
    return counter;
}

static ALWAYS_INLINE struct channel channel_of(const struct script *script,
                                               const struct pending *pending)
{
    const struct playbook *playbook = script->playbook;
    if (pending->kind == OP_COLLECTIVE) {
        const struct comm *comm = &playbook->trace->comms.items[pending->comm];
        uint64_t key = hash_mix(~playbook->salt + pending->comm);
        return (struct channel){key, key, comm->size + comm->second_size};
    }
    bool sends = pending->kind == OP_SEND;
    uint64_t ends = sends ? (uint64_t)script->rank << 32 | pending->peer
                          : (uint64_t)pending->peer << 32 | script->rank;
    uint64_t key = hash_mix(playbook->salt + ends) +
                   hash_mix((uint64_t)pending->comm << 32 | (uint32_t)pending->tag);
    return (struct channel){key, key + sends, 2};
}

static struct series series_of(const struct pending *pending)
{
    if (pending->kind == OP_COLLECTIVE)
        return (struct series){.kind = REQUEST_COLLECTIVE, .comm = pending->comm};
    return (struct series){pending->kind == OP_SEND ? REQUEST_SEND : REQUEST_RECV, pending->comm,
                           pending->peer, pending->tag};
}

static ALWAYS_INLINE void number_start(struct script *script, struct pending *pending)
{
    struct playbook *playbook = script->playbook;
    if (UNLIKELY(pending->abandoned))
        return;
    bool is_probe = pending->kind == OP_PROBE;
    if (UNLIKELY(pending->kind != OP_COLLECTIVE &&
                 pending->peer >= playbook->trace->ranks.count)) {
        pending->abandoned = true;
        playbook->partnerless += !is_probe;
        return;
    }
    struct channel channel = channel_of(script, pending);
    struct channel_count *counter = counter_of(&script->counts, channel.end);
    uint64_t number = counter->count;
    counter->count += !is_probe;
    script->counts.used += !number && !is_probe;
    if (UNLIKELY(script->tally) && !is_probe)
        census_note(script->tally, &channel, series_of(pending));
    if (UNLIKELY(playbook->census) &&
        !census_align(playbook->census, &channel, script->rank, &number)) {
        pending->abandoned = true;
        playbook->partnerless += !is_probe;
    }
    pending->id = channel.key + number * HASH_MULTIPLIER;
}

void requests_number(struct script *script)
{
    for (; script->numbered < script->ops.count; script->numbered++) {
        struct op *op = &script->ops.items[script->numbered];
        if (UNLIKELY(op->kind == OP_NOTHING || op->kind > OP_COLLECTIVE_WAIT)) {
            if (op->kind == OP_GAP && script->tally)
                census_note_gap(script->tally);
            continue;
        }
        uint32_t place = (uint32_t)op->id;
        struct pending *pending = &script->transfers.items[place];
        bool starts = op->kind == pending->kind;
        if (!pending->settled)
            return;
        if (starts)
            number_start(script, pending);
        op->id = pending->id;
        op->bytes = pending->bytes;
        op->peer = pending->peer;
        op->tag = pending->tag;
        op->flags = pending->flags;
        op->operation = pending->operation;
        if (!starts || op->kind == OP_PROBE) {
            pending->id = script->free_transfer;
            script->free_transfer = place;
        }
        if (UNLIKELY(pending->abandoned || (!starts && (op->flags & OP_RELEASED))))
            op->kind = OP_NOTHING;
    }
}
