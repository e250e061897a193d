/* An excerpt is a trace that `export` has cut out of a run, by time or by ranks. */
#pragma once

#include "model/profile.h"

/* All zero is a trace from which nothing was cut. */
struct excerpt {
    nanoseconds from;  /* where its events begin, if earlier ones were left out; else 0 */
    nanoseconds to;    /* where they end, if later ones were; else 0 */
    uint32_t left_out; /* how many ranks were */
};

struct excerpt excerpt_of_profile(const struct profile *profile);

/* Reads the first and the last events. What cannot be read counts as no cut. */
struct excerpt excerpt_of_trace(const struct trace *trace);

static inline bool excerpt_lacks_anything(const struct excerpt *excerpt)
{
    return excerpt->from || excerpt->to || excerpt->left_out;
}
