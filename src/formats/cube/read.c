#include "formats/cube/read.h"

#include <stdlib.h>

#include "base/file.h"
#include "formats/cube/report.h"
#include "formats/probe.h"
#include "store/limits.h"

/* A folder may hold any tar file, so there the name has a say too. */
static bool is_named_report(const char *path)
{
    return text_ends_with(path, ".cubex") && container_recognises(path);
}

bool cube_recognises(const char *path)
{
    char found[PATH_MAX];
    return container_recognises(path) || probe_folder(path, is_named_report, found) > 0;
}

const char *report_text(const struct report *report, const struct element *element,
                        const char *name)
{
    return arena_string(&report->profile->definitions->arena, element_text(element, name));
}

/* A report has no timestamps, but a location's time is how long it ran. */
static void set_durations(struct profile *profile)
{
    struct trace *trace = profile->definitions;
    uint32_t time = profile_metric(profile, METRIC_TIME);
    double *totals = NEW(double, trace->locations.count);
    for (uint32_t path = 0; path < profile->paths.count; path++) {
        const double *row = profile_row(profile, time, path);
        for (size_t i = 0; row && i < trace->locations.count; i++)
            totals[i] += row[i] * (double)SECOND;
    }
    for (size_t i = 0; i < trace->locations.count; i++) {
        if (totals[i] > 0 && totals[i] < (double)LATEST_TIME)
            trace->locations.items[i].end = (nanoseconds)(totals[i] + 0.5);
        trace->duration = MAX(trace->duration, trace->locations.items[i].end);
    }
    free(totals);
}

static nanoseconds read_cut(const struct element *root, const char *key)
{
    long long time = strtoll(element_text(root, key), NULL, 10);
    return time > 0 && time < LATEST_TIME ? time : 0;
}

bool report_open(struct report *report, const char *path, struct error *error)
{
    char found[PATH_MAX];
    bool is_one = probe_find(path, is_named_report, "profiles", found, error);
    *report = (struct report){.container.file = -1,
                              .profile = profile_new(trace_new(is_one ? found : path))};
    return is_one && container_open(&report->container, found, error) &&
           anchor_read(&report->anchor, &report->container, error) &&
           report_read_system(report, error) && report_read_program(report, error);
}

void report_close(struct report *report)
{
    profile_free(report->profile);
    container_close(&report->container);
    anchor_free(&report->anchor);
    free(report->columns);
    free(report->first_child);
    free(report->next_sibling);
    for (size_t i = 0; i < ROW_ORDERS; i++)
        free(report->rows[i]);
}

struct profile *cube_open(const char *path, struct error *error)
{
    struct report report;
    struct profile *profile = NULL;
    if (report_open(&report, path, error) && report_read_metrics(&report, error)) {
        const struct element *root = report.anchor.lists[ELEMENT_CUBE].items;
        profile = report.profile;
        profile->definitions->stored_bytes = report.container.size;
        profile->definitions->command = report_text(&report, root, OWN_KEY "command");
        profile->definitions->damaged = element_text(root, OWN_KEY "damaged")[0];
        profile->from = read_cut(root, OWN_KEY "from_ns");
        profile->to = read_cut(root, OWN_KEY "to_ns");
        set_durations(profile);
        report.profile = NULL;
    } else {
        error_prefix(error, "cannot read %s", report.profile->definitions->path);
    }
    report_close(&report);
    return profile;
}
