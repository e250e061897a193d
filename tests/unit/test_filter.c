#include "unit.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "samples.h"
#include "store/filter.h"

#define REGIONS(rules) "SCOREP_REGION_NAMES_BEGIN\n" rules "\nSCOREP_REGION_NAMES_END\n"
#define FILES(rules) "SCOREP_FILE_NAMES_BEGIN\n" rules "\nSCOREP_FILE_NAMES_END\n"

static bool excludes(const char *text, size_t size, const char *name, const char *mangled,
                     const char *file)
{
    struct error error;
    struct filter *filter = filter_parse(text, size, &error);
    if (!filter)
        fail_msg("%s", error.message);
    bool excluded = filter_excludes(filter, name, mangled, file);
    filter_free(filter);
    return excluded;
}

static void rules_decide_as_score_p_defines(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        const char *name;
        const char *mangled;
        const char *file;
        bool excluded;
    } cases[] = {
        {"", "f", NULL, NULL, false},
        {REGIONS("") FILES(""), "f", NULL, "f.c", false},
        {REGIONS("EXCLUDE f"), "f", NULL, NULL, true},
        {REGIONS("EXCLUDE f"), "ff", NULL, NULL, false},
        {REGIONS("EXCLUDE ff"), "f", NULL, NULL, false},
        {REGIONS("EXCLUDE a?c [x-z]1 [!a]2"), "b2", NULL, NULL, true},
        {REGIONS("EXCLUDE a?c [x-z]1 [!a]2"), "a2", NULL, NULL, false},
        {REGIONS("EXCLUDE * INCLUDE s* EXCLUDE st*"), "solve", NULL, NULL, false},
        {REGIONS("EXCLUDE * INCLUDE s* EXCLUDE st*"), "step", NULL, NULL, true},
        {REGIONS("EXCLUDE f") REGIONS("INCLUDE f"), "f", NULL, NULL, false},
        {"SCOREP_REGION_NAMES_BEGIN EXCLUDE f", "f", NULL, NULL, true},
        {REGIONS("EXCLUDE f#g"), "f", NULL, NULL, true},
        {REGIONS("EXCLUDE f # g"), "g", NULL, NULL, false},
        {REGIONS("EXCLUDE a\\ b\\#c"), "a b#c", NULL, NULL, true},
        {REGIONS("EXCLUDE a\\*"), "ab", NULL, NULL, false},
        {REGIONS("EXCLUDE \\INCLUDE f"), "INCLUDE", NULL, NULL, true},
        {REGIONS("EXCLUDE _Z1fi"), "f(int)", "_Z1fi", NULL, false},
        {REGIONS("EXCLUDE MANGLED _Z1fi"), "f(int)", "_Z1fi", NULL, true},
        {REGIONS("EXCLUDE MANGLED f*"), "f(int)", "_Z1fi", NULL, false},
        {REGIONS("EXCLUDE MANGLED f"), "f", "", NULL, true},
        {REGIONS("EXCLUDE MANGLED x DEMANGLED f(int)"), "f(int)", "_Z1fi", NULL, true},
        {REGIONS("EXCLUDE MANGLED x EXCLUDE f(int)"), "f(int)", "_Z1fi", NULL, true},
        {REGIONS("EXCLUDE solve_"), "solve", "solve_", NULL, true},
        {REGIONS("EXCLUDE solve"), "grid::solve", "__grid_MOD_solve", NULL, true},
        {REGIONS("EXCLUDE solve"), "grid::solve", "grid_mp_solve_", NULL, true},
        {REGIONS("EXCLUDE solve"), "solve_", "solve_", NULL, false},
        {FILES("EXCLUDE *.h"), "f", NULL, "/usr/include/a.h", true},
        {FILES("EXCLUDE *"), "f", NULL, "", false},
        {FILES("EXCLUDE * INCLUDE */src/*"), "f", NULL, "/a/src/f.c", false},
        {FILES("EXCLUDE /a/c/f.c"), "f", NULL, "/a//b/../c/./f.c", true},
        {FILES("EXCLUDE ../f.c"), "f", NULL, "a/../../f.c", true},
        {FILES("EXCLUDE f.c") REGIONS("INCLUDE f"), "f", NULL, "f.c", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (excludes(cases[i].text, strlen(cases[i].text), cases[i].name, cases[i].mangled,
                     cases[i].file) != cases[i].excluded)
            fail_msg("case %zu, %s: %s", i, cases[i].name, cases[i].text);
}

static void a_filter_means_the_same_however_it_was_saved(void **state)
{
    (void)state;
    static const char *const forms[] = {
        "SCOREP_REGION_NAMES_BEGIN\r\nEXCLUDE\r\nf\xc3\xa9\r\nSCOREP_REGION_NAMES_END\r\n",
        "SCOREP_REGION_NAMES_BEGIN\rEXCLUDE # g\rf\xc3\xa9\r",
        "\xef\xbb\xbfSCOREP_REGION_NAMES_BEGIN\n\n\tEXCLUDE\tf\xc3\xa9",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_true(excludes(forms[i], strlen(forms[i]), "f\xc3\xa9", NULL, NULL));
    static const uint16_t wide[] = u"\ufeffSCOREP_REGION_NAMES_BEGIN\r\nEXCLUDE f\u00e9";
    assert_true(excludes((const char *)wide, sizeof wide - 2, "f\xc3\xa9", NULL, NULL));
}

static void a_wrong_filter_is_refused_with_line_and_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"\r\n\r\nEXCLUDE f", "line 3: 'EXCLUDE' stands outside any block"},
        {REGIONS("EXCLUDE f") "g", "line 4: 'g' stands outside any block"},
        {"SCOREP_REGION_NAME_BEGIN", "did you mean SCOREP_REGION_NAMES_BEGIN?"},
        {REGIONS("exclude f"), "line 2: 'exclude' is not a keyword; did you mean EXCLUDE?"},
        {REGIONS("EXCLUDE f") REGIONS("g"), "line 5: 'g' needs an EXCLUDE or INCLUDE"},
        {FILES("EXCLUDE MANGLED f"), "line 2: MANGLED is for the names of regions"},
        {REGIONS(FILES("")), "line 2: SCOREP_FILE_NAMES_BEGIN stands inside the block of line 1"},
        {REGIONS("SCOREP_FILE_NAMES_END"), "needs its SCOREP_REGION_NAMES_END first"},
        {REGIONS("EXCLUDE f \\"), "line 2: it ends in a backslash"},
        {REGIONS("EXCLUDE f\xc2\xa0g"), "no-break space"},
    };
    struct error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(filter_parse(cases[i][0], strlen(cases[i][0]), &error));
        if (!strstr(error.message, cases[i][1]))
            fail_msg("case %zu says: %s", i, error.message);
    }
    assert_null(filter_parse("\177ELF\0", 5, &error));
    assert_non_null(strstr(error.message, "not a text file"));
}

