#include "unit.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/temporary.h"
#include "model/synth/synth.h"
#include "view/html/html.h"
#include "view/index/build.h"
#include "view/index/course.h"

enum {
    RANKS = 70,
    STEPS = 50
};

/* An open file with the index of a synthetic run. */
static int build_index(void)
{
    struct error error;
    struct synth_plan plan = synth_default_plan(SYNTH_HALO3D, RANKS, STEPS);
    struct trace *trace = synth_open(&plan, &error);
    int file = temporary_open(temporary_folder());
    struct index_builder *builder = index_builder_new(file);
    struct analysis_options options = {.jobs = 3, .observer = index_builder_observer(builder)};
    struct analysis *analysis = analysis_run(trace, &options, &error);
    static const struct findings no_findings;
    static const struct task_graph no_tasks;
    struct breakdown breakdown;
    breakdown_init(&breakdown, analysis->profile, analysis);
    struct index_sources sources = {.name = "halo",
                                    .breakdown = &breakdown,
                                    .findings = &no_findings,
                                    .graph = &no_tasks,
                                    .report = json_pack("{s[]}", "message_sizes"),
                                    .end = trace->duration};
    assert_true(index_builder_finish(builder, &sources, &error));
    json_decref(sources.report);
    breakdown_free(&breakdown);
    analysis_free(analysis);
    index_builder_free(builder);
    trace_close(trace);
    return file;
}

static int open_viewer(void **state)
{
    struct viewer *viewer = *state = NEW(struct viewer, 1);
    viewer_init(viewer, index_open(build_index()), "halo", NULL);
    return !viewer->index;
}

static int close_viewer(void **state)
{
    viewer_free(*state);
    free(*state);
    return 0;
}

static void burst_classes_are_quarters_of_powers_of_two(void **state)
{
    uint64_t seed = 1;
    (void)state;
    for (unsigned i = 0; i < 10000; i++) {
        nanoseconds length = (nanoseconds)(next_random(&seed) >> (24 + i % 40)) + 1;
        assert_int_equal(burst_class(length), (int)(4 * log2((double)length)) + 1);
    }
}

static void a_page_zooms_less_far_rather_than_outgrow_its_limit(void **state)
{
    struct buffer notes[2] = {0};
    struct buffer page = {0};
    struct error error;
    struct progress silent = {0};
    size_t limit = 0;
    for (bool fits = false; !fits; page.size = notes[0].size = 0) {
        limit += 100000;
        fits = html_make(*state, limit, &silent, &page, &notes[0], &error);
        assert_true(fits ? page.size <= limit : strstr(error.message, "--ranks") != NULL);
    }
    long shifts[2];
    for (size_t i = 0; i < 2; i++, page.size = 0, limit += 500000) {
        assert_true(html_make(*state, limit, &silent, &page, &notes[i], &error));
        assert_true(page.size <= limit);
        const char key[] = "\"least_shift\":";
        const char *found = memmem(page.data, page.size, key, strlen(key));
        shifts[i] = strtol(found + strlen(key), NULL, 10);
        buffer_free(&notes[i]);
    }
    assert_true(shifts[1] < shifts[0]);
    buffer_free(&page);
}

/* Each # becomes a number that is likely to be at some edge. */
static struct answer ask_at_random(struct viewer *viewer, uint64_t *seed)
{
    static const char *const forms[] = {"tile?group=lane&merge=#&y=0&shift=#&x=#",
                                        "tile?group=node&merge=0&y=#&shift=#&x=0",
                                        "overlay?group=rank&merge=#&y=0&shift=#&x=#",
                                        "at?lane=#&time=#",
                                        "interval?from=#&to=#&first_lane=#&lanes=#",
                                        "find?regions=#,#&time=#&direction=previous",
                                        "find?regions=#&time=#&direction=next",
                                        "values?metric=#&path=#&below=1",
                                        "matrix?by=rank&merge=#&y=0&x=#"};
    static const char *const numbers[] = {"0",
                                          "0",
                                          "0",
                                          "1",
                                          "2",
                                          "14",
                                          "31",
                                          "54",
                                          "69",
                                          "-1",
                                          "",
                                          "123456",
                                          "4294967295",
                                          "4611686018427387903",
                                          "-4611686018427387903"};
    struct buffer text = {0};
    for (const char *at = forms[next_random(seed) % COUNT_OF(forms)]; *at; at++)
        if (*at == '#')
            buffer_print(&text, "%s", numbers[next_random(seed) % COUNT_OF(numbers)]);
        else
            buffer_print(&text, "%c", *at);
    struct answer answer = viewer_ask(viewer, buffer_text(&text), NULL);
    buffer_free(&text);
    return answer;
}

