#include "view/index/documents.h"

#include "analysis/grids.h"
#include "view/index/stops.h"
#include "view/index/worst.h"
#include "view/json.h"

static json_t *timeline_json(const struct subject *subject)
{
    const struct index_sources *sources = subject->sources;
    if (!subject->timeline)
        return json_null();
    const struct tree *critical =
        &subject->timeline->forest.trees.items[subject->lanes->list.count];
    json_t *object = with_span(json_object(), sources->begin, sources->end);
    json_put(object, "messages", json_boolean(subject->has_messages));
    json_put(object, "tasks", json_boolean(sources->graph->edges.count));
    json_put(object, "critical", json_boolean(critical->leaves));
    json_put(object, "idle", course_json(&subject->timeline->idle, subject->lanes->list.count));
    json_put(object, "in_tasks",
             course_json(&subject->timeline->tasks, subject->lanes->list.count));
    return object;
}

/* A node or a rank that starts with lane `first`. */
static json_t *add_group(json_t *list, const struct lanes *lanes, size_t first, bool is_node)
{
    const struct lane *items = lanes->list.items;
    size_t end = first + 1;
    while (end < lanes->list.count &&
           (is_node ? items[end].node == items[first].node : items[end].rank == items[first].rank))
        end++;
    json_t *group = json_add(list);
    json_put(group, "first_lane", json_count(first));
    json_put(group, "lanes", json_count(end - first));
    return group;
}

static void put_system(json_t *run, const struct subject *subject)
{
    const struct trace *definitions = subject->profile->definitions;
    json_t *stops = stops_list(definitions, subject->sources->cut);
    json_t *nodes = json_array();
    json_t *ranks = json_array();
    json_t *lanes = json_array();
    for (size_t i = 0; i < subject->lanes->list.count; i++) {
        const struct lane *lane = &subject->lanes->list.items[i];
        const struct location *location = &definitions->locations.items[lane->location];
        uint32_t node = definitions->ranks.items[lane->rank].node;
        if (!i || lane->node != lane[-1].node)
            json_put(add_group(nodes, subject->lanes, i, true), "name",
                     json_text(definitions->nodes.items[node].name));
        if (!i || lane->rank != lane[-1].rank) {
            json_t *rank = add_group(ranks, subject->lanes, i, false);
            json_put(rank, "rank", json_count(lane->rank));
            json_put(rank, "node", json_count(lane->node));
        }
        json_t *object = with_span(json_add(lanes), location->begin, location->end);
        json_put(object, "rank", json_count(lane->rank));
        json_put(object, "thread", json_count(lane->thread));
        json_put(object, "name", json_text(location->name));
        json_put(object, "stop", json_incref(json_array_get(stops, lane->location)));
    }
    json_decref(stops);
    json_put(run, "nodes", nodes);
    json_put(run, "ranks", ranks);
    json_put(run, "lanes", lanes);
}

bool region_idles(const struct region *region)
{
    return region->paradigm != PARADIGM_MPI &&
           (region->role == ROLE_BARRIER || region->role == ROLE_IMPLICIT_BARRIER ||
            region->role == ROLE_TASK_WAIT || region->role == ROLE_DEPENDENCE_WAIT ||
            region->role == ROLE_LOCK_WAIT);
}

static const char *region_kind(const struct region *region)
{
    static const char *const kinds[PARADIGM_KINDS] = {[PARADIGM_MPI] = "mpi",
                                                      [PARADIGM_OPENMP] = "openmp",
                                                      [PARADIGM_IO] = "io",
                                                      [PARADIGM_MEASUREMENT] = "overhead"};
    if (region->role == ROLE_TASK || region->role == ROLE_RUNTIME)
        return region->role == ROLE_TASK ? "task" : "runtime";
    return kinds[region->paradigm] ? kinds[region->paradigm] : "function";
}

static void put_program(json_t *run, const struct profile *profile)
{
    const struct trace *definitions = profile->definitions;
    json_t *regions = json_array();
    json_t *paths = json_array();
    for (size_t i = 0; i < definitions->regions.count; i++) {
        json_t *object = json_add(regions);
        json_put(object, "name", json_text(definitions->regions.items[i].name));
        json_put(object, "kind", json_text(region_kind(&definitions->regions.items[i])));
        json_put(object, "idles", json_boolean(region_idles(&definitions->regions.items[i])));
    }
    for (size_t i = 0; i < profile->paths.count; i++) {
        const struct call_path *path = &profile->paths.items[i];
        const struct region *region = &definitions->regions.items[path->region];
        struct site site = definitions->sites.items[path->site];
        if (path->kind == PATH_COMPUTATION)
            json_put(json_array_get(regions, path->region), "kind", json_text("computation"));
        if (!site.line && region->first_line) {
            site.file = region->file;
            site.line = region->first_line;
        }
        json_t *object = json_add(paths);
        json_put(object, "parent", json_id(path->parent));
        json_put(object, "region", json_count(path->region));
        json_put(object, "site", json_text(site_place(&site).text));
        json_put(object, "function", json_text(site.function));
        json_put(object, "file", json_text(site.file));
        json_put(object, "line", json_count(site.line));
    }
    json_put(run, "regions", regions);
    json_put(run, "paths", paths);
}

