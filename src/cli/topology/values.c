/* A metric's values by location and by point. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli/topology/survey.h"

/* By its unique name, by the key that `report` has for a wait, or by its title. */
static uint32_t find_metric(const struct profile *profile, const char *name)
{
    uint32_t id = profile_find_metric(profile, name);
    for (size_t i = 0; id == NONE && i < WAIT_KINDS; i++)
        if (strcmp(wait_definitions[i].key, name) == 0)
            id = profile_metric(profile, wait_definitions[i].metric);
    for (uint32_t i = 0; id == NONE && i < profile->metrics.count; i++)
        if (strcasecmp(profile->metrics.items[i].title, name) == 0)
            id = i;
    return id;
}

static bool refuse_metric(const struct profile *profile, const char *name, struct error *error)
{
    enum {
        MOST_LISTED = 600 /* bytes */
    };
    const char **names = NEW(const char *, profile->metrics.count);
    struct buffer used = {0};
    for (uint32_t i = 0; i < profile->metrics.count; i++) {
        names[i] = profile->metrics.items[i].name;
        if (used.size < MOST_LISTED && profile_total(profile, i) != 0)
            buffer_print(&used, "%s%s", used.size ? ", " : "", names[i]);
    }
    const char *nearest = text_nearest(name, names, profile->metrics.count);
    error_set(error, "%s has no metric '%s'; the nearest is '%s', and these have values: %s%s",
              profile->definitions->path, name, nearest ? nearest : "", buffer_text(&used),
              used.size < MOST_LISTED ? "" : ", ...");
    buffer_free(&used);
    free(names);
    return false;
}

/* Zero stands for no visit in a least or greatest value. */
static double combine(enum metric_combine how, double one, double other)
{
    if (how == COMBINE_SUM || one == 0 || other == 0)
        return one + other;
    return how == COMBINE_MIN ? MIN(one, other) : MAX(one, other);
}

bool survey_measure(struct survey *survey, const struct profile *profile, const char *metric,
                    struct error *error)
{
    uint32_t id = find_metric(profile, metric);
    if (id == NONE)
        return refuse_metric(profile, metric, error);
    size_t locations = profile->definitions->locations.count;
    survey->metric = &profile->metrics.items[id];
    survey->values = NEW(double, locations);
    bool *inside = NEW(bool, profile->paths.count);
    bool found = !survey->region;
    for (uint32_t path = 0; path < profile->paths.count; path++) {
        uint32_t parent = profile->paths.items[path].parent;
        inside[path] = !survey->region || (parent != NONE && inside[parent]) ||
                       strcmp(profile_path_name(profile, path), survey->region) == 0;
        found |= inside[path];
        const double *row = inside[path] ? profile_row(profile, id, path) : NULL;
        for (size_t i = 0; row && i < locations; i++)
            if (isfinite(row[i]))
                survey->values[i] = combine(survey->metric->combine, survey->values[i], row[i]);
    }
    free(inside);
    return found || FAIL(error, "%s has no region '%s'; 'ranktrace report --json' lists them all",
                         profile->definitions->path, survey->region);
}

struct point_value *survey_points(const struct survey *survey, const struct grid *grid,
                                  size_t *count)
{
    const struct trace *definitions = survey->study->definitions;
    struct point_value *points = NEW(struct point_value, grid->place_count);
    struct dictionary ids = {0};
    *count = 0;
    for (uint32_t i = 0; i < grid->place_count; i++) {
        const struct grid_place *place = &grid->places[i];
        uint32_t rank = definitions->locations.items[place->location].rank;
        if (!rank_set_has(&survey->study->picked, rank) ||
            definitions->ranks.items[rank].unselected)
            continue;
        uint32_t *id = dictionary_at(&ids, place->point, grid->dimension_count * sizeof(int32_t));
        if (*id == NONE) {
            *id = (uint32_t)(*count)++;
            points[*id] = (struct point_value){place->point, 0, place->location};
        }
        if (survey->values[place->location] > survey->values[points[*id].location])
            points[*id].location = place->location;
        points[*id].value =
            combine(survey->metric->combine, points[*id].value, survey->values[place->location]);
    }
    dictionary_free(&ids);
    return points;
}
