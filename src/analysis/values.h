/* Carries the values of a worker's slots to the first worker, and into the profile. */
#pragma once

#include "analysis/engine.h"

/* Exchanges. On the first worker it fills the result's profile, and turns into call paths the
 * slots that its worst waits and unmatched messages name. */
void values_gather(struct engine *engine, struct analysis *result);
