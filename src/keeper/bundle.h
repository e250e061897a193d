/* A trace in one file is the blocks of all its files, one after another. */
#pragma once

#include "store/settings.h"

/* Replaces a finished trace by one file of the same name. */
MUST_CHECK bool bundle_trace(const char *path, const struct settings *settings,
                             struct error *error);
