/* What the callbacks share to fit the runtime's word to the constructs that a thread is in. */
#pragma once

#include "record/openmp/constructs.h"

/* For a team or a task: unique in the process, and never 0. */
uint64_t nesting_new_id(void);

/* The runtime gives no address for some constructs, and its own for others. Those get the address
 * of the construct around them. */
uint32_t nesting_find_spot(enum construct construct, const void *address);

/* Explicit or not. */
bool nesting_is_task(const struct open_construct *open);

/* Leaves the `count` innermost at `ticks` (0 for now). */
void nesting_leave_many(uint32_t count, uint64_t ticks);

/* Also leaves what the runtime has never ended within it. A barrier or wait may hold a task for
 * which that is so. */
void nesting_leave(enum construct construct, uint64_t ticks);
