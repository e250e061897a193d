/* The short report with which a recording ends. */
#pragma once

#include <stdio.h>

#include "base/error.h"

/* Prints about twenty lines on the trace at `path`, which is in our own format. A small trace is
 * analysed; for any other the totals by call site must do, so that the time stays bounded. */
MUST_CHECK bool summary_print(FILE *out, const char *path, struct error *error);
