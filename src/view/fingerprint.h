/* Tells whether an input has changed since its index was made, without reading it. */
#pragma once

#include <stdint.h>

#define INDEX_ENDING ".ranktrace-index"

/* A hash of the names, sizes and times of the input's files, and of `maker`, which says what else
 * the index depends on. A copy that keeps the times has the same. */
uint64_t input_fingerprint(const char *path, const char *maker);
