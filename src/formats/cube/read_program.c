/* Turns a report's regions and call tree into regions, sites and call paths. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/affixes.h"
#include "base/bytes.h"
#include "formats/cube/report.h"
#include "formats/foreign_region.h"

/* By how the paradigm begins. */
static const char *runtime_of(const char *paradigm)
{
    static const char *const runtimes[] = {"CUDA",   "HIP",   "OPENCL", "OPENACC",
                                           "KOKKOS", "SHMEM", "LIB"};
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (strncasecmp(paradigm, runtimes[i], strlen(runtimes[i])) == 0)
            return runtimes[i];
    return NULL;
}

static uint32_t line_of(const struct element *element, const char *name)
{
    uint32_t line = element_number(element, name);
    return line == NONE ? 0 : line;
}

static void add_regions(struct report *report, struct map *by_id)
{
    const struct element_list *list = &report->anchor.lists[ELEMENT_REGION];
    for (uint32_t i = 0; i < list->count; i++) {
        const struct element *element = &list->items[i];
        struct region region = {
            .name = report_text(report, element, "name"),
            .mangled = report_text(report, element, "mangled_name"),
            .file = report_text(report, element, "mod"),
            .first_line = line_of(element, "begin"),
            .last_line = line_of(element, "end"),
            .paradigm =
                (enum paradigm)word_meaning(cube_paradigms, element_text(element, "paradigm")),
            .role = (enum role)word_meaning(cube_roles, element_text(element, "role"))};
        region.runtime = runtime_of(element_text(element, "paradigm"));
        /* Old files give no paradigm. */
        if (region.paradigm == PARADIGM_USER && text_starts_with(region.name, "!$omp "))
            region.paradigm = PARADIGM_OPENMP;
        foreign_region_adopt(&region);
        ARRAY_PUSH(report->profile->definitions->regions, region);
        map_put(by_id, element_number(element, "id"), i);
    }
}

static uint32_t find_site(struct report *report, struct dictionary *sites, uint32_t region,
                          const struct element *cnode)
{
    struct trace *trace = report->profile->definitions;
    struct buffer key = {0};
    buffer_put_varint(&key, region);
    buffer_put_varint(&key, line_of(cnode, "line"));
    static const char *const texts[] = {"mod", OWN_KEY "function", OWN_KEY "module",
                                        OWN_KEY "offset"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        buffer_put_string(&key, element_text(cnode, texts[i]));
    uint32_t *id = dictionary_at(sites, key.data, key.size);
    buffer_free(&key);
    if (*id == NONE) {
        *id = trace_add_site(trace, region);
        struct site *site = &trace->sites.items[*id];
        site->file = report_text(report, cnode, "mod");
        site->line = line_of(cnode, "line");
        site->function = report_text(report, cnode, OWN_KEY "function");
        site->module = report_text(report, cnode, OWN_KEY "module");
        site->offset = strtoull(element_text(cnode, OWN_KEY "offset"), NULL, 16);
    }
    return *id;
}

static bool add_paths(struct report *report, const struct map *regions, struct error *error)
{
    const struct element_list *list = &report->anchor.lists[ELEMENT_CNODE];
    struct dictionary sites = {0};
    bool added = true;
    for (uint32_t i = 0; added && i < list->count; i++) {
        const struct element *cnode = &list->items[i];
        uint32_t region = map_get(regions, element_number(cnode, "calleeId"));
        if (region == NONE)
            added =
                FAIL_AT(error, cnode, "the call path names region '%.40s', which is not defined",
                        element_text(cnode, "calleeId"));
        else
            profile_add_path(report->profile, cnode->parent,
                             find_site(report, &sites, region, cnode),
                             (enum path_kind)word_meaning(cube_path_kinds,
                                                          element_text(cnode, OWN_KEY "kind")));
    }
    dictionary_free(&sites);
    return added;
}

/* Inclusive metrics list a root, and then the children of each path in preorder. */
static void number_rows(struct report *report)
{
    const struct call_path *paths = report->profile->paths.items;
    uint32_t count = (uint32_t)report->profile->paths.count;
    report->first_child = memory_new_ids(count);
    report->next_sibling = NEW(uint32_t, count);
    for (uint32_t path = count; path-- > 0;)
        if (paths[path].parent != NONE) {
            report->next_sibling[path] = report->first_child[paths[path].parent];
            report->first_child[paths[path].parent] = path;
        }
    for (size_t order = 0; order < ROW_ORDERS; order++)
        report->rows[order] = memory_new_ids(count);
    uint32_t *inclusive = report->rows[ORDER_INCLUSIVE];
    for (uint32_t path = 0; path < count; path++) {
        uint32_t id = element_number(&report->anchor.lists[ELEMENT_CNODE].items[path], "id");
        if (id < count)
            report->rows[ORDER_SIMPLE][id] = path;
        report->rows[ORDER_EXCLUSIVE][path] = path;
        if (paths[path].parent == NONE)
            *inclusive++ = path;
        for (uint32_t child = report->first_child[path]; child != NONE;
             child = report->next_sibling[child])
            *inclusive++ = child;
    }
}

bool report_read_program(struct report *report, struct error *error)
{
    struct map regions = {0};
    add_regions(report, &regions);
    bool read = add_paths(report, &regions, error);
    map_free(&regions);
    if (read)
        number_rows(report);
    return read;
}
