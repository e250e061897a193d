#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "base/environment.h"
#include "base/map.h"
#include "base/rank_set.h"
#include "base/text.h"
#include "base/units.h"
#include "unit.h"

static void a_map_agrees_with_an_array_through_puts_and_takes(void **state)
{
    (void)state;
    enum {
        KEYS = 500
    };
    uint32_t expected[KEYS];
    memset(expected, 0xff, sizeof expected);
    struct map map = {0};
    uint64_t seed = 1;
    for (uint32_t step = 0; step < 50000; step++) {
        uint64_t key = next_random(&seed) % KEYS;
        assert_int_equal(map_get(&map, key << 40), expected[key]);
        if (next_random(&seed) % 2) {
            map_put(&map, key << 40, expected[key] = step);
        } else {
            assert_int_equal(map_take(&map, key << 40), expected[key]);
            expected[key] = NONE;
        }
    }
    map_free(&map);
}

static void a_varint_has_seven_bits_a_byte_and_a_cut_one_fails(void **state)
{
    (void)state;
    struct buffer out = {0};
    buffer_put_varint(&out, 300);
    buffer_put_signed(&out, -2);
    buffer_put_varint(&out, UINT64_MAX);
    assert_int_equal(out.size, 2 + 1 + 10);
    assert_memory_equal(out.data, "\xac\x02\x03", 3);
    struct scanner in = scanner_over(out.data, out.size - 1);
    assert_int_equal(scanner_varint(&in), 300);
    assert_int_equal(scanner_signed(&in), -2);
    assert_false(in.failed);
    scanner_varint(&in);
    assert_true(in.failed);
    buffer_free(&out);
}

static void sizes_and_times_take_units(void **state)
{
    (void)state;
    struct error error;
    uint64_t bytes;
    nanoseconds time;
    assert_true(units_parse_size("512M", &bytes, &error) && bytes == 512 << 20);
    assert_true(units_parse_size("2GiB", &bytes, &error) && bytes == (uint64_t)2 << 30);
    assert_true(units_parse_size("1.5kB", &bytes, &error) && bytes == 1500);
    assert_true(units_parse_time("1.5ms", &time, &error) && time == 1500000);
    assert_true(units_parse_time("2", &time, &error) && time == 2000000000);
    const char *const wrong[] = {"", "-1", "1X", "nan", "inf", "0x10", "1e30", "M"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        assert_false(units_parse_size(wrong[i], &bytes, &error));
        assert_false(units_parse_time(wrong[i], &time, &error));
    }
    assert_false(units_parse_size("9999999T", &bytes, &error));
    assert_non_null(strstr(error.message, "too large"));
}

static void amounts_are_shown_with_three_digits(void **state)
{
    (void)state;
    assert_string_equal(units_time(999).text, "999 ns");
    assert_string_equal(units_time(999999).text, "1.00 ms");
    assert_string_equal(units_time(3 * 3600 * SECOND).text, "3.00 h");
    assert_string_equal(units_size(1536).text, "1.50 KiB");
    assert_string_equal(units_count(1234567).text, "1,234,567");
}

static void a_list_of_ranks_is_read_and_written_in_runs(void **state)
{
    (void)state;
    struct error error;
    struct rank_set set;
    assert_true(rank_set_parse(&set, "0-2, 8", 10, &error));
    for (uint32_t rank = 0; rank < 12; rank++)
        assert_int_equal(rank_set_has(&set, rank), rank <= 2 || rank == 8);
    rank_set_free(&set);
    const char *const wrong[] = {"", "3-1", "1,", "a", "10", "1-"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(rank_set_parse(&set, wrong[i], 10, &error));
    struct buffer text = {0};
    rank_list_print(&text, (uint32_t[]){0, 1, 2, 8, 10, 11}, 6, 2);
    assert_string_equal(buffer_text(&text), "ranks 0-2,8 and 2 more");
    buffer_free(&text);
}

struct bytes {
    const char *data;
    size_t size;
};

#define BYTES(literal) ((struct bytes){literal, sizeof(literal) - 1})

static void a_text_has_the_same_lines_however_it_was_saved(void **state)
{
    (void)state;
    const struct bytes forms[] = {
        BYTES("x\n\n\xc3\xa9\n"),
        BYTES("x\n\n\xc3\xa9"),
        BYTES("x\r\n\r\n\xc3\xa9\r\n"),
        BYTES("x\r\r\xc3\xa9\r"),
        BYTES("\xef\xbb\xbfx\n\n\xef\xbb\xbf\xc3\xa9\n"),
        BYTES("\xff\xfex\0\r\0\n\0\n\0\xe9\0"),
        BYTES("\xfe\xff\0x\0\n\0\n\0\xe9"),
        BYTES("\xff\xfe\0\0x\0\0\0\n\0\0\0\n\0\0\0\xe9\0\0\0"),
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct text text;
        struct error error;
        assert_true(text_copy(&text, forms[i].data, forms[i].size, &error));
        assert_string_equal(text_line(&text), "x");
        assert_string_equal(text_line(&text), "");
        assert_string_equal(text_line(&text), "\xc3\xa9");
        assert_int_equal(text.line, 3);
        assert_null(text_line(&text));
        text_free(&text);
    }
}

static void what_is_not_text_is_refused_with_the_cause(void **state)
{
    (void)state;
    const struct {
        struct bytes bytes;
        const char *cause;
    } cases[] = {
        {BYTES("one\n\0two"), "byte 4 is zero"},
        {BYTES("x\0y\0"), "if it is UTF-16"},
        {BYTES("\xff\xfe\x2d\x4e\x2d"), "UTF-16, but is damaged or cut at byte 4"},
    };
    struct text text;
    struct error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(text_copy(&text, cases[i].bytes.data, cases[i].bytes.size, &error));
        assert_non_null(strstr(error.message, cases[i].cause));
    }
    assert_false(text_load(&text, "/dev/zero", 1024, &error));
    assert_non_null(strstr(error.message, "larger than the limit of 1.00 KiB"));
}

static void an_error_about_an_endless_word_keeps_its_place_and_its_cause(void **state)
{
    (void)state;
    struct error error;
    error_set(&error, "'%9000s' is unknown", "x");
    error_prefix(&error, "line %d", 7);
    assert_memory_equal(error.message, "line 7: ' ", strlen("line 7: ' "));
    assert_string_equal(strchr(error.message, 'x'), "x' is unknown");
}

static void a_variable_loses_the_line_end_of_its_job_script(void **state)
{
    (void)state;
    setenv("RANKTRACE_TEST_VALUE", " a b\r", 1);
    assert_string_equal(environment_value("RANKTRACE_TEST_VALUE"), "a b");
    setenv("RANKTRACE_TEST_VALUE", "\r", 1);
    assert_null(environment_value("RANKTRACE_TEST_VALUE"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array_through_puts_and_takes),
        cmocka_unit_test(a_varint_has_seven_bits_a_byte_and_a_cut_one_fails),
        cmocka_unit_test(sizes_and_times_take_units),
        cmocka_unit_test(amounts_are_shown_with_three_digits),
        cmocka_unit_test(a_list_of_ranks_is_read_and_written_in_runs),
        cmocka_unit_test(a_text_has_the_same_lines_however_it_was_saved),
        cmocka_unit_test(what_is_not_text_is_refused_with_the_cause),
        cmocka_unit_test(an_error_about_an_endless_word_keeps_its_place_and_its_cause),
        cmocka_unit_test(a_variable_loses_the_line_end_of_its_job_script),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