static void a_filter_has_at_most_a_million_patterns(void **state)
{
    (void)state;
    struct error error;
    struct buffer text = {0};
    buffer_print(&text, "SCOREP_REGION_NAMES_BEGIN EXCLUDE\n");
    for (int i = 0; i <= 1000000; i++)
        buffer_put(&text, "f\n", 2);
    assert_null(filter_parse(text.data, text.size, &error));
    assert_non_null(strstr(error.message, "line 1000002: there are more than the limit"));
    buffer_free(&text);
}

static void real_filters_leave_out_what_they_list(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"filters/npb-bt.filt", "binvcrhs", "binvcrhs_"},
        {"filters/readex-btmz.filt", "compute_rhs", "compute_rhs_"},
        {"filters/readex-elmer.filt", "crs_creatematrix", "__crsmatrix_MOD_crs_creatematrix"},
        {"filters/readex-minimd.filt", "random(int*)", "_Z6randomPi"},
        {"filters/readex-kripke-gcc.filt", "~BlockLayout()", "_ZN11BlockLayoutD0Ev"},
        {"filters/libwrap-qimage.filter", "QPainter::end()", "_ZN8QPainter3endEv"},
        {"filters/readex-bem4i.filt", "Eigen::SparseMatrix<_Scalar,", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char path[PATH_MAX];
        struct error error;
        sample_path(path, cases[i][0]);
        struct filter *filter = filter_load(path, &error);
        assert_non_null(filter);
        assert_true(filter_excludes(filter, cases[i][1], cases[i][2], NULL));
        assert_false(filter_excludes(filter, "QImage::load()", "_ZN6QImage4loadEv", NULL));
        filter_free(filter);
    }
}

static void the_distance_of_words_counts_edits(void **state)
{
    (void)state;
    assert_int_equal(text_distance("kitten", "sitting"), 3);
    assert_int_equal(text_distance("bandwidht", "Bandwidth"), 1);
    assert_int_equal(text_distance("", "abc"), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules_decide_as_score_p_defines),
        cmocka_unit_test(a_filter_means_the_same_however_it_was_saved),
        cmocka_unit_test(a_wrong_filter_is_refused_with_line_and_cause),
        cmocka_unit_test(a_filter_has_at_most_a_million_patterns),
        cmocka_unit_test(real_filters_leave_out_what_they_list),
        cmocka_unit_test(the_distance_of_words_counts_edits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
