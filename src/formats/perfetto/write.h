/* Writes a trace in Perfetto's protobuf format; docs/formats.md says what becomes of what. */
#pragma once

#include "base/progress.h"
#include "model/trace.h"

/* `path` must not exist; after a failure, the caller removes what is there. `tmp` may be NULL. */
MUST_CHECK bool perfetto_write(const struct trace *trace, const char *path, const char *tmp,
                               struct progress *progress, struct error *error);
