/* Writes a trace for Paraver: the .prv, sorted by time, its .pcf and .row, and some views. */
#pragma once

#include "base/progress.h"
#include "model/trace.h"

/* The endings of the files that stand beside the .prv. Ends with NULL. */
extern const char *const paraver_companions[];

/* `path` ends in .prv. After a failure, the caller removes what is there. */
MUST_CHECK bool paraver_write(const struct trace *trace, const char *path,
                              struct progress *progress, struct error *error);
