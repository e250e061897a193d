/* Writes Cube 4 reports. `path` must not exist; after a failure, the caller removes what is
 * there. */
#pragma once

#include "analysis/grids.h"

/* Writes the `picked` ranks of a profile, with the grids as its topologies. */
MUST_CHECK bool cube_write(const struct profile *profile, const struct grids *grids,
                           const struct rank_set *picked, const char *path, struct error *error);

/* Copies the report `source` with one more topology, whose locations are those that cube_open
 * gives. All else stays byte for byte, but that faults of the tar archive are mended and
 * anchor.xml is not compressed. */
MUST_CHECK bool cube_add_topology(const char *source, const struct grid *grid, const char *path,
                                  struct error *error);
