/* Sums up a program's own counters over the threads of some ranks. */
#pragma once

#include "base/rank_set.h"
#include "model/trace.h"

/* A total for each of the trace's counters, for the caller to free; NULL on failure. They come
 * from the locations' totals. Where those are cut away, the events are read if `with_events`. */
struct counter_total *counters_measure(const struct trace *trace, const struct rank_set *ranks,
                                       bool with_events, struct error *error);
