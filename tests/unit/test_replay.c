/* Small runs whose predicted times follow by hand from the tables in docs/replay.md. */
#include <stdio.h>
#include <stdlib.h>

#include "model/cursor.h"
#include "replay/predicted.h"
#include "screenplay.h"
#include "unit.h"

/* Nanoseconds. In one, the wire moves a byte and a copy ten. */
enum {
    SOFT = 200,
    NIC = 400,
    RDMA = 1000,
    STARTUP = 1000,
    SMALL = 100,
    LARGE = 10000,
    COPY = SMALL / 10,
    SMALL_ARRIVES = SOFT + COPY + NIC + STARTUP + SMALL,
    WORD = NIC + STARTUP + 16, /* a receiver's, until the sender has it */
    MOST_RANKS = 8
};

static struct network *network;
static struct protocol protocol;
static struct replay_job job;
static struct replay_plan plan;
static struct outcome outcome;
static struct trace *trace;

static int open_network(void **state)
{
    (void)state;
    char *path = scratch_path("wire.conf");
    FILE *file = fopen(path, "w");
    fputs(
        "LPGROUPS { MODELNET_GRP { repetitions=\"8\"; server=\"1\"; modelnet_simplenet=\"1\"; } }"
        "PARAMS { modelnet_order=(\"simplenet\"); modelnet_scheduler=\"fcfs-full\";"
        "net_startup_ns=\"1000\"; net_bw_mbps=\"953.67431640625\"; nic_seq_delay=\"0\";"
        "soft_delay=\"200\"; nic_delay=\"400\"; rdma_delay=\"1000\"; eager_limit=\"8192\";"
        "copy_per_byte=\"0.1\"; }",
        file);
    fclose(file);
    struct remarks remarks = {0};
    struct error error;
    network = network_open(&(struct network_request){.source = path}, &remarks, &error);
    remarks_free(&remarks);
    free(path);
    return !network;
}

static int close_network(void **state)
{
    (void)state;
    network_close(network);
    return 0;
}

static void begin(uint32_t ranks, uint32_t threads)
{
    static const uint32_t slots[MOST_RANKS] = {0, 1, 2, 3, 4, 5, 6, 7};
    trace = screenplay_new(ranks, threads);
    protocol = (struct protocol){.costs = network->mpi, .cpu_speed = 1};
    job = (struct replay_job){.trace = trace, .slots = slots};
    plan = (struct replay_plan){
        .network = network, .protocol = &protocol, .jobs = &job, .job_count = 1};
}

static int end(void **state)
{
    (void)state;
    outcome_free(&outcome);
    trace_close(trace);
    return 0;
}

static void replay_with_stalls(size_t stalls)
{
    struct error error;
    outcome_free(&outcome);
    assert_true(replay_run(&plan, &outcome, &error));
    assert_int_equal(outcome.stalls.count, stalls);
}

static void replay(void)
{
    replay_with_stalls(0);
}

#define assert_finish(rank, time)                                                                 \
    assert_int_equal((outcome.jobs[0].finishes[rank] + PS_PER_NS / 2) / PS_PER_NS, (time))

static void edge(uint32_t location, uint8_t kind, const char *name, nanoseconds time)
{
    uint32_t site = screenplay_site(trace, name);
    screenplay_put(trace, location,
                   (struct event){.kind = kind,
                                  .time = time,
                                  .site = site,
                                  .region = site,
                                  .count = kind == EVENT_LEAVE});
}

static void compute(uint32_t location, nanoseconds from, nanoseconds to)
{
    CALL(trace, location, "work", from, to);
}

static void an_eager_message_costs_a_late_receiver_only_the_call(void **state)
{
    (void)state;
    begin(3, 1);
    CALL(trace, 0, "MPI_Send", 0, 777, SEND(1, 5, SMALL));
    CALL(trace, 0, "MPI_Send", 777, 888, SEND(2, 5, SMALL));
    CALL(trace, 1, "MPI_Recv", 0, 99999, RECV(0, 5, SMALL));
    compute(2, 0, 50000);
    CALL(trace, 2, "MPI_Recv", 50000, 99999, RECV(0, 5, SMALL));
    replay();
    assert_finish(0, 2 * (2 * SOFT + COPY));
    assert_finish(1, SMALL_ARRIVES + SOFT + NIC + COPY);
    assert_finish(2, 50000 + SOFT);
}

