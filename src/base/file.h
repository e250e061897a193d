/* Whole reads and writes, and what else the system leaves to its callers. On failure errno says
 * why. Nothing here ends the process, which lets the preloaded library use it. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/affixes.h"
#include "base/bytes.h"
#include "base/error.h"

MUST_CHECK bool file_write_at(int file, const void *data, size_t size, uint64_t offset);

/* Overwrites with zeros, as far as that succeeds. */
bool file_zero_at(int file, uint64_t size, uint64_t offset);

/* Whether a file may grow to this size. Writing past the process's limit would be a signal. */
bool file_may_reach(uint64_t size);

/* Makes a folder and those above it. True also if it is there. */
bool folder_make(const char *path);

/* The number of bytes read, which is less than `size` only at the end of the file, or -1. */
MUST_CHECK ssize_t file_read_at(int file, void *data, size_t size, uint64_t offset);

/* Appends a file of at most `limit` bytes to `contents`; buffer_text can then be used on it. */
MUST_CHECK bool file_load(const char *path, size_t limit, struct buffer *contents);

/* The same with an error that names the path, and the limit if that is the cause. */
MUST_CHECK bool file_load_or_explain(const char *path, size_t limit, struct buffer *contents,
                                     struct error *error);

/* Formats a path; false if it is too long. */
MUST_CHECK bool path_format(char path[PATH_MAX], const char *format, ...) PRINTF_LIKE(2, 3);

/* Expands a leading ~ and anchors a relative path at the working directory. The file need not
 * exist. */
MUST_CHECK bool path_absolute(char absolute[PATH_MAX], const char *path);

/* The part after the last slash. */
const char *path_name(const char *path);
