#include "store/symbols.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/map.h"
#include "store/image.h"

typedef char *demangler(const char *name, char *out, size_t *length, int *status);

struct symbolizer {
    struct dictionary image_ids;
    ARRAY(struct image) images;
    struct arena names;
    demangler *demangle;
    bool demangler_sought;
};

struct symbolizer *symbolizer_new(void)
{
    /* libdw would otherwise ask servers for debugging information. */
    unsetenv("DEBUGINFOD_URLS");
    return NEW(struct symbolizer, 1);
}

void symbolizer_free(struct symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    for (size_t i = 0; i < symbolizer->images.count; i++) {
        dwfl_end(symbolizer->images.items[i].session);
        free(symbolizer->images.items[i].functions.items);
    }
    free(symbolizer->images.items);
    dictionary_free(&symbolizer->image_ids);
    arena_free(&symbolizer->names);
    free(symbolizer);
}

static bool is_build(Dwfl_Module *module, const char *build_id)
{
    const unsigned char *bits;
    GElf_Addr address;
    int length = dwfl_module_build_id(module, &bits, &address);
    struct buffer found = {0};
    for (int i = 0; i < length; i++)
        buffer_print(&found, "%02x", bits[i]);
    bool same = strcmp(buffer_text(&found), build_id) == 0;
    buffer_free(&found);
    return same;
}

static bool open_image(struct image *image, const char *path, const char *build_id)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *module = session ? dwfl_report_elf(session, path, path, -1, 0, true) : NULL;
    if (!module || dwfl_report_end(session, NULL, NULL) != 0 || !is_build(module, build_id)) {
        dwfl_end(session);
        return false;
    }
    *image = (struct image){.session = session, .module = module};
    return true;
}

static int by_start(const void *left, const void *right)
{
    const struct function *a = left;
    const struct function *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : strcmp(b->name, a->name);
}

/* Whether a symbol betrays a Fortran compiler. Its runtime is not always needed. */
static bool is_fortran(const char *name)
{
    static const char *const marks[] = {"_gfortran_", "_Fortran", "MAIN__", "_MOD_", ".f", ".F"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const char *mark = strstr(name, marks[i]);
        if (mark && (*mark != '.' || !mark[2 + strspn(mark + 2, "0123456789or")]))
            return true;
    }
    return false;
}

/* libdw's own look-up reads the whole table for each address. */
static void list_functions(struct image *image)
{
    int count = dwfl_module_getsymtab(image->module);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name =
            dwfl_module_getsym_info(image->module, i, &symbol, &start, NULL, NULL, NULL);
        if (!name)
            continue;
        image->has_fortran |= is_fortran(name);
        /* A program at a fixed address has its own address for a library's function. */
        bool is_stub = symbol.st_shndx == SHN_UNDEF && symbol.st_value;
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_size || is_stub))
            ARRAY_PUSH(image->functions,
                       (struct function){start, is_stub ? 1 : symbol.st_size, name});
    }
    ARRAY_SORT(image->functions, by_start);
}

const struct image *symbolizer_image(struct symbolizer *symbolizer,
                                     const struct module_definition *module, int64_t pid)
{
    const char *identity = module_identity(module);
    uint32_t *id = dictionary_at(&symbolizer->image_ids, identity, strlen(identity));
    if (*id == NONE) {
        struct image image = {0};
        char running[PATH_MAX];
        if (open_image(&image, module->path, module->build_id) ||
            (pid && module->build_id[0] && path_format(running, "/proc/%ld/exe", (long)pid) &&
             open_image(&image, running, module->build_id)))
            list_functions(&image);
        *id = (uint32_t)symbolizer->images.count;
        ARRAY_PUSH(symbolizer->images, image);
    }
    return &symbolizer->images.items[*id];
}

