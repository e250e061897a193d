/* The inside of a fabric, as its parts share it. Every event belongs to one node or router, and
 * changes the state of no other, but that a node and its router go together. */
#pragma once

#include <string.h>

#include "replay/network/queue.h"

/* An event that waits in a line, or a message whose chunks are being counted. */
struct held {
    struct occurrence event;
    uint64_t sent; /* these three are a message's */
    uint64_t arrived;
    uint64_t packet_left; /* bytes, of the packet that is being sent */
    uint32_t next;
};

/* First in, first out. All zero is empty. */
struct line {
    uint32_t first; /* positions in `held`, + 1 */
    uint32_t last;
};

/* The sending end of a link. */
struct port {
    picoseconds free;
    struct link_usage usage;
    uint32_t waiting; /* chunks; while there are any, `usage.blocked` lacks the present time */
};

struct node {
    picoseconds sequenced; /* when the interface has taken in its last message */
    uint64_t chunks;       /* how many it has made */
    uint32_t turn;         /* the injection queue that is served next */
    uint32_t messages;     /* in all of them */
    bool serving;          /* an AT_SERVE is due */
    struct node_usage usage;
};

/* One of a node's injection queues. */
struct outbox {
    struct line messages;
    picoseconds free;
};

/* What a message of some size costs on some route in the loggp model. */
struct passage {
    uint64_t bytes;
    struct span span;
    uint64_t packets; /* 0 if this is unused */
    struct flat_cost cost;
    picoseconds last_start; /* of its last chunk, after that of its first */
    picoseconds packet_latency;
    uint32_t hops;
    bool spread; /* over all rails; it is booked on the first */
};

enum {
    PASSAGE_BITS = 6
};

struct fabric {
    const struct network *network;
    const struct hardware *hardware;
    struct worker *worker;
    struct queue *queue;
    picoseconds now;
    picoseconds end;
    picoseconds lookahead;
    picoseconds window_end;
    picoseconds first_posted; /* to another worker in this window */
    uint32_t *node_owners;
    uint32_t *router_owners; /* by rail and router; NULL with one worker */
    struct slot {
        uint64_t key; /* of its last call */
        uint32_t node;
        uint32_t router;
    } * slots;
    struct usage usage; /* without the arrays */

    struct node *nodes;
    picoseconds *copy_free; /* by node and queue */
    /* By node and rail, where only the ends contend. */
    picoseconds *sender_free;
    picoseconds *receiver_free;
    /* The plan's, where that pays; and the events that are left of the last group foreseen. */
    void (*foresee)(void *context, const struct prospect *prospects, size_t count);
    void *context;
    size_t foreseen;
    struct passage passages[1 << PASSAGE_BITS]; /* recent ones, by a hash */

    /* The packet model's. Ports are by rail and link, lanes by port and channel. */
    struct outbox *outboxes;
    ARRAY(struct held) held;
    uint32_t spare_held; /* the first of a chain of unused ones, + 1; or 0 */
    struct map expected; /* the position in `held` of another worker's message, by its key */
    /* Credits on their way over local and over global links. All of a kind take equally long, so
     * they need no sorting. */
    struct credit_line {
        ARRAY(struct credit) list;
        size_t first;
    } credits[2];
    struct port *ports;
    uint32_t *loads;
    uint32_t *used;
    struct lane {
        struct line passing;
        struct line entering;
    } * lanes;
};

/* Makes an event at `owner`, for the caller to fill in at once. */
static ALWAYS_INLINE struct occurrence *schedule(struct fabric *fabric, uint32_t owner,
                                                 picoseconds time, uint64_t key,
                                                 enum event_type type)
{
    if (LIKELY(owner == fabric->worker->index))
        return queue_add(fabric->queue, time, key_as(key, type));
    struct occurrence *event = worker_post(fabric->worker, owner, sizeof *event);
    event->time = time;
    event->key = key_as(key, type);
    fabric->first_posted = MIN(fabric->first_posted, time);
    return event;
}

/* The same for the present node or router. */
static ALWAYS_INLINE struct occurrence *schedule_here(struct fabric *fabric, picoseconds time,
                                                      uint64_t key, enum event_type type)
{
    return queue_add(fabric->queue, time, key_as(key, type));
}

static inline struct held *held_at(const struct fabric *fabric, uint32_t position)
{
    return &fabric->held.items[position];
}

