/* Holds the analysis against Scalasca's own, on the shared samples, by call path and rank. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/analysis.h"
#include "formats/open.h"
#include "samples.h"
#include "unit.h"

#define RELATIVE_MARGIN 1e-6
#define MARGIN_AN_EVENT 1e-9
#define LONG_TERM_MARGIN 0.05

struct comparison {
    const struct profile *ours;
    const struct profile *theirs;
    uint32_t *their_paths; /* for each of ours */
};

static uint32_t find_path(const struct profile *profile, uint32_t parent, const char *name)
{
    for (uint32_t path = 0; path < profile->paths.count; path++)
        if (profile->paths.items[path].parent == parent &&
            strcmp(profile_path_name(profile, path), name) == 0)
            return path;
    fail_msg("Scalasca has no call path %s", name);
    return NONE;
}

/* A call path's own time is bounded by its events and those of its children. */
static double events_of(const struct profile *profile, uint32_t path, uint32_t location)
{
    double visits = 0;
    for (uint32_t other = 0; other < profile->paths.count; other++)
        if (other == path || profile->paths.items[other].parent == path)
            visits += profile_value(profile, METRIC_VISITS, other, location);
    return 2 * visits;
}

static void compare_metric(const struct comparison *both, uint32_t metric, uint32_t their_metric)
{
    const struct profile *ours = both->ours;
    const struct metric *about = &ours->metrics.items[metric];
    /* Scalasca loses some long-term costs, so ours may be more, by a share of the total. */
    double slack = strstr(about->name, "longterm")
                       ? LONG_TERM_MARGIN * profile_total(both->theirs, their_metric)
                       : 0;
    double off = 0;
    for (uint32_t path = 0; path < ours->paths.count; path++) {
        /* The program as a root is no call. */
        if (metric == METRIC_VISITS && ours->paths.items[path].kind == PATH_COMPUTATION)
            continue;
        for (uint32_t i = 0; i < ours->definitions->locations.count; i++) {
            double value = profile_value(ours, metric, path, i);
            double expected =
                profile_value(both->theirs, their_metric, both->their_paths[path], i);
            double margin = about->integral ? 0
                                            : MAX(RELATIVE_MARGIN * expected,
                                                  MARGIN_AN_EVENT * events_of(ours, path, i));
            off += fabs(value - expected) > margin ? fabs(value - expected) : 0;
            if (off > slack || value < expected - margin)
                fail_msg("%s at %s on rank %u is %.12g, not %.12g", about->name,
                         profile_path_name(ours, path), i, value, expected);
        }
    }
}

static bool is_sum_of_delays(uint32_t metric)
{
    return metric >= METRIC_DELAY && metric < METRIC_CRITICAL_PATH &&
           standard_metrics[metric + 1].parent == (int)metric;
}

/* Returns the number of metrics that both have. */
static unsigned compare(const char *archive, const char *report, uint32_t round_calls)
{
    char path[PATH_MAX];
    struct error error;
    struct input scalasca;
#ifndef HAVE_OTF2
    skip();
#endif
    sample_path(path, archive);
    struct trace *trace = formats_open_trace(path, &error);
    assert_non_null(trace);
    struct analysis *analysis = analysis_run(
        trace, &(struct analysis_options){.jobs = 2, .round_calls = round_calls}, &error);
    assert_non_null(analysis);
    trace_close(trace);
    sample_path(path, report);
    assert_true(formats_open(path, &scalasca, &error));
    const struct profile *ours = analysis->profile;
    struct comparison both = {ours, scalasca.profile, NEW(uint32_t, ours->paths.count)};
    assert_int_equal(ours->paths.count, both.theirs->paths.count);
    for (uint32_t i = 0; i < ours->paths.count; i++) {
        uint32_t parent = ours->paths.items[i].parent;
        both.their_paths[i] =
            find_path(both.theirs, parent == NONE ? NONE : both.their_paths[parent],
                      profile_path_name(ours, i));
    }
    unsigned compared = 0;
    for (uint32_t metric = 0; metric < STANDARD_METRICS; metric++) {
        uint32_t theirs = profile_metric(both.theirs, metric);
        if (theirs != NONE && !is_sum_of_delays(metric)) {
            compare_metric(&both, metric, theirs);
            compared++;
        }
    }
    free(both.their_paths);
    formats_close(&scalasca);
    analysis_free(analysis);
    return compared;
}

static void every_kind_of_wait_equals_scalascas(void **state)
{
    (void)state;
    assert_true(compare("otf2/generated-allwaits", "cubex/scalasca/generated-allwaits.scout.cubex",
                        0) > 35);
}

static void the_metric_tree_and_the_imbalance_equal_scalascas(void **state)
{
    (void)state;
    assert_true(compare("otf2/generated-allwaits", "cubex/scalasca/generated-allwaits.trace.cubex",
                        20) > 60);
}

static void a_ping_pong_equals_scalascas(void **state)
{
    (void)state;
    assert_true(compare("otf2/pingpong", "cubex/scalasca/pingpong.scout.cubex", 0) > 35);
}

static void lammps_with_its_clock_violations_equals_scalascas(void **state)
{
    (void)state;
    assert_true(
        compare("otf2/generated-lammps", "cubex/scalasca/generated-lammps.scout.cubex", 0) > 35);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_wait_equals_scalascas),
        cmocka_unit_test(the_metric_tree_and_the_imbalance_equal_scalascas),
        cmocka_unit_test(a_ping_pong_equals_scalascas),
        cmocka_unit_test(lammps_with_its_clock_violations_equals_scalascas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