const char *image_symbol_at(const struct image *image, uint64_t address)
{
    size_t low = 0;
    for (size_t high = image->functions.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (image->functions.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct function *function = low ? &image->functions.items[low - 1] : NULL;
    return function && address - function->start < function->size ? function->name : "";
}

/* Clang writes no index of addresses, so the units are searched if there is none. */
static Dwarf_Die *unit_at(Dwfl_Module *module, uint64_t address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);
    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
        if (dwarf_haspc(unit, address - *bias) > 0)
            return unit;
    return NULL;
}

static const char *string_attribute(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

/* NULL if the scope is no function. */
static const char *function_name(Dwarf_Die *scope)
{
    if (dwarf_tag(scope) != DW_TAG_subprogram && dwarf_tag(scope) != DW_TAG_inlined_subroutine)
        return NULL;
    const char *name = string_attribute(scope, DW_AT_linkage_name);
    return name && text_starts_with(name, "_Z") ? name : string_attribute(scope, DW_AT_name);
}

/* The innermost function, inlined or not, as that is the one that the line belongs to. */
static const char *function_at(Dwarf_Die *unit, uint64_t address)
{
    Dwarf_Die *scopes = NULL;
    const char *name = NULL;
    int count = dwarf_getscopes(unit, address, &scopes);
    for (int i = 0; i < count && !name; i++)
        name = function_name(&scopes[i]);
    free(scopes);
    return name;
}

const char *symbolizer_readable(struct symbolizer *symbolizer, const char *name)
{
    const char *in_module = strstr(name, "_MOD_");
    if (in_module && text_starts_with(name, "__"))
        return in_module + strlen("_MOD_");
    if (!text_starts_with(name, "_Z"))
        return name;
    if (!symbolizer->demangler_sought) {
        void *library = dlopen("libstdc++.so.6", RTLD_LAZY);
        symbolizer->demangle = library ? (demangler *)dlsym(library, "__cxa_demangle") : NULL;
        symbolizer->demangler_sought = true;
    }
    int status;
    char *readable = symbolizer->demangle ? symbolizer->demangle(name, NULL, NULL, &status) : NULL;
    if (readable)
        name = arena_string(&symbolizer->names, readable);
    free(readable);
    return name;
}

static const char *source_path(struct symbolizer *symbolizer, Dwarf_Die *unit, const char *file)
{
    const char *folder = string_attribute(unit, DW_AT_comp_dir);
    bool relative = file[0] != '/' && folder && folder[0] == '/';
    return relative ? arena_format(&symbolizer->names, "%s/%s", folder, file) : file;
}

static void find_line(struct symbolizer *symbolizer, Dwarf_Die *unit, uint64_t address,
                      struct symbol_definition *symbol)
{
    Dwarf_Line *entry = dwarf_getsrc_die(unit, address);
    const char *file = entry ? dwarf_linesrc(entry, NULL, NULL) : NULL;
    int line = 0;
    if (!file || dwarf_lineno(entry, &line) != 0)
        return;
    symbol->file = source_path(symbolizer, unit, file);
    symbol->line = line;
}

struct arena *symbolizer_names(struct symbolizer *symbolizer)
{
    return &symbolizer->names;
}

void image_find_source(struct symbolizer *symbolizer, const struct image *image, uint64_t address,
                       bool with_function, struct symbol_definition *symbol)
{
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = unit_at(image->module, address, &bias);
    if (!unit)
        return;
    const char *name = with_function ? function_at(unit, address - bias) : NULL;
    if (name)
        symbol->function = symbolizer_readable(symbolizer, name);
    find_line(symbolizer, unit, address - bias, symbol);
}

bool symbolizer_resolve(struct symbolizer *symbolizer, const struct module_definition *module,
                        int64_t pid, int64_t offset, struct symbol_definition *symbol)
{
    *symbol = (struct symbol_definition){module_identity(module), offset, "", "", 0};
    const struct image *image = symbolizer_image(symbolizer, module, pid);
    if (!image->module)
        return false;
    /* A return address may already belong to the next line. */
    uint64_t address = (uint64_t)offset - 1;
    image_find_source(symbolizer, image, address, true, symbol);
    if (!symbol->function[0])
        symbol->function = symbolizer_readable(symbolizer, image_symbol_at(image, address));
    return true;
}

static void find_call(struct symbolizer *symbolizer, Dwarf_Die *unit, Dwarf_Die *inlined,
                      struct symbol_definition *call)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file;
    Dwarf_Word line;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0 || !dwarf_filesrc(files, file, NULL, NULL))
        return;
    call->file = source_path(symbolizer, unit, dwarf_filesrc(files, file, NULL, NULL));
    call->line = (int64_t)line;
}

size_t symbolizer_find_inlining(struct symbolizer *symbolizer,
                                const struct module_definition *module, int64_t pid,
                                int64_t offset, struct symbol_definition calls[MOST_INLINED])
{
    const struct image *image = symbolizer_image(symbolizer, module, pid);
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = image->module ? unit_at(image->module, (uint64_t)offset - 1, &bias) : NULL;
    Dwarf_Die *innermost = NULL;
    Dwarf_Die *scopes = NULL;
    /* The first list leaves an inlined function for the scopes of its source; the second goes on
     * with those that it was put into. */
    int depth = unit && dwarf_getscopes(unit, (uint64_t)offset - 1 - bias, &innermost) > 0
                    ? dwarf_getscopes_die(innermost, &scopes)
                    : 0;
    size_t count = 0;
    Dwarf_Die *inlined = NULL;
    for (int i = 0; i < depth && count < MOST_INLINED; i++) {
        const char *name = function_name(&scopes[i]);
        if (name && inlined) {
            calls[count] = (struct symbol_definition){
                module_identity(module), offset, symbolizer_readable(symbolizer, name), "", 0};
            find_call(symbolizer, unit, inlined, &calls[count++]);
        }
        if (dwarf_tag(&scopes[i]) == DW_TAG_subprogram)
            break;
        inlined = name ? &scopes[i] : inlined;
    }
    free(innermost);
    free(scopes);
    return count;
}
