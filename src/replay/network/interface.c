/* A node's interface in the packet model: it cuts messages into packets and chunks, sends those as
 * its link has room, and counts the chunks that arrive until a message is whole. */
#include "replay/network/motion.h"

void interface_expect(struct fabric *fabric, const struct occurrence *event)
{
    map_put(&fabric->expected, key_as(event->key, AT_SEND), hold(fabric, event));
}

void interface_send(struct fabric *fabric, const struct occurrence *event)
{
    const struct letter *letter = &event->letter;
    uint32_t from = fabric->slots[letter->from].node;
    uint32_t owner = fabric->node_owners[fabric->slots[letter->to].node];
    if (owner != fabric->worker->index)
        schedule(fabric, owner, NEVER, event->key, AT_ANNOUNCE)->letter = *letter;

    uint32_t position = hold(fabric, event);
    held_at(fabric, position)->event.time = node_sequence(fabric, &fabric->nodes[from]);
    size_t box = (size_t)from * fabric->hardware->injection_queues +
                 injection_queue_of(fabric, letter->from);
    line_append(fabric, &fabric->outboxes[box].messages, position);
    fabric->nodes[from].messages++;
    interface_serve(fabric, from);
}

static uint32_t injection_link(const struct hardware *hardware, uint32_t node, uint32_t rail)
{
    return hardware->first_link[hardware->routers] + hardware_on_rail(hardware, node, rail);
}

/* Lower is better. */
static uint32_t rate_rail(const struct fabric *fabric, uint32_t node, const struct chunk *chunk,
                          uint32_t rail)
{
    const struct hardware *hardware = fabric->hardware;
    if (hardware->rail_choice == RAIL_EMPTIEST)
        return fabric->loads[port_of(fabric, rail, injection_link(hardware, node, rail))];
    if (hardware->rail_choice == RAIL_SHORTEST)
        return network_distance(fabric->network, hardware_on_rail(hardware, node, rail),
                                hardware_on_rail(hardware, chunk->to, rail));
    return chunk_draw(chunk, ~rail, UINT32_MAX);
}

static uint8_t choose_rail(const struct fabric *fabric, uint32_t node, const struct letter *letter,
                           const struct chunk *chunk)
{
    const struct hardware *hardware = fabric->hardware;
    if (hardware->rails == 1)
        return 0;
    uint32_t best = injection_queue_of(fabric, letter->from) % hardware->rails;
    if (hardware->rail_choice != RAIL_DEDICATED && letter->bytes >= hardware->rail_limit)
        for (uint32_t rail = 0; rail < hardware->rails; rail++)
            if (rate_rail(fabric, node, chunk, rail) < rate_rail(fabric, node, chunk, best))
                best = rail;
    return (uint8_t)best;
}

/* Without routers, a packet is not cut further. */
static struct chunk next_chunk(const struct fabric *fabric, uint32_t position)
{
    const struct hardware *hardware = fabric->hardware;
    struct held *message = held_at(fabric, position);
    const struct letter *letter = &message->event.letter;
    if (!message->packet_left)
        message->packet_left = MIN(letter->bytes - message->sent, hardware->packet_size);
    uint32_t bytes =
        (uint32_t)MIN(message->packet_left, hardware->routers ? hardware->chunk_size : UINT32_MAX);
    uint64_t key = key_as(message->event.key, AT_SEND);
    uint32_t to = fabric->slots[letter->to].node;
    bool near = fabric->node_owners[to] == fabric->worker->index;
    return (struct chunk){
        .message = near ? position : key,
        .dice = (uint32_t)hash_mix(hash_mix(key) + message->sent + message->packet_left),
        .to = to,
        .bytes = bytes,
        .via = NONE,
        .gate = NONE,
        .ends_packet = bytes == message->packet_left,
        .near = near};
}

/* Both of these send a chunk not before `*time`, and set that to its start. They return when the
 * node's link is free again, or NEVER if there is no room. */
static picoseconds send_routed(struct fabric *fabric, uint32_t node, uint64_t key,
                               struct chunk *chunk, picoseconds *time)
{
    const struct hardware *hardware = fabric->hardware;
    chunk->to = hardware_on_rail(hardware, chunk->to, chunk->rail);
    chunk->link = injection_link(hardware, node, chunk->rail);
    size_t index = port_of(fabric, chunk->rail, chunk->link);
    struct port *port = &fabric->ports[index];
    if (fabric->loads[index] >= hardware->classes[LINK_INJECTION].room) {
        if (!port->waiting)
            port_block(fabric, port);
        return NEVER;
    }
    *time = port_send(fabric, key, chunk, *time);
    return port->free;
}

static picoseconds send_flat(struct fabric *fabric, uint32_t node, uint64_t key,
                             struct chunk *chunk, picoseconds *time)
{
    struct flat_cost cost = fabric->hardware->topology->cost(fabric->hardware, chunk->bytes);
    chunk->born = *time = MAX(*time, fabric->sender_free[node]);
    schedule(fabric, fabric->node_owners[chunk->to], time_sum(*time, cost.latency), key,
             AT_RECEIVER)
        ->chunk = *chunk;
    return fabric->sender_free[node] = time_sum(*time, cost.sender);
}

