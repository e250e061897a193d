/* Small runs whose answers are worked out by hand from the definitions in docs/analysis.md. */
#include "analysis/breakdown.h"
#include "screenplay.h"
#include "unit.h"

static struct analysis *result;

/* The answer must not depend on workers or rounds, so every case is run in two ways. */
static void analyse(struct trace *trace)
{
    struct error error;
    analysis_free(result);
    result = analysis_run(trace, &(struct analysis_options){0}, &error);
    struct analysis *other =
        analysis_run(trace, &(struct analysis_options){.jobs = 3, .round_calls = 1}, &error);
    trace_close(trace);
    assert_non_null(result);
    assert_non_null(other);
    assert_same_analysis(result, other);
    analysis_free(other);
}

#define assert_near(value, expected, margin)                                                      \
    assert_float_equal((float)(value), (float)(expected), (float)(margin))
#define EXPECT(metric, region, location, expected)                                                \
    assert_near(value_at(result, METRIC_##metric, region, location), expected, 0.01)
#define EXPECT_TOTAL(metric, expected)                                                            \
    assert_near(profile_total(result->profile, METRIC_##metric) * 1e9, expected, 0.01)

static struct trace *begin(uint32_t ranks)
{
    struct trace *trace = screenplay_new(ranks, 1);
    for (uint32_t rank = 0; rank < ranks; rank++)
        CALL(trace, rank, "MPI_Init", 0, 10);
    return trace;
}

/* Three ranks enter a collective at 20, 50 and 30, and leave at 60, 70 and 65. */
static void meet(const char *name, enum collective operation, int32_t root)
{
    static const nanoseconds times[3][2] = {{20, 60}, {50, 70}, {30, 65}};
    struct trace *trace = begin(3);
    for (uint32_t rank = 0; rank < 3; rank++)
        CALL(trace, rank, name, times[rank][0], times[rank][1],
             COLLECTIVE((uint8_t)operation, root, 8, 8));
    analyse(trace);
}

static void each_collective_has_its_kind_of_wait(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        enum collective operation;
        int32_t root;
        enum wait_kind kind;
        double waits[3];
    } cases[] = {
        {"MPI_Barrier", COLLECTIVE_BARRIER, PEER_NONE, WAIT_BARRIER, {30, 0, 20}},
        {"MPI_Allreduce", COLLECTIVE_ALLREDUCE, PEER_NONE, WAIT_NXN, {30, 0, 20}},
        {"MPI_Alltoallv", COLLECTIVE_ALLTOALLV, PEER_NONE, WAIT_ALLTOALLV, {30, 0, 20}},
        {"MPI_Win_fence", COLLECTIVE_FENCE, PEER_NONE, WAIT_FENCE, {30, 0, 20}},
        {"MPI_Bcast", COLLECTIVE_BCAST, 2, WAIT_LATE_BROADCAST, {10, 0, 0}},
        {"MPI_Reduce", COLLECTIVE_REDUCE, 2, WAIT_EARLY_REDUCE, {0, 0, 20}},
        {"MPI_Scan", COLLECTIVE_SCAN, PEER_NONE, WAIT_EARLY_SCAN, {0, 0, 20}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        meet(cases[i].name, cases[i].operation, cases[i].root);
        for (uint32_t rank = 0; rank < 3; rank++) {
            enum standard_metric metric = wait_definitions[cases[i].kind].metric;
            assert_near(value_at(result, metric, cases[i].name, rank), cases[i].waits[rank], 0.01);
            assert_int_equal(result->ranks[rank].waiting, cases[i].waits[rank]);
        }
    }
}

static void a_barrier_completes_after_the_first_rank_leaves(void **state)
{
    (void)state;
    meet("MPI_Barrier", COLLECTIVE_BARRIER, PEER_NONE);
    EXPECT(BARRIER_COMPLETION, "MPI_Barrier", 1, 10);
    EXPECT(BARRIER_COMPLETION, "MPI_Barrier", 2, 5);
    EXPECT(MPI_BARRIER, "MPI_Barrier", 0, 40);
    EXPECT(TIME, "MPI_Barrier", 0, 40);
    EXPECT(DELAY_BARRIER_SHORT, "main, before MPI_Barrier at app.c:2", 1, 50);
    assert_int_equal(result->worst_waits.count, 1);
    const struct worst_wait *worst = result->worst_waits.items;
    assert_true(worst->instances == 2 && worst->location == 0 && worst->time == 20 &&
                worst->duration == 30 && worst->cause_location == 1);
    assert_string_equal(profile_path_name(result->profile, worst->cause_path), "MPI_Barrier");
    assert_int_equal(result->ranks[1].caused, 50);
}

static void across_an_intercommunicator_ranks_wait_for_the_other_group(void **state)
{
    (void)state;
    struct trace *trace = begin(3);
    uint32_t comm = screenplay_comm(trace, (uint32_t[]){0, 1, 2}, 3, 1);
    static const nanoseconds enters[] = {20, 50, 30};
    for (uint32_t rank = 0; rank < 3; rank++)
        CALL(trace, rank, "MPI_Barrier", enters[rank], rank ? 60 : 35,
             JOINT(EVENT_COLLECTIVE, COLLECTIVE_BARRIER, comm, PEER_NONE, 0, 0, 0));
    analyse(trace);
    EXPECT(BARRIER_WAIT, "MPI_Barrier", 0, 10);
    EXPECT(BARRIER_WAIT, "MPI_Barrier", 2, 20);
    assert_int_equal(result->clock_violations, 0);
}

static void a_waitall_counts_its_longest_wait_once(void **state)
{
    (void)state;
    struct trace *trace = begin(4);
    CALL(trace, 0, "MPI_Startall", 10, 20, POST(1, 0, 1), POST(2, 0, 2), ISEND(3, 0, 4096, 3));
    CALL(trace, 0, "MPI_Waitall", 20, 100, IRECV(1, 0, 8, 1), IRECV(2, 0, 0, 2), SENT(3));
    CALL(trace, 1, "MPI_Send", 50, 55, SEND(0, 0, 8));
    CALL(trace, 2, "MPI_Send", 70, 75, SEND(0, 0, 0));
    CALL(trace, 3, "MPI_Recv", 90, 100, RECV(0, 0, 4096));
    analyse(trace);
    EXPECT(LATE_SENDER, "MPI_Waitall", 0, 50);
    EXPECT_TOTAL(LATE_RECEIVER, 0);
    EXPECT(COMMS_RECV, "MPI_Waitall", 0, 1);
    EXPECT(SYNCS_RECV, "MPI_Waitall", 0, 1);
    EXPECT(BYTES, "MPI_Startall", 0, 4096);
    const struct pair pairs[] = {{0, 3, 1, 4096, 0}, {1, 0, 1, 8, 0}, {2, 0, 1, 0, 50}};
    assert_int_equal(result->pairs.count, 3);
    assert_memory_equal(result->pairs.items, pairs, sizeof pairs);
    assert_true(result->sizes[0].count == 1 && result->sizes[4].count == 1 &&
                result->sizes[13].bytes == 4096);
}

static void only_calls_that_can_block_wait(void **state)
{
    (void)state;
    struct trace *trace = begin(2);
    CALL(trace, 0, "MPI_Ssend", 10, 50, SEND(1, 0, 8));
    CALL(trace, 0, "MPI_Bsend", 50, 70, SEND(1, 0, 8));
    CALL(trace, 0, "MPI_Send", 95, 96, SEND(1, 0, 8));
    CALL(trace, 1, "MPI_Recv", 40, 50, RECV(0, 0, 8));
    CALL(trace, 1, "MPI_Recv", 60, 70, RECV(0, 0, 8));
    CALL(trace, 1, "MPI_Irecv", 80, 81, POST(0, 0, 1));
    CALL(trace, 1, "MPI_Test", 90, 100, IRECV(0, 0, 8, 1));
    analyse(trace);
    EXPECT(LATE_RECEIVER, "MPI_Ssend", 0, 30);
    EXPECT_TOTAL(LATE_RECEIVER, 30);
    EXPECT_TOTAL(LATE_SENDER, 0);
}

static void receiving_an_older_message_later_is_the_wrong_order(void **state)
{
    (void)state;
    struct trace *trace = begin(3);
    CALL(trace, 1, "MPI_Send", 10, 11, SEND(0, 1, 8));
    CALL(trace, 2, "MPI_Send", 40, 41, SEND(0, 0, 8));
    CALL(trace, 2, "MPI_Send", 60, 61, SEND(0, 1, 8));
    CALL(trace, 2, "MPI_Send", 75, 76, SEND(0, 2, 8));
    CALL(trace, 0, "MPI_Recv", 20, 45, RECV(2, 0, 8));
    CALL(trace, 0, "MPI_Recv", 50, 51, RECV(1, 1, 8));
    CALL(trace, 0, "MPI_Recv", 70, 80, RECV(2, 2, 8));
    CALL(trace, 0, "MPI_Recv", 81, 82, RECV(2, 1, 8));
    analyse(trace);
    EXPECT_TOTAL(WRONG_ORDER_DIFFERENT, 20);
    EXPECT_TOTAL(WRONG_ORDER_SAME, 5);
    EXPECT_TOTAL(WRONG_ORDER, 25);
    EXPECT_TOTAL(LATE_SENDER, 25);
}

static void probes_and_nonblocking_collectives_have_waits_of_their_own(void **state)
{
    (void)state;
    struct trace *trace = begin(2);
    const struct event start =
        JOINT(EVENT_COLLECTIVE_START, COLLECTIVE_ALLREDUCE, 0, PEER_NONE, 8, 8, 9);
    const struct event done =
        JOINT(EVENT_COLLECTIVE_DONE, COLLECTIVE_ALLREDUCE, 0, PEER_NONE, 8, 8, 9);
    CALL(trace, 0, "MPI_Probe", 10, 42, PROBE(1, 0, 8));
    CALL(trace, 0, "MPI_Recv", 42, 44, RECV(1, 0, 8));
    CALL(trace, 0, "MPI_Iallreduce", 45, 46, start);
    CALL(trace, 0, "MPI_Irecv", 46, 47, POST(1, 0, 10));
    CALL(trace, 0, "MPI_Waitall", 50, 100, done, IRECV(1, 0, 8, 10));
    CALL(trace, 1, "MPI_Send", 40, 41, SEND(0, 0, 8));
    CALL(trace, 1, "MPI_Send", 60, 61, SEND(0, 0, 8));
    CALL(trace, 1, "MPI_Iallreduce", 90, 91, start);
    CALL(trace, 1, "MPI_Wait", 95, 101, done);
    analyse(trace);
    EXPECT(PROBE_WAIT, "MPI_Probe", 0, 30);
    EXPECT(LATE_SENDER, "MPI_Waitall", 0, 10);
    EXPECT(NONBLOCKING_WAIT, "MPI_Waitall", 0, 30);
    assert_int_equal(result->ranks[0].waiting, 70);
    EXPECT_TOTAL(DELAY_OTHER, 60);
}

/* Rank 0 works 100 longer than the others, and then a message goes from 0 to 1 to 2 to 3. */
static struct trace *chain(void)
{
    struct trace *trace = begin(4);
    for (uint32_t rank = 0; rank < 4; rank++) {
        CALL(trace, rank, "solve", 10, rank ? 30 : 130);
        if (rank)
            CALL(trace, rank, "MPI_Recv", 30, 130, RECV((int32_t)rank - 1, 0, 8));
        if (rank < 3)
            CALL(trace, rank, "MPI_Send", 130, 131, SEND((int32_t)rank + 1, 0, 8));
        CALL(trace, rank, "MPI_Finalize", rank < 3 ? 131 : 140, 150);
    }
    return trace;
}

static void a_delay_passed_along_a_chain_is_charged_to_its_origin(void **state)
{
    (void)state;
    analyse(chain());
    EXPECT_TOTAL(LATE_SENDER, 300);
    EXPECT(DELAY_LATE_SENDER_SHORT, "solve", 0, 100);
    EXPECT(DELAY_LATE_SENDER_LONG, "solve", 0, 200);
    EXPECT_TOTAL(DELAY, 300);
    EXPECT_TOTAL(FINALIZE_WAIT, 3 * 9);
    const struct waited_for expected[] = {{0, 3, 9},   {1, 0, 100}, {1, 3, 9},
                                          {2, 1, 100}, {2, 3, 9},   {3, 2, 100}};
    assert_int_equal(result->waited_for.count, COUNT_OF(expected));
    assert_memory_equal(result->waited_for.items, expected, sizeof expected);
}

/* Rank 0 is 100 late once. Rank 1 waits for it, and so makes rank 2 wait a step later. */
static void a_delay_passes_through_the_wait_in_a_sendrecv(void **state)
{
    (void)state;
    struct trace *trace = begin(3);
    CALL(trace, 0, "MPI_Send", 120, 121, SEND(1, 0, 8));
    CALL(trace, 1, "MPI_Sendrecv", 20, 120, SEND(2, 0, 8), RECV(0, 0, 8));
    CALL(trace, 1, "MPI_Send", 120, 121, SEND(2, 0, 8));
    CALL(trace, 2, "MPI_Recv", 19, 20, RECV(1, 0, 8));
    CALL(trace, 2, "MPI_Recv", 20, 121, RECV(1, 0, 8));
    analyse(trace);
    EXPECT(DELAY_LATE_SENDER_SHORT, "main, before MPI_Send at app.c:2", 0, 100);
    EXPECT(DELAY_LATE_SENDER_LONG, "main, before MPI_Send at app.c:2", 0, 100);
    EXPECT(DELAY, "MPI_Sendrecv", 1, 0);
}

static void the_critical_path_follows_the_waits_back(void **state)
{
    (void)state;
    analyse(chain());
    assert_int_equal(result->critical_path_length, 140);
    EXPECT(CRITICAL_PATH, "MPI_Init", 0, 10);
    EXPECT(CRITICAL_PATH, "solve", 0, 120);
    EXPECT(CRITICAL_PATH, "main, before MPI_Finalize at app.c:4", 3, 10);
    EXPECT(CRITICAL_IMBALANCE, "solve", 0, 120 - (120 + 3 * 20) / 4.0);
}

static void efficiencies_cover_the_time_between_init_and_finalize(void **state)
{
    (void)state;
    analyse(chain());
    const struct efficiency *pop = &result->efficiency;
    assert_true(pop->begin == 10 && pop->end == 140 && pop->after_init && pop->before_finalize);
    assert_int_equal(result->ranks[3].useful, 30);
    assert_near(pop->load_balance, (120 + 20 + 20 + 30) / 4.0 / 120, 1e-6);
    assert_near(pop->communication, 120 / 130.0, 1e-6);
    assert_near(pop->parallel, 190 / 4.0 / 130, 1e-6);
    assert_near(result->efficiency_whole.communication, 120 / 150.0, 1e-6);
}

/* Score-P 3 puts it around all that follows the start of MPI_Init. */
static void a_region_around_the_whole_program_is_no_mpi_call(void **state)
{
    (void)state;
    struct trace *trace = screenplay_new(1, 1);
    uint32_t site = screenplay_site(trace, "PARALLEL");
    trace->regions.items[site].paradigm = PARADIGM_MPI;
    screenplay_put(trace, 0, (struct event){.kind = EVENT_ENTER, .site = site});
    CALL(trace, 0, "MPI_Init", 0, 10);
    CALL(trace, 0, "MPI_Finalize", 90, 100);
    analyse(trace);
    EXPECT_TOTAL(MPI, 20);
    assert_int_equal(result->ranks[0].useful, 80);
    assert_true(result->efficiency.after_init);
}

static void a_profile_s_efficiency_is_that_of_the_ranks_that_were_kept(void **state)
{
    (void)state;
    struct trace *trace = screenplay_new(3, 1);
    trace->ranks.items[2].unselected = true;
    CALL(trace, 0, "solve", 0, 100);
    CALL(trace, 1, "solve", 0, 50);
    analyse(trace);
    struct components components;
    struct breakdown breakdown;
    components_find(&components, result->profile->definitions, NULL);
    breakdown_init(&breakdown, result->profile, NULL);
    assert_near(breakdown_efficiency(&breakdown, &components.shown).load_balance, 0.75, 1e-6);
    breakdown_free(&breakdown);
    components_free(&components);
}

static void computation_in_an_unknown_function_is_titled_as_code(void **state)
{
    (void)state;
    struct trace *trace = begin(1);
    CALL(trace, 0, "MPI_Finalize", 20, 30);
    trace->sites.items[screenplay_site(trace, "MPI_Finalize")].function = "";
    analyse(trace);
    struct breakdown breakdown;
    breakdown_init(&breakdown, result->profile, result);
    assert_string_equal(place_title(&breakdown, 2), "code before MPI_Finalize at app.c:2");
    breakdown_free(&breakdown);
}

static void waits_between_components_are_exact(void **state)
{
    (void)state;
    struct trace *trace = chain();
    struct error error;
    struct analysis_options options = {
        .jobs = 2, .component_of = (uint32_t[]){0, 0, 1, 1}, .component_count = 2};
    struct analysis *analysis = analysis_run(trace, &options, &error);
    const nanoseconds expected[] = {100, 18, 100, 109};
    assert_memory_equal(analysis->component_waits, expected, sizeof expected);
    analysis_free(analysis);
    trace_close(trace);
}

static void polls_and_overhead_are_kept_apart_from_computation(void **state)
{
    (void)state;
    struct trace *trace = begin(2);
    uint32_t site = screenplay_site(trace, "MPI_Test");
    screenplay_put(trace, 0, (struct event){.kind = EVENT_ENTER, .time = 20, .site = site});
    screenplay_put(
        trace, 0,
        (struct event){
            .kind = EVENT_LEAVE, .time = 120, .site = site, .count = 7, .duration = 35});
    screenplay_put(trace, 0, (struct event){.kind = EVENT_OVERHEAD, .time = 125, .duration = 40});
    CALL(trace, 0, "MPI_Send", 170, 171, SEND(1, 0, 8));
    CALL(trace, 1, "MPI_Recv", 10, 175, RECV(0, 0, 8));
    analyse(trace);
    EXPECT(VISITS, "MPI_Test", 0, 7);
    EXPECT(MPI, "MPI_Test", 0, 35);
    EXPECT(COMPUTATION, "main, before MPI_Test at app.c:2", 0, 75);
    EXPECT(TIME, "main, before MPI_Send at app.c:3", 0, 10);
    EXPECT(OVERHEAD, "recorder overhead", 0, 40);
    EXPECT(EXECUTION, "recorder overhead", 0, 0);
    EXPECT(DELAY, "recorder overhead", 0, 40);
    assert_int_equal(result->ranks[0].useful, 85);
    assert_int_equal(result->ranks[0].calls, 9);
}

static void dead_and_missing_ranks_cost_only_themselves(void **state)
{
    (void)state;
    struct trace *trace = screenplay_new(3, 1);
    trace->ranks.items[2].fate = RANK_MISSING;
    CALL(trace, 0, "MPI_Barrier", 10, 50, BARRIER);
    CALL(trace, 1, "MPI_Barrier", 40, 50, BARRIER);
    CALL(trace, 0, "MPI_Recv", 50, 60, RECV(2, 7, 16));
    CALL(trace, 1, "MPI_Send", 55, 56, SEND(0, 3, 8));
    screenplay_put(trace, 0,
                   (struct event){.kind = EVENT_ENTER,
                                  .time = 70,
                                  .site = screenplay_site(trace, "MPI_Ssend")});
    trace->locations.items[0].end = 500;
    analyse(trace);
    EXPECT(BARRIER_WAIT, "MPI_Barrier", 0, 30);
    EXPECT(TIME, "MPI_Ssend", 0, 430);
    EXPECT(VISITS, "MPI_Ssend", 0, 0);
    assert_int_equal(result->messages.unmatched_collectives, 2);
    assert_int_equal(result->unmatched.count, 2);
    const struct unmatched_message *listed = result->unmatched.items;
    assert_true(listed[0].is_send && listed[0].location == 1 && listed[0].partner == 0 &&
                listed[0].tag == 3);
    assert_true(!listed[1].is_send && listed[1].partner == 2 && listed[1].bytes == 16);
    assert_string_equal(profile_path_name(result->profile, listed[1].path), "MPI_Recv");
    assert_int_equal(result->critical_path_length, 500 - 40);
}

static void totals_supply_what_the_events_lack(void **state)
{
    (void)state;
    struct trace *trace = begin(1);
    CALL(trace, 0, "MPI_Send", 20, 25, SEND(0, 0, 8));
    const struct site_total totals[] = {
        {0, .calls = 1, .time = 10},
        {1, .calls = 50, .time = 300},
        {screenplay_site(trace, "MPI_Finalize"), .calls = 1, .time = 40}};
    struct location *location = trace->locations.items;
    location->totals = totals;
    location->total_count = COUNT_OF(totals);
    location->messages = (struct message_totals){50, 49, 400};
    trace->ranks.items[0].limit = LIMIT_COUNTS;
    trace->ranks.items[0].news = 1000;
    analyse(trace);
    EXPECT(VISITS, "MPI_Send", 0, 50);
    EXPECT(TIME, "MPI_Send", 0, 300);
    EXPECT_TOTAL(TIME, 1000);
    assert_true(result->messages.sent == 50 && result->messages.received == 49 &&
                result->messages.bytes == 400);
    assert_int_equal(result->ranks[0].useful, 650);
    assert_true(result->efficiency.begin == 10 && result->efficiency.end == 960);
}

static void a_wait_stays_inside_its_call_when_clocks_are_wrong(void **state)
{
    (void)state;
    struct trace *trace = begin(2);
    struct error error;
    CALL(trace, 0, "MPI_Recv", 20, 30, RECV(1, 0, 8));
    CALL(trace, 1, "MPI_Send", 39, 40, SEND(0, 0, 8));
    struct analysis *brief =
        analysis_run(trace, &(struct analysis_options){.stop_at_violation = true}, &error);
    assert_true(brief->clock_violations == 1 && !brief->profile);
    analysis_free(brief);
    analyse(trace);
    EXPECT_TOTAL(LATE_SENDER, 10);
    assert_int_equal(result->clock_violations, 1);
}

static int release_result(void **state)
{
    (void)state;
    analysis_free(result);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_collective_has_its_kind_of_wait),
        cmocka_unit_test(a_barrier_completes_after_the_first_rank_leaves),
        cmocka_unit_test(across_an_intercommunicator_ranks_wait_for_the_other_group),
        cmocka_unit_test(a_waitall_counts_its_longest_wait_once),
        cmocka_unit_test(only_calls_that_can_block_wait),
        cmocka_unit_test(receiving_an_older_message_later_is_the_wrong_order),
        cmocka_unit_test(probes_and_nonblocking_collectives_have_waits_of_their_own),
        cmocka_unit_test(a_delay_passed_along_a_chain_is_charged_to_its_origin),
        cmocka_unit_test(a_delay_passes_through_the_wait_in_a_sendrecv),
        cmocka_unit_test(the_critical_path_follows_the_waits_back),
        cmocka_unit_test(efficiencies_cover_the_time_between_init_and_finalize),
        cmocka_unit_test(a_region_around_the_whole_program_is_no_mpi_call),
        cmocka_unit_test(a_profile_s_efficiency_is_that_of_the_ranks_that_were_kept),
        cmocka_unit_test(computation_in_an_unknown_function_is_titled_as_code),
        cmocka_unit_test(waits_between_components_are_exact),
        cmocka_unit_test(polls_and_overhead_are_kept_apart_from_computation),
        cmocka_unit_test(dead_and_missing_ranks_cost_only_themselves),
        cmocka_unit_test(totals_supply_what_the_events_lack),
        cmocka_unit_test(a_wait_stays_inside_its_call_when_clocks_are_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, release_result);
}
