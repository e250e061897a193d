#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/cursor.h"
#include "model/rtrace/rtrace.h"
#include "model/rtrace/timeline.h"
#include "model/writer.h"
#include "store/settings.h"
#include "unit.h"

enum {
    CALLS = 20000,
    PERIOD = 100,
    LENGTH = 40
};

/* One rank whose outer region holds calls that start every PERIOD and last LENGTH. */
static struct trace *write_and_open(const char *name, enum trace_layout layout)
{
    struct error error;
    struct trace *plan = trace_new("");
    ARRAY_PUSH(plan->nodes, (struct node){.name = "n1"});
    trace_add_rank(plan, 0, 1);
    uint32_t outer =
        trace_add_site(plan, trace_add_region(plan, "main", PARADIGM_USER, ROLE_FUNCTION));
    uint32_t inner =
        trace_add_site(plan, trace_add_region(plan, "work", PARADIGM_USER, ROLE_LOOP));
    char *path = scratch_path(name);
    struct trace_writer *writer = trace_writer_open(path, layout, plan, &error);
    assert_non_null(writer);
    bool put =
        trace_writer_put(writer, 0, &(struct event){.kind = EVENT_ENTER, .site = outer}, &error);
    for (nanoseconds time = PERIOD; time <= CALLS * PERIOD; time += PERIOD)
        put = put &&
              trace_writer_put(writer, 0,
                               &(struct event){.kind = EVENT_ENTER, .time = time, .site = inner},
                               &error) &&
              trace_writer_put(
                  writer, 0,
                  &(struct event){.kind = EVENT_LEAVE, .time = time + LENGTH, .count = 1}, &error);
    assert_true(put && trace_writer_close(writer, &error));
    trace_close(plan);
    struct trace *trace = rtrace_open(path, &error);
    assert_non_null(trace);
    free(path);
    return trace;
}

static const char *name_of(const struct trace *trace, uint32_t site)
{
    return trace->regions.items[trace->sites.items[site].region].name;
}

static void a_seek_finds_the_first_event_from_then_on_and_the_open_regions(void **state)
{
    (void)state;
    for (enum trace_layout layout = LAYOUT_FOLDER; layout <= LAYOUT_FILE; layout++) {
        struct error error;
        struct trace *trace = write_and_open(layout == LAYOUT_FILE ? "file" : "folder", layout);
        assert_int_equal(trace->duration, CALLS * PERIOD + LENGTH);
        struct cursor *cursor = cursor_open(trace, 0, &error);
        uint64_t seed = 5;
        for (int i = 0; i < 200; i++) {
            nanoseconds time = PERIOD + (nanoseconds)(next_random(&seed) % ((CALLS - 1) * PERIOD));
            nanoseconds phase = time % PERIOD;
            bool inside = phase > 0 && phase <= LENGTH;
            assert_true(cursor_seek(cursor, time, &error));
            assert_int_equal(cursor->open_sites.count, 1 + inside);
            assert_string_equal(name_of(trace, cursor->open_sites.items[0]), "main");
            const struct event *event = cursor_next(cursor);
            assert_int_equal(event->time, time - phase + (inside ? LENGTH : phase ? PERIOD : 0));
            assert_string_equal(name_of(trace, event->site), "work");
        }
        assert_true(cursor_seek(cursor, trace->duration + 1, &error));
        assert_null(cursor_next(cursor));
        assert_true(cursor_close(cursor, &error));
        trace_close(trace);
    }
}

static void ticks_follow_straight_lines_between_clock_pairs(void **state)
{
    (void)state;
    /* Eight nanoseconds a tick for 8 s, then ten for 10 s. */
    const struct clock_pair pairs[] = {
        {2000000100, 19 * SECOND}, {100, SECOND}, {1000000100, 9 * SECOND}, {50, 0}};
    struct timeline timeline = {.origin = SECOND};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        ARRAY_PUSH(timeline.knots, pairs[i]);
    timeline_fit(&timeline);
    struct segment cache = {0};
    assert_int_equal(timeline_time(&timeline, &cache, 90), -80);
    assert_int_equal(timeline_time(&timeline, &cache, 500000100), 4 * SECOND);
    assert_int_equal(timeline_time(&timeline, &cache, 1000000101), 8 * SECOND + 10);
    assert_int_equal(timeline_time(&timeline, &cache, 3000000100), 28 * SECOND);
    free(timeline.knots.items);
}

static void settings_keep_any_text_and_are_never_overwritten(void **state)
{
    (void)state;
    static struct settings written = {.max_size = INT64_MAX, .command = "a\\n\nend\rid=3\\r\\"};
    static struct settings read;
    struct error error;
    char *folder = scratch_path("");
    assert_true(settings_create(folder, &written, &error));
    assert_false(settings_create(folder, &read, &error));
    assert_true(settings_load(folder, &read, &error));
    assert_memory_equal(&read, &written, sizeof read);
    free(folder);
}

/* Returns 0, or the errno of the failure. */
static int load_settings(const char *text, struct settings *settings)
{
    struct error error;
    char *folder = scratch_path("");
    char *path = scratch_path(SETTINGS_FILE);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    int failure = settings_load(folder, settings, &error) ? 0 : errno;
    remove(path);
    free(path);
    free(folder);
    return failure;
}

static void settings_mean_the_same_however_they_were_saved(void **state)
{
    (void)state;
    static struct settings settings;
    static const char *const forms[] = {
        "ranktrace trace 1\r\nspool=/a b\r\nid=7\r\nend\r\n",
        "\xef\xbb\xbf\nranktrace trace 1\n\nspool=/a b\n\tid=\t7\nnew=1\nend",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        assert_int_equal(load_settings(forms[i], &settings), 0);
        assert_string_equal(settings.spool, "/a b");
        assert_int_equal(settings.id, 7);
    }
    assert_int_equal(load_settings("", &settings), EAGAIN);
    assert_int_equal(load_settings("ranktrace tr", &settings), EAGAIN);
    assert_int_equal(load_settings("ranktrace trace 1\nid=7\nen", &settings), EAGAIN);
    assert_int_equal(load_settings("ranktrace trace 2\nend\n", &settings), EPROTO);
    assert_int_equal(load_settings("volume=11\nend\n", &settings), EINVAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_seek_finds_the_first_event_from_then_on_and_the_open_regions),
        cmocka_unit_test(ticks_follow_straight_lines_between_clock_pairs),
        cmocka_unit_test(settings_mean_the_same_however_they_were_saved),
        cmocka_unit_test(settings_keep_any_text_and_are_never_overwritten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
