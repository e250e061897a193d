#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "model/rtrace/reader.h"
#include "store/functions.h"

enum {
    LONGEST_CHAIN = 512 /* of callers and inlined calls; the outer ones are left out */
};

struct unifier {
    struct reader *reader;
    struct dictionary symbol_ids;
    ARRAY(struct definition) symbols; /* each SYMBOL, followed by its INLINED */
    struct dictionary function_ids;
    ARRAY(struct function_site {
        struct function_definition name;
        uint32_t site; /* NONE until a process has it */
    })
    functions;
    struct filter *filter;
    bool filter_sought;
    struct dictionary counter_ids;
    struct dictionary region_ids;
    struct dictionary site_ids;
    struct symbolizer *symbolizer;
    struct buffer key;
    /* Of the process at hand, by its own ids. */
    struct map regions;
    struct map module_ids;
    ARRAY(struct module_definition) modules;
    ARRAY(struct site_definition) callers; /* of the next site */
    ARRAY(struct site) chain;
};

static void set_symbol_key(struct buffer *key, const char *module, int64_t offset)
{
    key->size = 0;
    buffer_put_string(key, module);
    buffer_put_signed(key, offset);
}

/* A new one is yet to be named. */
static struct function_site *function_at(struct unifier *unifier, const char *module,
                                         int64_t offset)
{
    set_symbol_key(&unifier->key, module, offset);
    uint32_t *id = dictionary_at(&unifier->function_ids, unifier->key.data, unifier->key.size);
    if (*id == NONE) {
        *id = (uint32_t)unifier->functions.count;
        ARRAY_PUSH(unifier->functions, (struct function_site){.site = NONE});
    }
    return &unifier->functions.items[*id];
}

