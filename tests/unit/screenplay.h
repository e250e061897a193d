/* A screenplay is a trace written call by call in a test, and kept in memory. Communicator 0 is
 * MPI_COMM_WORLD. Each region has one site, in function main of app.c, on a line of its own. */
#pragma once

#include "analysis/analysis.h"

struct trace *screenplay_new(uint32_t ranks, uint32_t threads);

/* `second_size` of the members form the other group of an intercommunicator. */
uint32_t screenplay_comm(struct trace *trace, const uint32_t *members, uint32_t count,
                         uint32_t second_size);

uint32_t screenplay_site(struct trace *trace, const char *name);

/* Appends an event as it is, but for its partner. */
void screenplay_put(struct trace *trace, uint32_t location, struct event event);

/* Appends a call. The operations get their times as in a recording; an EVENT_ENTER ends them. */
void screenplay_call(struct trace *trace, uint32_t location, const char *name, nanoseconds enter,
                     nanoseconds leave, const struct event *operations);

/* Replaces the calls entered in [from, to) by a gap, with or without what a recording has after
 * one. A location's gaps are made from the last to the first. */
void screenplay_lose(struct trace *trace, uint32_t location, nanoseconds from, nanoseconds to,
                     bool with_totals);

/* The sum over the call paths that end in `region`, in nanoseconds for times. */
double value_at(const struct analysis *analysis, enum standard_metric metric, const char *region,
                uint32_t location);

/* Fails unless the two are equal to the last bit. */
void assert_same_analysis(const struct analysis *one, const struct analysis *other);

#define CALL(trace, location, name, enter, ...)                                                   \
    CALL_WITH(trace, location, name, enter, __VA_ARGS__, {0})
#define CALL_WITH(trace, location, name, enter, leave, ...)                                       \
    screenplay_call(trace, location, name, enter, leave, (struct event[]){__VA_ARGS__})

#define MESSAGE(what, in, partner_, tag_, bytes_, request_)                                       \
    {                                                                                             \
        .kind = (what), .comm = (in), .peer = (partner_), .tag = (tag_), .bytes = (bytes_),       \
        .request = (request_)                                                                     \
    }
#define SEND(to, tag, bytes) MESSAGE(EVENT_SEND, 0, to, tag, bytes, 0)
#define ISEND(to, tag, bytes, request) MESSAGE(EVENT_SEND, 0, to, tag, bytes, request)
#define SENT(request) MESSAGE(EVENT_SEND_DONE, 0, 0, 0, 0, request)
#define POST(from, tag, request) MESSAGE(EVENT_RECV_POST, 0, from, tag, 0, request)
#define RECV(from, tag, bytes) MESSAGE(EVENT_RECV, 0, from, tag, bytes, 0)
#define IRECV(from, tag, bytes, request) MESSAGE(EVENT_RECV, 0, from, tag, bytes, request)
#define PROBE(from, tag, bytes) MESSAGE(EVENT_PROBE, 0, from, tag, bytes, 0)
#define ENDED(how, what, partner_, tag_, request_)                                                \
    {                                                                                             \
        .kind = (how), .operation = (what), .peer = (partner_), .tag = (tag_),                    \
        .request = (request_)                                                                     \
    }
#define JOINT(what, operation_, in, root, out, back, request_)                                    \
    {                                                                                             \
        .kind = (what), .operation = (operation_), .comm = (in), .peer = (root), .bytes = (out),  \
        .received = (back), .request = (request_)                                                 \
    }
#define COLLECTIVE(operation, root, out, back)                                                    \
    JOINT(EVENT_COLLECTIVE, operation, 0, root, out, back, 0)
#define BARRIER COLLECTIVE(COLLECTIVE_BARRIER, PEER_NONE, 0, 0)
