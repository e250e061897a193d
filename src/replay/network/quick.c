/* The loggp model. A message takes as long as on an idle network, along a shortest route if there
 * are routers, and waits only for other messages of its sender and of its receiver. */
#include "base/slab.h"
#include "replay/network/motion.h"

static picoseconds times(picoseconds time, uint64_t count)
{
    return time_of((double)time * (double)count);
}

static void pass_flat(const struct hardware *hardware, struct passage *passage)
{
    uint64_t full = passage->packets - 1;
    struct flat_cost cost =
        hardware->topology->cost(hardware, passage->bytes - full * hardware->packet_size);
    passage->packet_latency = time_sum(cost.latency, cost.transfer);
    if (full) {
        struct flat_cost each = hardware->topology->cost(hardware, hardware->packet_size);
        passage->packet_latency = time_sum(each.latency, each.transfer);
        passage->last_start = times(each.sender, full);
        cost.sender = time_sum(cost.sender, passage->last_start);
        cost.transfer = time_sum(cost.transfer, passage->last_start);
        cost.receiver = time_sum(cost.receiver, times(each.receiver, full));
    }
    passage->cost = cost;
}

/* The first chunk is stored and forwarded on each link; the rest follow at the slowest's pace. */
static void pass_routed(const struct hardware *hardware, struct passage *passage)
{
    struct span span = passage->span;
    const uint32_t counts[LINK_CLASSES] = {1, 1, span.local, span.global};
    uint64_t bytes = wire_bytes(hardware, passage->bytes);
    double first = (double)MIN(bytes, hardware->chunk_size);
    double rest = (double)bytes - first;
    double stored = 0;
    double delays = 0;
    double slowest = 0;
    for (size_t kind = 0; kind < LINK_CLASSES; kind++) {
        const struct link_class *class = &hardware->classes[kind];
        stored += counts[kind] * class->per_byte * first;
        delays += counts[kind] * (double)class->delay;
        slowest = counts[kind] ? MAX(slowest, class->per_byte) : slowest;
    }
    double ejection =
        hardware->node_is_router ? slowest : hardware->classes[LINK_EJECTION].per_byte;
    passage->packet_latency = time_of(stored + delays);
    passage->cost.latency = time_of(MAX(stored - ejection * first, 0) + delays);
    passage->hops = span.local + span.global + !hardware->node_is_router;
    passage->spread = hardware->rail_choice != RAIL_DEDICATED && bytes >= hardware->rail_limit;
    double share = passage->spread ? 1.0 / hardware->rails : 1;
    double pace = MAX(slowest * share, hardware->pace_per_byte);
    passage->last_start = time_of(pace * rest);
    passage->cost.sender = time_of(pace * (double)bytes);
    passage->cost.transfer = time_of(ejection * first + pace * rest);
    passage->cost.receiver = time_of(ejection * share * (double)bytes);
}

static ALWAYS_INLINE const struct passage *passage_of(struct fabric *fabric,
                                                      const struct letter *letter)
{
    const struct hardware *hardware = fabric->hardware;
    uint64_t bytes = letter->bytes;
    struct span span = {0, 0};
    if (hardware->routers)
        span = hardware->topology->span(hardware, fabric->slots[letter->from].router,
                                        fabric->slots[letter->to].router);
    uint64_t hash = (bytes << 16 ^ span.local << 4 ^ span.global) * HASH_MULTIPLIER;
    struct passage *passage = &fabric->passages[hash >> (64 - PASSAGE_BITS)];
    if (LIKELY(passage->packets && passage->bytes == bytes && passage->span.local == span.local &&
               passage->span.global == span.global))
        return passage;
    *passage = (struct passage){bytes, span,
                                .packets = bytes ? (bytes - 1) / hardware->packet_size + 1 : 1};
    (hardware->routers ? pass_routed : pass_flat)(hardware, passage);
    return passage;
}

/* The position of a node's end of the message's rail. */
static size_t end_of(const struct fabric *fabric, const struct letter *letter,
                     const struct passage *passage, uint32_t node)
{
    uint32_t rails = fabric->hardware->rails;
    if (rails == 1 || passage->spread)
        return (size_t)node * rails;
    return (size_t)node * rails + injection_queue_of(fabric, letter->from) % rails;
}

picoseconds quick_send(struct fabric *fabric, const struct occurrence *event)
{
    const struct letter *letter = &event->letter;
    const struct passage *passage = passage_of(fabric, letter);
    uint32_t node = fabric->slots[letter->from].node;
    picoseconds *free = &fabric->sender_free[end_of(fabric, letter, passage, node)];
    picoseconds ready = node_sequence(fabric, &fabric->nodes[node]);
    picoseconds start = MAX(ready, *free);
    *free = time_sum(start, passage->cost.sender);
    schedule(fabric, fabric->node_owners[fabric->slots[letter->to].node],
             time_sum(start, passage->cost.latency), event->key, AT_HEAD)
        ->letter = *letter;
    return time_sum(start, passage->last_start);
}

picoseconds quick_receive(struct fabric *fabric, const struct letter *letter)
{
    const struct passage *passage = passage_of(fabric, letter);
    uint32_t node = fabric->slots[letter->to].node;
    picoseconds *free = &fabric->receiver_free[end_of(fabric, letter, passage, node)];
    picoseconds start = MAX(fabric->now, *free);
    *free = time_sum(start, passage->cost.receiver);
    /* A message that comes more slowly than the receiver could take it makes up for its wait. */
    picoseconds unhindered = time_sum(fabric->now, passage->cost.transfer);
    picoseconds queued = time_sum(start, MIN(passage->cost.transfer, passage->cost.receiver));
    picoseconds end = MAX(unhindered, queued);
    if (end > fabric->end)
        return end;
    struct node_usage *usage = &fabric->nodes[node].usage;
    usage->messages++;
    usage->bytes += letter->bytes;
    count_packets(usage, passage->packets, passage->hops,
                  time_sum(passage->packet_latency, end - unhindered));
    return end;
}

size_t quick_foresee(struct fabric *fabric, const struct occurrence *event)
{
    const struct occurrence *events[MOST_PROSPECTS];
    struct prospect prospects[MOST_PROSPECTS];
    events[0] = event;
    size_t count = 1 + queue_preview(fabric->queue, events + 1, MOST_PROSPECTS - 1);
    size_t signals = 0;
    size_t rails = fabric->hardware->rails;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&fabric->slots[events[i]->letter.from]);
        __builtin_prefetch(&fabric->slots[events[i]->letter.to]);
    }
    for (size_t i = 0; i < count; i++) {
        const struct letter *letter = &events[i]->letter;
        bool arrives = key_type(events[i]->key) == AT_HEAD;
        uint32_t slot = arrives ? letter->to : letter->from;
        uint32_t node = fabric->slots[slot].node;
        prefetch_bytes(&fabric->nodes[node], sizeof(struct node) + SLAB_LINE - 1);
        __builtin_prefetch(&(arrives ? fabric->receiver_free : fabric->sender_free)[node * rails]);
        prospects[signals] = (struct prospect){arrives ? SIGNAL_ARRIVED : SIGNAL_LEFT, slot,
                                               letter->envelope.words[0]};
        signals += arrives || letter->tell_left;
    }
    fabric->foresee(fabric->context, prospects, signals);
    return count;
}
