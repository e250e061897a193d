/* Score-P and Scalasca store their metrics side by side, and leave it to cube_remap2 to arrange
 * them. This does the same for the tree of model/metrics.h. */
#pragma once

#include "model/profile.h"

/* A copy in which `time` is divided by the kinds of its regions, and the metrics that have a place
 * in the tree stand there. Every value stays as it is, and no metric is added whose values the
 * profile cannot tell. NULL if the profile has no `time`, or has a tree below it already. */
struct profile *profile_remap(const struct profile *profile);
