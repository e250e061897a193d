/* Copies of a trace's definitions. */
#pragma once

#include "model/trace.h"

/* A trace with the same definitions under the same ids. It has no events, and outlives `trace`. */
struct trace *definitions_copy(const struct trace *trace);
