/* Carries the values of a worker's slots to the first worker, and into the profile. */
#pragma once

#include "analysis/engine.h"

/* The part of METRIC_TIME to which the time in a region belongs. */
enum standard_metric region_time_metric(const struct region *region);

/* Exchanges. On the first worker it fills the result's profile, and turns into call paths the
 * slots that its worst waits and unmatched messages name. */
void values_gather(struct engine *engine, struct analysis *result);
