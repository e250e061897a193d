#include <stdlib.h>

#include "base/slab.h"
#include "replay/network/motion.h"

enum {
    CACHED_SLOTS = 1024 /* the state of so few needs no prefetching */
};

uint64_t fabric_size(const struct network *network)
{
    const struct hardware *hardware = network->hardware;
    uint64_t node = sizeof(struct node) + sizeof(struct node_usage) +
                    (hardware->copy_queues + 2 * hardware->rails) * sizeof(picoseconds);
    uint64_t link = sizeof(struct link);
    if (network->model == MODEL_PACKET) {
        node += hardware->injection_queues * sizeof(struct outbox);
        link += sizeof(struct port) + sizeof(struct link_usage) +
                hardware->channels * (sizeof(struct lane) + sizeof(uint32_t));
    }
    return network->slots * sizeof(struct slot) + hardware->nodes * node +
           hardware->most_links * link;
}

struct fabric *fabric_open(const struct network *network, const struct fabric_plan *plan,
                           struct worker *worker)
{
    const struct hardware *hardware = network->hardware;
    size_t nodes = network->nodes;
    struct fabric *fabric = NEW(struct fabric, 1);
    *fabric = (struct fabric){.network = network,
                              .hardware = hardware,
                              .worker = worker,
                              .queue = queue_new(),
                              .end = MIN(plan->end, TIME_LIMIT - 1),
                              .first_posted = NEVER,
                              .slots = NEW(struct slot, network->slots),
                              .nodes = NEW_HUGE(struct node, nodes),
                              .copy_free = NEW(picoseconds, nodes * hardware->copy_queues),
                              .sender_free = NEW(picoseconds, nodes * hardware->rails),
                              .receiver_free = NEW(picoseconds, nodes * hardware->rails)};
    for (size_t i = 0; i < plan->slot_count; i++) {
        uint32_t slot = plan->slots[i];
        uint32_t node = network_node_of(network, slot);
        fabric->slots[slot] =
            (struct slot){(uint64_t)slot << KEY_ORIGIN_SHIFT, node,
                          hardware->routers ? hardware_router_of(hardware, node) : 0};
    }
    if (network->model == MODEL_PACKET) {
        size_t lanes = (size_t)network->links * hardware->channels;
        fabric->outboxes = NEW(struct outbox, nodes * hardware->injection_queues);
        fabric->ports = NEW(struct port, network->links);
        fabric->loads = NEW(uint32_t, network->links);
        fabric->used = NEW(uint32_t, lanes);
        fabric->lanes = NEW(struct lane, lanes);
    } else if (plan->slot_count > CACHED_SLOTS) {
        fabric->foresee = plan->foresee;
        fabric->context = plan->context;
    }
    partition_fabric(fabric, plan);
    return fabric;
}

void fabric_close(struct fabric *fabric)
{
    void *const arrays[] = {fabric->node_owners,
                            fabric->router_owners,
                            fabric->slots,
                            fabric->nodes,
                            fabric->copy_free,
                            fabric->sender_free,
                            fabric->outboxes,
                            fabric->receiver_free,
                            fabric->ports,
                            fabric->loads,
                            fabric->held.items,
                            fabric->used,
                            fabric->lanes,
                            fabric->credits[0].list.items,
                            fabric->credits[1].list.items};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    map_free(&fabric->expected);
    queue_free(fabric->queue);
    free(fabric);
}

uint32_t fabric_owner(const struct fabric *fabric, uint32_t slot)
{
    return fabric->node_owners[network_node_of(fabric->network, slot)];
}

static struct letter *post(struct fabric *fabric, uint32_t slot, picoseconds time,
                           enum event_type type)
{
    uint64_t key = fabric->slots[slot].key += 1U << KEY_TYPE_BITS;
    return &schedule_here(fabric, MIN(MAX(time, fabric->now), TIME_LIMIT), key, type)->letter;
}

void fabric_wake(struct fabric *fabric, uint32_t slot, picoseconds time,
                 const struct envelope *envelope)
{
    *post(fabric, slot, time, AT_WAKE) = (struct letter){slot, slot, 0, false, *envelope};
}

void fabric_send(struct fabric *fabric, uint32_t from, uint32_t to, picoseconds time,
                 uint64_t bytes, const struct envelope *envelope, bool tell_left)
{
    *post(fabric, from, time, AT_SEND) =
        (struct letter){from, to, bytes & INT64_MAX, tell_left, *envelope};
}

/* Returns when it ends. */
static picoseconds copy_within_node(struct fabric *fabric, const struct occurrence *event,
                                    uint32_t node)
{
    const struct hardware *hardware = fabric->hardware;
    const struct network *network = fabric->network;
    const struct letter *letter = &event->letter;
    picoseconds duration = time_of(hardware->copy_per_byte * (double)letter->bytes);
    picoseconds end = time_sum(fabric->now, duration);
    if (letter->bytes >= hardware->copy_limit) {
        uint32_t sharing = network->block_slots / network->block_nodes / hardware->copy_queues;
        uint32_t queue = network_core_of(network, letter->from) / MAX(sharing, 1);
        picoseconds *free =
            &fabric
                 ->copy_free[(size_t)node * hardware->copy_queues + queue % hardware->copy_queues];
        end = *free = time_sum(MAX(fabric->now, *free), duration);
    }
    if (letter->tell_left)
        schedule_here(fabric, end, event->key, AT_LEFT)->letter = *letter;
    fabric->usage.local_messages++;
    return end;
}

