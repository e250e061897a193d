/* The files in the folder of a recording. */
#pragma once

#include <stddef.h>

#include "store/settings.h"

typedef bool file_visitor(const char *path, void *context);

/* Visits our files whose names end in `suffix`, or with "" all files. Stops, and is false, when a
 * visit is. */
bool folder_each_file(const char *path, const char *suffix, file_visitor *visit, void *context);

/* How many of its files end in `suffix`; their total size is added to `*bytes`, unless NULL. */
size_t folder_count(const char *path, const char *suffix, uint64_t *bytes);

/* Whether some keeper still seems to be at work. */
bool folder_is_recording(const char *path);

/* Waits until all keepers have finished, or until the trace has not grown for `patience`. With
 * `ever_longer` false, `patience` is also the longest wait. True if they have finished. */
bool folder_await_keepers(const char *path, nanoseconds patience, bool ever_longer);

/* Removes the files that are ours, but for the settings. */
void folder_empty(const char *path);

/* Removes those too, and the folder if that leaves it empty. */
void folder_remove(const char *path);
