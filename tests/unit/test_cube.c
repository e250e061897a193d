/* Expected values are those that the samples' README and scorep-score give. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "formats/open.h"
#include "samples.h"
#include "unit.h"

static struct profile *open_profile(const char *path)
{
    struct input input;
    struct error error;
    if (!formats_open(path, &input, &error))
        fail_msg("%s", error.message);
    assert_non_null(input.profile);
    return input.profile;
}

static struct profile *open_sample(const char *name)
{
    char relative[PATH_MAX];
    char path[PATH_MAX];
    assert_true(path_format(relative, "cubex/%s.cubex", name));
    sample_path(path, relative);
    return open_profile(path);
}

static void assert_total(const struct profile *profile, const char *name, double expected)
{
    uint32_t metric = profile_find_metric(profile, name);
    assert_int_not_equal(metric, NONE);
    double total = profile_total(profile, metric);
    if (!(fabs(total - expected) <= 1e-8 * expected))
        fail_msg("%s: %s is %.10g, not %.10g", profile->definitions->path, name, total, expected);
}

static void every_sample_has_its_known_totals(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        size_t locations;
        double time;
        double visits;
    } samples[] = {
        {"blast-64", 64, 2869.10613, 6278914},
        {"btmz-cube48-tar-checksum", 8, 400.53239, 2565089},
        {"call-tree", 1, 74.0505353, 72},
        {"mandelbrot-4", 4, 2.86013505, 13286056},
        {"dense-index", 4, 280, 882},
        {"compressed", 6, 0.101104805, 974},
        {"compressed-wrong-tar-sizes", 6, 0.101104805, 974},
        {"two-topologies", 6, 0.101104805, 974},
        {"scalasca/generated-allwaits.scout", 6, 0.101104805, 974},
        {"scalasca/generated-allwaits.trace", 6, 0.101104805, 974},
    };
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        struct profile *profile = open_sample(samples[i].name);
        assert_int_equal(profile->definitions->locations.count, samples[i].locations);
        assert_int_equal(profile->definitions->warnings.count, 0);
        assert_total(profile, "time", samples[i].time);
        assert_total(profile, "visits", samples[i].visits);
        profile_free(profile);
    }
}

/* The remapped report stores inclusive rows, in another order than the raw one's exclusive rows.
 */
static void inclusive_and_exclusive_rows_give_the_same_values(void **state)
{
    (void)state;
    struct profile *raw = open_sample("scalasca/generated-allwaits.scout");
    struct profile *remapped = open_sample("scalasca/generated-allwaits.trace");
    assert_total(raw, "mpi_latesender", 0.013818053);
    assert_total(raw, "critical_path", 0.016847276);
    assert_int_equal(raw->paths.count, remapped->paths.count);
    static const char *const names[] = {"visits", "mpi_latesender", "mpi_wait_nxn", "time"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        for (uint32_t path = 0; path < raw->paths.count; path++)
            for (uint32_t at = 0; at < 6; at++)
                assert_true(fabs(profile_value(raw, profile_find_metric(raw, names[i]), path, at) -
                                 profile_value(remapped, profile_find_metric(remapped, names[i]),
                                               path, at)) < 1e-12);
    uint32_t parent =
        remapped->metrics.items[profile_find_metric(remapped, "mpi_latesender")].parent;
    assert_string_equal(remapped->metrics.items[parent].name, "mpi_point2point");
    profile_free(raw);
    profile_free(remapped);
}

static void exclusive_times_are_those_of_scorep_score(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        double visits;
        double microseconds_a_visit;
        enum paradigm paradigm;
    } rows[] = {{"kernel", 65536, 10.62, PARADIGM_COMPILER},
                {"main", 4, 978.58, PARADIGM_COMPILER},
                {"MPI_Gather", 4, 221045.95, PARADIGM_MPI},
                {"mandelbrot", 4, 24.07, PARADIGM_MEASUREMENT}};
    struct profile *profile = open_sample("mandelbrot-4");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        uint32_t path = 0;
        while (strcmp(profile_path_name(profile, path), rows[i].name) != 0)
            assert_true(++path < profile->paths.count);
        double visits = profile_path_total(profile, profile_metric(profile, METRIC_VISITS), path);
        double time = profile_path_total(profile, profile_metric(profile, METRIC_TIME), path);
        assert_true(visits == rows[i].visits);
        assert_true(fabs(time / visits * 1e6 - rows[i].microseconds_a_visit) <= 0.005);
        assert_int_equal(
            profile->definitions->regions.items[profile->paths.items[path].region].paradigm,
            rows[i].paradigm);
    }
    profile_free(profile);
}

static void values_that_cannot_be_summed_are_left_out_with_a_note(void **state)
{
    (void)state;
    struct profile *profile = open_sample("value-types");
    assert_int_equal(profile->metrics.count, 11);
    assert_int_equal(profile->metrics.items[profile_find_metric(profile, "MINDOUBLE")].combine,
                     COMBINE_MIN);
    assert_int_equal(profile->definitions->warnings.count, 1);
    assert_non_null(strstr(profile->definitions->warnings.items[0], "TAU_ATOMIC, HISTOGRAM5"));
    profile_free(profile);
}

static void topologies_place_every_rank(void **state)
{
    (void)state;
    struct profile *profile = open_sample("two-topologies");
    const struct trace *trace = profile->definitions;
    assert_int_equal(trace->topologies.count, 2);
    const struct topology *grid = &trace->topologies.items[0];
    assert_string_equal(grid->name, "MPI_Cartesian_3x2");
    assert_int_equal(grid->dimensions[0].size, 3);
    for (size_t rank = 0; rank < 6; rank++) {
        assert_int_equal(grid->coordinates[2 * rank], rank / 2);
        assert_int_equal(grid->coordinates[2 * rank + 1], rank % 2);
    }
    assert_int_equal(trace->topologies.items[1].dimension_count, 1);
    profile_free(profile);
}

