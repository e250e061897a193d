/* A filter says which regions are left out of a recording, in the grammar of Score-P's filter
 * files (docs/filters.md). It may be used from any number of threads, and nothing here ends the
 * process, which lets the preloaded library use it. */
#pragma once

#include "base/error.h"
#include "base/units.h"
#include "store/region.h"

#include <stddef.h>

#define LARGEST_FILTER (16 * MIB)

struct filter;

/* NULL if the file cannot be read or is wrong; the error then names it, the line and the cause. */
struct filter *filter_load(const char *path, struct error *error);

/* The same for a file's bytes. The error starts with the line. */
struct filter *filter_parse(const void *data, size_t size, struct error *error);

void filter_free(struct filter *filter);

/* Rules have no effect on the calls of a runtime, such as MPI and OpenMP. */
static inline bool filter_applies_to(enum paradigm paradigm)
{
    return paradigm == PARADIGM_USER || paradigm == PARADIGM_COMPILER ||
           paradigm == PARADIGM_ACCELERATOR;
}

/* Whether a region is left out. `name` is the readable name, `mangled` the linker's, and `file`
 * the source file; the last two may be NULL or "". A Fortran procedure also matches by the names
 * that Score-P has for it: `solve`, `solve_` and `__grid_MOD_solve`. */
bool filter_excludes(const struct filter *filter, const char *name, const char *mangled,
                     const char *file);

/* Whether any rule looks at file names, which cost more to find than the names of functions. */
bool filter_needs_files(const struct filter *filter);
