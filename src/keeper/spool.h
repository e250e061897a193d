/* Moves a node's files from the spool to the trace. Each is whole in one of the two at any moment,
 * and readers look in both. */
#pragma once

#include "keeper/keeper.h"

MUST_CHECK bool spool_move_node(const struct keeper *keeper, struct error *error);

/* Appends one open file to another, from the given offset of that on, which it advances. */
MUST_CHECK bool copy_contents(int from, int to, uint64_t *offset);
