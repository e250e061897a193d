#include "unit.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/analysis.h"
#include "analysis/clocks.h"
#include "analysis/clocks/hull.h"
#include "analysis/clocks/stairs.h"
#include "model/cursor.h"
#include "model/source.h"
#include "model/synth/synth.h"

enum {
    RANKS = 36
};

static bool slow_ranks[RANKS] = {[5] = true};
static const struct rank_set slow = {slow_ranks, RANKS};

static struct trace *open_plan(const struct synth_plan *plan)
{
    struct error error;
    struct trace *trace = synth_open(plan, &error);
    assert_non_null(trace);
    return trace;
}

static struct trace *correct(struct trace *trace, struct clock_summary *summary)
{
    struct error error;
    trace = clocks_correct(trace, NULL, summary, &error);
    assert_non_null(trace);
    return trace;
}

static struct analysis *analyse(const struct trace *trace)
{
    struct error error;
    struct analysis *analysis = analysis_run(trace, &(struct analysis_options){0}, &error);
    assert_non_null(analysis);
    return analysis;
}

/* The most by which two events of `corrected` are further apart, or closer, than in `truth`. All
 * clocks may run fast or slow together, so times are scaled to the length of rank 0. */
static nanoseconds largest_error(const struct trace *corrected, const struct trace *truth)
{
    const struct location *first = &corrected->locations.items[0];
    double scale = (double)truth->locations.items[0].end / (double)(first->end - first->begin);
    double least = INFINITY;
    double most = -INFINITY;
    for (uint32_t id = 0; id < truth->locations.count; id++) {
        struct error error;
        struct cursor *cursors[2] = {cursor_open(corrected, id, &error),
                                     cursor_open(truth, id, &error)};
        nanoseconds now = corrected->locations.items[id].begin;
        assert_true(now >= 0);
        for (const struct event *event; (event = cursor_next(cursors[0]));) {
            const struct event *true_event = cursor_next(cursors[1]);
            assert_int_equal(event->kind, true_event->kind);
            assert_true(event->time - event->duration >= now);
            now = event->time;
            least = fmin(least, scale * (double)now - (double)true_event->time);
            most = fmax(most, scale * (double)now - (double)true_event->time);
        }
        assert_int_equal(now, corrected->locations.items[id].end);
        assert_true(cursor_close(cursors[0], &error) && cursor_close(cursors[1], &error));
    }
    return (nanoseconds)(most - least);
}

static void check_planted_skew(struct synth_plan plan, nanoseconds offset, uint32_t drift_ppm)
{
    struct trace *truth = open_plan(&plan);
    plan.clock_offset = offset;
    plan.clock_drift_ppm = drift_ppm;
    struct clock_summary summary;
    struct trace *corrected = correct(open_plan(&plan), &summary);
    struct analysis *expected = analyse(truth);
    struct analysis *found = analyse(corrected);
    assert_true(summary.violations > 0);
    assert_int_equal(found->clock_violations, 0);
    assert_int_equal(summary.unbounded, 0);
    assert_in_range(largest_error(corrected, truth), 0, 2 * summary.uncertainty);
    assert_in_range(summary.uncertainty, 1, plan.slow_by / 20);
    for (uint32_t rank = 0; rank < plan.ranks; rank++) {
        nanoseconds waiting = expected->ranks[rank].waiting;
        if (waiting > plan.slow_by)
            assert_in_range(found->ranks[rank].waiting, waiting - waiting / 50,
                            waiting + waiting / 50);
    }
    analysis_free(expected);
    analysis_free(found);
    trace_close(corrected);
    trace_close(truth);
}

static void planted_offsets_and_drifts_leave_waits_within_two_percent(void **state)
{
    (void)state;
    struct synth_plan plan = synth_default_plan(SYNTH_HALO3D, RANKS, 200);
    plan.ranks_per_node = 4;
    plan.slow = &slow;
    plan.slow_by = 400 * MICROSECOND;
    check_planted_skew(plan, 3 * MILLISECOND, 0);
    check_planted_skew(plan, 0, 40);
    check_planted_skew(plan, 100 * SECOND, 150);
    plan.pattern = SYNTH_RANDOM;
    check_planted_skew(plan, 50 * MICROSECOND, 500);
}

