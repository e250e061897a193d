/* A breakdown reads a profile the way a report does: by place in the source rather than by call
 * path, and by rank rather than by thread. It works on any profile, and knows more if that comes
 * from an analysis. Times are in seconds. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/components.h"

enum quantity {
    QUANTITY_TIME,
    QUANTITY_CALLS,
    QUANTITY_WAITING,
    QUANTITY_LATE_SENDER,
    QUANTITY_LATE_RECEIVER,
    QUANTITY_DELAY,         /* the waiting that it causes, short- and long-term */
    QUANTITY_MESSAGE_DELAY, /* the part of that which shows in sends and receives */
    QUANTITY_CRITICAL,      /* time on the critical path */
    QUANTITY_CRITICAL_IMBALANCE,
    QUANTITY_SENDS,
    QUANTITY_RECEIVES,
    QUANTITY_SENT_BYTES,
    QUANTITY_RECEIVED_BYTES,
    QUANTITY_COLLECTIVE_BYTES,
    QUANTITY_FILE_BYTES,
    QUANTITIES
};

/* What a place's time is spent on. */
enum activity {
    ACTIVITY_COMPUTATION,
    ACTIVITY_MESSAGES,
    ACTIVITY_POLLING,
    ACTIVITY_COLLECTIVES,
    ACTIVITY_ONE_SIDED,
    ACTIVITY_MANAGEMENT, /* of communicators and the like */
    ACTIVITY_FILES,
    ACTIVITY_INIT_FINALIZE,
    ACTIVITY_OVERHEAD,
    ACTIVITY_RUNTIME, /* OpenMP's barriers and waits, and a task runtime's phases */
    ACTIVITY_IDLE,    /* OpenMP's workers outside parallel regions */
    ACTIVITIES
};

/* The call paths that end in one site. MPI calls without a source line go by their caller too. */
struct place {
    uint32_t site;
    uint32_t region;
    uint32_t caller; /* a region, or NONE */
    enum path_kind kind;
    enum activity activity;
    const char *title; /* short and unique: "main, before MPI_Send at halo.c:24" */
    ARRAY(uint32_t) paths;
};

struct breakdown {
    const struct profile *profile;
    const struct trace *definitions;
    const struct analysis *analysis; /* may be NULL */
    const struct task_use *tasks;    /* NULL, unless it is set for the findings */
    size_t ranks;
    ARRAY(struct place) places;
    uint32_t *place_of_path;
    nanoseconds *useful;        /* by rank: time outside MPI in the efficiency's interval */
    struct efficiency interval; /* without its ratios */
    ARRAY(uint32_t) metrics[QUANTITIES];
    struct arena titles;
};

/* How a value is distributed over the ranks of a component. */
struct spread {
    double total;
    double least;
    double mean;
    double most;
    uint32_t most_rank;
};

/* The profile and the analysis must outlive it. */
void breakdown_init(struct breakdown *breakdown, const struct profile *profile,
                    const struct analysis *analysis);
void breakdown_free(struct breakdown *breakdown);

/* Whether the profile has any metric for a quantity. */
bool breakdown_knows(const struct breakdown *breakdown, enum quantity quantity);

/* Adds each rank's value at one place, or at all if that is NONE, to `by_rank`. */
void breakdown_add(const struct breakdown *breakdown, uint32_t place, enum quantity quantity,
                   double *by_rank);

/* The sum of those values over a component. */
double breakdown_sum(const struct breakdown *breakdown, uint32_t place, enum quantity quantity,
                     const struct component *component);

/* The same for one metric of the profile, at one call path or at all. */
double breakdown_metric_sum(const struct breakdown *breakdown, uint32_t path, uint32_t metric,
                            const struct component *component);

struct spread spread_over(const double *by_rank, const struct component *component);

struct efficiency breakdown_efficiency(const struct breakdown *breakdown,
                                       const struct component *component);

static inline bool activity_is_mpi(enum activity activity)
{
    return activity != ACTIVITY_COMPUTATION && activity < ACTIVITY_OVERHEAD;
}

bool breakdown_uses_mpi(const struct breakdown *breakdown);

/* The function that holds a call, or "". */
const char *place_function(const struct breakdown *breakdown, uint32_t place);

/* "halo.c:24", or the nearest thing that is known, or "". */
struct site_label place_source(const struct breakdown *breakdown, uint32_t place);

static inline const char *place_title(const struct breakdown *breakdown, uint32_t place)
{
    return breakdown->places.items[place].title;
}
