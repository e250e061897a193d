/* A .row labels the objects of a trace, level by level. */
#pragma once

#include "base/text.h"
#include "formats/paraver/records.h"

/* Fills the heading's labels, and names the trace's nodes and locations. The error names the line,
 * but not the file. */
MUST_CHECK bool rows_parse(struct prv_heading *heading, struct trace *trace, struct text *text,
                           struct error *error);

/* Appends the labels of the CPUs, nodes and threads. */
void rows_print(const struct prv_heading *heading, struct buffer *out);
