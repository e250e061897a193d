/* Puts the ranks of a trace on one clock, so that nothing is received before it is sent. The
 * offset and drift of each node move as little as the trace's messages and collectives require,
 * and the receives that are still too early are then moved forward. See docs/clocks.md. */
#pragma once

#include "analysis/analysis.h"

/* What was done to a trace's times. */
struct clock_summary {
    uint64_t violations;     /* before, as struct analysis counts them */
    uint32_t clocks;         /* one for each node, or each rank if those of a node disagree */
    uint32_t moved;          /* how many of them */
    nanoseconds offset;      /* the largest move of a clock against the others */
    double drift_ppm;        /* the largest change of a clock's rate */
    uint64_t repairs;        /* receives that were moved forward after that */
    nanoseconds repair;      /* the largest such move */
    nanoseconds uncertainty; /* how far a clock may still be off */
    uint32_t unbounded;      /* clocks that the traffic does not hold on both sides */
    bool needs_repair;       /* offsets and drifts are known to leave violations */
};

/* Takes over `trace`, also on failure, and returns the same run with corrected times, or NULL.
 * Every id keeps its meaning. It reads all events once or more, and keeps what grows with
 * their number in a nameless file in `tmp`, or in the system's folder if that is NULL. A trace
 * whose `clocks_corrected` is set comes back at once. `summary` may be NULL. */
struct trace *clocks_correct(struct trace *trace, const char *tmp, struct clock_summary *summary,
                             struct error *error);

/* The two halves of that, for callers that have workers or can do without the second. Each takes
 * over `trace` likewise, and every process of a transport calls it. The first fills the summary
 * and the second adds to it. */
struct trace *clocks_fit(struct trace *trace, const struct analysis_options *options,
                         struct clock_summary *summary, struct error *error);
struct trace *clocks_repair(struct trace *trace, const struct analysis_options *options,
                            struct clock_summary *summary, struct error *error);

/* The summary for a trace that is left as it is. It reads only the start of each rank. */
MUST_CHECK bool clocks_estimate(const struct trace *trace, struct clock_summary *summary,
                                struct error *error);
