#include <stdlib.h>
#include <string.h>

#include "model/rtrace/reader.h"
#include "store/symbols.h"

enum {
    /* A process counts its ids up from 0, so only lost definitions make them jump. */
    LARGEST_JUMP = 1 << 16
};

struct unifier {
    struct reader *reader;
    struct dictionary symbol_ids;
    ARRAY(struct symbol_definition) symbols;
    struct dictionary region_ids;
    struct dictionary site_ids;
    struct symbolizer *symbolizer;
    struct buffer key;
    /* Of the process at hand, by its own ids. */
    struct map regions;
    struct map module_ids;
    ARRAY(struct module_definition) modules;
};

static void set_symbol_key(struct buffer *key, const char *module, int64_t offset)
{
    key->size = 0;
    buffer_put_string(key, module);
    buffer_put_signed(key, offset);
}

static void collect_symbols(struct unifier *unifier, const struct buffer *definitions)
{
    struct scanner in = definitions_of(definitions);
    for (struct definition definition; definition_read(&in, &definition);) {
        if (definition.type != DEFINE_SYMBOL)
            continue;
        set_symbol_key(&unifier->key, definition.symbol.module, definition.symbol.offset);
        uint32_t *id = dictionary_at(&unifier->symbol_ids, unifier->key.data, unifier->key.size);
        if (*id == NONE) {
            *id = (uint32_t)unifier->symbols.count;
            ARRAY_PUSH(unifier->symbols, definition.symbol);
        }
    }
}

static uint32_t unify_region(struct unifier *unifier, struct definition definition)
{
    struct trace *trace = unifier->reader->trace;
    const struct region_definition *region = &definition.region;
    definition.region.id = 0;
    unifier->key.size = 0;
    definition_write(&unifier->key, &definition);
    uint32_t *id = dictionary_at(&unifier->region_ids, unifier->key.data, unifier->key.size);
    if (*id != NONE)
        return *id;
    *id = trace_add_region(
        trace, region->name,
        (uint64_t)region->paradigm < PARADIGM_KINDS ? (enum paradigm)region->paradigm
                                                    : PARADIGM_OTHER,
        (uint64_t)region->role < ROLE_KINDS ? (enum role)region->role : ROLE_FUNCTION);
    struct region *added = &trace->regions.items[*id];
    if (region->mangled[0])
        added->mangled = arena_string(&trace->arena, region->mangled);
    added->file = arena_string(&trace->arena, region->file);
    added->first_line = (uint32_t)region->first_line;
    added->last_line = (uint32_t)region->last_line;
    return *id;
}

/* What the keeper found; if it never got to this site, what the file says if it is still here. */
static struct symbol_definition find_symbol(struct unifier *unifier,
                                            const struct site_definition *site,
                                            const struct module_definition *module)
{
    struct symbol_definition symbol = {"", 0, "", "", 0};
    if (site->label >= 0)
        set_symbol_key(&unifier->key, "", site->label);
    else
        set_symbol_key(&unifier->key, module_identity(module), site->offset);
    uint32_t id = dictionary_get(&unifier->symbol_ids, unifier->key.data, unifier->key.size);
    if (id != NONE && (site->label >= 0 || module->path[0]))
        return unifier->symbols.items[id];
    if (site->label < 0 && module->build_id[0]) {
        if (!unifier->symbolizer)
            unifier->symbolizer = symbolizer_new();
        symbolizer_resolve(unifier->symbolizer, module, 0, site->offset, &symbol);
    }
    return symbol;
}

static uint32_t unify_site(struct unifier *unifier, const struct site_definition *site)
{
    static const struct module_definition no_module = {0, "", ""};
    struct trace *trace = unifier->reader->trace;
    uint32_t region = map_get(&unifier->regions, (uint64_t)site->region);
    uint32_t place = map_get(&unifier->module_ids, (uint64_t)site->module);
    const struct module_definition *module =
        place >= unifier->modules.count ? &no_module : &unifier->modules.items[place];
    if (region == NONE)
        return NONE;
    set_symbol_key(&unifier->key, module_identity(module), site->offset);
    buffer_put_varint(&unifier->key, region);
    buffer_put_signed(&unifier->key, site->label);
    uint32_t *id = dictionary_at(&unifier->site_ids, unifier->key.data, unifier->key.size);
    if (*id != NONE)
        return *id;
    struct symbol_definition symbol = find_symbol(unifier, site, module);
    *id = (uint32_t)trace->sites.count;
    ARRAY_PUSH(trace->sites,
               (struct site){.region = region,
                             .function = arena_string(&trace->arena, symbol.function),
                             .file = arena_string(&trace->arena, symbol.file),
                             .line = (uint32_t)symbol.line,
                             .module = arena_string(&trace->arena, module->path),
                             .offset = (uint64_t)site->offset});
    return *id;
}

static void unify_process(struct unifier *unifier, struct process *process)
{
    struct scanner in = definitions_of(&process->definitions);
    for (struct definition definition; definition_read(&in, &definition);) {
        if (definition.type == DEFINE_REGION) {
            map_put(&unifier->regions, (uint64_t)definition.region.id,
                    unify_region(unifier, definition));
        } else if (definition.type == DEFINE_MODULE) {
            map_put(&unifier->module_ids, (uint64_t)definition.module.id,
                    (uint32_t)unifier->modules.count);
            ARRAY_PUSH(unifier->modules, definition.module);
        } else if (definition.type == DEFINE_SITE &&
                   (uint64_t)definition.site.id < process->sites.count + LARGEST_JUMP) {
            while (process->sites.count <= (size_t)definition.site.id)
                ARRAY_PUSH(process->sites, NONE);
            process->sites.items[definition.site.id] = unify_site(unifier, &definition.site);
        }
    }
    map_free(&unifier->regions);
    map_free(&unifier->module_ids);
    unifier->modules.count = 0;
}

void reader_unify_sites(struct reader *reader)
{
    struct unifier unifier = {.reader = reader};
    for (size_t i = 0; i < reader->loose_definitions.count; i++)
        collect_symbols(&unifier, &reader->loose_definitions.items[i]);
    for (size_t i = 0; i < reader->processes.count; i++)
        unify_process(&unifier, &reader->processes.items[i]);
    reader->unknown_site = trace_add_site(
        reader->trace, trace_add_region(reader->trace, "(unknown)", PARADIGM_MPI, ROLE_FUNCTION));
    dictionary_free(&unifier.symbol_ids);
    dictionary_free(&unifier.region_ids);
    dictionary_free(&unifier.site_ids);
    symbolizer_free(unifier.symbolizer);
    buffer_free(&unifier.key);
    free(unifier.symbols.items);
    free(unifier.modules.items);
}
