/* The files that make an OTF2 archive. Finding them needs no OTF2 library, so a build without it
 * can still say what it was given. */
#pragma once

#include <limits.h>

#include "base/error.h"

struct otf2_files {
    char anchor[PATH_MAX];
    char stem[PATH_MAX]; /* STEM.def has the definitions, and the folder STEM the events */
};

/* Whether `path` is an anchor file, under any name, or a folder that holds one. */
bool otf2_recognises(const char *path);

MUST_CHECK bool otf2_find_files(const char *path, struct otf2_files *files, struct error *error);