static void put_member(struct buffer *tar, const char *name, const void *data, size_t size)
{
    char header[512] = {0};
    snprintf(header, 100, "%s", name);
    snprintf(header + 124, 12, "%011o", (unsigned)size);
    snprintf(header + 257, 6, "ustar");
    buffer_put(tar, header, sizeof header);
    buffer_put(tar, data, size);
    while (tar->size % sizeof header)
        buffer_put(tar, "", 1);
}

static char *save(const void *data, size_t size)
{
    char *path = scratch_path("made.cubex");
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(data, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    return path;
}

/* The call paths a(b(d),c) and e, on two ranks that the file lists in reverse. */
static char *make_report(const char *callee, const char *index, size_t index_size)
{
    static const char data[] = "CUBEX.DATA"
                               "\0\x64\0\x32\0\x1e\0\x0a\0\x14\xff\xfe\0\x05\0\x01\0\x07\0\x08";
    char *xml = memory_format(
        "<cube><metrics><metric id='3' type='INCLUSIVE'><uniq_name>m</uniq_name>"
        "<dtype>INT16</dtype></metric></metrics>\n<program><region id='7'><name>f</name></region>"
        "<cnode calleeId='7'><cnode calleeId='7'><cnode calleeId='7'/></cnode>"
        "<cnode calleeId='7'/></cnode>\n<cnode calleeId='%s'/></program><system>"
        "<systemtreenode><name>node n1</name><class>node</class>"
        "<locationgroup><rank>1</rank><location Id='0'/></locationgroup>"
        "<locationgroup><rank>0</rank><location Id='1'/></locationgroup>"
        "</systemtreenode></system></cube>",
        callee);
    struct buffer tar = {0};
    put_member(&tar, "3.index", index, index_size);
    put_member(&tar, "3.data", data, sizeof data - 1);
    put_member(&tar, "anchor.xml", xml, strlen(xml));
    char *path = save(tar.data, tar.size);
    buffer_free(&tar);
    free(xml);
    return path;
}

#define INDEX(rest) "CUBEX.INDEX\0\0\0\1\0\0" rest, sizeof "CUBEX.INDEX\0\0\0\1\0\0" rest - 1

static void several_roots_and_reordered_ranks_get_their_own_values(void **state)
{
    (void)state;
    static const double expected[][2] = {{42, 50}, {9, 25}, {1, 5}, {-2, 20}, {8, 7}};
    char *path = make_report("7", INDEX("\3"));
    struct profile *profile = open_profile(path);
    assert_string_equal(profile->definitions->nodes.items[0].name, "n1");
    assert_int_equal(profile->paths.items[4].parent, NONE);
    for (uint32_t i = 0; i < COUNT_OF(expected); i++)
        assert_memory_equal(profile_row(profile, 0, i), expected[i], sizeof expected[i]);
    profile_free(profile);
    free(path);
}

static void assert_refused(char *path, const char *words)
{
    struct input input;
    struct error error;
    assert_false(formats_open(path, &input, &error));
    if (!strstr(error.message, words) || !strstr(error.message, path))
        fail_msg("'%s' lacks '%s' or the path", error.message, words);
    free(path);
}

static void malformed_reports_are_refused_with_the_place(void **state)
{
    (void)state;
    assert_refused(make_report("8", INDEX("\3")), "line 3: the call path names region '8'");
    assert_refused(make_report("<", INDEX("\3")), "anchor.xml, line 3");
    assert_refused(make_report("7", INDEX("\1\xff\xff\xff\xff")), "3.index lists 4294967295 rows");
    assert_refused(make_report("7", INDEX("\1\0\0\0\1\0\0\0\5")), "3.index lists row 5");
    assert_refused(make_report("7", INDEX("\1\0\0\0\2\0\0\0\0")),
                   "3.index, at byte 512, is too short");
}

static void damage_anywhere_gives_a_profile_or_an_error(void **state)
{
    (void)state;
    static const char *const names[] = {"cubex/dense-index.cubex", "cubex/compressed.cubex"};
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char original[PATH_MAX];
        struct buffer bytes = {0};
        sample_path(original, names[i]);
        assert_true(file_load(original, MIB, &bytes));
        for (int round = 0; round < 150; round++) {
            size_t at = next_random(&seed) % bytes.size;
            while (round % 2 && !bytes.data[at])
                at = (at + 1) % bytes.size;
            uint8_t flip = (uint8_t)(1 << next_random(&seed) % 8);
            bytes.data[at] ^= flip;
            char *path = save(bytes.data, bytes.size);
            bytes.data[at] ^= flip;
            struct input input;
            struct error error;
            if (!formats_open(path, &input, &error))
                assert_non_null(strstr(error.message, path));
            formats_close(&input);
            free(path);
            assert_refused(save(bytes.data, 512 + at % (bytes.size * 3 / 4 - 512)), "cut short");
        }
        buffer_free(&bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_sample_has_its_known_totals),
        cmocka_unit_test(inclusive_and_exclusive_rows_give_the_same_values),
        cmocka_unit_test(exclusive_times_are_those_of_scorep_score),
        cmocka_unit_test(values_that_cannot_be_summed_are_left_out_with_a_note),
        cmocka_unit_test(topologies_place_every_rank),
        cmocka_unit_test(several_roots_and_reordered_ranks_get_their_own_values),
        cmocka_unit_test(malformed_reports_are_refused_with_the_place),
        cmocka_unit_test(damage_anywhere_gives_a_profile_or_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