static void any_request_is_answered_or_refused(void **state)
{
    uint64_t seed = 2;
    unsigned answered = 0;
    for (unsigned i = 0; i < 3000; i++) {
        struct answer answer = ask_at_random(*state, &seed);
        assert_true(answer.status == HTTP_OK || answer.status == HTTP_BAD_REQUEST);
        answered += answer.status == HTTP_OK;
        json_t *document = json_loadb((const char *)answer.body.data, answer.body.size, 0, NULL);
        assert_true(document || strcmp(answer.type, "application/json") != 0);
        json_decref(document);
        buffer_free(&answer.body);
    }
    assert_in_range(answered, 500, 2500);
}

static void a_changed_byte_never_changes_an_answer_unnoticed(void **state)
{
    const struct index *sound = ((struct viewer *)*state)->index;
    int file = build_index();
    uint64_t seed = 3;
    unsigned noticed = 0;
    for (unsigned i = 0; i < 60; i++) {
        uint64_t offset = next_random(&seed) % sound->file.head.size;
        uint8_t byte = 0;
        assert_int_equal(file_read_at(file, &byte, 1, offset), 1);
        assert_true(file_write_at(file, &(uint8_t){byte ^ 0x10}, 1, offset));
        struct viewer viewer;
        viewer_init(&viewer, index_open(dup(file)), "halo", NULL);
        const char request[] = "interval?from=1000000&to=4000000";
        struct answer expected = viewer_ask(*state, request, NULL);
        struct answer answer = viewer.index ? viewer_ask(&viewer, request, NULL)
                                            : (struct answer){.status = HTTP_FAILED};
        noticed += answer.status == HTTP_FAILED;
        if (answer.status != HTTP_FAILED)
            assert_memory_equal(answer.body.data, expected.body.data, expected.body.size);
        buffer_free(&answer.body);
        buffer_free(&expected.body);
        viewer_free(&viewer);
        assert_true(file_write_at(file, &byte, 1, offset));
    }
    assert_true(noticed > 0);
    close(file);
}

static void a_course_spreads_stretches_over_its_columns(void **state)
{
    /* 4,000 ns from 100 make 1,000 columns of 4 ns. */
    static struct course course, other;
    course_init(&course, 100, 4100);
    course_init(&other, 100, 4100);
    assert_true(json_is_null(course_json(&course, 2)));
    course_add(&course, 0, 101);
    course_add(&course, 105, 107);
    course_add(&other, 106, 117);
    course_add(&other, 4096, 9000);
    course_join(&course, &other);
    json_t *answer = course_json(&course, 2);
    json_t *shares = json_object_get(answer, "shares");
    static const int times[1000] = {1, 4, 4, 4, 1, [999] = 4};
    assert_int_equal(json_integer_value(json_object_get(answer, "column_ns")), 4);
    assert_int_equal(json_array_size(shares), 1000);
    for (size_t i = 0; i < 1000; i++)
        assert_int_equal(lround(json_number_value(json_array_get(shares, i)) * 8), times[i]);
    json_decref(answer);
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(burst_classes_are_quarters_of_powers_of_two),
        cmocka_unit_test(a_course_spreads_stretches_over_its_columns),
        cmocka_unit_test(a_page_zooms_less_far_rather_than_outgrow_its_limit),
        cmocka_unit_test(any_request_is_answered_or_refused),
        cmocka_unit_test(a_changed_byte_never_changes_an_answer_unnoticed),
    };
    return cmocka_run_group_tests(tests, open_viewer, close_viewer);
}
