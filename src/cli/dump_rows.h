/* The rows of `ranktrace dump`; docs/formats.md lists their keys. */
#pragma once

#include "cli/rows.h"
#include "model/trace.h"

/* Both leave out unselected ranks. A failure of standard output ends them early, and is not an
 * error here. */
MUST_CHECK bool dump_events(const struct trace *trace, enum row_format format,
                            struct error *error);
void dump_definitions(const struct trace *trace, enum row_format format);
