/* A standstill is what every rank of a trace was doing when it was last seen, and who waits for
 * whom. It needs no events, so it takes the same time for a trace of any length. */
#pragma once

#include "model/trace.h"

enum stance_activity {
    STANCE_IN_CALL,
    STANCE_POLLING,   /* without success, and with no work in between */
    STANCE_COMPUTING, /* anything outside MPI */
    STANCE_FINALIZED,
    STANCE_UNKNOWN /* missing from the trace, or no longer recorded */
};

struct stance {
    enum stance_activity activity;
    bool dead;                     /* it ended without MPI_Finalize */
    bool works_aside;              /* while that thread waits, another computes or does I/O */
    const struct last_state *last; /* of the thread that says most */
    uint32_t site;                 /* of the call that it is in, polls, or made last; or NONE */
    nanoseconds lasted;            /* how long it has been like this */
    ARRAY(uint32_t) waits_for;     /* ascending; very long lists are cut */
};

static inline bool stance_waits(const struct stance *stance)
{
    return stance->activity == STANCE_IN_CALL || stance->activity == STANCE_POLLING;
}

/* A collective that some ranks are in. Members that have already left it are in no list. */
struct gathering {
    uint32_t comm;
    uint32_t site; /* of the first who is present */
    ARRAY(uint32_t) present;
    ARRAY(uint32_t) missing;
    ARRAY(uint32_t) elsewhere; /* in a different collective */
};

struct standstill {
    const struct trace *trace;
    struct stance *ranks;
    ARRAY(struct gathering) gatherings;
    ARRAY(uint32_t) deadlock; /* each waits for the next, and the last for the first */
    uint32_t first_dead;      /* NONE if none died, or if the first cannot be told */
    bool running;             /* some rank was alive when last seen */
    nanoseconds news;         /* the oldest news of a living rank; else the last end */
};

/* The trace must outlive it. */
void standstill_find(struct standstill *standstill, const struct trace *trace);
void standstill_free(struct standstill *standstill);

enum verdict {
    VERDICT_MOVING,
    VERDICT_SOME_WAIT, /* some ranks have waited that long, and others work */
    VERDICT_HUNG       /* all that are left have waited that long */
};

/* `now` is in the trace's time. A rank whose news is stale by then counts as gone. */
enum verdict standstill_judge(const struct standstill *standstill, nanoseconds timeout,
                              nanoseconds now);
