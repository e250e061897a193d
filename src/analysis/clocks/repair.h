/* Removes violations by moving each early receive, and what follows it on its rank, forward to the
 * time of its send. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/clocks/stairs.h"

/* Builds `stairs`, one for each rank, that remove the violations of `trace`. It uses one thread.
 */
MUST_CHECK bool repair_violations(const struct trace *trace, struct stairs *stairs,
                                  const struct analysis_options *options, struct error *error);
