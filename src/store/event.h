/* An event is one thing that happened on one thread. The store and the Trace model share the type:
 * in a file, ids are local to a process and times are clock ticks; from a model's cursor, ids
 * index the trace's definitions and times are nanoseconds since the trace began.
 *
 * A call is ENTER, then what it did, then LEAVE. In our own recordings, what a call starts (SEND,
 * RECV_POST, COLLECTIVE_START) has its ENTER's time and the rest has its LEAVE's.
 *
 * The numbers of these enums are stored in traces: append, and never renumber. */
#pragma once

#include <stdint.h>

#include "base/units.h"

/* Beside each kind, the fields that it fills. The others are zero. */
enum event_kind {
    /* site, region. */
    EVENT_ENTER,
    /* site, region, count: the visits that end here. That is 1, or 0 where a gap or a cut closes
     * the region, or the number of unsuccessful polls folded into it. If it is over 1, `duration`
     * is the time really spent inside; the rest of the span belongs to the caller. */
    EVENT_LEAVE,
    /* comm, peer, tag, bytes; request, unless the send is blocking. */
    EVENT_SEND,
    /* request. */
    EVENT_SEND_DONE,
    /* comm, peer and tag as posted, so maybe PEER_ANY or TAG_ANY; request. A matched probe posts
     * the receive of its message. Formats that do not say give comm NONE and both wildcards. */
    EVENT_RECV_POST,
    /* comm and the real peer, tag and bytes; request, unless the receive is blocking. */
    EVENT_RECV,
    /* A probe found a message: comm, peer, tag, bytes. */
    EVENT_PROBE,
    /* A send or receive named MPI_PROC_NULL, so there is no message: comm, tag, operation (an
     * enum request_kind). */
    EVENT_NULL_PEER,
    /* A request was cancelled in time: request, operation (an enum request_kind), and comm, peer,
     * tag and bytes as at its start. A cancelled send takes back its EVENT_SEND. */
    EVENT_CANCELLED,
    /* A request was freed or failed, so its completion will not be seen. Fields as CANCELLED. */
    EVENT_RELEASED,
    /* The end of a blocking collective that began `duration` earlier: operation (an enum
     * collective), comm, peer (the root), and `bytes` sent and `received`, one block a partner. */
    EVENT_COLLECTIVE,
    /* A non-blocking or persistent collective: as EVENT_COLLECTIVE, with request, no duration. */
    EVENT_COLLECTIVE_START,
    EVENT_COLLECTIVE_DONE,
    /* The call made a communicator, window or file: comm. */
    EVENT_COMM_NEW,
    /* operation (an enum rma_operation), comm (the window), peer (the target), `bytes` put and
     * `received`; request, for the forms that have one. */
    EVENT_RMA,
    /* operation (an enum io_operation), comm (the file), bytes; request, if non-blocking. */
    EVENT_IO,
    /* A one-sided or file request completed: request. */
    EVENT_REQUEST_DONE,
    /* The call returned an error: tag (the MPI error class). */
    EVENT_FAILED,
    /* The recorder itself took the `duration` that starts here. */
    EVENT_OVERHEAD,
    /* Events are missing for the `duration` that starts here: operation (an enum gap_cause). No
     * region is open across a gap. The next two kinds come only after a gap or a seek. */
    EVENT_GAP,
    /* The thread's receives that are pending where events resume, right after the gap. Fields as
     * RECV_POST. One with request 0 means that there are more than those listed. */
    EVENT_PENDING,
    /* Running totals of this thread since it began, missing events included, for the series that
     * the next event belongs to and not counting that event: count, `received` (the sum of
     * event_tag_hash over the tags, modulo 2^32), and operation, comm, peer and tag of the series.
     * A series is the thread's SEND or RECV events with one comm, peer and event_tag_bucket, or
     * its COLLECTIVE and COLLECTIVE_START events on one comm. Where the first event of a series
     * after a gap has no total before it, the total is unknown. A cancelled send leaves its
     * series' totals at its EVENT_CANCELLED. */
    EVENT_TOTAL,
    /* The next three describe tasks, whose runs are visits of regions with ROLE_TASK; a run that
     * is suspended ends with a count of 0. All are optional. analysis/tasks.h makes a graph of
     * them. `request` is the task's id, and not a request.
     *
     * The task was handed to its runtime: operation (an enum task_scope), request. */
    EVENT_TASK_CREATE,
    /* What the task must wait for: operation (an enum dependence), request, `received` (the other
     * task's id, or an address), and the `bytes` that it gets from there. In one of OpenMP's
     * clauses, request 0 means that it is the thread that waits. */
    EVENT_TASK_DEPEND,
    /* Which task runs in the region that was just entered: operation (an enum task_scope),
     * request. */
    EVENT_TASK_RUN,
    /* The next region with ROLE_PARALLEL is this thread's part in a team: request (the
     * same for the whole team, and for no other of the rank), tag (0 on the thread that forked it,
     * else above). */
    EVENT_TEAM,
    /* A value of one of the program's own counters: tag (the counter's id), and `count`, which
     * holds the bits of a number of the counter's type. */
    EVENT_COUNTER,
    EVENT_KINDS
};

