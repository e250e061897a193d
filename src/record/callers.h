/* Chains of callers, for `record --callers`. Each chain that the process meets gets an entry whose
 * address takes the place of the call's return address, so that the rest of the recorder tells
 * chains apart as it tells call sites apart. */
#pragma once

#include "record/frames.h"
#include "store/settings.h"

/* Whether this recording keeps callers. Starts the recorder. */
bool callers_wanted(void);

/* What stands for the call that `frame` makes, with as many of its callers as can be found. */
const void *callers_capture(struct frame frame);

/* Lists the return addresses that such a stand-in, or a plain return address, means: the call's
 * own first. Gives their number. */
unsigned callers_list(const void *site, uintptr_t addresses[MOST_CALLERS + 1]);
