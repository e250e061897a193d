/* Sums up a program's own counters over the threads of some ranks. */
#pragma once

#include "base/rank_set.h"
#include "model/trace.h"

/* Where a trace's locations lack their totals, as in a cut, reads their events and notes the
 * totals in `definitions`, which is a copy of the trace's. */
MUST_CHECK bool counters_recount(struct trace *definitions, const struct trace *trace,
                                 const struct rank_set *ranks, struct error *error);

/* The locations' totals as one for each counter, for the caller to free. */
struct counter_total *counters_sum(const struct trace *definitions, const struct rank_set *ranks);
