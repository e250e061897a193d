/* Writes a trace as an OTF2 archive in the manner of Score-P, so that Scalasca, Vampir and TraceR
 * take it. docs/formats.md says what becomes of each event. */
#pragma once

#include "base/progress.h"
#include "model/trace.h"

/* Makes the folder `path` with traces.otf2 in it. One location is open at a time. After a failure
 * the caller removes what is there. */
MUST_CHECK bool otf2_write(const struct trace *trace, const char *path, struct progress *progress,
                           struct error *error);