static void a_large_message_waits_for_its_receive(void **state)
{
    (void)state;
    begin(4, 1);
    CALL(trace, 0, "MPI_Send", 0, 1, SEND(1, 0, LARGE));
    compute(1, 0, 50000);
    CALL(trace, 1, "MPI_Recv", 50000, 50001, RECV(0, 0, LARGE));
    compute(2, 0, 50000);
    CALL(trace, 2, "MPI_Send", 50000, 50001, SEND(3, 0, LARGE));
    CALL(trace, 3, "MPI_Recv", 0, 1, RECV(2, 0, LARGE));
    replay();
    assert_true(outcome.jobs[0].finishes[0] >= (50000 + WORD + NIC + RDMA) * PS_PER_NS);
    assert_finish(1, 50000 + WORD + NIC + RDMA + STARTUP + LARGE + SOFT);
    assert_finish(3, 50000 + SOFT + NIC + RDMA + STARTUP + LARGE + SOFT);
}

/* The post names no sender, and more lies between it and its end than a script holds. */
static void a_wildcard_post_lets_the_transfer_overlap_work(void **state)
{
    enum {
        CALLS = 3000
    };
    (void)state;
    begin(2, 1);
    CALL(trace, 0, "MPI_Send", 0, 1, SEND(1, 7, LARGE));
    CALL(trace, 1, "MPI_Irecv", 0, 1, POST(PEER_ANY, TAG_ANY, 1));
    for (nanoseconds i = 1; i <= CALLS; i++)
        CALL(trace, 1, "MPI_Sendrecv", i, i + 1, SEND(1, 0, 0), RECV(1, 0, 0));
    CALL(trace, 1, "MPI_Wait", CALLS + 1, CALLS + 2, IRECV(0, 7, LARGE, 1));
    replay();
    assert_finish(1, SOFT + NIC + CALLS * 3 * SOFT + SOFT);
}

static void receives_match_by_tag_and_skip_cancelled_sends(void **state)
{
    (void)state;
    begin(2, 1);
    CALL(trace, 0, "MPI_Isend", 0, 0, ISEND(1, 2, SMALL, 1));
    CALL(trace, 0, "MPI_Wait", 0, 0, ENDED(EVENT_CANCELLED, REQUEST_SEND, 1, 2, 1));
    CALL(trace, 0, "MPI_Send", 0, 0, SEND(1, 1, SMALL));
    CALL(trace, 0, "MPI_Send", 9000, 9000, SEND(1, 2, SMALL));
    CALL(trace, 1, "MPI_Recv", 0, 9, RECV(0, 2, SMALL));
    CALL(trace, 1, "MPI_Recv", 9, 9, RECV(0, 1, SMALL));
    replay();
    assert_finish(1, 2 * SOFT + COPY + 9000 + SMALL_ARRIVES + SOFT + NIC + COPY + SOFT);
    assert_int_equal(outcome.usage.total.messages, 2);
}

static void send_modes_and_probes_wait_as_mpi_says(void **state)
{
    (void)state;
    begin(5, 1);
    CALL(trace, 0, "MPI_Ssend", 0, 1, SEND(2, 0, SMALL));
    CALL(trace, 1, "MPI_Bsend", 0, 1, SEND(2, 0, LARGE));
    compute(2, 0, 50000);
    CALL(trace, 2, "MPI_Recv", 50000, 50000, RECV(0, 0, SMALL));
    CALL(trace, 2, "MPI_Recv", 50000, 50000, RECV(1, 0, LARGE));
    CALL(trace, 3, "MPI_Send", 0, 1, SEND(4, 0, SMALL));
    CALL(trace, 4, "MPI_Probe", 0, 1, PROBE(3, 0, SMALL));
    CALL(trace, 4, "MPI_Recv", 301, 302, RECV(3, 0, SMALL));
    replay();
    assert_finish(0, 50000 + WORD);
    assert_finish(1, 2 * SOFT + NIC);
    assert_finish(4, SMALL_ARRIVES + SOFT + 300 + SOFT);
}

static void large_sends_head_to_head_stall_unless_they_are_one_call(void **state)
{
    (void)state;
    begin(4, 1);
    for (uint32_t rank = 0; rank < 2; rank++) {
        int32_t other = !rank;
        CALL(trace, rank, "MPI_Send", 0, 1, SEND(other, 3, LARGE));
        CALL(trace, rank, "MPI_Recv", 1, 2, RECV(other, 3, LARGE));
        CALL(trace, 2 + rank, "MPI_Sendrecv", 0, 1, SEND(2 + other, 3, LARGE),
             RECV(2 + other, 3, LARGE));
    }
    replay_with_stalls(2);
    const struct stall *stall = &outcome.stalls.items[1];
    assert_true(stall->rank == 1 && stall->peer == 0 && stall->tag == 3);
    assert_int_equal(stall->site, screenplay_site(trace, "MPI_Send"));
    assert_finish(3, WORD + NIC + RDMA + STARTUP + LARGE + SOFT);
}

