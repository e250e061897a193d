/* Finds who waited for whom in a collective. */
#pragma once

#include "analysis/engine.h"

/* Posts the notes (analysis/notes.h) of the instance's members, and counts clock violations. */
void collective_waits_find(struct engine *engine, const struct instance *instance);
