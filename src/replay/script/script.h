/* A script turns a rank's events into the operations that a replay performs, a batch at a time.
 *
 * The trace says whom each receive got its message from, so matching needs no clock: the k-th send
 * on a channel (communicator, sender, receiver, tag) and the k-th receive posted for it get the
 * same id. A post is therefore held back until its completion has been read. */
#pragma once

#include "replay/replay.h"
#include "replay/script/census.h"
#include "replay/script/feed.h"

enum op_kind {
    OP_NOTHING, /* but the work before it */
    OP_SEND,
    OP_SEND_WAIT,
    OP_POST,
    OP_RECV_WAIT,
    OP_PROBE,
    OP_COLLECTIVE, /* `peer` is the root as in the event, `tag` the communicator */
    OP_COLLECTIVE_WAIT,
    OP_MARK,   /* `operation` is an enum mark_kind, `site` the region, `id` the count of tasks */
    OP_ANCHOR, /* `operation` is an enum anchor_kind, `id` the recorded time */
    OP_INITIALISED, /* MPI_Init has returned */
    OP_FINALISING,
    OP_GAP
};

enum op_flag {
    OP_BLOCKING = 1 << 0,
    OP_SYNCHRONOUS = 1 << 1, /* a send that is complete only when its receive is posted */
    OP_BUFFERED = 1 << 2,    /* a send that is complete at once, at any size */
    OP_RELEASED = 1 << 3     /* nobody will wait for it */
};

struct op {
    picoseconds work; /* passes before the operation */
    uint64_t id;
    uint64_t bytes;
    uint32_t peer;
    int32_t tag;
    uint32_t site;
    uint8_t kind;
    uint8_t flags;
    uint8_t operation;
};

static inline bool op_has_peer(const struct op *op)
{
    return op->kind >= OP_SEND && op->kind <= OP_PROBE;
}

typedef ARRAY(struct op) op_list;

/* What the scripts of one job share on one worker. */
struct playbook {
    const struct replay_job *job;
    const struct trace *trace;
    uint64_t salt; /* makes the ids of this job its own */
    enum replay_span span;
    double speed;
    bool edits_work;
    bool keep_anchors;
    uint64_t progress_each;
    const struct census *census; /* NULL for a complete trace */
    uint8_t *traits;             /* by region */
    nanoseconds *node_begins;
    op_list desk; /* where each script writes its batch in turn, so that it stays in the cache */

    struct omission *omissions; /* by region, and then the gaps */
    uint64_t calls;
    uint64_t partnerless;
    bool met_gap;
    bool failed;
    struct error error;
};

void playbook_open(struct playbook *playbook, const struct replay_plan *plan, uint32_t job,
                   const struct census *census);
void playbook_close(struct playbook *playbook);

struct script;

/* With `tally`, the script notes there what it reads. NULL after a failure. */
struct script *script_open(struct playbook *playbook, uint32_t rank, struct census *tally);

/* The next operations, which the caller may change, valid until a script of the playbook is next
 * read. None at the end or after a failure, which the playbook keeps. */
size_t script_read(struct script *script, struct op **ops);

/* The rank's index in a communicator, or NONE. */
uint32_t script_index_in(struct script *script, uint32_t comm);

/* How much of the trace's time has been read, from 0 to 1. */
double script_progress(const struct script *script);

struct script_totals {
    uint64_t tasks;
    picoseconds computing;
};

/* Of what has been read. */
struct script_totals script_totals(const struct script *script);

void script_close(struct script *script);
