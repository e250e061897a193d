#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "base/map.h"
#include "base/rank_set.h"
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array_through_puts_and_takes),
        cmocka_unit_test(a_varint_has_seven_bits_a_byte_and_a_cut_one_fails),
        cmocka_unit_test(sizes_and_times_take_units),
        cmocka_unit_test(amounts_are_shown_with_three_digits),
        cmocka_unit_test(a_list_of_ranks_is_read_and_written_in_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
