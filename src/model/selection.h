/* A selection is a view of a trace, cut to an interval and to some ranks.
 *
 * Times, ranks and all other ids stay as they are; `begin`, `end` and `duration` shrink to the
 * interval. At each cut edge stands an EVENT_GAP with GAP_CUT and no duration. Regions that span
 * an edge are entered or left there, and count as a visit in the interval in which they end. The
 * first edge is followed by pending receives and totals, so messages meet their true partners.
 * A rank that is left out is `unselected`, and has only such a gap. Where events are left out, the
 * location has no totals. */
#pragma once

#include "base/rank_set.h"
#include "model/trace.h"

struct selection {
    nanoseconds from;
    nanoseconds to; /* events at this time are outside, unless the trace ends there */
    struct rank_set ranks;
};

/* The view owns `whole`, and closes it with itself. `selection` is not kept. */
struct trace *selection_open(struct trace *whole, const struct selection *selection);

/* The trace that `trace` is a selection of, and the interval; `to` is INT64_MAX if that reaches
 * the end. Any other trace is its own whole, from 0. */
const struct trace *selection_whole(const struct trace *trace, nanoseconds *from, nanoseconds *to);
