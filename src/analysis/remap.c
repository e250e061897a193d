#include "analysis/remap.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/regions.h"

struct remapper {
    const struct profile *flat;
    struct profile *tree;
    uint32_t stored[STANDARD_METRICS]; /* in the flat profile, or NONE */
    uint32_t placed[STANDARD_METRICS]; /* in the tree, or NONE */
    uint32_t *copies;                  /* for each flat metric, the tree's */
};

static bool is_below(int metric, int ancestor)
{
    while (metric >= 0 && metric != ancestor)
        metric = standard_metrics[metric].parent;
    return metric >= 0;
}

static enum standard_metric kind_of_time(const struct profile *profile, uint32_t id)
{
    const struct call_path *path = &profile->paths.items[id];
    const struct region *region = &profile->definitions->regions.items[path->region];
    /* Score-P files the root that stands for the whole program under measurement. */
    bool is_program = path->parent == NONE && region->paradigm == PARADIGM_MEASUREMENT;
    return is_program ? METRIC_COMPUTATION : region_time_metric(region);
}

static void find_stored(struct remapper *remapper)
{
    const struct profile *flat = remapper->flat;
    /* Score-P's bytes include those of collectives, and Scalasca's of the same name do not. */
    bool of_scorep = profile_find_metric(flat, "bytes_received") != NONE;
    for (int i = 0; i < STANDARD_METRICS; i++) {
        uint32_t id = profile_metric(flat, (enum standard_metric)i);
        bool fits = id != NONE && flat->metrics.items[id].combine == COMBINE_SUM &&
                    !(of_scorep && is_below(i, METRIC_BYTES));
        remapper->stored[i] = fits ? id : NONE;
    }
}

static void add_metrics(struct remapper *remapper)
{
    const struct profile *flat = remapper->flat;
    bool wanted[STANDARD_METRICS] = {0};
    for (uint32_t path = 0; path < flat->paths.count; path++)
        wanted[kind_of_time(flat, path)] = true;
    for (int i = STANDARD_METRICS; i-- > 0;) {
        wanted[i] |= remapper->stored[i] != NONE;
        if (wanted[i] && standard_metrics[i].parent >= 0)
            wanted[standard_metrics[i].parent] = true;
    }
    for (int i = 0; i < STANDARD_METRICS; i++) {
        const struct metric_definition *known = &standard_metrics[i];
        struct metric metric = {known->name,
                                known->title,
                                known->description,
                                known->unit,
                                known->parent < 0 ? NONE : remapper->placed[known->parent],
                                COMBINE_SUM,
                                strcmp(known->unit, "sec") != 0};
        remapper->placed[i] = wanted[i] ? profile_add_metric(remapper->tree, &metric) : NONE;
        if (remapper->stored[i] != NONE)
            remapper->copies[remapper->stored[i]] = remapper->placed[i];
    }
    for (uint32_t id = 0; id < flat->metrics.count; id++) {
        struct metric metric = flat->metrics.items[id];
        metric.parent = metric.parent == NONE ? NONE : remapper->copies[metric.parent];
        if (remapper->copies[id] == NONE)
            remapper->copies[id] = profile_add_metric(remapper->tree, &metric);
    }
}

static void add_row(struct profile *tree, uint32_t metric, uint32_t path, const double *values)
{
    double *row = values ? profile_edit_row(tree, metric, path) : NULL;
    for (size_t i = 0; row && i < tree->definitions->locations.count; i++)
        row[i] += values[i];
}

static void fill_path(struct remapper *remapper, uint32_t path)
{
    const struct profile *flat = remapper->flat;
    struct profile *tree = remapper->tree;
    for (uint32_t id = 0; id < flat->metrics.count; id++)
        add_row(tree, remapper->copies[id], path, profile_row(flat, id, path));
    const double *time = profile_row(flat, remapper->stored[METRIC_TIME], path);
    for (int i = (int)kind_of_time(flat, path); i >= 0; i = standard_metrics[i].parent)
        if (remapper->stored[i] == NONE)
            add_row(tree, remapper->placed[i], path, time);
    /* Outside `time`, a metric that is not stored is the sum of its children. */
    for (int i = STANDARD_METRICS; i-- > 0;) {
        int parent = standard_metrics[i].parent;
        if (parent >= 0 && remapper->stored[parent] == NONE && !is_below(i, METRIC_TIME) &&
            remapper->placed[i] != NONE)
            add_row(tree, remapper->placed[parent], path,
                    profile_row(tree, remapper->placed[i], path));
    }
}

struct profile *profile_remap(const struct profile *profile)
{
    struct remapper remapper = {.flat = profile};
    find_stored(&remapper);
    uint32_t time = remapper.stored[METRIC_TIME];
    for (size_t i = 0; i < profile->metrics.count; i++)
        if (profile->metrics.items[i].parent == time)
            return NULL;
    if (time == NONE)
        return NULL;
    remapper.tree = profile_for_trace(profile->definitions);
    remapper.tree->from = profile->from;
    remapper.tree->to = profile->to;
    remapper.copies = memory_new_ids(profile->metrics.count);
    add_metrics(&remapper);
    for (uint32_t path = 0; path < profile->paths.count; path++) {
        ARRAY_PUSH(remapper.tree->paths, profile->paths.items[path]);
        fill_path(&remapper, path);
    }
    free(remapper.copies);
    return remapper.tree;
}
