/* Formats other than ours keep no last states and totals, so they are worked out from the events.
 */
#pragma once

#include "model/trace.h"

/* Reads every location, and fills in its `last` and `totals` and its rank's `news`. Only MPI
 * regions count as open calls, and what those wait for stays unknown. */
MUST_CHECK bool last_states_from_events(struct trace *trace, struct error *error);
