/* Traces that keep to model/source.h and to nothing else: any event may follow any other, with any
 * numbers. All of the analysis must get through them, and keep the sums that hold by definition.
 */
#include <stdlib.h>
#include <string.h>

#include "analysis/clocks.h"
#include "analysis/findings.h"
#include "analysis/grids.h"
#include "analysis/match/match.h"
#include "analysis/score.h"
#include "analysis/task_use.h"
#include "analysis/threads.h"
#include "analysis/times.h"
#include "formats/foreign_region.h"
#include "model/selection.h"
#include "screenplay.h"
#include "unit.h"

enum {
    SEEDS = 42,
    RANKS = 4,
    THREADS = 2,
    EVENTS = 150, /* of a thread */
    TOTALS = 6
};

static const char *const names[] = {
    "MPI_Init",      "MPI_Finalize", "MPI_Send",       "MPI_Recv",
    "MPI_Waitall",   "MPI_Test",     "MPI_Probe",      "MPI_Sendrecv",
    "MPI_Cancel",    "work",         "Task",           "!$omp parallel",
    "!$omp barrier", "!$omp task",   "!$omp taskwait", "!$omp taskgroup"};

/* Beside one draw of any kind. */
static const uint8_t frequent_kinds[] = {EVENT_ENTER, EVENT_ENTER, EVENT_LEAVE,     EVENT_LEAVE,
                                         EVENT_SEND,  EVENT_RECV,  EVENT_COLLECTIVE};

static uint64_t random_state;
static unsigned collective; /* the trace's only one, so that members agree */

static uint32_t pick(size_t count)
{
    return (uint32_t)(next_random(&random_state) % count);
}

static uint64_t any_number(void)
{
    return pick(8) ? pick(3) : next_random(&random_state) >> pick(3);
}

static nanoseconds any_time(void)
{
    return (nanoseconds)(any_number() & INT64_MAX);
}

static struct event any_event(const struct trace *trace, nanoseconds time)
{
    unsigned kind = pick(3) ? frequent_kinds[pick(COUNT_OF(frequent_kinds))] : pick(EVENT_KINDS);
    if (kind == EVENT_COUNTER || (kind == EVENT_GAP && pick(4)))
        kind = EVENT_OVERHEAD;
    unsigned fields = event_fields(kind);
    struct event event = {.kind = (uint8_t)kind, .time = time, .bytes = any_number()};
    event.operation = (uint8_t)pick(event_operation_count(kind));
    if (kind == EVENT_COLLECTIVE || kind == EVENT_COLLECTIVE_START)
        event.operation = (uint8_t)collective;
    if (kind == EVENT_ENTER)
        event.site = event.region = pick(COUNT_OF(names));
    if (kind == EVENT_LEAVE || kind == EVENT_COLLECTIVE || kind == EVENT_OVERHEAD)
        event.duration = any_time();
    if (fields & FIELD_COMM)
        event.comm = pick(2) ? 0 : pick(trace->comms.count);
    if (fields & FIELD_PEER)
        event.peer = (int32_t)pick(RANKS + 4) + PEER_ROOT;
    if (fields & FIELD_TAG)
        event.tag = pick(4) ? 0 : (int32_t)any_number() - 1;
    if (fields & FIELD_REQUEST)
        event.request = pick(4);
    if (fields & FIELD_RECEIVED)
        event.received = any_number();
    return event;
}

static void add_totals(struct trace *trace, struct location *location)
{
    struct site_total *totals = ARENA_NEW(&trace->arena, struct site_total, TOTALS);
    for (uint32_t i = 0; i < TOTALS; i++)
        totals[i] = (struct site_total){pick(COUNT_OF(names)), pick(i + 1), any_number(),
                                        any_number(),          any_time(),  .open = pick(2)};
    location->totals = totals;
    location->total_count = TOTALS;
    location->paused = any_time();
}

