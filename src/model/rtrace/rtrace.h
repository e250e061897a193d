/* Reads our own format, a folder or a single file, into the Trace model. */
#pragma once

#include "model/trace.h"

/* Whether the content at `path` is in our format, of any version. */
bool rtrace_recognises(const char *path);

/* Opens a trace as it lies: finished, running, killed or damaged. What is missing is told in its
 * warnings. */
struct trace *rtrace_open(const char *path, struct error *error);

/* The same, in a time that does not grow with the number of events: the trace has definitions,
 * last states and totals, and its cursors yield nothing. */
struct trace *rtrace_open_totals(const char *path, struct error *error);
