/* Pairs the marks of a replay into timers. */
#pragma once

#include "replay/replay.h"

/* Fills in the outcome's timers, and leaves its marks in the order of time. */
void timers_collect(struct outcome *outcome);
