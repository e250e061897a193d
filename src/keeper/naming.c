#include "keeper/naming.h"

#include "base/memory.h"
#include "store/block_scan.h"
#include "store/functions.h"
#include "store/host.h"

/* How far one process's definitions have been read. */
struct follower {
    uint32_t sequence;
    uint32_t extent;
    int64_t pid;
    ARRAY(struct module_definition) modules;
};

struct naming {
    struct keeper *keeper;
    struct symbolizer *symbolizer;
    struct filter *filter;
    struct map filtered; /* digests of the modules whose ranges are saved */
    struct map follower_ids;
    ARRAY(struct follower) followers;
    struct map named; /* digests of module and offset */
    struct arena names;
    uint64_t offset; /* in the file of definitions: all before it has been read */
    struct buffer section;
};

struct naming *naming_new(void)
{
    struct naming *naming = NEW(struct naming, 1);
    naming->symbolizer = symbolizer_new();
    return naming;
}

static struct follower *find_follower(struct naming *naming, uint64_t process)
{
    if (map_get(&naming->follower_ids, process) == NONE) {
        map_put(&naming->follower_ids, process, (uint32_t)naming->followers.count);
        ARRAY_PUSH(naming->followers, (struct follower){0});
    }
    return &naming->followers.items[map_get(&naming->follower_ids, process)];
}

/* The module of an address that the node has not met yet, or else NULL. The keys of functions are
 * kept apart from those of calls. */
static const struct module_definition *meet(struct naming *naming, const struct follower *follower,
                                            const struct site_definition *site, bool is_function)
{
    if ((uint64_t)site->module >= follower->modules.count)
        return NULL;
    const struct module_definition *module = &follower->modules.items[site->module];
    uint64_t offset = (uint64_t)site->offset;
    uint64_t key = text_digest(is_function ? ~offset : offset, module_identity(module));
    if (map_get(&naming->named, key) != NONE)
        return NULL;
    map_put(&naming->named, key, 0);
    return module;
}

static void name_site(struct naming *naming, const struct follower *follower,
                      const struct site_definition *site)
{
    const struct module_definition *module = meet(naming, follower, site, false);
    if (!module)
        return;
    struct definition found = {.type = DEFINE_SYMBOL};
    if (!symbolizer_resolve(naming->symbolizer, module, follower->pid, site->offset,
                            &found.symbol))
        return;
    definition_write(&naming->keeper->definitions, &found);
    struct symbol_definition calls[MOST_INLINED];
    size_t count = naming->keeper->settings.callers
                       ? symbolizer_find_inlining(naming->symbolizer, module, follower->pid,
                                                  site->offset, calls)
                       : 0;
    for (size_t i = 0; i < count; i++)
        definition_write(&naming->keeper->definitions,
                         &(struct definition){DEFINE_INLINED, .symbol = calls[i]});
}

/* A module's first function asks for its ranges. */
static void filter_module(struct naming *naming, const struct module_definition *module,
                          int64_t pid)
{
    struct keeper *keeper = naming->keeper;
    uint64_t key = text_digest(0, module_identity(module));
    if (!keeper->settings.filtered || map_get(&naming->filtered, key) != NONE)
        return;
    map_put(&naming->filtered, key, 0);
    if (!naming->filter)
        naming->filter = functions_load_filter(keeper->trace);
    if (functions_save_ranges(naming->symbolizer, naming->filter, module, pid, keeper->trace))
        __atomic_fetch_add(&keeper->live.header->ranges_ready, 1, __ATOMIC_RELEASE);
}

static void name_function(struct naming *naming, const struct follower *follower,
                          const struct site_definition *site)
{
    const struct module_definition *module = meet(naming, follower, site, true);
    if (!module)
        return;
    filter_module(naming, module, follower->pid);
    struct definition found = {.type = DEFINE_FUNCTION_NAME};
    if (functions_describe(naming->symbolizer, naming->filter, module, follower->pid, site->offset,
                           &found.function))
        definition_write(&naming->keeper->definitions, &found);
}

/* Reads on in the block that the follower is at, of which `size` bytes exist so far. */
static void follow(struct naming *naming, struct follower *follower, const uint8_t *definitions,
                   size_t size)
{
    if (size <= follower->extent)
        return;
    struct scanner in = scanner_over(definitions + follower->extent, size - follower->extent);
    follower->extent = (uint32_t)size;
    for (struct definition definition; definition_read(&in, &definition);) {
        if (definition.type == DEFINE_PROCESS)
            follower->pid = definition.process.pid;
        else if (definition.type == DEFINE_SITE || definition.type == DEFINE_CALLER)
            name_site(naming, follower, &definition.site);
        else if (definition.type == DEFINE_FUNCTION)
            name_function(naming, follower, &definition.site);
        else if (definition.type == DEFINE_MODULE)
            ARRAY_PUSH(follower->modules,
                       (struct module_definition){
                           definition.module.id,
                           arena_string(&naming->names, definition.module.path),
                           arena_string(&naming->names, definition.module.build_id)});
        /* Names of templates are long, and a block is not endless. */
        if (naming->keeper->definitions.size > MIB)
            keeper_flush(naming->keeper);
    }
}

static bool follow_block(void *context, const struct piece *piece, struct error *error)
{
    struct naming *naming = context;
    const struct block_header *header = piece->header;
    (void)error;
    if (piece->kind != PIECE_BLOCK)
        return true;
    if (piece->offset == naming->offset)
        naming->offset += sizeof *header + header->size;
    struct follower *follower = find_follower(naming, header->process);
    struct scanner payload = scanner_over(piece->payload, header->size);
    naming->section.size = 0;
    if (header->type != BLOCK_DEFINITIONS || header->sequence != follower->sequence ||
        !section_unpack(&payload, BLOCK_MAX_PAYLOAD, &naming->section))
        return true;
    follow(naming, follower, naming->section.data, naming->section.size);
    follower->sequence++;
    follower->extent = 0;
    return true;
}

void naming_update(struct naming *naming, struct keeper *keeper)
{
    naming->keeper = keeper;
    struct error ignored;
    int file = outlet_descriptor(&keeper->outlet, NODE_DEFS);
    if (file >= 0 && naming->offset < keeper->live.header->ends[NODE_DEFS] &&
        !block_scan_file(file, naming->offset, follow_block, naming, &ignored))
        return;
    for (struct slot slot = {0}; live_peek_slot(keeper->live_file, keeper->live.header, &slot);) {
        if (!slot.in_use || slot.thread != WHOLE_PROCESS)
            continue;
        struct follower *follower = find_follower(naming, slot.process);
        if (slot.sequence != follower->sequence || slot.code_bytes <= follower->extent)
            continue;
        const struct journal *journal = live_copy(keeper->live_file, &slot, &keeper->copy);
        if (journal && journal->process == slot.process && journal->sequence == slot.sequence)
            follow(naming, follower, journal_codes(journal), journal_code_bytes(journal));
    }
    keeper_flush(keeper);
}