static void threads_that_cross_do_not_stall(void **state)
{
    (void)state;
    begin(2, 2);
    for (uint32_t rank = 0; rank < 2; rank++) {
        CALL(trace, 2 * rank, "MPI_Send", 10, 50, SEND(!rank, 0, LARGE));
        CALL(trace, 2 * rank + 1, "MPI_Recv", 20, 60, RECV(!rank, 0, LARGE));
        for (uint32_t thread = 0; thread < 2; thread++)
            trace->locations.items[2 * rank + thread].last.last_site = 0;
    }
    replay();
    assert_int_equal(outcome.usage.total.bytes, 2 * (LARGE + 16));
}

static void a_broadcast_goes_down_the_tree_of_its_communicator(void **state)
{
    (void)state;
    begin(5, 1);
    uint32_t comm = screenplay_comm(trace, (uint32_t[]){4, 0, 3, 1}, 4, 0);
    for (uint32_t rank = 0; rank < 5; rank++)
        if (rank != 2)
            CALL(trace, rank, "MPI_Bcast", 0, 5,
                 JOINT(EVENT_COLLECTIVE, COLLECTIVE_BCAST, comm, 2, rank == 3 ? 4 * SMALL : 0,
                       SMALL, 0));
    replay();
    assert_finish(3, 2 * (COPY + 10) + 2 * SOFT);
    assert_finish(0, 2 * (STARTUP + SMALL) + 2 * SOFT);
    assert_finish(2, 0);
}

static void a_nonblocking_collective_goes_on_behind_work(void **state)
{
    (void)state;
    begin(4, 1);
    for (uint32_t rank = 0; rank < 4; rank++) {
        CALL(trace, rank, "MPI_Ialltoallv", 0, 0,
             JOINT(EVENT_COLLECTIVE_START, COLLECTIVE_ALLTOALLV, 0, PEER_NONE, 4 * SMALL, 0, 1));
        CALL(trace, rank, "MPI_Wait", 90000, 90500,
             JOINT(EVENT_COLLECTIVE_DONE, COLLECTIVE_ALLTOALLV, 0, PEER_NONE, 4 * SMALL, 0, 1));
    }
    replay();
    assert_finish(3, SOFT + 90000 + SOFT);
    assert_int_equal(outcome.usage.total.bytes, 4 * 3 * SMALL);
}

/* In place, rank 0 counts all the data but its own, and so little that it alone would take Bruck.
 */
static void an_allgatherv_in_place_finds_one_algorithm(void **state)
{
    (void)state;
    begin(4, 1);
    for (uint32_t rank = 0; rank < 4; rank++)
        CALL(trace, rank, "MPI_Allgatherv", 0, 5,
             COLLECTIVE(COLLECTIVE_ALLGATHERV, PEER_NONE, rank ? 24 : 3000000,
                        rank ? 1000016 : 24));
    replay();
    assert_int_equal(outcome.usage.total.messages, 4 * 3);
}

static void what_is_not_modelled_keeps_its_time_and_is_counted(void **state)
{
    (void)state;
    begin(1, 1);
    CALL(trace, 0, "MPI_Put", 0, 700, {.kind = EVENT_RMA, .bytes = 8});
    CALL(trace, 0, "MPI_Put", 1000, 1200, {.kind = EVENT_RMA, .bytes = 8});
    CALL(trace, 0, "MPI_Test", 1200, 5000);
    replay();
    assert_finish(0, 1200);
    assert_int_equal(outcome.jobs[0].omissions.count, 1);
    assert_int_equal(outcome.jobs[0].omissions.items[0].calls, 2);
    assert_int_equal(outcome.jobs[0].omissions.items[0].time, 900);
}

/* Message i is sent after 10,000 i of work, and the receiver lost the middle of its events. */
static void after_a_gap_messages_meet_their_true_partners(void **state)
{
    (void)state;
    begin(2, 1);
    for (nanoseconds i = 0; i < 6; i++) {
        CALL(trace, 0, "MPI_Send", 10000 * i, 10000 * i, SEND(1, 0, SMALL));
        CALL(trace, 1, "MPI_Recv", i, i + 1, RECV(0, 0, SMALL));
    }
    screenplay_lose(trace, 1, 2, 4, false);
    trace->damaged = true;
    replay();
    assert_int_equal(outcome.jobs[0].partnerless, 2);
    assert_finish(1, 50000 + 3 * (2 * SOFT + COPY) + SMALL_ARRIVES + SOFT + NIC + COPY);
}

