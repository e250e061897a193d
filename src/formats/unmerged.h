/* Traces that their own tools must convert first. They are recognised only to say how. */
#pragma once

#include "base/error.h"

/* If the path is such a trace, or a folder of its pieces, fills the error and returns true. */
bool unmerged_explain(const char *path, struct error *error);