enum request_kind {
    REQUEST_SEND,
    REQUEST_RECV,
    REQUEST_COLLECTIVE,
    REQUEST_OTHER
};

enum collective {
    COLLECTIVE_BARRIER,
    COLLECTIVE_BCAST,
    COLLECTIVE_GATHER,
    COLLECTIVE_GATHERV,
    COLLECTIVE_SCATTER,
    COLLECTIVE_SCATTERV,
    COLLECTIVE_ALLGATHER,
    COLLECTIVE_ALLGATHERV,
    COLLECTIVE_ALLTOALL,
    COLLECTIVE_ALLTOALLV,
    COLLECTIVE_ALLTOALLW,
    COLLECTIVE_ALLREDUCE,
    COLLECTIVE_REDUCE,
    COLLECTIVE_REDUCE_SCATTER,
    COLLECTIVE_REDUCE_SCATTER_BLOCK,
    COLLECTIVE_SCAN,
    COLLECTIVE_EXSCAN,
    COLLECTIVE_NEIGHBOR_ALLGATHER,
    COLLECTIVE_NEIGHBOR_ALLGATHERV,
    COLLECTIVE_NEIGHBOR_ALLTOALL,
    COLLECTIVE_NEIGHBOR_ALLTOALLV,
    COLLECTIVE_NEIGHBOR_ALLTOALLW,
    COLLECTIVE_CREATE, /* on the parent of a new communicator, window or file */
    COLLECTIVE_FREE,   /* on the communicator, window or file that ends */
    COLLECTIVE_FENCE,  /* on a window */
    COLLECTIVE_FILE,   /* any other collective call on a file */
    COLLECTIVE_KINDS
};

enum rma_operation {
    RMA_PUT,
    RMA_GET,
    RMA_ACCUMULATE,
    RMA_FETCH_AND_OP, /* also MPI_Get_accumulate */
    RMA_COMPARE_AND_SWAP,
    RMA_LOCK_EXCLUSIVE,
    RMA_LOCK_SHARED,
    RMA_UNLOCK,
    RMA_FLUSH,
    RMA_EPOCH, /* post, start, complete, wait, test, sync */
    RMA_KINDS
};

enum io_operation {
    IO_READ,
    IO_WRITE,
    IO_OTHER,
    IO_KINDS
};

enum gap_cause {
    GAP_DAMAGE,      /* a block is missing or fails its checksum */
    GAP_OVERWRITTEN, /* newer events took the space */
    GAP_PAUSED,      /* recording was switched off */
    GAP_CUT,         /* outside the selected interval */
    GAP_KINDS
};

/* Where a task's id holds. */
enum task_scope {
    SCOPE_TRACE, /* the program chose it; 0 is an id too, for the first task that has it */
    SCOPE_RANK,  /* the recorder did, for an OpenMP task; 0 is none */
    SCOPE_KINDS
};

enum dependence {
    DEPEND_TASK, /* on another task; both ids are of SCOPE_TRACE */
    /* OpenMP's clauses. They name an address, and order the tasks that have one parent. */
    DEPEND_IN,
    DEPEND_OUT, /* also inout */
    DEPEND_MUTEX_SET,
    DEPEND_SET,
    DEPEND_KINDS
};

enum {
    PEER_ANY = -1,  /* MPI_ANY_SOURCE; all targets of a window */
    PEER_NONE = -2, /* no root, no target, or one that is not known */
    PEER_ROOT = -3, /* this rank is the root of a collective on an intercommunicator */
    TAG_ANY = -1,
    TAG_BUCKETS = 8
};

