/* Events, and the queue that gives them out by time and then by key. */
#pragma once

#include "replay/network/fabric.h"
#include "replay/network/hardware.h"

enum event_type {
    AT_FAR_CREDIT, /* from another worker; its key is 0, so that it comes first */
    AT_WAKE,       /* with a letter */
    AT_SEND,       /* the message reaches its interface */
    AT_LEFT,       /* its last chunk starts to leave */
    AT_HEAD,       /* its first byte reaches the receiver, in the loggp model */
    AT_ANNOUNCE,   /* never queued: it tells another worker what chunks to expect */
    AT_SERVE,      /* the sender's interface is free for the next packet */
    AT_ROUTER,     /* with a chunk */
    AT_CREDIT,     /* with a credit for which a chunk waits */
    AT_RECEIVER,   /* its first byte reaches the node, where there is no topology */
    AT_NODE        /* all of it is there */
};

/* A key holds, from the top: the slot or node that caused the event, that one's count of such
 * causes, and the type. */
enum {
    KEY_TYPE_BITS = 4,
    KEY_ORIGIN_SHIFT = 40
};

struct letter {
    uint32_t from; /* slots */
    uint32_t to;
    uint64_t bytes : 63;
    uint64_t tell_left : 1;
    struct envelope envelope;
};

/* Room has come free in a buffer. */
struct credit {
    picoseconds time;
    uint64_t key;
    uint32_t link;
    uint8_t rail;
    uint8_t channel;
};

struct occurrence {
    picoseconds time;
    uint64_t key;
    union {
        struct letter letter;
        struct chunk chunk;
        struct credit credit;
    };
};

_Static_assert(sizeof(struct occurrence) == 64, "an event is one cache line");

static inline enum event_type key_type(uint64_t key)
{
    return (enum event_type)(key & ((1U << KEY_TYPE_BITS) - 1));
}

static inline uint64_t key_as(uint64_t key, enum event_type type)
{
    return key >> KEY_TYPE_BITS << KEY_TYPE_BITS | type;
}

struct queue *queue_new(void);
void queue_free(struct queue *queue);

/* Adds an event, which is not earlier than the last one taken. The caller fills in the rest of it
 * before the next call. */
struct occurrence *queue_add(struct queue *queue, picoseconds time, uint64_t key);

/* Takes the first event, if that is before `limit`. */
bool queue_take(struct queue *queue, picoseconds limit, struct occurrence *event);

/* Points at up to `most` of the events that come next, as far as they are in order already, and
 * returns their number. Valid until the queue next changes. */
size_t queue_preview(const struct queue *queue, const struct occurrence **events, size_t most);

/* The time of the first event, or NEVER. */
picoseconds queue_first_time(const struct queue *queue);
