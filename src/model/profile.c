#include "model/profile.h"

#include <stdlib.h>
#include <string.h>

#include "model/definitions.h"

struct profile *profile_new(struct trace *definitions)
{
    struct profile *profile = NEW(struct profile, 1);
    profile->definitions = definitions;
    return profile;
}

struct profile *profile_for_trace(const struct trace *trace)
{
    return profile_new(definitions_copy(trace));
}

void profile_free(struct profile *profile)
{
    if (!profile)
        return;
    for (size_t i = 0; i < profile->rows.count; i++)
        free(profile->rows.items[i]);
    free(profile->rows.items);
    map_free(&profile->row_ids);
    free(profile->metrics.items);
    free(profile->paths.items);
    trace_close(profile->definitions);
    free(profile);
}

uint32_t profile_add_metric(struct profile *profile, const struct metric *metric)
{
    struct arena *arena = &profile->definitions->arena;
    struct metric copy = *metric;
    copy.name = arena_string(arena, metric->name);
    copy.title = arena_string(arena, metric->title);
    copy.description = arena_string(arena, metric->description);
    copy.unit = arena_string(arena, metric->unit);
    ARRAY_PUSH(profile->metrics, copy);
    return (uint32_t)profile->metrics.count - 1;
}

uint32_t profile_add_standard_root(struct profile *profile, enum standard_metric metric)
{
    const struct metric_definition *known = &standard_metrics[metric];
    ARRAY_PUSH(profile->metrics, (struct metric){.name = known->name,
                                                 .title = known->title,
                                                 .description = known->description,
                                                 .unit = known->unit,
                                                 .parent = NONE,
                                                 .integral = strcmp(known->unit, "sec") != 0});
    return (uint32_t)profile->metrics.count - 1;
}

void profile_add_standard_metrics(struct profile *profile)
{
    for (enum standard_metric metric = 0; metric < STANDARD_METRICS; metric++) {
        uint32_t id = profile_add_standard_root(profile, metric);
        if (standard_metrics[metric].parent >= 0)
            profile->metrics.items[id].parent = (uint32_t)standard_metrics[metric].parent;
    }
}

uint32_t profile_add_path(struct profile *profile, uint32_t parent, uint32_t site,
                          enum path_kind kind)
{
    uint32_t region = profile->definitions->sites.items[site].region;
    ARRAY_PUSH(profile->paths, (struct call_path){parent, site, region, kind});
    return (uint32_t)profile->paths.count - 1;
}

static uint64_t row_key(uint32_t metric, uint32_t path)
{
    return (uint64_t)metric << 32 | path;
}

double *profile_edit_row(struct profile *profile, uint32_t metric, uint32_t path)
{
    uint32_t id = map_get(&profile->row_ids, row_key(metric, path));
    if (id == NONE) {
        id = (uint32_t)profile->rows.count;
        ARRAY_PUSH(profile->rows, NEW(double, profile->definitions->locations.count));
        map_put(&profile->row_ids, row_key(metric, path), id);
    }
    return profile->rows.items[id];
}

uint32_t profile_find_metric(const struct profile *profile, const char *name)
{
    for (uint32_t i = 0; i < profile->metrics.count; i++)
        if (strcmp(profile->metrics.items[i].name, name) == 0)
            return i;
    return NONE;
}

uint32_t profile_metric(const struct profile *profile, enum standard_metric metric)
{
    return profile_find_metric(profile, standard_metrics[metric].name);
}

const double *profile_row(const struct profile *profile, uint32_t metric, uint32_t path)
{
    uint32_t id = map_get(&profile->row_ids, row_key(metric, path));
    return id == NONE ? NULL : profile->rows.items[id];
}

double profile_value(const struct profile *profile, uint32_t metric, uint32_t path,
                     uint32_t location)
{
    const double *row = profile_row(profile, metric, path);
    return row ? row[location] : 0;
}

double profile_path_total(const struct profile *profile, uint32_t metric, uint32_t path)
{
    const double *row = profile_row(profile, metric, path);
    double total = 0;
    for (size_t i = 0; row && i < profile->definitions->locations.count; i++)
        total += row[i];
    return total;
}

double profile_total(const struct profile *profile, uint32_t metric)
{
    double total = 0;
    for (uint32_t path = 0; path < profile->paths.count; path++)
        total += profile_path_total(profile, metric, path);
    return total;
}

double *profile_inclusive_totals(const struct profile *profile, uint32_t metric)
{
    double *totals = NEW(double, profile->paths.count);
    for (uint32_t path = (uint32_t)profile->paths.count; path-- > 0;) {
        uint32_t parent = profile->paths.items[path].parent;
        totals[path] += profile_path_total(profile, metric, path);
        if (parent != NONE)
            totals[parent] += totals[path];
    }
    return totals;
}

const char *profile_path_name(const struct profile *profile, uint32_t path)
{
    return profile->definitions->regions.items[profile->paths.items[path].region].name;
}