static struct trace *wild_trace(uint64_t seed)
{
    struct trace *trace = screenplay_new(RANKS, THREADS);
    random_state = seed + 1;
    collective = pick(COLLECTIVE_KINDS);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        uint32_t site = screenplay_site(trace, names[i]);
        foreign_region_adopt(&trace->regions.items[site]);
    }
    trace->regions.items[screenplay_site(trace, "Task")].role = ROLE_TASK;
    screenplay_comm(trace, (uint32_t[]){2, NONE, 2, 0}, 4, 0);
    screenplay_comm(trace, (uint32_t[]){3, 1, 0}, 3, 1);
    ARRAY_PUSH(trace->nodes, (struct node){.name = "other"});
    nanoseconds step = seed % 2 ? LATEST_TIME / EVENTS / 4 : 3;
    for (uint32_t id = 0; id < RANKS * THREADS; id++) {
        nanoseconds time = pick(2) * (step * EVENTS * 2);
        for (unsigned i = pick(8) ? 0 : EVENTS; i < EVENTS; i++)
            screenplay_put(trace, id, any_event(trace, time += pick(3) * step));
        if (!pick(4))
            add_totals(trace, &trace->locations.items[id]);
    }
    for (struct rank *rank = trace->ranks.items; rank < trace->ranks.items + RANKS; rank++) {
        rank->node = pick(2);
        rank->finalized = pick(2);
        rank->limit = pick(LIMIT_KEPT_LAST + 1);
        rank->news = any_time();
    }
    return trace;
}

static struct analysis *analyse(const struct trace *trace, uint32_t jobs)
{
    struct error error;
    struct analysis *analysis =
        analysis_run(trace, &(struct analysis_options){.jobs = jobs, .round_calls = 200}, &error);
    assert_non_null(analysis);
    return analysis;
}

static void check_tasks(const struct task_graph *graph, const struct task_use *use)
{
    assert_true(graph->critical_length >= 0 && graph->critical_length <= use->all.time);
    assert_true(use->all.delay.total >= 0 && use->idle_while_ready >= 0);
    for (size_t i = 0; i < graph->tasks.count; i++)
        assert_true(graph->tasks.items[i].ready <= graph->tasks.items[i].begin);
}

static void study(const struct trace *trace, const struct analysis *analysis)
{
    struct error error;
    struct task_graph graph;
    struct task_use use;
    struct components components;
    struct breakdown breakdown;
    struct findings findings;
    struct score score;
    struct grids grids;
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        const struct rank_summary *summary = &analysis->ranks[rank];
        assert_true(summary->useful >= 0 && summary->waiting >= 0 && summary->caused >= 0);
    }
    assert_true(analysis->critical_path_length >= 0);
    assert_true(analysis->efficiency.parallel >= 0 && analysis->efficiency.parallel <= 1);
    assert_true(task_graph_build(&graph, trace, &error));
    task_use_measure(&use, &graph, trace, NULL);
    check_tasks(&graph, &use);
    components_find(&components, trace, NULL);
    breakdown_init(&breakdown, analysis->profile, analysis);
    struct thread_use threads = thread_use_measure(&breakdown, &components.shown);
    assert_true(threads.parallel >= 0 && threads.parallel <= 1);
    breakdown.tasks = &use;
    findings_make(&findings, &breakdown, &components);
    score_make(&score, analysis->profile, NULL);
    grids_find(&grids, trace, analysis);
    grids_free(&grids);
    score_free(&score);
    findings_free(&findings);
    breakdown_free(&breakdown);
    components_free(&components);
    task_use_free(&use);
    task_graph_free(&graph);
}

static void any_events_give_a_result_that_adds_up(void **state)
{
    (void)state;
    struct error error;
    uint64_t matched = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct trace *trace = wild_trace(seed);
        if (seed % 3)
            trace = clocks_correct(trace, NULL, NULL, &error);
        assert_non_null(trace);
        if (seed % 5 == 0)
            trace = selection_open(trace, &(struct selection){.from = trace->duration / 3,
                                                              .to = trace->duration / 3 * 2 + 1});
        struct analysis *analysis = analyse(trace, 1);
        if (seed % 7 == 0) {
            struct analysis *shared = analyse(trace, 2);
            assert_same_analysis(analysis, shared);
            analysis_free(shared);
        }
        matched += analysis->messages.matched;
        study(trace, analysis);
        analysis_free(analysis);
        trace_close(trace);
    }
    assert_true(matched > SEEDS);
}

static void a_node_whose_clock_stands_at_1970_is_brought_back(void **state)
{
    (void)state;
    const nanoseconds years = 56 * (365 * 86400 * SECOND);
    struct trace *trace = screenplay_new(8, 1);
    ARRAY_PUSH(trace->nodes, (struct node){.name = "right"});
    for (uint32_t rank = 0; rank < 8; rank++) {
        trace->ranks.items[rank].node = rank > 0;
        for (nanoseconds time = rank ? years : 0, end = time + 10000; time < end; time += 1000)
            CALL(trace, rank, "MPI_Barrier", time, time + 10, BARRIER);
    }
    struct error error;
    trace = clocks_correct(trace, NULL, NULL, &error);
    assert_in_range(trace->duration, 9010, 9020);
    trace_close(trace);
}

