#include "formats/paraver/lanes.h"
#include "unit.h"

enum {
    LANES = 3,
    ROWS = 150000 /* enough to leave memory for the temporary file */
};

/* Row i has the time i / 4, so that many share one, plus up to `disorder`. */
static void check_disorder(uint64_t disorder)
{
    struct lanes lanes;
    struct error error;
    uint64_t seed = 1;
    lanes_open(&lanes, LANES, 2);
    for (int64_t i = 0; i < ROWS; i++) {
        int64_t time = i / 4 + (int64_t)(next_random(&seed) % (disorder + 1));
        LANES_PUT(&lanes, (size_t)i % 2, time, i, INT64_MIN + time);
    }
    assert_true(lanes_finish(&lanes, &error));
    for (size_t lane = 0; lane < LANES; lane++) {
        struct lane_reader reader = lane_read(&lanes, lane);
        struct lane_row before = {.time = -1};
        size_t count = 0;
        for (const struct lane_row *row; (row = lane_peek(&reader)); reader.next++, count++) {
            assert_true(row->time > before.time ||
                        (row->time == before.time && row->field[0] > before.field[0]));
            assert_int_equal(row->field[0] % 2, lane);
            assert_true(row->field[1] == INT64_MIN + row->time);
            before = *row;
        }
        assert_null(lane_peek(&reader));
        assert_int_equal(count, lane < 2 ? ROWS / 2 : 0);
        /* Little disorder must take little memory. */
        assert_true(disorder > 100 || reader.rows.capacity < ROWS / 10);
        lane_reader_close(&reader);
    }
    assert_true(lanes_are_sound(&lanes, &error));
    lanes_close(&lanes);
}

static void rows_come_back_by_time_and_then_as_they_were_put(void **state)
{
    (void)state;
    static const uint64_t disorders[] = {0, 3, 100, 5000, ROWS};
    for (size_t i = 0; i < COUNT_OF(disorders); i++)
        check_disorder(disorders[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_come_back_by_time_and_then_as_they_were_put),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
