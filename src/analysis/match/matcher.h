/* One worker's share of the matching, which is also the first pass of the analysis.
 *
 * A worker owns a run of ranks. In each round it reads their events up to a common time, posts
 * each send to the owner of its receiver and each collective call to the owner of its instance,
 * and matches what has arrived. The rounds depend on the trace alone, not on the workers. */
#pragma once

#include "analysis/match/match.h"
#include "analysis/match/pool.h"
#include "analysis/match/table.h"
#include "analysis/places.h"
#include "analysis/slots.h"
#include "model/cursor.h"

#define NEVER INT64_MAX

/* A point of a thread's run, with the time spent so far outside MPI and in gaps. */
struct milestone {
    bool reached;
    nanoseconds time;
    nanoseconds useful;
    nanoseconds unknown;
};

struct thread {
    struct cursor *cursor; /* NULL once it has ended */
    nanoseconds next;      /* the time of its next event, or NEVER */
    nanoseconds now;       /* how far its time is accounted for */
    nanoseconds overhead;  /* the recorder's time that is still to be taken out */
    uint32_t location;
    uint32_t top; /* the slot of the innermost open region */
    uint32_t gaps;
    uint32_t steps_in_call; /* the regions and runs of operations since it entered MPI */
    bool computes;          /* its time between outermost regions is computation */
    bool counted;           /* its rank is among the matcher's `counted` */
    struct event total;     /* the EVENT_TOTAL that was just read; else of another kind */
    struct slots slots;
    struct message_totals messages;
    /* Where a critical path may begin and end: at MPI_Init and MPI_Finalize, or else at its first
     * and last event. */
    nanoseconds path_begin, path_end;
    bool path_end_is_finalize;
    nanoseconds gap_end;
    struct teamwork *teamwork; /* NULL until it meets OpenMP */
    struct milestone first, initialized, finalizing, last;
};

/* A rank's running count of one series of operations (see EVENT_TOTAL). */
struct tally {
    uint32_t count; /* both modulo 2^32 */
    uint32_t sum;
    uint32_t user; /* the location that uses the series, plus 1; 0 for none, NONE for several */
    uint32_t gaps; /* that thread's gaps when it last did */
    bool unknown;
};

/* What a rank sends with one communicator, receiver and bucket of tags. */
struct outlet {
    struct entry entry;
    struct tally tally;
    uint32_t owner;      /* of the receiver */
    struct inlet *inlet; /* the other end, if that owner is this worker */
    uint64_t count;
    uint64_t bytes;
};

struct receiving;

struct rank_state {
    uint32_t id;
    uint32_t thread_count;
    struct thread *threads;
    uint32_t quota; /* the most calls that it may read in the next round */
    uint32_t serial;
    uint64_t postings;
    bool has_gaps;
    bool lost_postings; /* receives are pending that nothing lists */
    struct table requests;
    struct table outlets;
    struct table inlets;
    struct table comms;
    /* Receives that are not complete, in the order of posting. */
    struct receiving *oldest_pending, *newest_pending;
    /* Completed receives: in an order in which they may take sends, and in that of completion. */
    struct receiving *to_match, **to_match_end;
    struct receiving *to_report, **to_report_end;
    struct team *teams;   /* OpenMP's, while a thread is in them */
    struct shelf letters; /* for sends to this rank */
};

struct matcher {
    const struct trace *trace;
    struct worker *worker;
    const struct match_observer *observer;
    uint32_t round_calls;
    uint32_t *owners; /* by rank */
    uint32_t *worlds; /* by rank: its MPI_COMM_WORLD, or NONE */
    bool *ended;      /* by rank: all its events have been read, and its sends delivered */
    bool has_places;  /* some site says where it is, so computation can be named by it */
    bool cancels;     /* the program calls MPI_Cancel */
    uint8_t *traits;  /* by site */
    uint32_t first_rank, rank_count;
    uint32_t first_location, location_count;
    struct rank_state *ranks;
    struct thread *threads;

    uint32_t round;
    nanoseconds horizon;
    struct buffer timeline; /* of this round (analysis/timeline.h); the observer may take it */
    struct arena arena;
    struct pool pool;
    struct places places;
    struct table open_sends;
    ARRAY(struct letter *) open_letters; /* put there directly in this round; NULL if complete */
    struct table instances;
    uint64_t sweep_debt; /* members to deliver before instances are next looked over */
    ARRAY(struct event) held_events;
    ARRAY(const struct member *) members;

    const struct rank_set *counted; /* as in struct analysis_options; set it before the run */
    struct message_counts counts;
    struct size_class sizes[SIZE_CLASSES];
    ARRAY(struct unmatched_message) unmatched; /* with a slot as `path` */
    nanoseconds latest_listed;
    bool failed;
    struct error error;
};

/* How many threads share a trace if `jobs` are asked for. */
uint32_t matcher_threads(const struct trace *trace, uint32_t jobs);

/* `round_calls` may be 0. The spill takes what outgrows memory. */
void matcher_init(struct matcher *matcher, const struct trace *trace, struct worker *worker,
                  struct spill *spill, uint32_t round_calls);

/* All workers run it together, and all get the same answer. */
MUST_CHECK bool matcher_run(struct matcher *matcher, const struct match_observer *observer,
                            struct error *error);

void matcher_free(struct matcher *matcher);

/* Sorts unmatched messages by time, and returns how many of them are to be listed. */
size_t unmatched_sort(struct unmatched_message *messages, size_t count);

static inline uint32_t matcher_owner(const struct matcher *matcher, uint32_t location)
{
    return matcher->owners[matcher->trace->locations.items[location].rank];
}

/* One of this worker's own locations. */
static inline struct thread *matcher_thread(const struct matcher *matcher, uint32_t location)
{
    return &matcher->threads[location - matcher->first_location];
}

/* Series are keyed by communicator, partner and bucket of tags. */
static inline uint64_t series_key(uint32_t comm, uint32_t partner, int32_t tag)
{
    return (uint64_t)comm << 32 | (partner * TAG_BUCKETS + event_tag_bucket(tag));
}

static inline uint32_t series_partner(uint64_t key)
{
    return (uint32_t)key / TAG_BUCKETS;
}