static void collect_symbols(struct unifier *unifier, const struct buffer *definitions)
{
    struct scanner in = definitions_of(definitions);
    const uint32_t types = 1U << DEFINE_SYMBOL | 1U << DEFINE_INLINED | 1U << DEFINE_FUNCTION_NAME;
    size_t room = 0; /* for the INLINED of a symbol that is new */
    for (struct definition definition; definition_find(&in, types, &definition);) {
        if (definition.type == DEFINE_FUNCTION_NAME)
            function_at(unifier, definition.function.module, definition.function.offset)->name =
                definition.function;
        if (definition.type == DEFINE_INLINED && room) {
            ARRAY_PUSH(unifier->symbols, definition);
            room--;
        }
        if (definition.type != DEFINE_SYMBOL)
            continue;
        set_symbol_key(&unifier->key, definition.symbol.module, definition.symbol.offset);
        uint32_t *id = dictionary_at(&unifier->symbol_ids, unifier->key.data, unifier->key.size);
        room = *id == NONE ? MOST_INLINED : 0;
        if (*id == NONE) {
            *id = (uint32_t)unifier->symbols.count;
            ARRAY_PUSH(unifier->symbols, definition);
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

static const struct module_definition *module_of(const struct unifier *unifier,
                                                 const struct site_definition *site)
{
    static const struct module_definition no_module = {0, "", ""};
    uint32_t place = map_get(&unifier->module_ids, (uint64_t)site->module);
    return place >= unifier->modules.count ? &no_module : &unifier->modules.items[place];
}

/* A text is stored once, and copied for each site that names it. */
static bool claim_texts(struct unifier *unifier, const char *one, const char *other)
{
    return !unifier->reader->excess &&
           reader_claim(unifier->reader, strlen(one) + strlen(other), "call sites");
}

static void add_to_chain(struct unifier *unifier, const struct site_definition *site,
                         const struct symbol_definition *symbol)
{
    struct arena *arena = &unifier->reader->trace->arena;
    const char *module = module_of(unifier, site)->path;
    /* The first link is the site itself, which must be there. */
    bool granted =
        claim_texts(unifier, symbol->function, symbol->file) &&
        reader_claim(unifier->reader, sizeof(struct site) + strlen(module), "call sites");
    if (!unifier->chain.count || (granted && unifier->chain.count < LONGEST_CHAIN))
        ARRAY_PUSH(unifier->chain, (struct site){.region = NONE,
                                                 .function = arena_string(arena, symbol->function),
                                                 .file = arena_string(arena, symbol->file),
                                                 .line = (uint32_t)symbol->line,
                                                 .module = arena_string(arena, module),
                                                 .offset = (uint64_t)site->offset});
}

/* Adds a place, and those that it was inlined into, to the chain: as the keeper found them, or if
 * it never got to this place, as the file says if that is still here. */
static void extend_chain(struct unifier *unifier, const struct site_definition *site)
{
    const struct module_definition *module = module_of(unifier, site);
    if (site->label >= 0)
        set_symbol_key(&unifier->key, "", site->label);
    else
        set_symbol_key(&unifier->key, module_identity(module), site->offset);
    size_t id = dictionary_get(&unifier->symbol_ids, unifier->key.data, unifier->key.size);
    if (id != NONE && (site->label >= 0 || module->path[0])) {
        do
            add_to_chain(unifier, site, &unifier->symbols.items[id].symbol);
        while (++id < unifier->symbols.count && unifier->symbols.items[id].type == DEFINE_INLINED);
        return;
    }
    struct symbol_definition symbols[1 + MOST_INLINED] = {{"", 0, "", "", 0}};
    size_t count = 1;
    if (site->label < 0 && module->build_id[0]) {
        if (!unifier->symbolizer)
            unifier->symbolizer = symbolizer_new();
        symbolizer_resolve(unifier->symbolizer, module, 0, site->offset, symbols);
        if (unifier->callers.count)
            count += symbolizer_find_inlining(unifier->symbolizer, module, 0, site->offset,
                                              symbols + 1);
    }
    for (size_t i = 0; i < count; i++)
        add_to_chain(unifier, site, &symbols[i]);
}

/* What calls `main`, or a thread's first function, tells nobody anything. */
static bool is_startup(const struct site *site)
{
    return strcmp(site->function, "_start") == 0 ||
           text_starts_with(path_name(site->module), "libc.so");
}

static struct site make_site(struct unifier *unifier, const struct site_definition *definition)
{
    unifier->chain.count = 0;
    extend_chain(unifier, definition);
    for (size_t i = 0; i < unifier->callers.count; i++)
        extend_chain(unifier, &unifier->callers.items[i]);
    const struct site *chain = unifier->chain.items;
    struct site site = chain[0];
    site.caller_count = (uint32_t)unifier->chain.count - 1;
    while (site.caller_count && is_startup(&chain[site.caller_count]))
        site.caller_count--;
    if (site.caller_count)
        site.callers =
            arena_copy(&unifier->reader->trace->arena, chain + 1, site.caller_count * sizeof site);
    return site;
}

static void put_place_key(struct unifier *unifier, const struct site_definition *site)
{
    buffer_put_string(&unifier->key, module_identity(module_of(unifier, site)));
    buffer_put_signed(&unifier->key, site->offset);
    buffer_put_signed(&unifier->key, site->label);
}

/* The recorder knows an OpenMP construct by its address only. Here it gets a region of its own,
 * named by its line, or else by that address. */
static uint32_t place_construct(struct unifier *unifier, uint32_t id, const struct site *site)
{
    const struct region *region = &unifier->reader->trace->regions.items[id];
    if (region->paradigm != PARADIGM_OPENMP || region->name[0] != '!' ||
        !claim_texts(unifier, region->name, "") || strchr(region->name, '@'))
        return id;
    struct site place = *site;
    place.function = "";
    char *name = memory_format("%s @%s", region->name, site_place(&place).text);
    id = unify_region(unifier, *DEFINITION(REGION, region, 0, name, "", site->file, site->line,
                                           site->line, PARADIGM_OPENMP, region->role));
    free(name);
    return id;
}

static uint32_t unify_site(struct unifier *unifier, const struct site_definition *definition)
{
    struct trace *trace = unifier->reader->trace;
    uint32_t region = map_get(&unifier->regions, (uint64_t)definition->region);
    if (region == NONE)
        return NONE;
    if (unifier->callers.count && unifier->callers.items[0].id != definition->id)
        unifier->callers.count = 0;
    unifier->key.size = 0;
    buffer_put_varint(&unifier->key, region);
    put_place_key(unifier, definition);
    for (size_t i = 0; i < unifier->callers.count; i++)
        put_place_key(unifier, &unifier->callers.items[i]);
    uint32_t *id = dictionary_at(&unifier->site_ids, unifier->key.data, unifier->key.size);
    if (*id == NONE) {
        struct site site = make_site(unifier, definition);
        site.region = definition->module < 0 ? region : place_construct(unifier, region, &site);
        /* An annotation says itself where it is. */
        if (definition->module < 0 && definition->label < 0) {
            site.file = trace->regions.items[region].file;
            site.line = trace->regions.items[region].first_line;
        }
        *id = (uint32_t)trace->sites.count;
        ARRAY_PUSH(trace->sites, site);
    }
    return *id;
}

/* For a function that the keeper never got to. Without a build id, the file may be another. */
static void name_function(struct unifier *unifier, const struct module_definition *module,
                          int64_t offset, struct function_definition *name)
{
    if (!unifier->symbolizer)
        unifier->symbolizer = symbolizer_new();
    if (!unifier->filter_sought && unifier->reader->inventory.settings.filtered)
        unifier->filter = functions_load_filter(unifier->reader->trace->path);
    unifier->filter_sought = true;
    struct module_definition unknown = {0, path_name(module->path), "unknown"};
    functions_describe(unifier->symbolizer, unifier->filter,
                       module->build_id[0] ? module : &unknown, 0, offset, name);
}

static uint32_t unify_function(struct unifier *unifier, const struct site_definition *definition)
{
    struct trace *trace = unifier->reader->trace;
    const struct module_definition *module = module_of(unifier, definition);
    struct function_site *function =
        function_at(unifier, module_identity(module), definition->offset);
    const struct function_definition *name = &function->name;
    if (!name->name)
        name_function(unifier, module, definition->offset, &function->name);
    if (name->filtered || function->site != NONE)
        return name->filtered ? SITE_FILTERED : function->site;
    uint32_t id =
        unify_region(unifier, *DEFINITION(REGION, region, 0, name->name, name->mangled, name->file,
                                          name->line, 0, PARADIGM_COMPILER, ROLE_FUNCTION));
    const struct region *region = &trace->regions.items[id];
    function->site = (uint32_t)trace->sites.count;
    ARRAY_PUSH(trace->sites, (struct site){.region = id,
                                           .function = region->name,
                                           .file = region->file,
                                           .line = region->first_line,
                                           .module = arena_string(&trace->arena, module->path),
                                           .offset = (uint64_t)definition->offset});
    return function->site;
}

static uint32_t unify_counter(struct unifier *unifier, struct definition definition)
{
    struct trace *trace = unifier->reader->trace;
    const struct counter_definition *counter = &definition.counter;
    definition.counter.id = 0;
    unifier->key.size = 0;
    definition_write(&unifier->key, &definition);
    uint32_t *id = dictionary_at(&unifier->counter_ids, unifier->key.data, unifier->key.size);
    if (*id == NONE) {
        *id = (uint32_t)trace->counters.count;
        ARRAY_PUSH(trace->counters, (struct counter){arena_string(&trace->arena, counter->name),
                                                     arena_string(&trace->arena, counter->unit),
                                                     (uint64_t)counter->type < COUNTER_TYPES
                                                         ? (enum counter_type)counter->type
                                                         : COUNTER_UINT64});
    }
    return *id;
}

static void take_place(struct unifier *unifier, struct process *process,
                       const struct definition *definition)
{
    const struct site_definition *site = &definition->site;
    const struct module_definition *module = module_of(unifier, site);
    if (site->id < 0 || !claim_texts(unifier, module->path, module->build_id))
        return;
    if (definition->type == DEFINE_CALLER) {
        if (unifier->callers.count < LONGEST_CHAIN)
            ARRAY_PUSH(unifier->callers, *site);
        return;
    }
    if (!reader_claim_ids(unifier->reader, process->sites.count, site->id, sizeof(uint32_t)))
        return;
    while (process->sites.count <= (size_t)site->id)
        ARRAY_PUSH(process->sites, NONE);
    process->sites.items[site->id] = definition->type == DEFINE_SITE
                                         ? unify_site(unifier, site)
                                         : unify_function(unifier, site);
    unifier->callers.count = 0;
}

static void unify_process(struct unifier *unifier, struct process *process)
{
    const uint32_t types = 1U << DEFINE_REGION | 1U << DEFINE_MODULE | 1U << DEFINE_COUNTER |
                           1U << DEFINE_CALLER | 1U << DEFINE_SITE | 1U << DEFINE_FUNCTION;
    struct scanner in = definitions_of(&process->definitions);
    for (struct definition definition; definition_find(&in, types, &definition);) {
        if (definition.type == DEFINE_REGION) {
            map_put(&unifier->regions, (uint64_t)definition.region.id,
                    unify_region(unifier, definition));
        } else if (definition.type == DEFINE_MODULE) {
            map_put(&unifier->module_ids, (uint64_t)definition.module.id,
                    (uint32_t)unifier->modules.count);
            ARRAY_PUSH(unifier->modules, definition.module);
        } else if (definition.type == DEFINE_COUNTER) {
            map_put(&process->counters, (uint64_t)definition.counter.id,
                    unify_counter(unifier, definition));
        } else {
            take_place(unifier, process, &definition);
        }
    }
    map_free(&unifier->regions);
    map_free(&unifier->module_ids);
    unifier->modules.count = unifier->callers.count = 0;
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
    dictionary_free(&unifier.function_ids);
    dictionary_free(&unifier.counter_ids);
    filter_free(unifier.filter);
    free(unifier.functions.items);
    dictionary_free(&unifier.region_ids);
    dictionary_free(&unifier.site_ids);
    symbolizer_free(unifier.symbolizer);
    buffer_free(&unifier.key);
    free(unifier.symbols.items);
    free(unifier.modules.items);
    free(unifier.callers.items);
    free(unifier.chain.items);
}
