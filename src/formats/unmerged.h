/* Inputs that another tool must convert or unpack first. They are recognised only to say how. */
#pragma once

#include "base/error.h"

/* If the path is such an input, or a folder of its pieces, fills the error and returns true. */
bool unmerged_explain(const char *path, struct error *error);
