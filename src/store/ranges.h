/* The addresses of a module's functions that the trace's filter excludes. Working them out takes
 * symbols and source files, so it is done once outside the ranks, and left for them in a file of
 * the trace. Nothing here ends the process. */
#pragma once

#include "base/bytes.h"

#define RANGES_SUFFIX ".ranges"

enum {
    RANGES_MAGIC = 0x52545289 /* 89 'R' 'T' 'R' */
};

/* As the module's own symbols count. */
struct range {
    uint64_t start;
    uint64_t end;
};

/* `module` is a module_identity. */
bool ranges_exist(const char *trace, const char *module);

/* The file appears whole or not at all. `ranges` holds struct range, ascending and apart. */
MUST_CHECK bool ranges_save(const char *trace, const char *module, const struct buffer *ranges);

/* Fills an empty buffer. False if the file is not there yet. */
MUST_CHECK bool ranges_load(const char *trace, const char *module, struct buffer *ranges);

bool ranges_hold(const struct buffer *ranges, uint64_t offset);
