#include "store/functions.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "store/image.h"
#include "store/ranges.h"
#include "store/settings.h"

/* Our Fortran module is compiled with the program, and Fortran cannot spare a procedure. */
#define OWN_MODULE "__ranktrace_MOD_"

enum {
    LONGEST_PADDING = 15 /* between neighbouring functions, in bytes */
};

struct filter *functions_load_filter(const char *trace)
{
    char path[PATH_MAX];
    struct error ignored;
    return path_format(path, "%s/" FILTER_FILE, trace) ? filter_load(path, &ignored) : NULL;
}

/* Fortran's names are in lower case, and the linker's end in an underscore. */
static const char *fortran_name(struct arena *names, const struct image *image, const char *name)
{
    if (text_starts_with(name, "_Q") && strrchr(name, 'P')) /* flang */
        return strrchr(name, 'P') + 1;
    size_t length = strlen(name);
    if (!image->has_fortran || length < 2 || name[length - 1] != '_' ||
        name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")])
        return name;
    const char *infix = strstr(name, "_mp_"); /* Intel */
    const char *start = infix && infix[strlen("_mp_")] ? infix + strlen("_mp_") : name;
    return arena_format(names, "%.*s", (int)strlen(start) - 1, start);
}

static void describe(struct symbolizer *symbolizer, const struct image *image,
                     const struct filter *filter, bool with_source,
                     struct function_definition *function)
{
    struct arena *names = symbolizer_names(symbolizer);
    uint64_t address = (uint64_t)function->offset;
    const char *symbol = image_symbol_at(image, address);
    /* Compilers number local copies after a dot, and linkers add a version after an at sign. */
    size_t length = strcspn(symbol, ".@");
    if (symbol[length] && length)
        symbol = arena_format(names, "%.*s", (int)length, symbol);
    bool is_program = image->has_fortran && strcmp(symbol, "MAIN__") == 0;
    struct symbol_definition source = {"", 0, "", "", 0};
    if (with_source || is_program)
        image_find_source(symbolizer, image, address, is_program, &source);
    function->file = source.file;
    function->line = source.line;
    if (symbol[0]) {
        function->mangled = symbol;
        function->name =
            source.function[0] ? source.function : symbolizer_readable(symbolizer, symbol);
        if (function->name == symbol)
            function->name = fortran_name(names, image, symbol);
    }
    function->filtered =
        text_starts_with(symbol, OWN_MODULE) ||
        (filter && filter_excludes(filter, function->name, function->mangled, function->file));
}

bool functions_describe(struct symbolizer *symbolizer, const struct filter *filter,
                        const struct module_definition *module, int64_t pid, int64_t offset,
                        struct function_definition *function)
{
    const char *name = arena_format(symbolizer_names(symbolizer), "%s+0x%" PRIx64,
                                    path_name(module->path), (uint64_t)offset);
    *function = (struct function_definition){module_identity(module), offset, name, "", "", 0, 0};
    const struct image *image = symbolizer_image(symbolizer, module, pid);
    describe(symbolizer, image, filter, image->module != NULL, function);
    return image->module != NULL;
}

bool functions_save_ranges(struct symbolizer *symbolizer, const struct filter *filter,
                           const struct module_definition *module, int64_t pid, const char *trace)
{
    if (ranges_exist(trace, module_identity(module)))
        return true;
    const struct image *image = symbolizer_image(symbolizer, module, pid);
    ARRAY(struct range) ranges = {0};
    bool joins = false;
    for (size_t i = 0; filter && i < image->functions.count; i++) {
        const struct function *symbol = &image->functions.items[i];
        /* Of several names for one address, the last counts. */
        if (i + 1 < image->functions.count && symbol[1].start == symbol->start)
            continue;
        struct function_definition function = {"", (int64_t)symbol->start, "", "", "", 0, 0};
        describe(symbolizer, image, filter, filter_needs_files(filter), &function);
        uint64_t end = symbol->start + symbol->size;
        if (function.filtered && joins &&
            symbol->start <= ranges.items[ranges.count - 1].end + LONGEST_PADDING)
            ranges.items[ranges.count - 1].end = end;
        else if (function.filtered)
            ARRAY_PUSH(ranges, (struct range){symbol->start, end});
        joins = function.filtered;
    }
    struct buffer list = {.data = (void *)ranges.items,
                          .size = ranges.count * sizeof *ranges.items};
    bool saved = ranges_save(trace, module_identity(module), &list);
    free(ranges.items);
    return saved;
}
