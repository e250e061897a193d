/* Quick looks at files, by which formats are recognised. None of them blocks on a pipe. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

bool probe_is_file(const char *path);

/* Reads up to `size` bytes from the start of a regular file. Returns how many there were. */
size_t probe_head(const char *path, void *head, size_t size);

/* Counts a folder's entries whose paths pass `test`, and gives the one that sorts first. */
size_t probe_folder(const char *folder, bool (*test)(const char *path), char first[PATH_MAX]);

/* The file that `path` stands for: the one entry of a folder that passes `test`, else `path`.
 * Several are an error, which calls them `plural`. */
MUST_CHECK bool probe_find(const char *path, bool (*test)(const char *path), const char *plural,
                           char found[PATH_MAX], struct error *error);
