/* The analysis of a trace: where its time went, who waited, and why. It streams the events, and
 * its result is the same, bit for bit, for any number of workers. See docs/analysis.md. */
#pragma once

#include "base/rank_set.h"
#include "base/workers.h"
#include "model/profile.h"

/* All zero is one thread, with the system's folder for temporary files and no progress. */
struct analysis_options {
    uint32_t jobs; /* threads; under a transport each process is one worker */
    /* The processes that share the work, or NULL. Each of them runs the same analysis. */
    struct transport *transport;
    const char *tmp;
    bool progress; /* show it, if standard error is a terminal */
    /* May be NULL: for each rank a number below `component_count`, for `component_waits`. */
    const uint32_t *component_of;
    uint32_t component_count;
    /* The ranks whose messages count in `sizes` and as unmatched; NULL for all. */
    const struct rank_set *counted;
    /* Give up at the first clock violation; the result then holds only their count so far. */
    bool stop_at_violation;
    uint32_t round_calls; /* about how many calls are in memory at once; 0 for the default */
    const struct analysis_observer *observer; /* may be NULL; see analysis/observer.h */
};

enum wait_kind {
    WAIT_LATE_SENDER,
    WAIT_LATE_RECEIVER,
    WAIT_BARRIER,
    WAIT_NXN,
    WAIT_EARLY_REDUCE,
    WAIT_EARLY_SCAN,
    WAIT_LATE_BROADCAST,
    WAIT_FINALIZE,
    /* The kinds that Scalasca leaves out. */
    WAIT_NONBLOCKING,
    WAIT_ALLTOALLV,
    WAIT_PROBE,
    WAIT_FENCE,
    WAIT_KINDS
};

struct wait_definition {
    const char *key; /* in JSON: "late_sender" */
    enum standard_metric metric;
    /* Its delay costs, whose short- and long-term parts are the next two metrics; or
     * STANDARD_METRICS if it yields none. */
    enum standard_metric delay;
};

/* No two kinds count the same time. */
extern const struct wait_definition wait_definitions[WAIT_KINDS];

/* Point-to-point messages that were really sent. */
struct message_counts {
    uint64_t sent;
    uint64_t received;
    uint64_t matched;
    uint64_t bytes; /* sent */
    /* Events without a partner. Messages known only from totals are in neither these nor
     * `matched`. */
    uint64_t unmatched_sends;
    uint64_t unmatched_receives;
    uint64_t unmatched_collectives; /* calls whose instance lacks a member */
    uint64_t outside;               /* sends and receives whose partner is not selected */
};

struct unmatched_message {
    bool is_send;
    uint32_t location;
    uint32_t partner; /* a rank, or NONE */
    uint32_t comm;
    int32_t tag;
    uint32_t path; /* NONE outside all regions */
    uint64_t bytes;
    nanoseconds time;
};

enum {
    UNMATCHED_LISTED = 100,
    SIZE_CLASSES = 65,
    CAUSES_KEPT = 16
};

/* Class 0 is empty messages, and class k those of 2^(k-1) to 2^k - 1 bytes. */
struct size_class {
    uint64_t count;
    uint64_t bytes;
};

/* The messages from one rank to another. */
struct pair {
    uint32_t sender;
    uint32_t receiver;
    uint64_t count;
    uint64_t bytes;
    nanoseconds waiting; /* by either end: late sender, late receiver and probes */
};

/* Compares two pairs by sender and then receiver, for sorting and searching. */
int pair_order(const void *one, const void *other);

/* How often one kind of wait occurs at one call path, and its longest instance. */
struct worst_wait {
    enum wait_kind kind;
    uint32_t path;
    uint64_t instances;
    uint32_t location;
    nanoseconds time; /* when the waiting call was entered */
    nanoseconds duration;
    uint32_t cause_location;
    uint32_t cause_path; /* of the call that came late; NONE if that is outside all regions */
};

/* How long one rank waited for another, in waits of all kinds. */
struct waited_for {
    uint32_t waiter;
    uint32_t cause;
    nanoseconds time;
};

struct rank_summary {
    uint64_t calls;      /* completed, of all its threads */
    nanoseconds useful;  /* its main thread's time outside MPI in the efficiency's interval */
    double unknown;      /* the share of that which is a guess for the time in gaps */
    nanoseconds waiting; /* all kinds, all threads */
    nanoseconds caused;  /* what others waited for it directly */
};

/* POP's efficiencies, from 0 to 1, over the ranks that have events. */
struct efficiency {
    /* From the first rank leaving MPI_Init to the last entering MPI_Finalize. Where the trace
     * lacks one of those, from its first or to its last event. */
    nanoseconds begin;
    nanoseconds end;
    bool after_init;
    bool before_finalize;
    double parallel;
    double load_balance;
    double communication;
};

struct analysis {
    /* With the standard metrics under their enum's ids. NULL on a transport's processes other
     * than the first, whose result is empty. */
    struct profile *profile;
    struct message_counts messages;
    ARRAY(struct unmatched_message) unmatched; /* the earliest UNMATCHED_LISTED, by time */
    struct size_class sizes[SIZE_CLASSES];
    ARRAY(struct pair) pairs;             /* by sender, then receiver */
    ARRAY(struct worst_wait) worst_waits; /* by kind, then path */
    /* By waiter, then cause. A waiter with more than CAUSES_KEPT causes has its heaviest, with
     * times that may fall short. */
    ARRAY(struct waited_for) waited_for;
    /* What component a waited for component b is at a * component_count + b; or NULL. */
    nanoseconds *component_waits;
    struct rank_summary *ranks;
    nanoseconds critical_path_length;
    struct efficiency efficiency;
    struct efficiency efficiency_whole; /* from the first event to the last */
    /* Receives that end before their send starts, and the like in collectives. The same
     * on every process of a transport. */
    uint64_t clock_violations;
};

/* Returns NULL on failure, on every process of a transport. */
struct analysis *analysis_run(const struct trace *trace, const struct analysis_options *options,
                              struct error *error);

void analysis_free(struct analysis *analysis);

/* Sets the three ratios of `efficiency` from the useful times of `count` ranks. */
void efficiency_compute(struct efficiency *efficiency, const nanoseconds *useful, size_t count);
