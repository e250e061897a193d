/* The view of a trace whose times are corrected. */
#pragma once

#include "analysis/clocks/fit.h"
#include "analysis/clocks/stairs.h"

/* Takes over `raw` and the arrays, which have an entry for each rank. A time goes through its line
 * and then up its stairs. Either array may be NULL. */
struct trace *corrected_open(struct trace *raw, struct clock_line *lines, struct stairs *stairs);
