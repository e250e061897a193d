/* A link ties a wait to its cause: to the cause's delay, and to the cause's own earlier waits. The
 * forward pass spills the links and the backward pass follows them. A location's waits are
 * numbered in their order. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/slots.h"

struct link {
    uint32_t waiter; /* a location, like `cause` */
    uint32_t number;
    uint32_t cause;
    uint32_t first_wait, end_wait; /* the cause's waits in its interval */
    uint32_t delay_offset;         /* of the delay's pieces in the window's block, in bytes */
    uint32_t delay_size;
    uint8_t delay_kind;
    nanoseconds wait;
    nanoseconds explained;      /* the sum of the delay and those waits */
    nanoseconds cause_enter;    /* when the cause came */
    nanoseconds cause_resumed;  /* when its last wait before that ended */
    nanoseconds waiter_resumed; /* the same for the waiter */
};

/* The metric of each kind of delay. */
extern const enum standard_metric delay_metrics[DELAY_KINDS];

/* The kind of delay for a kind of wait, or DELAY_KINDS if it has none. */
static inline uint8_t delay_kind(unsigned wait_kind)
{
    uint8_t kind = 0;
    while (kind < DELAY_KINDS && delay_metrics[kind] != wait_definitions[wait_kind].delay)
        kind++;
    return kind;
}

/* How much of the wait each nanosecond of `explained`, which is above zero, has caused. */
static inline double link_share(const struct link *link)
{
    double share = (double)link->wait / (double)link->explained;
    return delay_metrics[link->delay_kind] < METRIC_DELAY_COLLECTIVE ? MIN(1, share) : share;
}

/* `previous` is the link put before it into the same block, or all zero. */
void link_put(struct buffer *block, const struct link *link, const struct link *previous);

/* Replaces `link`, which is the previous one, with the next. */
void link_get(struct scanner *block, struct link *link);

/* Charges each piece of a delay, times `factor`, to its slot. */
void delay_charge(struct slot *slots, const uint8_t *pieces, size_t size, unsigned kind,
                  bool long_term, double factor, struct arena *arena);
