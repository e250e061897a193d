/* Removes violations by moving each early receive, and what follows it on its rank, forward to the
 * time of its send. */
#pragma once

#include "analysis/clocks/stairs.h"
#include "model/trace.h"

/* Builds `stairs`, one for each rank, that remove the violations of `trace`. */
MUST_CHECK bool repair_violations(const struct trace *trace, struct stairs *stairs,
                                  struct spill *spill, const char *tmp, struct error *error);
