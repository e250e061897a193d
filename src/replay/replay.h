/* A replay runs the MPI calls of traces again on a simulated network. Time outside MPI stays as it
 * was recorded; every message and collective takes what the network and the protocol make of it.
 * docs/replay.md has the rules. */
#pragma once

#include "base/progress.h"
#include "base/workers.h"
#include "model/trace.h"
#include "replay/network/usage.h"
#include "replay/placement/placement.h"
#include "replay/protocol.h"

/* Simulated time ends here, after 53 days, so that sums of a few times cannot overflow. */
#define REPLAY_HORIZON ((picoseconds)1 << 62)
#define REPLAY_MAX_BYTES ((uint64_t)1 << 44)

/* Past these, one number in a config would keep a replay busy for hours. */
enum {
    REPLAY_MAX_PIECES = 1 << 24, /* of one message in the packet model */
    REPLAY_MAX_PASSES = 1 << 24  /* a job's ranks times its iterations */
};

struct size_change {
    uint64_t from;
    uint64_t to;
};

/* What TraceR's M, S, T and E lines change in a job. All zero is nothing. */
struct job_edits {
    bool has_large;
    struct size_change large; /* sizes of at least `from` */
    ARRAY(uint64_t) new_sizes;
    struct map exact; /* then, positions in `new_sizes` by the size that they replace */
    bool has_long;
    picoseconds long_from; /* computation of at least this long lasts `long_to` */
    picoseconds long_to;
    bool has_fixed;
    picoseconds fixed; /* every interval of computation lasts this long */
    double speed;      /* unless 0, divides computation, and `fixed` does not apply */
};

struct replay_job {
    const struct trace *trace;
    const uint32_t *slots; /* by rank */
    uint32_t iterations;   /* of each TRACER_Loop region; 0 means 1 */
    struct job_edits edits;
};

/* Which part of a run takes time. */
enum replay_span {
    SPAN_WHOLE,  /* all of it, so that it compares with the recorded duration */
    SPAN_TRACER, /* not MPI_Init, MPI_Finalize or pauses of the recording */
    SPAN_INNER   /* from the end of MPI_Init to the start of MPI_Finalize */
};

struct replay_plan {
    const struct network *network;
    const struct protocol *protocol;
    const struct replay_job *jobs;
    uint32_t job_count;
    enum replay_span span;
    picoseconds end;        /* unless 0, nothing later happens */
    uint64_t progress_each; /* unless 0, rank 0 of each job leaves a mark after so many tasks */
    bool keep_anchors;      /* for replay/predicted.h */
    uint32_t threads;
    struct transport *transport; /* may be NULL */
    struct progress *progress;   /* may be NULL */
};

enum mark_kind {
    MARK_BEGIN, /* of a region whose name starts with TRACER_ */
    MARK_END,
    MARK_RESET, /* such a region was still open when its loop began again */
    MARK_TASK,
};

struct mark {
    picoseconds time;
    uint64_t task; /* the rank's count of tasks so far, which also orders its marks */
    uint32_t job;
    uint32_t rank;
    uint32_t region;
    enum mark_kind kind;
};

/* The k-th visit of a marker region, from the first rank that begins it to the last that ends. */
struct timer {
    uint32_t job;
    uint32_t region;
    uint32_t ranks;
    picoseconds begin;
    picoseconds end;
};

enum stall_kind {
    STALL_RECEIVE,
    STALL_SEND,
    STALL_COLLECTIVE
};

/* A rank that waits for ever. */
struct stall {
    picoseconds time;
    uint64_t bytes;
    uint32_t job;
    uint32_t rank;
    uint32_t site; /* NONE if the trace has no call around the message */
    uint32_t peer; /* NONE if that is not known */
    int32_t tag;
    uint8_t kind;      /* an enum stall_kind */
    uint8_t operation; /* an enum collective */
};

/* Calls that the replay does not model. They last as long as they did. */
struct omission {
    uint32_t region; /* NONE for the gaps in the trace */
    uint64_t calls;
    nanoseconds time; /* as recorded, summed over ranks */
};

struct job_outcome {
    uint32_t ranks;
    picoseconds time;      /* the latest finish of a rank */
    picoseconds *finishes; /* by rank */
    picoseconds computing; /* the mean over ranks */
    picoseconds most_computing;
    picoseconds inner_begin; /* the first rank leaves MPI_Init; 0 without that call */
    picoseconds inner_end;   /* the last enters MPI_Finalize, or ends */
    uint64_t calls;
    uint64_t first_tasks; /* of rank 0 */
    uint64_t partnerless; /* sends, receives and collectives of an incomplete trace, left out */
    bool met_gap;         /* events were missing in what was read */
    ARRAY(struct omission) omissions; /* longest first */
    struct buffer *anchors;           /* by rank, if they were kept, on the first process only */
};

struct outcome {
    struct job_outcome *jobs;
    uint32_t job_count;
    picoseconds time;
    picoseconds inner; /* from the first inner_begin to the last inner_end */
    bool cut_short;    /* by the plan's `end` */
    bool ring_forced; /* the ranks of an MPI_Allgatherv disagreed on its size, so all took the ring
                       */
    struct usage usage;
    ARRAY(struct mark) marks; /* by time */
    ARRAY(struct timer) timers;
    ARRAY(struct stall) stalls; /* by job and rank */
};

/* Whether a region is one that `iterations` repeats. */
bool region_is_loop(const struct region *region);

/* Under a transport every process calls it, and each gets the outcome. A stall is no failure. Free
 * the outcome whatever this returns. */
MUST_CHECK bool replay_run(const struct replay_plan *plan, struct outcome *outcome,
                           struct error *error);

void outcome_free(struct outcome *outcome);

/* Adds the bytes that a job's ranks send each other, those of collectives included. The job needs
 * no slots. */
MUST_CHECK bool replay_traffic(const struct replay_job *job, const struct protocol *protocol,
                               struct traffic *traffic, struct error *error);

/* How long a trace takes from MPI_Init to MPI_Finalize on the `ideal` network; 0 if it stalls. */
MUST_CHECK bool replay_ideal_time(const struct trace *trace, nanoseconds *time,
                                  struct error *error);

/* `begins` holds each node's first time, which a replay takes as 0. Makes it earlier for nodes
 * that were launched late, so that the first ranks of all nodes leave MPI_Init together. */
void replay_align_nodes(const struct trace *trace, nanoseconds *begins);
