/* Follows the definitions of a node's processes, and writes a symbol for each new call site, so
 * that the trace does not depend on the binaries staying as they are. */
#pragma once

#include "keeper/keeper.h"

struct naming;

/* It lasts as long as the keeper. */
struct naming *naming_new(void);

/* Reads what has been defined since the last call. */
void naming_update(struct naming *naming, struct keeper *keeper);
