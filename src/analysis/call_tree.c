/* Joins the slots of all locations into one call tree. Paths are numbered in the order in which
 * they first appear, location by location, which does not depend on who owns the locations. */
#include <stdlib.h>

#include "analysis/engine.h"
#include "analysis/exchange.h"
#include "base/affixes.h"

static uint32_t intern(struct engine *engine, struct map *ids, struct tree_node node)
{
    uint64_t key = path_key(node.parent + 1, node.kind, node.site);
    uint32_t id = map_get(ids, key);
    if (id == NONE) {
        id = (uint32_t)engine->tree.count;
        map_put(ids, key, id);
        ARRAY_PUSH(engine->tree, node);
    }
    return id;
}

static void build_own_tree(struct engine *engine)
{
    struct map ids = {0};
    for (uint32_t i = 0; i < engine->matcher.location_count; i++) {
        const struct slots *slots = &engine->matcher.threads[i].slots;
        for (struct slot *slot = slots->items + 1; slot < slots->items + slots->count; slot++)
            slot->path = intern(
                engine, &ids,
                (struct tree_node){slots->items[slot->parent].path, slot->site, slot->kind});
    }
    map_free(&ids);
}

static void renumber_slots(struct engine *engine, const uint32_t *paths)
{
    for (uint32_t i = 0; i < engine->matcher.location_count; i++) {
        const struct slots *slots = &engine->matcher.threads[i].slots;
        for (size_t k = 1; k < slots->count; k++)
            slots->items[k].path = paths[slots->items[k].path];
    }
}

/* Without call sites all computation is one path, and as in Scalasca the root of all others. */
static bool is_program(const struct engine *engine, struct tree_node node)
{
    return !engine->matcher.has_places && node.kind == PATH_COMPUTATION;
}

static uint32_t intern_program(struct engine *engine, struct map *ids)
{
    for (uint32_t i = 0; i < engine->worker->count; i++) {
        const struct tree_node *nodes = (const void *)engine->worker->in[i].data;
        for (size_t k = 0; k < engine->worker->in[i].size / sizeof *nodes; k++)
            if (is_program(engine, nodes[k]))
                return intern(engine, ids, nodes[k]);
    }
    return NONE;
}

void call_tree_agree(struct engine *engine)
{
    struct worker *worker = engine->worker;
    build_own_tree(engine);
    exchange_post_to_all(worker, engine->tree.items,
                         engine->tree.count * sizeof *engine->tree.items);
    worker_exchange(worker);
    struct map ids = {0};
    engine->tree.count = 0;
    uint32_t root = intern_program(engine, &ids);
    for (uint32_t i = 0; i < worker->count; i++) {
        const struct tree_node *nodes = (const void *)worker->in[i].data;
        size_t count = worker->in[i].size / sizeof *nodes;
        uint32_t *paths = NEW(uint32_t, count);
        for (size_t k = 0; k < count; k++) {
            struct tree_node node = nodes[k];
            node.parent = node.parent == NONE ? root : paths[node.parent];
            paths[k] = is_program(engine, node) ? root : intern(engine, &ids, node);
        }
        if (i == worker->index)
            renumber_slots(engine, paths);
        free(paths);
    }
    map_free(&ids);
}

static uint32_t add_plain_site(struct trace *definitions, const char *name, enum paradigm paradigm)
{
    return trace_add_site(definitions,
                          trace_add_region(definitions, name, paradigm, ROLE_ARTIFICIAL));
}

static uint32_t add_computation_site(struct trace *definitions, uint32_t next_site)
{
    if (next_site == NONE)
        return add_plain_site(definitions, "computation with no recorded call after it",
                              PARADIGM_USER);
    struct site site = definitions->sites.items[next_site];
    struct site place = site;
    place.function = "";
    struct site_label label = site_place(&place);
    const struct region *next = &definitions->regions.items[site.region];
    if (text_ends_with(next->name, label.text))
        label.text[0] = 0;
    const char *within =
        next->role == ROLE_TASK && !site.function[0] ? "between tasks" : site.function;
    char *name = memory_format("%s%sbefore %s%s%s", within, within[0] ? ", " : "", next->name,
                               label.text[0] ? " at " : "", label.text);
    site.region = trace_add_region(definitions, name, PARADIGM_USER, ROLE_ARTIFICIAL);
    definitions->regions.items[site.region].file = site.file;
    definitions->regions.items[site.region].last_line = site.line;
    ARRAY_PUSH(definitions->sites, site);
    free(name);
    return (uint32_t)definitions->sites.count - 1;
}

void call_tree_define(const struct engine *engine, struct profile *profile)
{
    const char *program = program_name(engine->trace, 0, UNNAMED_PROGRAM);
    for (size_t i = 0; i < engine->tree.count; i++) {
        struct tree_node node = engine->tree.items[i];
        if (is_program(engine, node))
            node.site = add_plain_site(profile->definitions, program, PARADIGM_USER);
        else if (node.kind == PATH_COMPUTATION)
            node.site = add_computation_site(profile->definitions, node.site);
        else if (node.kind == PATH_OVERHEAD)
            node.site =
                add_plain_site(profile->definitions, "recorder overhead", PARADIGM_MEASUREMENT);
        else if (node.kind == SLOT_IDLE)
            node.site = add_plain_site(profile->definitions, IDLE_THREADS, PARADIGM_OPENMP);
        profile_add_path(profile, node.parent, node.site,
                         node.kind == SLOT_IDLE ? PATH_CALL : node.kind);
    }
}
