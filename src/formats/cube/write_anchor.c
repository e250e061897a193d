/* Writes anchor.xml. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/regions.h"
#include "formats/cube/layout.h"
#include "formats/cube/words.h"
#include "formats/cube/xml.h"
#include "formats/foreign_region.h"

static void close_elements(struct buffer *xml, const char *name, uint32_t count)
{
    while (count--)
        buffer_print(xml, "</%s>\n", name);
}

static void begin_metric(struct buffer *xml, uint32_t id, const struct metric *metric,
                         const char *type)
{
    buffer_print(xml, "<metric id=\"%u\" type=\"EXCLUSIVE\">\n", id);
    xml_element(xml, "disp_name", metric->title);
    xml_element(xml, "uniq_name", metric->name);
    xml_element(xml, "dtype", type);
    xml_element(xml, "uom", metric->unit);
    xml_element(xml, "url", "");
    xml_element(xml, "descr", metric->description);
}

/* Its own name may be another metric's, or hold characters that Cube's unique names may not. */
static void describe_counter(const struct layout *layout, uint32_t id, struct buffer *xml)
{
    const struct counter *counter = &layout->definitions->counters.items[id];
    struct arena arena = {0};
    const struct metric metrics[] = {
        [COUNTER_SUM] = {.name = arena_format(&arena, "counter_%u", id),
                         .title = counter->name,
                         .description = "The sum of the values that the program gave this counter",
                         .unit = counter->unit},
        [COUNTER_SAMPLES] = {.name = arena_format(&arena, "counter_%u_samples", id),
                             .title = arena_format(&arena, "%s (samples)", counter->name),
                             .description = "How many values the program gave this counter",
                             .unit = "occ"}};
    for (unsigned i = 0; i < COUNTER_METRICS; i++) {
        begin_metric(xml, layout->metrics.count + id * COUNTER_METRICS + i, &metrics[i], "DOUBLE");
        close_elements(xml, "metric", 1);
    }
    arena_free(&arena);
}

static void describe_metrics(const struct layout *layout, struct buffer *xml)
{
    static const char *const types[] = {
        [STORED_DOUBLE] = "DOUBLE", [STORED_UNSIGNED] = "UINT64", [STORED_SIGNED] = "INT64"};
    static const char *const extremes[] = {
        [COMBINE_MIN] = "MINDOUBLE", [COMBINE_MAX] = "MAXDOUBLE"};
    buffer_print(xml, "<metrics>\n");
    for (uint32_t i = 0; i < layout->metrics.count; i++) {
        struct tree_step step = layout->metrics.steps[i];
        const struct metric *metric = &layout->profile->metrics.items[step.id];
        begin_metric(xml, i, metric,
                     metric->combine == COMBINE_SUM ? types[layout->types[step.id]]
                                                    : extremes[metric->combine]);
        close_elements(xml, "metric", step.closes);
    }
    for (uint32_t id = 0; id < layout->definitions->counters.count; id++)
        describe_counter(layout, id, xml);
    buffer_print(xml, "</metrics>\n");
}

static int64_t line_or_unknown(uint32_t line)
{
    return line ? (int64_t)line : -1;
}