static void collectives_alone_are_enough_even_if_one_rank_is_always_late(void **state)
{
    (void)state;
    struct synth_plan plan = synth_default_plan(SYNTH_ALLREDUCE, RANKS, 500);
    plan.ranks_per_node = 6;
    plan.slow = &slow;
    plan.slow_by = MILLISECOND;
    struct trace *truth = open_plan(&plan);
    plan.clock_offset = 2 * MILLISECOND;
    plan.clock_drift_ppm = 20;
    struct trace *corrected = correct(open_plan(&plan), NULL);
    assert_in_range(largest_error(corrected, truth), 0, plan.slow_by / 50);
    trace_close(corrected);
    trace_close(truth);
}

static void a_hull_is_the_same_in_any_order(void **state)
{
    (void)state;
    enum {
        POINTS = 300
    };
    struct corner points[POINTS];
    uint64_t random = 5;
    for (size_t i = 0; i < POINTS; i++)
        points[i] = (struct corner){(nanoseconds)(next_random(&random) % 100),
                                    (nanoseconds)(next_random(&random) % 1000)};
    struct hull hulls[2] = {0};
    for (size_t i = 0; i < POINTS; i++) {
        hull_add(&hulls[0], points[i]);
        hull_add(&hulls[1], points[POINTS - 1 - i]);
    }
    assert_in_range(hulls[0].count, 3, 20);
    assert_int_equal(hulls[0].count, hulls[1].count);
    assert_memory_equal(hulls[0].corners, hulls[1].corners, hulls[0].count * sizeof *points);
    for (const struct corner *a = hulls[0].corners; a + 1 < hulls[0].corners + hulls[0].count; a++)
        for (const struct corner *point = points; point < points + POINTS; point++)
            assert_true((point->delay - a->delay) * (a[1].time - a->time) >=
                        (a[1].delay - a->delay) * (point->time - a->time));
    free(hulls[0].corners);
    free(hulls[1].corners);
}

static void a_trace_without_violations_keeps_its_times(void **state)
{
    (void)state;
    struct synth_plan plan = synth_default_plan(SYNTH_HALO3D, RANKS, 20);
    plan.clock_offset = 100;
    struct trace *raw = open_plan(&plan);
    struct clock_summary summary;
    assert_ptr_equal(correct(raw, &summary), raw);
    assert_int_equal(summary.moved, 0);
    assert_true(summary.uncertainty >= 2 * plan.clock_offset);
    trace_close(raw);
}

static void ranks_of_one_node_may_have_clocks_of_their_own(void **state)
{
    (void)state;
    struct synth_plan plan = synth_default_plan(SYNTH_HALO3D, 8, 100);
    plan.ranks_per_node = 1;
    struct trace *truth = open_plan(&plan);
    plan.clock_offset = MILLISECOND;
    struct trace *raw = open_plan(&plan);
    for (size_t rank = 0; rank < raw->ranks.count; rank++)
        raw->ranks.items[rank].node = 0;
    struct clock_summary summary;
    struct trace *corrected = correct(raw, &summary);
    assert_int_equal(summary.clocks, 8);
    assert_in_range(largest_error(corrected, truth), 0, 2 * MICROSECOND);
    trace_close(corrected);
    trace_close(truth);
}

/* A source whose clocks swing about the true time, each node's in its own phase. */
static const struct trace_source *steady_source;

struct swinging_stream {
    void *steady;
    uint32_t node;
};

static nanoseconds swing(uint32_t node, nanoseconds time)
{
    return time + (nanoseconds)(20e3 * (1 + sin((double)time / 3e6 + node)));
}