json_t *document_run(const struct subject *subject)
{
    json_t *run = json_object();
    json_t *kinds = json_array();
    for (size_t i = 0; i < WAIT_KINDS; i++) {
        json_t *kind = json_add(kinds);
        json_put(kind, "key", json_text(wait_definitions[i].key));
        json_put(kind, "title", json_text(standard_metrics[wait_definitions[i].metric].title));
    }
    json_put(run, "input", json_text(subject->sources->name));
    json_put(run, "timeline", timeline_json(subject));
    json_put(run, "matrix_ranks", json_count(subject->profile->definitions->ranks.count));
    json_put(run, "wait_kinds", kinds);
    put_system(run, subject);
    put_program(run, subject->profile);
    return run;
}

json_t *document_report(const struct subject *subject)
{
    const struct index_sources *sources = subject->sources;
    json_t *findings = json_object_get(sources->report, "findings");
    for (size_t i = 0; i < sources->findings->list.count; i++)
        json_put(json_array_get(findings, i), "show",
                 worst_instance(subject, &sources->findings->list.items[i]));
    return json_incref(sources->report);
}

static json_t *grid_json(const struct grid *grid, const struct lanes *lanes)
{
    json_t *dimensions = json_array();
    json_t *coords = json_array();
    for (size_t i = 0; i < grid->dimension_count; i++) {
        json_t *dimension = json_add(dimensions);
        json_put(dimension, "name", json_text(grid->dimensions[i].name));
        json_put(dimension, "size", json_count(grid->dimensions[i].size));
        json_put(dimension, "periodic", json_boolean(grid->dimensions[i].periodic));
    }
    for (size_t lane = 0; lane < lanes->list.count; lane++) {
        const int32_t *point = grid_point(grid, lanes->list.items[lane].location);
        json_t *list = point ? json_array() : json_null();
        for (size_t i = 0; point && i < grid->dimension_count; i++)
            json_array_append_new(list, json_integer(point[i]));
        json_array_append_new(coords, list);
    }
    return json_pack("{sososososo}", "name", json_text(grid->name), "origin",
                     json_text(grid_origin_name(grid->origin)), "note", json_text(grid->note),
                     "dimensions", dimensions, "coords", coords);
}

json_t *document_topologies(const struct subject *subject)
{
    struct grids grids;
    grids_find(&grids, subject->profile->definitions, subject->sources->breakdown->analysis);
    json_t *list = json_array();
    for (size_t i = 0; i < grids.list.count; i++)
        json_array_append_new(list, grid_json(&grids.list.items[i], subject->lanes));
    grids_free(&grids);
    return json_pack("{so}", "topologies", list);
}

json_t *document_histograms(const struct subject *subject)
{
    json_t *durations = json_array();
    for (unsigned i = 1; subject->timeline && i < BURST_CLASSES; i++) {
        const struct burst_total *total = &subject->timeline->bursts[i];
        if (!total->count)
            continue;
        json_t *object = json_add(durations);
        json_put(object, "min_ns", json_count((uint64_t)ceil(exp2((i - 1) / 4.0))));
        json_put(object, "max_ns", json_count((uint64_t)ceil(exp2(i / 4.0)) - 1));
        json_put(object, "count", json_count(total->count));
        json_put(object, "time_ns", json_integer(total->time));
    }
    return json_pack("{sOso}", "message_sizes",
                     json_object_get(subject->sources->report, "message_sizes"),
                     "useful_durations", durations);
}

json_t *document_metric(const struct metric *metric)
{
    static const char *const combines[] = {
        [COMBINE_SUM] = "sum", [COMBINE_MIN] = "min", [COMBINE_MAX] = "max"};
    json_t *object = json_object();
    json_put(object, "name", json_text(metric->name));
    json_put(object, "title", json_text(metric->title));
    json_put(object, "description", json_text(metric->description));
    json_put(object, "unit", json_text(metric->unit));
    json_put(object, "parent", json_id(metric->parent));
    json_put(object, "combine", json_text(combines[metric->combine]));
    json_put(object, "paths", json_array());
    json_put(object, "totals", json_array());
    return object;
}
