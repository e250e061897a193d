/* Other tools' files have too few roles for OpenMP, or none, but agree on OPARI's names. */
#pragma once

#include "model/trace.h"

/* If the region's name is that of an OpenMP construct, sets its paradigm and role. */
void openmp_region_recognise(struct region *region);
