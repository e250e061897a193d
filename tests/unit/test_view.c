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

static void sizes_that_an_index_only_claims_are_not_allocated(void **state)
{
    /* A zstd frame that announces 2^30 - 1 bytes, and has one empty block. */
    static const uint8_t boast[] = {0x28, 0xb5, 0x2f, 0xfd, 0xa0, 0xff, 0xff, 0xff, 0x3f, 1, 0, 0};
    int file = temporary_open(temporary_folder());
    struct file_writer writer;
    struct error error;
    file_writer_init(&writer, file);
    struct block blocks[] = {file_put(&writer, boast, sizeof boast),
                             {.offset = sizeof(struct file_head), .size = UINT32_MAX},
                             {.offset = UINT64_MAX, .size = 1 << 30}};
    struct file_head head = {.sections[SECTION_TREE_NODES] = blocks[1]};
    assert_true(file_writer_finish(&writer, &head, &error));
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        struct file_reader reader;
        struct buffer into = {0};
        assert_true(file_reader_init(&reader, file));
        (i ? file_get : file_get_packed)(&reader, blocks[i], &into);
        assert_true(reader.damaged);
        assert_int_equal(into.capacity, 0);
    }
    file_writer_free(&writer);
    assert_null(index_open(file));
    (void)state;
}

enum {
    PATHS = 5,
    PIECES = 6000, /* for a tree of four heights */
    LANES = 9,
    ARROWS = 3000
};

static struct piece random_piece(uint64_t *seed)
{
    uint8_t state = next_random(seed) % (STATE_NOTHING + 1);
    uint64_t bits = next_random(seed) % 40;
    return (struct piece){
        .duration = 1 + (nanoseconds)(next_random(seed) % (1ULL << bits)),
        .path = state == STATE_NOTHING ? NONE : (uint32_t)next_random(seed) % PATHS,
        .cause = state == STATE_WAIT ? (uint32_t)next_random(seed) : NONE,
        .state = state,
        .detail = state == STATE_WORK || state == STATE_WAIT ? (uint8_t)next_random(seed) : 0,
        .enters = next_random(seed) % 2};
}

/* `begins` has those of the pieces, and then the end of the last. */
static void check_sum(struct climber *climber, const struct piece *pieces,
                      const nanoseconds *begins, nanoseconds from, nanoseconds to)
{
    struct total expected[PATHS] = {0};
    struct total found[PATHS] = {0};
    for (size_t i = 0; i < PIECES; i++) {
        nanoseconds time = MIN(begins[i + 1], to) - MAX(begins[i], from);
        if (time <= 0 || pieces[i].path == NONE)
            continue;
        expected[pieces[i].path].time += time;
        expected[pieces[i].path].waiting += pieces[i].state == STATE_WAIT ? time : 0;
        expected[pieces[i].path].visits += pieces[i].enters && begins[i] >= from;
    }
    tree_sum(climber, 0, from, to, found, PATHS);
    assert_memory_equal(found, expected, sizeof found);
}

static void random_pieces_come_back_from_their_tree(void **state)
{
    static struct piece pieces[PIECES];
    static nanoseconds begins[PIECES + 1] = {77};
    uint64_t seed = 4;
    struct file_writer writer;
    struct file_reader reader;
    struct forest forest = {0};
    struct error error;
    file_writer_init(&writer, temporary_open(temporary_folder()));
    struct grower *grower = grower_new(&writer, &forest);
    grower_begin(grower, begins[0]);
    for (size_t i = 0; i < PIECES; i++) {
        pieces[i] = random_piece(&seed);
        begins[i + 1] = begins[i] + pieces[i].duration;
        grower_add(grower, &pieces[i]);
    }
    grower_end(grower);
    assert_true(file_writer_finish(&writer, &(struct file_head){0}, &error));
    assert_true(file_reader_init(&reader, writer.file));
    struct climber climber = {&reader, &forest, {0}};
    for (unsigned round = 0; round < 300; round++) {
        size_t at = next_random(&seed) % PIECES;
        struct quest quest = {.backward = true, .time = begins[at + 1] - 1};
        struct piece found;
        nanoseconds begin;
        assert_true(tree_find(&climber, 0, &quest, &found, &begin));
        assert_true(begin == begins[at] && found.duration == pieces[at].duration);
        assert_true(found.path == pieces[at].path && found.cause == pieces[at].cause);
        assert_true(found.state == pieces[at].state && found.detail == pieces[at].detail);
        check_sum(&climber, pieces, begins, begin + round % 2,
                  begin + 2 + (nanoseconds)(next_random(&seed) % (uint64_t)begins[PIECES]));
    }
    buffer_free(&climber.block);
    grower_free(grower);
    forest_free(&forest);
    close(writer.file);
    file_writer_free(&writer);
    (void)state;
}

static int by_bytes(const void *left, const void *right)
{
    return COMPARE(((const struct arrow *)left)->bytes, ((const struct arrow *)right)->bytes);
}

static void random_arrows_come_back_from_their_quiver(void **state)
{
    static struct arrow arrows[ARROWS];
    uint64_t seed = 5;
    struct file_writer writer;
    struct file_reader reader;
    struct error error;
    struct sheaves sheaves = {0};
    file_writer_init(&writer, temporary_open(temporary_folder()));
    struct binder binder = {.writer = &writer, .lanes = LANES};
    for (size_t i = 0; i < ARROWS; i++) {
        /* Uncorrected clocks let an arrow point back. */
        arrows[i] = (struct arrow){.from = i % 7 ? (uint32_t)next_random(&seed) % LANES : NONE,
                                   .to = (uint32_t)next_random(&seed) % LANES,
                                   .sent = (nanoseconds)(next_random(&seed) >> 24),
                                   .received = (nanoseconds)(next_random(&seed) >> 24),
                                   .bytes = i * i * i,
                                   .waiting = (nanoseconds)(next_random(&seed) >> 40)};
        binder_add(&binder, &arrows[i]);
    }
    binder_finish(&binder, &sheaves);
    struct file_head head = {.sections[SECTION_MESSAGES] = FILE_PUT_ARRAY(&writer, sheaves)};
    assert_true(file_writer_finish(&writer, &head, &error));
    assert_true(file_reader_init(&reader, writer.file));
    struct quiver *quiver = quiver_open(&reader, SECTION_MESSAGES, LANES);
    struct picked_arrows found =
        arrows_pick(quiver, &(struct area){0, LANES, 0, (nanoseconds)1 << 41}, false, ARROWS);
    ARRAY_SORT(found.list, by_bytes);
    assert_int_equal(found.list.count, ARROWS);
    assert_memory_equal(found.list.items, arrows, sizeof arrows);
    free(found.list.items);
    quiver_close(quiver);
    free(sheaves.items);
    binder_free(&binder);
    close(writer.file);
    file_writer_free(&writer);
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
        cmocka_unit_test(sizes_that_an_index_only_claims_are_not_allocated),
        cmocka_unit_test(random_pieces_come_back_from_their_tree),
        cmocka_unit_test(random_arrows_come_back_from_their_quiver),
    };
    return cmocka_run_group_tests(tests, open_viewer, close_viewer);
}