static inline uint32_t hold(struct fabric *fabric, const struct occurrence *event)
{
    if (!fabric->spare_held) {
        ARRAY_PUSH(fabric->held, (struct held){.event = *event});
        return (uint32_t)fabric->held.count - 1;
    }
    uint32_t position = fabric->spare_held - 1;
    fabric->spare_held = held_at(fabric, position)->next;
    *held_at(fabric, position) = (struct held){.event = *event};
    return position;
}

static inline void release(struct fabric *fabric, uint32_t position)
{
    held_at(fabric, position)->next = fabric->spare_held;
    fabric->spare_held = position + 1;
}

static inline void line_append(struct fabric *fabric, struct line *line, uint32_t position)
{
    held_at(fabric, position)->next = 0;
    *(line->first ? &held_at(fabric, line->last - 1)->next : &line->first) = position + 1;
    line->last = position + 1;
}

static inline uint32_t line_take(struct fabric *fabric, struct line *line)
{
    uint32_t position = line->first - 1;
    line->first = held_at(fabric, position)->next;
    return position;
}

/* When a message that reaches a node's interface now has been taken in. */
static inline picoseconds node_sequence(struct fabric *fabric, struct node *node)
{
    node->sequenced =
        time_sum(MAX(node->sequenced, fabric->now), fabric->hardware->sequence_delay);
    return node->sequenced;
}

/* The injection queue of a slot, among its node's. */
static inline uint32_t injection_queue_of(const struct fabric *fabric, uint32_t slot)
{
    uint32_t queues = fabric->hardware->injection_queues;
    uint32_t slots = fabric->network->block_slots;
    return queues == 1 ? 0 : slot % slots / MAX(slots / queues, 1) % queues;
}

static inline void count_packets(struct node_usage *usage, uint64_t packets, uint32_t hops,
                                 picoseconds latency)
{
    usage->packets += packets;
    usage->hops += packets * hops;
    usage->latency += (double)packets * (double)latency;
    usage->max_latency = MAX(usage->max_latency, latency);
}

/* partition.c: sets the owners and the lookahead. */
void partition_fabric(struct fabric *fabric, const struct fabric_plan *plan);

/* quick.c: the loggp model. These return when the message will have left, and arrived. */
picoseconds quick_send(struct fabric *fabric, const struct occurrence *event);
picoseconds quick_receive(struct fabric *fabric, const struct letter *letter);
/* Prefetches for an event just taken and a group of those after it, and returns their number. */
size_t quick_foresee(struct fabric *fabric, const struct occurrence *event);

/* interface.c: the packet model at the nodes. */
void interface_send(struct fabric *fabric, const struct occurrence *event);
void interface_expect(struct fabric *fabric, const struct occurrence *event);
void interface_serve(struct fabric *fabric, uint32_t node);
/* A chunk has left the buffer of its injection link. */
void interface_credit(struct fabric *fabric, uint32_t rail, uint32_t link);
void interface_receive(struct fabric *fabric, const struct occurrence *event);
/* Whether the chunk completes a message, which then replaces the event. */
bool interface_collect(struct fabric *fabric, struct occurrence *event);

/* routers.c: the packet model between them. */
void router_forward(struct fabric *fabric, struct occurrence *event);
/* Frees the room, and gives it to a chunk that waits. */
void router_credit(struct fabric *fabric, const struct credit *credit);
/* A credit arrives before all else at its time. If no chunk waits for it, order cannot matter, and
 * it is spared being an event. */
void router_greet(struct fabric *fabric, const struct credit *credit);
/* Greets the credits that come before `limit` and no later than the queue's first event. */
void router_greet_due(struct fabric *fabric, picoseconds limit);
/* When the next credit on its way arrives, or NEVER. */
picoseconds router_next_credit(const struct fabric *fabric);
/* Sends a chunk for which its link has room, not before `ready`. Returns when it starts. */
picoseconds port_send(struct fabric *fabric, uint64_t key, const struct chunk *chunk,
                      picoseconds ready);

static inline size_t port_of(const struct fabric *fabric, uint32_t rail, uint32_t link)
{
    return rail * fabric->hardware->links.count + link;
}

/* Counts one more, or one fewer, waiting for room at a port. */
static inline void port_block(struct fabric *fabric, struct port *port)
{
    if (!port->waiting++)
        port->usage.blocked -= fabric->now;
}

static inline void port_unblock(struct fabric *fabric, struct port *port)
{
    if (!--port->waiting)
        port->usage.blocked += fabric->now;
}
