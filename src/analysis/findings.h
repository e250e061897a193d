/* Findings say in words where a run loses the most time, and what to try. docs/report.md has the
 * rules. */
#pragma once

#include "analysis/breakdown.h"

/* POP's rule of thumb: a parallel efficiency below this is worth a look. */
#define GOOD_EFFICIENCY 0.8
/* The least share of a component's time that makes a finding, above and below that line. */
#define SHARE_IF_GOOD 0.10
#define SHARE_IF_POOR 0.03

enum finding_kind {
    FINDING_IMBALANCE,
    FINDING_SLOW_NODE,
    FINDING_CHAIN,
    FINDING_JITTER,
    FINDING_TINY_MESSAGES,
    FINDING_TRANSFER,
    FINDING_POLLING,
    FINDING_COLLECTIVES,
    FINDING_ONE_SIDED,
    FINDING_MANAGEMENT,
    FINDING_FILES,
    FINDING_COUPLING,
    FINDING_IDLE_THREADS,
    FINDING_THREAD_IMBALANCE,
    FINDING_LOCKS,
    FINDING_THREAD_RUNTIME,
    FINDING_TASK_CHAIN,
    FINDING_TASK_DELAY,
    FINDING_TINY_TASKS,
    FINDING_IDLE_WORKERS,
    FINDING_KINDS
};

/* Whether a kind explains the waiting within a component. */
static inline bool finding_explains_waiting(enum finding_kind kind)
{
    return kind == FINDING_IMBALANCE || kind == FINDING_SLOW_NODE || kind == FINDING_CHAIN ||
           kind == FINDING_JITTER;
}

struct finding_name {
    const char *key; /* in JSON */
    const char *title;
};

extern const struct finding_name finding_names[FINDING_KINDS];

struct finding {
    enum finding_kind kind;
    uint32_t component;
    double cost;        /* seconds, summed over ranks; no two findings count the same time */
    double share;       /* of the component's time */
    const char *bearer; /* "rank"; or "thread" or "worker", if `cost` is summed over those */
    double bearers;
    double weight;                  /* then the cost as if ranks bore it, to sort by */
    ARRAY(uint32_t) ranks;          /* those to look at, ascending */
    uint32_t place;                 /* where to look, or NONE */
    const struct worst_wait *worst; /* the longest wait that goes with it, or NULL */
    struct buffer what;
    struct buffer advice;
};

enum {
    MOST_FINDINGS = 5
};

struct findings {
    ARRAY(struct finding) list; /* the costliest first */
    bool *serves; /* by component: it only waits to be sent work, so its idling is no loss */
    struct buffer crowding; /* a sentence, if a node has more ranks than its ranks have CPUs */
};

/* A count, which a profile holds as a double. */
static inline uint64_t whole_number(double value)
{
    return value > 0 ? (uint64_t)MIN(value + 0.5, 0x1p63) : 0;
}

void findings_make(struct findings *findings, const struct breakdown *breakdown,
                   const struct components *components);

void findings_free(struct findings *findings);