static void describe_region(struct buffer *xml, uint32_t id, const struct region *region)
{
    buffer_print(xml, "<region id=\"%u\"", id);
    xml_attribute(xml, "mod", foreign_region_file(region));
    buffer_print(xml, " begin=\"%" PRId64 "\" end=\"%" PRId64 "\">\n",
                 line_or_unknown(region->first_line), line_or_unknown(region->last_line));
    xml_element(xml, "name", region->name);
    xml_element(xml, "mangled_name", region->mangled);
    char paradigm[32];
    snprintf(paradigm, sizeof paradigm, "%s",
             region->runtime ? region->runtime : word_for(cube_paradigms, (int)region->paradigm));
    for (char *at = paradigm; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    xml_element(xml, "paradigm", paradigm);
    xml_element(xml, "role", word_for(cube_roles, (int)region->role));
    xml_element(xml, "url", "");
    xml_element(xml, "descr", "");
    buffer_print(xml, "</region>\n");
}

static void begin_cnode(struct buffer *xml, uint32_t id, uint32_t callee, const struct site *site)
{
    buffer_print(xml, "<cnode id=\"%u\"", id);
    if (site->line)
        buffer_print(xml, " line=\"%u\"", site->line);
    if (site->file[0])
        xml_attribute(xml, "mod", site->file);
    buffer_print(xml, " calleeId=\"%u\">\n", callee);
}

/* CubeLib gives an `attr` that stands before a child to that child. */
static void end_cnode(struct buffer *xml, enum path_kind kind, const struct site *site)
{
    xml_attr(xml, OWN_KEY "kind", kind == PATH_CALL ? "" : word_for(cube_path_kinds, (int)kind));
    xml_attr(xml, OWN_KEY "function", site->function);
    xml_attr(xml, OWN_KEY "module", site->module);
    if (site->offset)
        buffer_print(xml, "<attr key=\"" OWN_KEY "offset\" value=\"0x%" PRIx64 "\"/>\n",
                     site->offset);
    close_elements(xml, "cnode", 1);
}

/* Score-P names its own after the executable too. */
static void describe_added_root(const struct trace *definitions, struct buffer *xml)
{
    const char *name = program_name(definitions, 0, "program");
    describe_region(xml, 0,
                    &(struct region){.name = name,
                                     .mangled = name,
                                     .file = "",
                                     .paradigm = PARADIGM_MEASUREMENT,
                                     .role = ROLE_ARTIFICIAL});
}

static void describe_program(const struct layout *layout, struct buffer *xml)
{
    const struct call_path *paths = layout->profile->paths.items;
    struct map callees = {0};
    uint32_t first = layout->added_roots;
    buffer_print(xml, "<program>\n");
    if (first)
        describe_added_root(layout->definitions, xml);
    for (uint32_t i = 0; i < layout->paths.count; i++) {
        uint32_t region = paths[layout->paths.steps[i].id].region;
        if (map_get(&callees, region) != NONE)
            continue;
        describe_region(xml, first + (uint32_t)callees.count,
                        &layout->definitions->regions.items[region]);
        map_put(&callees, region, first + (uint32_t)callees.count);
    }
    if (first)
        buffer_print(xml, "<cnode id=\"0\" calleeId=\"0\">\n");
    for (uint32_t i = 0; i < layout->paths.count; i++) {
        struct tree_step step = layout->paths.steps[i];
        const struct site *sites = layout->definitions->sites.items;
        begin_cnode(xml, first + i, map_get(&callees, paths[step.id].region),
                    &sites[paths[step.id].site]);
        for (uint32_t id = step.id; step.closes--; id = paths[id].parent)
            end_cnode(xml, paths[id].kind, &sites[paths[id].site]);
    }
    close_elements(xml, "cnode", first);
    buffer_print(xml, "</program>\n");
    map_free(&callees);
}

static void describe_rank(const struct layout *layout, uint32_t group, struct buffer *xml)
{
    static const char *const types[] = {[LOCATION_THREAD] = "thread",
                                        [LOCATION_ACCELERATOR] = "gpu",
                                        [LOCATION_METRIC] = "metric"};
    uint32_t id = layout->ranks.items[group];
    const struct rank *rank = &layout->definitions->ranks.items[id];
    buffer_print(xml,
                 "<locationgroup Id=\"%u\">\n<name>MPI Rank %u</name>\n<rank>%u</rank>\n"
                 "<type>process</type>\n",
                 group, id, id);
    if (rank->fate != RANK_EXITED)
        xml_attr(xml, OWN_KEY "fate", word_for(cube_fates, (int)rank->fate));
    if (rank->limit != LIMIT_NONE)
        xml_attr(xml, OWN_KEY "limit", word_for(cube_limits, (int)rank->limit));
    if (!rank->finalized)
        xml_attr(xml, OWN_KEY "finalized", "no");
    for (uint32_t i = rank->first_location; i < rank->first_location + rank->location_count; i++) {
        const struct location *location = &layout->definitions->locations.items[i];
        buffer_print(xml, "<location Id=\"%u\">\n", layout->location_ids[i]);
        xml_element(xml, "name", location->name);
        buffer_print(xml, "<rank>%u</rank>\n<type>%s</type>\n</location>\n", location->thread,
                     types[location->kind]);
    }
    buffer_print(xml, "</locationgroup>\n");
}

static void describe_system(const struct layout *layout, const struct grids *grids,
                            struct buffer *xml)
{
    const struct trace *definitions = layout->definitions;
    buffer_print(xml, "<system>\n<systemtreenode Id=\"0\">\n<name>machine</name>\n"
                      "<class>machine</class>\n");
    for (uint32_t group = 0, id = 1; group < layout->ranks.count; id++) {
        uint32_t node = definitions->ranks.items[layout->ranks.items[group]].node;
        buffer_print(xml, "<systemtreenode Id=\"%u\">\n<name>node ", id);
        xml_text(xml, definitions->nodes.items[node].name);
        buffer_print(xml, "</name>\n<class>node</class>\n");
        while (group < layout->ranks.count &&
               definitions->ranks.items[layout->ranks.items[group]].node == node)
            describe_rank(layout, group++, xml);
        buffer_print(xml, "</systemtreenode>\n");
    }
    buffer_print(xml, "</systemtreenode>\n<topologies>\n");
    for (size_t i = 0; i < grids->list.count; i++) {
        const struct grid *grid = &grids->list.items[i];
        uint32_t at = 0;
        while (at < grid->place_count && layout->location_ids[grid->places[at].location] == NONE)
            at++;
        if (at < grid->place_count)
            xml_cart(xml, grid, layout->location_ids);
    }
    buffer_print(xml, "</topologies>\n</system>\n");
}

static void describe_cut(struct buffer *xml, const char *key, nanoseconds time)
{
    if (time)
        buffer_print(xml, "<attr key=\"" OWN_KEY "%s\" value=\"%" PRId64 "\"/>\n", key, time);
}

void layout_describe(const struct layout *layout, const struct grids *grids, struct buffer *xml)
{
    const struct trace *definitions = layout->definitions;
    buffer_print(xml, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<cube version=\"4.4\">\n");
    xml_attr(xml, "Creator", "ranktrace");
    xml_attr(xml, "CUBE_CT_AGGR", "SUM");
    xml_attr(xml, OWN_KEY "command", definitions->command);
    xml_attr(xml, OWN_KEY "damaged", definitions->damaged ? "yes" : "");
    if (layout->ranks.count < definitions->ranks.count)
        buffer_print(xml, "<attr key=\"" OWN_KEY "ranks\" value=\"%zu\"/>\n",
                     definitions->ranks.count);
    describe_cut(xml, "from_ns", layout->profile->from);
    describe_cut(xml, "to_ns", layout->profile->to);
    buffer_print(xml, "<doc>\n<mirrors>\n</mirrors>\n</doc>\n");
    describe_metrics(layout, xml);
    describe_program(layout, xml);
    describe_system(layout, grids, xml);
    buffer_print(xml, "</cube>\n");
}
