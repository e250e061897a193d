/* Names instrumented functions, and applies a filter to them. For the keeper and the reader. */
#pragma once

#include "store/filter.h"
#include "store/symbols.h"

/* The filter that applies to the trace in this folder, or NULL. */
struct filter *functions_load_filter(const char *trace);

/* Describes the function that starts at `offset`, as symbolizer_resolve does a call site. One that
 * has no symbol is named after its module and offset. `filter` may be NULL. */
bool functions_describe(struct symbolizer *symbolizer, const struct filter *filter,
                        const struct module_definition *module, int64_t pid, int64_t offset,
                        struct function_definition *function);

/* Leaves in the trace the ranges of the module that the filter excludes (store/ranges.h), unless
 * they are there already. */
MUST_CHECK bool functions_save_ranges(struct symbolizer *symbolizer, const struct filter *filter,
                                      const struct module_definition *module, int64_t pid,
                                      const char *trace);