/* Sends the next chunk of an injection queue. Returns as the two above. */
static picoseconds send_next(struct fabric *fabric, uint32_t node, struct outbox *box,
                             picoseconds *start)
{
    const struct hardware *hardware = fabric->hardware;
    struct held *message = held_at(fabric, box->messages.first - 1);
    const struct letter *letter = &message->event.letter;
    struct chunk chunk = next_chunk(fabric, box->messages.first - 1);
    chunk.rail = choose_rail(fabric, node, letter, &chunk);
    uint64_t key = (uint64_t)node << KEY_ORIGIN_SHIFT | fabric->nodes[node].chunks
                                                            << KEY_TYPE_BITS;
    *start = MAX(fabric->now, MAX(message->event.time, box->free));
    picoseconds free =
        (hardware->routers ? send_routed : send_flat)(fabric, node, key, &chunk, start);
    if (free == NEVER)
        return NEVER;
    fabric->nodes[node].chunks++;
    /* The queue makes chunks at its own pace, whether or not the link takes them at once. */
    box->free = time_sum(MAX(fabric->now, MAX(message->event.time, box->free)),
                         time_of(hardware->pace_per_byte * chunk.bytes));
    message->sent += chunk.bytes;
    message->packet_left -= chunk.bytes;
    if (message->sent == letter->bytes) {
        if (letter->tell_left)
            schedule_here(fabric, *start, message->event.key, AT_LEFT)->letter = *letter;
        uint32_t position = line_take(fabric, &box->messages);
        if (!chunk.near)
            release(fabric, position);
        fabric->nodes[node].messages--;
    } else if (hardware->round_robin && chunk.ends_packet) {
        line_append(fabric, &box->messages, line_take(fabric, &box->messages));
    }
    return free;
}

void interface_serve(struct fabric *fabric, uint32_t node)
{
    const struct hardware *hardware = fabric->hardware;
    struct node *state = &fabric->nodes[node];
    uint32_t queues = hardware->injection_queues;
    for (uint32_t idle = 0; idle < queues && state->messages && !state->serving;) {
        struct outbox *box = &fabric->outboxes[(size_t)node * queues + state->turn];
        picoseconds start = 0;
        picoseconds free = box->messages.first ? send_next(fabric, node, box, &start) : NEVER;
        state->turn = state->turn + 1 < queues ? state->turn + 1 : 0;
        idle = free == NEVER ? idle + 1 : 0;
        /* The link is booked ahead as far as there is room. But where messages take turns, or room
         * has no end, a later message must find it open. */
        if (free != NEVER && (hardware->round_robin || !hardware->routers)) {
            state->serving = true;
            schedule_here(fabric, hardware->rails > 1 ? start : free,
                          (uint64_t)node << KEY_ORIGIN_SHIFT, AT_SERVE);
        }
    }
}

/* Node and router are simulated together, so this needs no event: the link just stays closed until
 * the credit would be there. */
void interface_credit(struct fabric *fabric, uint32_t rail, uint32_t link)
{
    const struct hardware *hardware = fabric->hardware;
    const struct link_class *class = &hardware->classes[LINK_INJECTION];
    size_t index = port_of(fabric, rail, link);
    struct port *port = &fabric->ports[index];
    fabric->used[index * hardware->channels]--;
    if (fabric->loads[index]-- < class->room)
        return;
    port->free = MAX(port->free, time_sum(fabric->now, class->credit));
    if (port->waiting)
        port_unblock(fabric, port);
    uint32_t node = link - hardware->first_link[hardware->routers];
    interface_serve(fabric, hardware_on_rail(hardware, node, rail));
}

void interface_receive(struct fabric *fabric, const struct occurrence *event)
{
    struct flat_cost cost = fabric->hardware->topology->cost(fabric->hardware, event->chunk.bytes);
    picoseconds *free = &fabric->receiver_free[event->chunk.to];
    picoseconds start = MAX(fabric->now, *free);
    *free = time_sum(start, cost.receiver);
    schedule_here(fabric, time_sum(start, cost.transfer), event->key, AT_NODE)->chunk =
        event->chunk;
}

bool interface_collect(struct fabric *fabric, struct occurrence *event)
{
    const struct hardware *hardware = fabric->hardware;
    const struct chunk *chunk = &event->chunk;
    if (hardware->routers)
        router_credit(fabric, &(struct credit){.link = chunk->link, .rail = chunk->rail});
    struct node *node = &fabric->nodes[hardware_on_rail(hardware, chunk->to, chunk->rail)];
    if (chunk->ends_packet)
        count_packets(&node->usage, 1, chunk->hops - hardware->node_is_router,
                      fabric->now - chunk->born);
    uint32_t position =
        chunk->near ? (uint32_t)chunk->message : map_get(&fabric->expected, chunk->message);
    struct held *message = held_at(fabric, position);
    message->arrived += chunk->bytes;
    if (message->arrived < message->event.letter.bytes)
        return false;
    if (!chunk->near)
        map_take(&fabric->expected, chunk->message);
    node->usage.messages++;
    node->usage.bytes += message->arrived;
    event->letter = message->event.letter;
    release(fabric, position);
    return true;
}
