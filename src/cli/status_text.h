/* A standstill in words, for `status` and for --hang-timeout. */
#pragma once

#include <stdio.h>

#include "analysis/hangs.h"

/* How long ago the news is from, or -1 if the trace has no date. */
nanoseconds status_age(const struct standstill *standstill);

/* The name of the region that a site enters; NULL for NONE. */
const char *status_call(const struct trace *trace, uint32_t site);

void status_print(FILE *out, const struct standstill *standstill);

/* The innermost function or region that a rank's main thread is in, or NULL. */
const char *status_region(const struct trace *trace, uint32_t rank);
