/* A score says what each region of a profile would cost in a trace, in the terms of scorep-score,
 * and what a filter would save. See docs/filters.md. */
#pragma once

#include "model/profile.h"
#include "store/filter.h"

/* What a set of regions adds up to. */
struct score_sum {
    uint64_t visits;
    uint64_t untimed;    /* of one region: those that were throttled, whose time is the caller's */
    double seconds;      /* exclusive */
    uint64_t otf2_bytes; /* an upper bound */
    uint64_t max_buffer; /* the most of those that one rank has */
};

/* Of the visits that were timed. */
static inline double score_time_a_visit(const struct score_sum *sum)
{
    return sum->visits > sum->untimed ? sum->seconds / (double)(sum->visits - sum->untimed) : 0;
}

struct score_region {
    uint32_t region; /* NONE for the time outside all regions, which is named after the program */
    const char *name;
    const char *type; /* "USR", "COM", "MPI", "OMP", ... */
    bool filtered;
    bool throttled; /* a recording without a filter stops its events early */
    struct score_sum sum;
};

/* The regions of one type; or "ALL"; or "FLT", which are those that the filter leaves out. */
struct score_group {
    const char *type;
    struct score_sum whole;
    struct score_sum kept; /* by the filter */
    bool filterable;
};

struct score {
    const struct profile *profile;
    ARRAY(struct score_region) regions; /* those with visits or time, in no order */
    ARRAY(struct score_group) groups;   /* "ALL" first */
    struct score_sum left_out;
    /* The size of a recording with the filter, or if there is none, with throttling; and that of
     * one with every visit. */
    uint64_t estimated_bytes;
    uint64_t unlimited_bytes;
};

/* `filter` may be NULL. */
void score_make(struct score *score, const struct profile *profile, const struct filter *filter);

void score_free(struct score *score);

/* Whether leaving the region out saves much and loses little. */
bool score_suggests(const struct score *score, const struct score_region *region);