static bool tell(const struct occurrence *event, enum signal_kind kind, struct signal *signal)
{
    const struct letter *letter = &event->letter;
    bool arrived = kind == SIGNAL_ARRIVED;
    *signal = (struct signal){event->time,
                              kind,
                              arrived ? letter->to : letter->from,
                              arrived ? letter->from : letter->to,
                              letter->bytes,
                              letter->envelope};
    return true;
}

/* Saves an event by telling at once what will happen at `time`, if the run lasts that long. */
static bool foretell(struct fabric *fabric, struct occurrence *event, picoseconds time,
                     enum signal_kind kind, struct signal *signal)
{
    event->time = time;
    if (time <= fabric->end)
        return tell(event, kind, signal);
    schedule_here(fabric, time, event->key, AT_WAKE)->letter = event->letter;
    return false;
}

static bool start_message(struct fabric *fabric, struct occurrence *event, struct signal *signal)
{
    uint32_t node = fabric->slots[event->letter.from].node;
    if (node == fabric->slots[event->letter.to].node)
        return foretell(fabric, event, copy_within_node(fabric, event, node), SIGNAL_ARRIVED,
                        signal);
    fabric->nodes[node].usage.sent_bytes += event->letter.bytes;
    if (fabric->network->model == MODEL_PACKET) {
        interface_send(fabric, event);
        return false;
    }
    picoseconds left = quick_send(fabric, event);
    return event->letter.tell_left && foretell(fabric, event, left, SIGNAL_LEFT, signal);
}

/* Whether the event gives a signal. */
static bool happen(struct fabric *fabric, struct occurrence *event, struct signal *signal)
{
    switch (key_type(event->key)) {
    case AT_WAKE:
        return tell(event, SIGNAL_WAKE, signal);
    case AT_LEFT:
        return tell(event, SIGNAL_LEFT, signal);
    case AT_NODE:
        return interface_collect(fabric, event) && tell(event, SIGNAL_ARRIVED, signal);
    case AT_SEND:
        return start_message(fabric, event, signal);
    case AT_HEAD:
        return foretell(fabric, event, quick_receive(fabric, &event->letter), SIGNAL_ARRIVED,
                        signal);
    case AT_SERVE:
        fabric->nodes[event->key >> KEY_ORIGIN_SHIFT].serving = false;
        interface_serve(fabric, (uint32_t)(event->key >> KEY_ORIGIN_SHIFT));
        break;
    case AT_ROUTER:
        router_forward(fabric, event);
        break;
    case AT_CREDIT:
        router_credit(fabric, &event->credit);
        break;
    case AT_FAR_CREDIT:
        fabric->usage.events--;
        router_greet(fabric, &event->credit);
        break;
    case AT_RECEIVER:
        interface_receive(fabric, event);
        break;
    case AT_ANNOUNCE:
        break;
    }
    return false;
}

/* Takes in another worker's events, and returns the time that follows them: that of its next. */
static picoseconds absorb(struct fabric *fabric, const struct buffer *in)
{
    const struct occurrence *event = (const void *)in->data;
    for (size_t left = in->size / sizeof *event; left; left--, event++) {
        if (key_type(event->key) == AT_ANNOUNCE)
            interface_expect(fabric, event);
        else
            *queue_add(fabric->queue, event->time, event->key) = *event;
    }
    picoseconds next;
    memcpy(&next, event, sizeof next);
    return next;
}

void fabric_close_window(struct fabric *fabric)
{
    struct worker *worker = fabric->worker;
    picoseconds first = queue_first_time(fabric->queue);
    picoseconds credit = router_next_credit(fabric);
    first = MIN(MIN(first, credit), fabric->first_posted);
    fabric->first_posted = NEVER;
    for (uint32_t i = 0; i < worker->count; i++)
        memcpy(worker_post(worker, i, sizeof first), &first, sizeof first);
}

/* Nothing that happens in a window can reach another worker before the window's end. */
bool fabric_open_window(struct fabric *fabric)
{
    const struct worker *worker = fabric->worker;
    picoseconds first = NEVER;
    for (uint32_t i = 0; i < worker->count; i++) {
        picoseconds next = absorb(fabric, &worker->in[i]);
        first = MIN(first, next);
    }
    if (first > fabric->end) {
        fabric->usage.cut_short = first != NEVER;
        return false;
    }
    fabric->window_end = MIN(first + fabric->lookahead, fabric->end + 1);
    return true;
}

static bool take_event(struct fabric *fabric, struct occurrence *event)
{
    if (fabric->ports)
        router_greet_due(fabric, fabric->window_end);
    return queue_take(fabric->queue, fabric->window_end, event);
}

bool fabric_next(struct fabric *fabric, struct signal *signal)
{
    struct occurrence event;
    while (take_event(fabric, &event)) {
        fabric->now = event.time;
        fabric->usage.events++;
        if (fabric->foresee && !fabric->foreseen--)
            fabric->foreseen = quick_foresee(fabric, &event) - 1;
        if (happen(fabric, &event, signal))
            return true;
    }
    return false;
}
