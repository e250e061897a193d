/* Readies a new trace for its filter, before the job starts. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

/* Copies the filter's text into the trace. It also works out the ranges (store/ranges.h) of the
 * instrumented programs that the command names, so that those are filtered from their first call;
 * the keeper does that for all other modules when they first run. */
MUST_CHECK bool filtering_prepare(const char *trace, const struct buffer *text,
                                  char *const *command, struct error *error);
