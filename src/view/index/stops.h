/* Where the ranks of an unfinished run stopped. */
#pragma once

#include <jansson.h>

#include "model/trace.h"

/* A list with the `stop` of docs/view-api.md for each location. `cut` is where the part that is
 * shown was cut off from the rest of the run, or 0. */
json_t *stops_list(const struct trace *definitions, nanoseconds cut);
