/* Who waits for whom, and whether that is a deadlock. */
#pragma once

#include "analysis/hangs.h"

/* Fills in the gatherings, the ranks' `waits_for` and the cycle, from the ranks' stances. */
void deadlock_find(struct standstill *standstill);
