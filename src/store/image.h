/* A module as a symbolizer has opened it, for the symbolizer's own parts. */
#pragma once

#include <elfutils/libdwfl.h>

#include "base/arena.h"
#include "base/memory.h"
#include "store/symbols.h"

struct function {
    uint64_t start;
    uint64_t size;
    const char *name;
};

struct image {
    Dwfl *session;
    Dwfl_Module *module;              /* NULL if the file is of no use */
    ARRAY(struct function) functions; /* by start */
    bool has_fortran;
};

/* Valid until the next module is opened. */
const struct image *symbolizer_image(struct symbolizer *symbolizer,
                                     const struct module_definition *module, int64_t pid);

/* Holds strings for as long as the symbolizer lives. */
struct arena *symbolizer_names(struct symbolizer *symbolizer);

/* A name of C++, or of a module of gfortran, as its source has it. Any other is returned itself.
 */
const char *symbolizer_readable(struct symbolizer *symbolizer, const char *name);

/* The linker's name for the function that holds an address, or "". */
const char *image_symbol_at(const struct image *image, uint64_t address);

/* Fills in the file and line that the debugging information has for an address, and on request
 * the function, which takes longer. */
void image_find_source(struct symbolizer *symbolizer, const struct image *image, uint64_t address,
                       bool with_function, struct symbol_definition *symbol);
