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

/* A place in a file that cannot be read. */
struct rtrace_fault {
    const char *file;
    uint64_t offset;
    const char *what; /* "fails its checksum" */
};

/* An interval of one rank whose events are lost. */
struct rtrace_loss {
    uint32_t rank;
    nanoseconds from;
    nanoseconds to;
};

struct rtrace_health {
    uint64_t blocks;
    uint64_t unfinished; /* writes that a kill cut short, at no loss */
    ARRAY(struct rtrace_fault) faults;
    ARRAY(struct rtrace_loss) losses;
};

/* What opening found, for a trace from rtrace_open. It lives as long as the trace. */
const struct rtrace_health *rtrace_health(const struct trace *trace);
