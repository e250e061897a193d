/* A comparison as JSON. docs/report.md lists the keys. */
#include "cli/diff/comparison.h"

static const char *const categories[CATEGORIES] = {"computation", "waiting", "transfer",
                                                   "io",          "startup", "recording"};
static const char *const change_kinds[CHANGE_KINDS] = {"run", "hosts", "binding", "library",
                                                       "setting"};

static json_t *with_times(json_t *object, const double times[2])
{
    json_put(object, "before_s", json_number(times[0]));
    json_put(object, "after_s", json_number(times[1]));
    json_put(object, "change_s", json_number(times[1] - times[0]));
    return object;
}

static json_t *differences_json(const struct comparison *comparison, size_t run)
{
    const struct differences *differences = &comparison->differences[run];
    const struct breakdown *runs[2] = {&comparison->studies[0].breakdown,
                                       &comparison->studies[run].breakdown};
    json_t *list = json_array();
    for (size_t i = 0; i < differences->list.count; i++) {
        const struct difference *difference = &differences->list.items[i];
        const uint32_t *places = difference->places;
        unsigned named = places[1] != NONE;
        uint32_t region = runs[named]->places.items[places[named]].region;
        json_t *object = json_add(list);
        json_put(object, "kind", json_text(categories[difference->category]));
        json_put(object, "region",
                 json_text(runs[named]->definitions->regions.items[region].name));
        json_put(object, "function", json_text(place_function(runs[named], places[named])));
        for (unsigned side = 0; side < 2; side++) {
            json_put(object, side ? "site_after" : "site_before",
                     json_text(places[side] == NONE
                                   ? NULL
                                   : place_source(runs[side], places[side]).text));
            json_put(object, side ? "calls_after" : "calls_before",
                     json_number(difference->calls[side]));
        }
        with_times(object, difference->times);
    }
    return list;
}

static json_t *changes_json(const struct changes *changes)
{
    json_t *list = json_array();
    for (size_t i = 0; i < changes->list.count; i++) {
        const struct change *change = &changes->list.items[i];
        json_t *object = json_add(list);
        json_put(object, "kind", json_text(change_kinds[change->kind]));
        json_put(object, "name", json_text(change->name));
        json_put(object, "before", json_text(change->values[0]));
        json_put(object, "after", json_text(change->values[1]));
    }
    return list;
}

static json_t *scaling_json(const struct comparison *comparison)
{
    if (!comparison->scaling)
        return json_null();
    json_t *list = json_array();
    for (size_t i = 0; i < comparison->count; i++) {
        const struct scaling_row *row = &comparison->scaling[i];
        json_t *object = json_add(list);
        json_put(object, "input", json_text(comparison->studies[row->run].path));
        json_put(object, "ranks", json_count(row->ranks));
        json_put(object, "time_s", json_number(row->time));
        json_put(object, "speedup", json_number(row->speedup));
        json_put(object, "global", json_number(row->global));
        json_put(object, "computation", json_number(row->computation));
        json_put(object, "parallel", json_number(row->efficiency.parallel));
        json_put(object, "load_balance", json_number(row->efficiency.load_balance));
        json_put(object, "communication", json_number(row->efficiency.communication));
    }
    json_t *scaling = json_object();
    json_put(scaling, "mode", json_text(comparison->mode == SCALING_WEAK ? "weak" : "strong"));
    json_put(scaling, "runs", list);
    return scaling;
}

json_t *comparison_json(const struct comparison *comparison)
{
    json_t *runs = json_array();
    json_t *comparisons = json_array();
    for (size_t run = 0; run < comparison->count; run++) {
        const struct study *study = &comparison->studies[run];
        json_t *object = json_add(runs);
        json_put(object, "input", json_text(study->path));
        json_put(object, "ranks", json_count(study->definitions->ranks.count));
        json_put(object, "nodes", json_count(study_node_count(study)));
        json_put(object, "complete", json_boolean(study->complete));
        json_put(object, "duration_s", json_seconds(study->duration));
        if (run == 0)
            continue;
        json_t *totals = json_object();
        for (unsigned category = 0; category < CATEGORIES; category++)
            json_put(totals, categories[category],
                     with_times(json_object(), comparison->differences[run].totals[category]));
        object = json_add(comparisons);
        json_put(object, "input", json_text(study->path));
        json_put(object, "change_s",
                 json_seconds(study->duration - comparison->studies[0].duration));
        json_put(object, "totals", totals);
        json_put(object, "differences", differences_json(comparison, run));
        json_put(object, "changes", changes_json(&comparison->changes[run]));
    }
    json_t *document = json_object();
    json_put(document, "runs", runs);
    json_put(document, "comparisons", comparisons);
    json_put(document, "scaling", scaling_json(comparison));
    return document;
}
