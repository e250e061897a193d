/* The figures of a report, for the ranks that it shows. Its text and its JSON both print these.
 * Times are in seconds, and lists start with the largest. */
#pragma once

#include "analysis/threads.h"
#include "cli/study.h"

/* A region, or a place of the breakdown. */
struct row {
    uint32_t id;
    enum activity activity;
    bool is_call; /* and not the computation between calls, or the recorder's time */
    uint64_t calls;
    struct spread time; /* exclusive, over ranks */
    double inclusive;   /* of regions only */
    double waiting;
    double critical;
    double critical_imbalance;
};

struct cause {
    uint32_t rank;
    uint32_t place;
    double cost;
};

struct figures {
    const struct study *study;
    double time; /* of all locations */
    double waiting;
    double activities[ACTIVITIES]; /* without waiting */
    double waits[WAIT_KINDS];
    double critical_path;
    bool uses_mpi;
    size_t most_listed;
    struct efficiency efficiency;
    /* The two factors of the communication efficiency; 0 if the trace was not replayed. */
    double serialisation;
    double transfer;
    struct thread_use threads;
    struct message_counts messages;
    ARRAY(struct row) regions;
    ARRAY(struct row) places;
    ARRAY(struct cause) causes;
    ARRAY(struct pair) pairs; /* by bytes */
    double *rank_calls;       /* this and the next two are by rank */
    double *rank_mpi;
    double *rank_waiting;
};

/* Keeps at most `most` causes and pairs. */
void figures_collect(struct figures *figures, const struct study *study, size_t most);

void figures_free(struct figures *figures);

/* The site of the call that a rank is in where its events end, or NONE. */
uint32_t rank_open_site(const struct trace *definitions, uint32_t rank);
