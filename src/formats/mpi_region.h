/* Other tools differ in how they mark MPI's calls, and give waits and tests no role. */
#pragma once

#include "model/trace.h"

/* If the region is an MPI call, by its name or its file "MPI", describes it as we would. */
void mpi_region_recognise(struct region *region);
