#include "unit.h"

#include <stdlib.h>

#include "model/cursor.h"
#include "model/synth/synth.h"

enum {
    MOST_RANKS = 30,
    STEPS = 40,
    TAGS = 6
};

/* The k-th send of a channel is the k-th receive's. */
struct channel {
    nanoseconds times[2][STEPS];
    unsigned counts[2];
};

struct ledger {
    struct channel channels[MOST_RANKS][MOST_RANKS][TAGS];
    nanoseconds last_arrival[STEPS];
    nanoseconds first_exit[STEPS];
};

static void read_rank(const struct trace *trace, uint32_t rank, struct ledger *ledger)
{
    struct error error;
    struct cursor *cursor = cursor_open(trace, rank, &error);
    nanoseconds now = trace->locations.items[rank].begin;
    unsigned step = 0;
    for (const struct event *event; (event = cursor_next(cursor));) {
        assert_true(event->time >= now);
        now = event->time;
        if (event->kind == EVENT_SEND || event->kind == EVENT_RECV) {
            unsigned end = event->kind == EVENT_RECV;
            struct channel *channel = end ? &ledger->channels[event->partner][rank][event->tag]
                                          : &ledger->channels[rank][event->partner][event->tag];
            channel->times[end][channel->counts[end]++] = now;
        } else if (event->kind == EVENT_COLLECTIVE) {
            ledger->last_arrival[step] = MAX(ledger->last_arrival[step], now - event->duration);
            ledger->first_exit[step] = rank ? MIN(ledger->first_exit[step], now) : now;
            step++;
        }
    }
    assert_int_equal(now, trace->locations.items[rank].end);
    assert_true(cursor_close(cursor, &error));
}

static void check_run(const struct synth_plan *plan)
{
    static const unsigned messages_a_step[SYNTH_PATTERNS] = {
        [SYNTH_HALO3D] = 6, [SYNTH_RING] = 1, [SYNTH_RANDOM] = 1};
    struct error error;
    struct trace *trace = synth_open(plan, &error);
    struct ledger *ledger = NEW(struct ledger, 1);
    for (uint32_t rank = 0; rank < plan->ranks; rank++)
        read_rank(trace, rank, ledger);
    unsigned messages = 0;
    for (size_t i = 0; i < (size_t)MOST_RANKS * MOST_RANKS * TAGS; i++) {
        const struct channel *channel =
            &ledger->channels[i / TAGS / MOST_RANKS][i / TAGS % MOST_RANKS][i % TAGS];
        assert_int_equal(channel->counts[0], channel->counts[1]);
        messages += channel->counts[0];
        for (unsigned k = 0; k < channel->counts[0]; k++)
            assert_true(channel->times[1][k] >= channel->times[0][k] + MICROSECOND);
    }
    assert_int_equal(messages, messages_a_step[plan->pattern] * plan->ranks * STEPS);
    for (unsigned step = 0; step < STEPS && plan->pattern != SYNTH_RING; step++)
        assert_true(ledger->first_exit[step] >= ledger->last_arrival[step] + MICROSECOND);
    free(ledger);
    trace_close(trace);
}

static void nothing_arrives_before_it_is_sent(void **state)
{
    (void)state;
    static const uint32_t sizes[] = {1, 2, 3, 7, 8, 17, 27, MOST_RANKS};
    uint64_t random = 1;
    for (unsigned pattern = 0; pattern < SYNTH_PATTERNS; pattern++) {
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            bool slow[MOST_RANKS];
            for (size_t rank = 0; rank < MOST_RANKS; rank++)
                slow[rank] = next_random(&random) % 6 == 0;
            struct synth_plan plan = synth_default_plan(pattern, sizes[i], STEPS);
            check_run(&plan);
            plan.slow = &(struct rank_set){slow, sizes[i]};
            plan.bytes = next_random(&random) % (4 * MIB);
            check_run(&plan);
        }
    }
}

static void the_grid_is_as_near_to_a_cube_as_can_be(void **state)
{
    (void)state;
    static const uint32_t grids[][3] = {{1, 1, 1}, {7, 1, 1},    {3, 2, 2},
                                        {4, 4, 4}, {10, 10, 10}, {32, 32, 16}};
    for (size_t i = 0; i < COUNT_OF(grids); i++) {
        struct error error;
        struct synth_plan plan =
            synth_default_plan(SYNTH_HALO3D, grids[i][0] * grids[i][1] * grids[i][2], 1);
        struct trace *trace = synth_open(&plan, &error);
        const struct topology *topology = &trace->topologies.items[0];
        for (unsigned axis = 0; axis < 3; axis++) {
            assert_int_equal(topology->dimensions[axis].size, grids[i][axis]);
            assert_int_equal(topology->coordinates[3 * (plan.ranks - 1) + axis],
                             grids[i][axis] - 1);
        }
        trace_close(trace);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_arrives_before_it_is_sent),
        cmocka_unit_test(the_grid_is_as_near_to_a_cube_as_can_be),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