static void a_trace_of_a_century_is_refused(void **state)
{
    (void)state;
    struct trace *trace = screenplay_new(1, 1);
    struct error error;
    CALL(trace, 0, "work", 0, 100 * (365 * 86400 * SECOND));
    assert_null(analysis_run(trace, &(struct analysis_options){0}, &error));
    assert_non_null(strstr(error.message, "more than 73 years"));
    trace_close(trace);
}

/* Five ranks wait 70 years for one. */
static void a_sum_over_ranks_stops_at_the_largest_time(void **state)
{
    (void)state;
    const nanoseconds years = 70 * (365 * 86400 * SECOND);
    struct trace *trace = screenplay_new(6, 1);
    for (uint32_t rank = 0; rank < 6; rank++)
        CALL(trace, rank, "MPI_Barrier", rank ? 0 : years, years, BARRIER);
    for (uint32_t jobs = 1; jobs <= 2; jobs++) {
        struct analysis *analysis = analyse(trace, jobs);
        assert_int_equal(analysis->ranks[1].waiting, years);
        assert_int_equal(analysis->ranks[0].caused, INT64_MAX);
        analysis_free(analysis);
    }
    trace_close(trace);
}

static bool count_round(void *rounds, nanoseconds horizon, bool last)
{
    (void)last;
    *(unsigned *)rounds += horizon != INT64_MAX;
    return true;
}

/* Their sends share a request, and none completes. */
static void a_call_that_is_never_left_is_not_read_in_one_round(void **state)
{
    (void)state;
    enum {
        SENDS = 100000
    };
    for (int nested = 0; nested < 2; nested++) {
        struct trace *trace = screenplay_new(1, 1);
        screenplay_put(trace, 0, (struct event){.site = screenplay_site(trace, "MPI_Waitall")});
        for (nanoseconds time = 0; time < SENDS; time++)
            if (nested)
                CALL(trace, 0, "MPI_Isend", time, time, ISEND(0, 0, 8, 1));
            else
                screenplay_put(trace, 0, (struct event){.kind = EVENT_SEND, .time = time});
        unsigned rounds = 0;
        struct match_observer observer = {.context = &rounds, .round = count_round};
        struct message_counts counts;
        struct error error;
        assert_true(match_trace(trace, NULL, &observer, &counts, &error));
        assert_int_equal(counts.unmatched_sends, SENDS);
        assert_true(rounds > 1);
        trace_close(trace);
    }
}

static void a_deep_stack_has_a_call_path_for_each_level(void **state)
{
    (void)state;
    enum {
        DEPTH = 4000
    };
    struct trace *trace = screenplay_new(RANKS, 1);
    uint32_t site = screenplay_site(trace, "!$omp parallel");
    foreign_region_adopt(&trace->regions.items[site]);
    for (nanoseconds time = 0; time < DEPTH; time++)
        screenplay_put(trace, 0, (struct event){.time = time, .site = site, .region = site});
    struct analysis *analysis = analyse(trace, 1);
    assert_int_equal(analysis->profile->paths.count, DEPTH);
    assert_int_equal(analysis->critical_path_length, DEPTH - 1);
    study(trace, analysis);
    analysis_free(analysis);
    trace_close(trace);
}

static void a_grid_holds_only_what_lies_within_it(void **state)
{
    (void)state;
    static const struct dimension sizes[] = {
        {"x", 0, false}, {"x", UINT32_MAX, false}, {"x", INT32_MAX, true}};
    static const int32_t points[] = {INT32_MAX - 1, INT32_MAX};
    struct trace *trace = screenplay_new(2, 1);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        ARRAY_PUSH(trace->topologies,
                   (struct topology){"line", 0, &sizes[i], 1, .coordinates = points});
    struct grids grids;
    grids_find(&grids, trace, NULL);
    assert_int_equal(grids.list.count, 3); /* with the two that every input has */
    assert_int_equal(*grid_point(grids.list.items, 0), INT32_MAX - 1);
    assert_null(grid_point(grids.list.items, 1));
    grids_free(&grids);
    trace_close(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_events_give_a_result_that_adds_up),
        cmocka_unit_test(a_node_whose_clock_stands_at_1970_is_brought_back),
        cmocka_unit_test(a_trace_of_a_century_is_refused),
        cmocka_unit_test(a_sum_over_ranks_stops_at_the_largest_time),
        cmocka_unit_test(a_call_that_is_never_left_is_not_read_in_one_round),
        cmocka_unit_test(a_deep_stack_has_a_call_path_for_each_level),
        cmocka_unit_test(a_grid_holds_only_what_lies_within_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
