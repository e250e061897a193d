#include <stdlib.h>
#include <string.h>

#include "cli/json.h"
#include "cli/topology/survey.h"

static json_t *json_point(const struct grid *grid, const int32_t *point)
{
    json_t *list = point ? json_array() : json_null();
    for (uint32_t i = 0; point && i < grid->dimension_count; i++)
        json_array_append_new(list, json_integer(point[i]));
    return list;
}

static bool has_threads_apart(const struct grid *grid, const struct trace *definitions)
{
    for (uint32_t i = 0; i < grid->place_count; i++) {
        const struct grid_place *place = &grid->places[i];
        uint32_t id = definitions->locations.items[place->location].rank;
        const struct rank *rank = &definitions->ranks.items[id];
        if (i && definitions->locations.items[place[-1].location].rank == id)
            continue;
        for (uint32_t at = rank->first_location; at < rank->first_location + rank->location_count;
             at++) {
            const int32_t *point = grid_point(grid, at);
            if (point ? memcmp(point, place->point, grid->dimension_count * sizeof *point) != 0
                      : definitions->locations.items[at].kind == LOCATION_THREAD)
                return true;
        }
    }
    return false;
}

static void put_threads(json_t *object, const struct grid *grid, const struct trace *definitions)
{
    json_t *ranks = json_array();
    for (size_t id = 0; id < definitions->ranks.count; id++) {
        const struct rank *rank = &definitions->ranks.items[id];
        json_t *threads = json_array();
        for (uint32_t i = 0; i < rank->location_count; i++)
            json_array_append_new(threads,
                                  json_point(grid, grid_point(grid, rank->first_location + i)));
        json_array_append_new(ranks, threads);
    }
    json_put(object, "thread_coords", ranks);
}

static json_t *json_values(const struct survey *survey, const struct grid *grid)
{
    size_t count;
    struct point_value *points = survey_points(survey, grid, &count);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *object = json_add(list);
        json_put(object, "coords", json_point(grid, points[i].point));
        json_put(object, "value", json_number(points[i].value));
    }
    free(points);
    return list;
}

static void put_grid(json_t *object, const struct survey *survey, const struct grid *grid)
{
    const struct trace *definitions = survey->study->definitions;
    json_t *sizes = json_array();
    json_t *names = json_array();
    json_t *periodic = json_array();
    json_t *coords = json_array();
    for (uint32_t i = 0; i < grid->dimension_count; i++) {
        json_array_append_new(sizes, json_count(grid->dimensions[i].size));
        json_array_append_new(names, json_text(grid->dimensions[i].name));
        json_array_append_new(periodic, json_boolean(grid->dimensions[i].periodic));
    }
    for (uint32_t rank = 0; rank < definitions->ranks.count; rank++)
        json_array_append_new(coords, json_point(grid, grid_rank_point(grid, definitions, rank)));
    json_put(object, "name", json_text(grid->name));
    json_put(object, "origin", json_text(grid_origin_name(grid->origin)));
    json_put(object, "inferred", json_boolean(grid->origin == GRID_INFERRED));
    json_put(object, "note", json_text(grid->note));
    json_put(object, "dims", sizes);
    json_put(object, "dim_names", names);
    json_put(object, "periodic", periodic);
    json_put(object, "coords", coords);
    if (has_threads_apart(grid, definitions))
        put_threads(object, grid, definitions);
    if (survey->metric)
        json_put(object, "values", json_values(survey, grid));
}

static json_t *json_hops(const struct hops *hops, bool with_bytes)
{
    if (!hops->count && !hops->unplaced)
        return json_null();
    json_t *object = json_object();
    json_t *histogram = json_array();
    for (size_t i = 0; i < hops->classes.count; i++) {
        json_t *row = json_add(histogram);
        json_put(row, "hops", json_count(hops->classes.items[i].hops));
        json_put(row, "count", json_count(hops->classes.items[i].count));
        if (with_bytes)
            json_put(row, "bytes", json_count(hops->classes.items[i].bytes));
    }
    json_put(object, "count", json_count(hops->count));
    json_put(object, "unplaced", json_count(hops->unplaced));
    json_put(object, "mean", json_number(hops->mean));
    if (with_bytes)
        json_put(object, "mean_by_bytes", json_number(hops->mean_by_bytes));
    json_put(object, "max", json_count(hops->most));
    json_put(object, "histogram", histogram);
    return object;
}

void survey_print_json(const struct survey *survey)
{
    json_t *document = json_object();
    json_t *list = json_array();
    for (size_t i = 0; i < survey->grids.list.count; i++)
        put_grid(json_add(list), survey, &survey->grids.list.items[i]);
    json_put(document, "topologies", list);
    if (survey->metric) {
        json_put(document, "metric", json_text(survey->metric->name));
        json_put(document, "unit", json_text(survey->metric->unit));
    }
    if (survey->machine) {
        json_t *hops = json_object();
        json_put(hops, "machine", json_text(survey->machine->name));
        json_put(hops, "grid",
                 json_text(survey->neighbours.count ? survey->application->name : NULL));
        json_put(hops, "messages", json_hops(&survey->messages, true));
        json_put(hops, "neighbours", json_hops(&survey->neighbours, false));
        json_put(document, "hops", hops);
    }
    json_print(document);
}
