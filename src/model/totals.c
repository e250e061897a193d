#include "model/totals.h"

#include <stdlib.h>

/* In the order of the values in add_total. */
static const enum standard_metric metrics[] = {METRIC_TIME,       METRIC_VISITS,
                                               METRIC_COMMS_SEND, METRIC_COMMS_RECV,
                                               METRIC_BYTES_SENT, METRIC_BYTES_RECEIVED};

static void add_total(struct profile *profile, uint32_t path, uint32_t location,
                      const struct site_total *total)
{
    const double values[COUNT_OF(metrics)] = {
        units_seconds(total->time),    (double)total->calls,
        (double)total->messages.sent,  (double)total->messages.received,
        (double)total->messages.bytes, (double)total->bytes_received};
    for (uint32_t metric = 0; metric < COUNT_OF(metrics); metric++)
        if (values[metric] != 0)
            profile_edit_row(profile, metric, path)[location] += values[metric];
}

/* Returns the time that the totals cover. */
static double add_location(struct profile *profile, struct map *path_ids, uint32_t id)
{
    const struct location *location = &profile->definitions->locations.items[id];
    uint32_t *paths = NEW(uint32_t, location->total_count);
    double covered = 0;
    for (uint32_t i = 0; i < location->total_count; i++) {
        const struct site_total *total = &location->totals[i];
        uint32_t parent = total->caller ? paths[total->caller - 1] : NONE;
        uint64_t key = (uint64_t)parent << 32 | total->site;
        if (map_get(path_ids, key) == NONE)
            map_put(path_ids, key, profile_add_path(profile, parent, total->site, PATH_CALL));
        paths[i] = map_get(path_ids, key);
        add_total(profile, paths[i], id, total);
        covered += units_seconds(total->time);
    }
    free(paths);
    return covered;
}

struct profile *profile_of_totals(const struct trace *trace)
{
    struct profile *profile = profile_for_trace(trace);
    struct trace *definitions = profile->definitions;
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        profile_add_standard_root(profile, metrics[i]);
    uint32_t region = trace_add_region(definitions, "computation", PARADIGM_USER, ROLE_ARTIFICIAL);
    uint32_t outside =
        profile_add_path(profile, NONE, trace_add_site(definitions, region), PATH_COMPUTATION);
    struct map path_ids = {0};
    for (uint32_t id = 0; id < trace->locations.count; id++) {
        const struct location *location = &trace->locations.items[id];
        double rest = units_seconds(location->end - location->begin - location->paused) -
                      add_location(profile, &path_ids, id);
        if (!location->thread && rest > 0)
            profile_edit_row(profile, 0, outside)[id] = rest;
    }
    map_free(&path_ids);
    return profile;
}