struct event {
    nanoseconds time;
    nanoseconds duration;
    union {
        uint64_t bytes;
        uint64_t count;
    };
    uint64_t received;
    /* Not 0. No two pending requests of a rank share one, and any thread may complete it. In our
     * own recordings they ascend in the order of posting, and each start has a new one. */
    uint64_t request;
    union {
        uint32_t site;
        uint32_t comm;
    };
    union {
        uint32_t region;
        uint32_t partner; /* model only: the trace's rank for `peer`, or NONE */
    };
    int32_t peer; /* a rank in `comm`; in its other group, if that is an intercommunicator */
    int32_t tag;
    uint8_t kind;
    uint8_t operation;
};

/* The fields that a kind stores in a file. */
enum event_field {
    FIELD_OPERATION = 1 << 0,
    FIELD_COMM = 1 << 1,
    FIELD_PEER = 1 << 2,
    FIELD_TAG = 1 << 3,
    FIELD_REQUEST = 1 << 4,
    FIELD_BYTES = 1 << 5,
    FIELD_RECEIVED = 1 << 6,
};

static inline unsigned event_fields(unsigned kind)
{
    enum {
        ADDRESS = FIELD_COMM | FIELD_PEER | FIELD_TAG,
        TRANSFER = FIELD_OPERATION | FIELD_COMM | FIELD_PEER | FIELD_BYTES | FIELD_RECEIVED
    };
    static const uint8_t fields[EVENT_KINDS] = {
        [EVENT_SEND] = ADDRESS | FIELD_REQUEST | FIELD_BYTES,
        [EVENT_SEND_DONE] = FIELD_REQUEST,
        [EVENT_RECV_POST] = ADDRESS | FIELD_REQUEST,
        [EVENT_RECV] = ADDRESS | FIELD_REQUEST | FIELD_BYTES,
        [EVENT_PROBE] = ADDRESS | FIELD_BYTES,
        [EVENT_NULL_PEER] = FIELD_OPERATION | FIELD_COMM | FIELD_TAG,
        [EVENT_CANCELLED] = FIELD_OPERATION | ADDRESS | FIELD_REQUEST | FIELD_BYTES,
        [EVENT_RELEASED] = FIELD_OPERATION | ADDRESS | FIELD_REQUEST | FIELD_BYTES,
        [EVENT_COLLECTIVE] = TRANSFER,
        [EVENT_COLLECTIVE_START] = TRANSFER | FIELD_REQUEST,
        [EVENT_COLLECTIVE_DONE] = TRANSFER | FIELD_REQUEST,
        [EVENT_COMM_NEW] = FIELD_COMM,
        [EVENT_RMA] = TRANSFER | FIELD_REQUEST,
        [EVENT_IO] = FIELD_OPERATION | FIELD_COMM | FIELD_REQUEST | FIELD_BYTES,
        [EVENT_REQUEST_DONE] = FIELD_REQUEST,
        [EVENT_FAILED] = FIELD_TAG,
        [EVENT_GAP] = FIELD_OPERATION,
        [EVENT_PENDING] = ADDRESS | FIELD_REQUEST,
        [EVENT_TOTAL] = FIELD_OPERATION | ADDRESS | FIELD_BYTES | FIELD_RECEIVED,
        [EVENT_TASK_CREATE] = FIELD_OPERATION | FIELD_REQUEST,
        [EVENT_TASK_DEPEND] = FIELD_OPERATION | FIELD_REQUEST | FIELD_BYTES | FIELD_RECEIVED,
        [EVENT_TASK_RUN] = FIELD_OPERATION | FIELD_REQUEST,
        [EVENT_COUNTER] = FIELD_TAG | FIELD_BYTES,
        [EVENT_TEAM] = FIELD_TAG | FIELD_REQUEST,
    };
    return fields[kind];
}

/* Whether an event's `request` is a task's or a team's id. */
static inline bool event_is_of_tasks(const struct event *event)
{
    return event->kind >= EVENT_TASK_CREATE && event->kind <= EVENT_TEAM;
}

static inline uint32_t event_tag_bucket(int32_t tag)
{
    return (uint32_t)tag % TAG_BUCKETS;
}

/* A sender and a receiver whose counts and sums of this agree have seen the same tags. */
static inline uint32_t event_tag_hash(int32_t tag)
{
    uint32_t mixed = ((uint32_t)tag + 1) * 0x9e3779b1U;
    return (mixed ^ (mixed >> 15)) * 0x85ebca6bU;
}

/* Lower-case names, such as "recv_post" and "allreduce". An event without an operation has "". */
const char *event_kind_name(enum event_kind kind);
const char *event_operation_name(const struct event *event);

/* The number of operations that a kind knows; 1 if it has none. */
unsigned event_operation_count(enum event_kind kind);
