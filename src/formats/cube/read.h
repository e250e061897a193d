/* Reads a Cube 4 report (.cubex) into the Profile model. */
#pragma once

#include "model/profile.h"

/* Whether `path` is a report, or a folder that holds one, as Score-P leaves it. */
bool cube_recognises(const char *path);

/* Metrics that are formulas or whose values are no single numbers are left out, with a warning. */
struct profile *cube_open(const char *path, struct error *error);
