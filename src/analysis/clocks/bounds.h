/* Collects what ties say about pairs of clocks. Where all talk to all, it keeps a few partners for
 * each clock, chosen by a hash: so the result depends neither on the order of the ties nor on how
 * workers shared them. */
#pragma once

#include "analysis/clocks/hull.h"
#include "base/map.h"
#include "base/workers.h"

/* The traffic between two clocks, the lower first. hulls[s] is what clocks[s] sends. A point is a
 * time on clocks[0], and how long a message seemed to take then. */
struct traffic {
    uint32_t clocks[2];
    struct hull hulls[2];
    /* The least time that a collective took on clocks[s] where that arrived last, or INT64_MAX. */
    nanoseconds spans[2];
    bool collective; /* chosen apart, so that collectives do not crowd out the neighbours */
};

struct bounds {
    uint32_t clock_count;
    ARRAY(struct traffic) pairs;
    struct map ids;
    struct shortlist **shortlists; /* two for each clock, or NULL */
};

void bounds_init(struct bounds *bounds, uint32_t clock_count);

/* Something that clock `from` saw at `sent` led to what clock `to` saw at `received`. `span` is
 * for struct traffic. */
void bounds_add(struct bounds *bounds, uint32_t from, uint32_t to, bool collective,
                nanoseconds sent, nanoseconds received, nanoseconds span);

/* All workers call it, and each ends with the same list: one entry for each pair, in order. */
void bounds_unite(struct bounds *bounds, struct worker *worker);

void bounds_free(struct bounds *bounds);
