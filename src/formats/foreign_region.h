/* Regions as Score-P and its relatives describe them. Such tools differ in how they mark MPI's
 * calls, give waits and tests no role, and have too few roles for OpenMP, but agree on names. */
#pragma once

#include "model/trace.h"

/* Describes a region that was read as we would: an MPI call, known by its name or its file, and an
 * OpenMP construct, known by OPARI's name for it, get our paradigm and role. An empty linker name
 * becomes the name. */
void foreign_region_adopt(struct region *region);

/* The file to write for a region. Scalasca knows an MPI call by it. */
const char *foreign_region_file(const struct region *region);