static void *swinging_open(const struct trace *trace, uint32_t location, struct error *error)
{
    struct swinging_stream *stream = NEW(struct swinging_stream, 1);
    *stream = (struct swinging_stream){steady_source->stream_open(trace, location, error),
                                       trace->ranks.items[location].node};
    return stream;
}

static bool swinging_read(void *state, struct event *events, size_t capacity, size_t *count,
                          struct error *error)
{
    struct swinging_stream *stream = state;
    bool fine = steady_source->stream_read(stream->steady, events, capacity, count, error);
    for (struct event *event = events; event < events + *count; event++) {
        nanoseconds begin = swing(stream->node, event->time - event->duration);
        event->time = swing(stream->node, event->time);
        event->duration = event->time - begin;
    }
    return fine;
}

static void swinging_close(void *state)
{
    steady_source->stream_close(((struct swinging_stream *)state)->steady);
    free(state);
}

static void violations_that_no_line_removes_are_repaired(void **state)
{
    (void)state;
    for (unsigned pattern = 0; pattern < SYNTH_PATTERNS; pattern++) {
        struct synth_plan plan = synth_default_plan(pattern, RANKS, 600);
        plan.ranks_per_node = 6;
        struct trace *truth = open_plan(&plan);
        struct trace *raw = open_plan(&plan);
        steady_source = raw->source;
        struct trace_source source = {swinging_open, swinging_read, NULL, swinging_close,
                                      steady_source->close};
        raw->source = &source;
        for (uint32_t id = 0; id < RANKS; id++) {
            struct location *location = &raw->locations.items[id];
            location->begin = swing(raw->ranks.items[id].node, location->begin);
            location->end = swing(raw->ranks.items[id].node, location->end);
            raw->duration = MAX(raw->duration, location->end);
        }
        struct clock_summary summary;
        struct trace *corrected = correct(raw, &summary);
        struct analysis *analysis = analyse(corrected);
        assert_true(summary.repairs > 0);
        assert_int_equal(analysis->clock_violations, 0);
        assert_in_range(largest_error(corrected, truth), 0, 2 * summary.uncertainty);
        analysis_free(analysis);
        trace_close(corrected);
        trace_close(truth);
    }
}

static void stairs_are_the_highest_of_their_fading_jumps(void **state)
{
    (void)state;
    enum {
        JUMPS = 6000 /* enough to leave memory for the spill */
    };
    static struct step jumps[JUMPS];
    struct stairs stairs = {0};
    struct spill spill;
    uint64_t random = 3;
    spill_open(&spill, NULL);
    for (size_t i = 0; i < JUMPS; i++) {
        nanoseconds time = (nanoseconds)(i * SECOND + next_random(&random) % (3 * SECOND));
        nanoseconds shift = stairs_shift(&stairs, time) + 1 +
                            (nanoseconds)(next_random(&random) % (10 * MICROSECOND));
        jumps[i] = (struct step){time, shift};
        stairs_raise(&stairs, time, time + shift, &spill);
    }
    spill_close(&spill);
    for (unsigned probe = 0; probe < 500; probe++) {
        nanoseconds time = (nanoseconds)(next_random(&random) % (JUMPS * SECOND));
        nanoseconds expected = 0;
        for (const struct step *jump = jumps; jump < jumps + JUMPS; jump++)
            if (jump->time <= time)
                expected = MAX(expected, jump->height - (time / FADE - jump->time / FADE));
        assert_int_equal(stairs_shift(&stairs, time), expected);
    }
    stairs_free(&stairs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(planted_offsets_and_drifts_leave_waits_within_two_percent),
        cmocka_unit_test(collectives_alone_are_enough_even_if_one_rank_is_always_late),
        cmocka_unit_test(a_hull_is_the_same_in_any_order),
        cmocka_unit_test(a_trace_without_violations_keeps_its_times),
        cmocka_unit_test(ranks_of_one_node_may_have_clocks_of_their_own),
        cmocka_unit_test(violations_that_no_line_removes_are_repaired),
        cmocka_unit_test(stairs_are_the_highest_of_their_fading_jumps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
