/* What a visit takes in a trace. */
#pragma once

#include "model/trace.h"

enum {
    /* Score-P encloses each process in two records. */
    OTF2_PROGRAM_BYTES = 41
};

/* The upper bound that scorep-score gives, in a trace with this many regions. */
unsigned sizes_otf2_visit(const struct region *region, size_t region_count);

/* The typical size in our format of a visit that takes `inside` seconds itself, and that comes
 * `before` seconds after the thread's previous event. */
double sizes_own_visit(const struct region *region, double inside, double before);

/* What our format takes besides the visits. */
double sizes_own_overhead(const struct trace *definitions, size_t visited_regions);
