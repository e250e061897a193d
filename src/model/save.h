/* Stores a whole trace in our own format, one location at a time. */
#pragma once

#include "base/progress.h"
#include "model/writer.h"

/* `path` must not exist, and does not after a failure. */
MUST_CHECK bool trace_save(const struct trace *trace, const char *path, enum trace_layout layout,
                           struct progress *progress, struct error *error);
