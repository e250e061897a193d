/* The matcher streams a trace and tells an observer which send met which receive, and which calls
 * made up each collective. It follows MPI's order, finds its place again after a gap, and counts
 * as unmatched whatever it cannot be sure of. */
#pragma once

#include "analysis/analysis.h"

/* An MPI call. An operation outside any has one of no length. */
struct call {
    nanoseconds enter;
    nanoseconds leave;
    uint32_t location;
    uint32_t slot; /* its call path, among the location's (analysis/slots.h) */
};

struct send {
    struct call start;
    struct call end; /* valid if `blocks` */
    nanoseconds time;
    uint64_t bytes;
    uint32_t sender; /* a rank */
    bool blocks;     /* the call that completed it may have waited for the receiver */
    bool exchanges;  /* `start` is an MPI_Sendrecv, whose end says nothing about the send */
};

struct receive {
    struct call post;
    struct call end;
    nanoseconds time;
    uint32_t receiver; /* a rank */
    int32_t tag;
    bool blocks;   /* the call that completed it is no test */
    bool is_probe; /* it saw the message and left it */
};

/* Beside those of enum collective. */
enum {
    COLLECTIVE_INIT = COLLECTIVE_KINDS,
    COLLECTIVE_FINALIZE
};

/* One rank's part in a collective. */
struct member {
    struct call start;
    struct call end;   /* the same call, unless `nonblocking` */
    nanoseconds begin; /* of the operation, within `start` */
    nanoseconds finish;
    uint32_t rank;
    uint32_t place; /* among the communicator's members */
    uint32_t root;  /* a rank, or NONE */
    uint8_t operation;
    bool sends;
    bool receives;
    bool nonblocking;
    bool blocks; /* `end` is no test */
};

struct instance {
    uint32_t comm; /* NONE for MPI_Init and MPI_Finalize where the world is not known */
    /* By place. Ranks that died, are missing or lost the call in a gap are absent. All that
     * are there have the same operation. */
    const struct member *const *members;
    uint32_t count;
};

/* Any function may be NULL. */
struct match_observer {
    void *context;
    /* A rank's messages come in the order in which it completed their receives. */
    void (*message)(void *context, const struct send *send, const struct receive *receive);
    void (*collective)(void *context, const struct instance *instance);
    /* Every call entered before `horizon` has been read; it is INT64_MAX once all have. Partners
     * may still be reported in later rounds. Returns false to stop the matcher early. */
    bool (*round)(void *context, nanoseconds horizon, bool last);
    /* One end of a message without the other. `first` starts the send or posts the receive, and
     * `last` completes the receive. */
    void (*unmatched)(void *context, const struct unmatched_message *message,
                      const struct call *first, const struct call *last);
};

/* Matches on the calling thread. `tmp` and `counts` may be NULL. */
MUST_CHECK bool match_trace(const struct trace *trace, const char *tmp,
                            const struct match_observer *observer, struct message_counts *counts,
                            struct error *error);
