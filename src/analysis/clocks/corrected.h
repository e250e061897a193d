/* The view of a trace whose times are corrected. */
#pragma once

#include "analysis/clocks/fit.h"
#include "analysis/clocks/stairs.h"

/* Takes over `raw`, and `lines`, which has one for each rank. */
struct trace *corrected_open(struct trace *raw, struct clock_line *lines);

/* Takes over stairs for each rank, which times then climb after their line. No cursor may be
 * open. */
void corrected_add_stairs(struct trace *view, struct stairs *stairs);
