/* A symbolizer finds the function, file and line of return addresses in executables and shared
 * libraries. For the keeper and the reader; the preloaded library never links it. */
#pragma once

#include "store/definition.h"

struct symbolizer;

struct symbolizer *symbolizer_new(void);
void symbolizer_free(struct symbolizer *symbolizer);

/* Fills `symbol`, whose strings last as long as the symbolizer; what is not known is "" or 0.
 * False if the module's file is gone or is another build. A module is opened once, and stays
 * usable when its file is replaced. `pid` is a process that may still be running it, or 0. */
bool symbolizer_resolve(struct symbolizer *symbolizer, const struct module_definition *module,
                        int64_t pid, int64_t offset, struct symbol_definition *symbol);

enum {
    MOST_INLINED = 16
};

/* If that address is in an inlined function: the place of its call, that of the call of the
 * function around it if that was inlined too, and so on. Gives their number. */
size_t symbolizer_find_inlining(struct symbolizer *symbolizer,
                                const struct module_definition *module, int64_t pid,
                                int64_t offset, struct symbol_definition calls[MOST_INLINED]);