static void a_dead_rank_holds_nobody_up(void **state)
{
    (void)state;
    begin(2, 1);
    for (nanoseconds i = 0; i < 3; i++)
        CALL(trace, 0, "MPI_Send", 0, 0, SEND(1, 0, LARGE));
    CALL(trace, 0, "MPI_Barrier", 0, 0, BARRIER);
    CALL(trace, 1, "MPI_Recv", 0, 0, RECV(0, 0, LARGE));
    replay_with_stalls(1);
    trace->ranks.items[1].finalized = false;
    replay();
    assert_int_equal(outcome.jobs[0].partnerless, 3);
}

static void write_loop(void)
{
    begin(2, 1);
    for (uint32_t rank = 0; rank < 2; rank++) {
        compute(rank, 0, 70);
        edge(rank, EVENT_ENTER, "TRACER_Loop", 70);
        edge(rank, EVENT_ENTER, "TRACER_WallTime_step", 70);
        CALL(trace, rank, "MPI_Sendrecv", 1070, 1080, SEND(!rank, 0, SMALL),
             RECV(!rank, 0, SMALL));
        edge(rank, EVENT_LEAVE, "TRACER_WallTime_step", 1080);
        edge(rank, EVENT_LEAVE, "TRACER_Loop", 1080);
        compute(rank, 1080, 1085);
    }
    job.iterations = 3;
}

enum {
    EXCHANGE = SMALL_ARRIVES + SOFT + NIC + COPY,
    STEP = 1000 + EXCHANGE
};

static void a_loop_repeats_with_its_timers(void **state)
{
    (void)state;
    write_loop();
    replay();
    assert_finish(0, 70 + 3 * STEP + 5);
    assert_int_equal(outcome.timers.count, 3);
    assert_int_equal(outcome.timers.items[2].begin / PS_PER_NS, 70 + 2 * STEP);
    assert_int_equal(outcome.timers.items[2].end / PS_PER_NS, 70 + 3 * STEP);
    plan.end = (70 + STEP + 500) * PS_PER_NS;
    replay();
    assert_true(outcome.cut_short && outcome.time == plan.end);
}

static void the_predicted_trace_has_each_call_at_its_new_time(void **state)
{
    (void)state;
    write_loop();
    plan.keep_anchors = true;
    replay();
    struct error error;
    struct trace *predicted = predicted_open(&plan, &outcome, 0);
    struct cursor *cursor = cursor_open(predicted, 1, &error);
    nanoseconds step = 0;
    nanoseconds last = 0;
    for (const struct event *event; (event = cursor_next(cursor)); last = event->time) {
        if (event->kind == EVENT_SEND)
            assert_int_equal(event->time, 70 + step * STEP + 1000);
        if (event->kind == EVENT_RECV)
            assert_int_equal(event->time, 70 + ++step * STEP);
    }
    assert_int_equal(step, 3);
    assert_int_equal(last, 70 + 3 * STEP + 5);
    assert_true(cursor_close(cursor, &error));
    trace_close(predicted);
}

static void measured_overheads_are_interpolated_by_size(void **state)
{
    (void)state;
    struct error error;
    write_loop();
    job.iterations = 1;
    assert_true(curve_parse(&protocol.send_overhead, "0:4000 200:6000", &error));
    assert_true(curve_parse(&protocol.recv_overhead, "50:30", &error));
    replay();
    assert_finish(0, 70 + 1000 + 2 * SOFT + COPY + 5000 + SOFT + 60 + 5);
    const char *const wrong[] = {"5", "5:", "5:-1", "9:1 8:1", "1:2x", "-1:2", "1:nan"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(curve_parse(&protocol.send_overhead, wrong[i], &error));
}

#define TEST(name) cmocka_unit_test_teardown(name, end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_eager_message_costs_a_late_receiver_only_the_call),
        TEST(a_large_message_waits_for_its_receive),
        TEST(a_wildcard_post_lets_the_transfer_overlap_work),
        TEST(receives_match_by_tag_and_skip_cancelled_sends),
        TEST(send_modes_and_probes_wait_as_mpi_says),
        TEST(large_sends_head_to_head_stall_unless_they_are_one_call),
        TEST(threads_that_cross_do_not_stall),
        TEST(a_broadcast_goes_down_the_tree_of_its_communicator),
        TEST(a_nonblocking_collective_goes_on_behind_work),
        TEST(an_allgatherv_in_place_finds_one_algorithm),
        TEST(what_is_not_modelled_keeps_its_time_and_is_counted),
        TEST(after_a_gap_messages_meet_their_true_partners),
        TEST(a_dead_rank_holds_nobody_up),
        TEST(a_loop_repeats_with_its_timers),
        TEST(the_predicted_trace_has_each_call_at_its_new_time),
        TEST(measured_overheads_are_interpolated_by_size),
    };
    return cmocka_run_group_tests(tests, open_network, close_network);
}
