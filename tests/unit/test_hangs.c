#include <string.h>

#include "analysis/hangs.h"
#include "store/mpi_calls.h"
#include "unit.h"

#define NOW (100 * SECOND)
#define TIMEOUT (10 * SECOND)

/* Running ranks on one communicator, all outside MPI since time 0. */
static struct trace *new_job(uint32_t ranks)
{
    struct trace *trace = trace_new("");
    uint32_t *members = ARENA_NEW(&trace->arena, uint32_t, ranks);
    for (uint32_t i = 0; i < ranks; i++) {
        members[i] = trace_add_rank(trace, 0, 1);
        trace->ranks.items[i].fate = RANK_RUNNING;
        trace->ranks.items[i].finalized = false;
        trace->ranks.items[i].news = NOW;
    }
    ARRAY_PUSH(trace->comms, (struct comm){.name = "", .size = ranks, .members = members});
    return trace;
}

static struct event from(int32_t peer)
{
    return (struct event){
        .kind = EVENT_RECV_POST, .peer = peer, .partner = peer < 0 ? NONE : (uint32_t)peer};
}

static struct last_state *enter(struct trace *trace, uint32_t rank, const char *call,
                                const struct event *awaits, uint32_t count)
{
    struct last_state *last = &trace->locations.items[rank].last;
    last->open_site =
        trace_add_site(trace, trace_add_region(trace, call, PARADIGM_MPI, mpi_call_role(call)));
    last->awaits = arena_copy(&trace->arena, awaits, count * sizeof *awaits);
    last->await_count = count;
    return last;
}

static struct last_state *receive(struct trace *trace, uint32_t rank, int32_t peer)
{
    return enter(trace, rank, "MPI_Recv", (struct event[]){from(peer)}, 1);
}

static void set_collectives(struct trace *trace, uint32_t rank, uint64_t count)
{
    trace->locations.items[rank].collectives = arena_copy(
        &trace->arena, &(struct collective_total){0, count}, sizeof(struct collective_total));
    trace->locations.items[rank].collective_count = 1;
}

/* `cycle` has a digit for each rank. */
static void expect(const struct trace *trace, const char *cycle, enum verdict verdict)
{
    struct standstill standstill;
    standstill_find(&standstill, trace);
    assert_int_equal(standstill.deadlock.count, strlen(cycle));
    for (size_t i = 0; cycle[i]; i++)
        assert_int_equal(standstill.deadlock.items[i], cycle[i] - '0');
    assert_int_equal(standstill_judge(&standstill, TIMEOUT, NOW), verdict);
    standstill_free(&standstill);
}

static void waiting_for_all_needs_one_stuck_partner_and_for_any_needs_all(void **state)
{
    (void)state;
    struct trace *trace = new_job(3);
    receive(trace, 1, 0);
    enter(trace, 0, "MPI_Waitall", (struct event[]){from(2), from(1)}, 2);
    expect(trace, "01", VERDICT_SOME_WAIT);
    /* Rank 1 may have sent what rank 0 awaits of it. */
    trace->locations.items[1].messages.sent = 1;
    expect(trace, "", VERDICT_SOME_WAIT);
    trace->locations.items[1].messages.sent = 0;
    enter(trace, 0, "MPI_Waitany", (struct event[]){from(2), from(1)}, 2);
    expect(trace, "", VERDICT_SOME_WAIT);
    receive(trace, 2, PEER_ANY);
    expect(trace, "02", VERDICT_HUNG);
    trace_close(trace);
}

static void a_message_on_its_way_is_no_deadlock(void **state)
{
    (void)state;
    struct trace *trace = new_job(2);
    receive(trace, 0, 1)->since = receive(trace, 1, 0)->since = NOW - 100 * MILLISECOND;
    expect(trace, "01", VERDICT_MOVING);
    trace->locations.items[0].messages.sent = 1;
    expect(trace, "", VERDICT_MOVING);
    trace->locations.items[0].messages.sent = 0;
    enter(trace, 0, "MPI_Send", &(struct event){.kind = EVENT_SEND, .peer = 1, .partner = 1}, 1);
    expect(trace, "", VERDICT_MOVING);
    trace_close(trace);
}

static void ranks_that_were_killed_in_one_message_were_in_no_deadlock(void **state)
{
    (void)state;
    struct trace *trace = new_job(2);
    receive(trace, 0, 1);
    enter(trace, 1, "MPI_Send", &(struct event){.kind = EVENT_SEND}, 1);
    trace->ranks.items[0].fate = trace->ranks.items[1].fate = RANK_DIED;
    struct standstill standstill;
    standstill_find(&standstill, trace);
    assert_int_equal(standstill.deadlock.count, 0);
    assert_int_equal(standstill.ranks[0].waits_for.count, 1);
    assert_int_equal(standstill.ranks[0].waits_for.items[0], 1);
    standstill_free(&standstill);
    receive(trace, 1, 0);
    expect(trace, "01", VERDICT_MOVING);
    trace_close(trace);
}

/* All before the last have finalized, so its message is the only one that could come. */
static void a_wildcard_sees_a_sender_far_down_a_large_job(void **state)
{
    (void)state;
    enum {
        RANKS = 5000
    };
    struct trace *trace = new_job(RANKS);
    receive(trace, 0, PEER_ANY);
    receive(trace, 1, 0);
    for (uint32_t rank = 2; rank < RANKS - 1; rank++)
        trace->ranks.items[rank].finalized = true;
    expect(trace, "", VERDICT_SOME_WAIT);
    trace->ranks.items[RANKS - 1].finalized = true;
    expect(trace, "01", VERDICT_SOME_WAIT);
    trace_close(trace);
}

static void a_rank_that_has_left_a_collective_is_not_missing_from_it(void **state)
{
    (void)state;
    struct trace *trace = new_job(3);
    enter(trace, 0, "MPI_Reduce",
          &(struct event){.kind = EVENT_COLLECTIVE, .operation = COLLECTIVE_REDUCE}, 1);
    receive(trace, 1, 0);
    set_collectives(trace, 0, 4);
    set_collectives(trace, 1, 5);
    set_collectives(trace, 2, 4);
    expect(trace, "", VERDICT_SOME_WAIT);
    set_collectives(trace, 1, 4);
    expect(trace, "01", VERDICT_SOME_WAIT);
    trace_close(trace);
}

static void polling_is_waiting_unless_there_is_work_in_between(void **state)
{
    (void)state;
    struct trace *trace = new_job(1);
    struct last_state *last = enter(trace, 0, "MPI_Test", NULL, 0);
    *last = (struct last_state){NONE, last->open_site, .polls = NOW / 100, .last_poll = NOW,
                                .poll_inside = NOW / 2};
    trace->ranks.items[0].cpu_percent = last->cpu_percent = 100;
    expect(trace, "", VERDICT_HUNG);
    last->polls = NOW / (2 * MICROSECOND);
    expect(trace, "", VERDICT_MOVING);
    last->poll_inside = NOW / 1000;
    expect(trace, "", VERDICT_MOVING);
    trace->ranks.items[0].cpu_percent = 0;
    expect(trace, "", VERDICT_HUNG);
    trace->ranks.items[0].does_io = true;
    expect(trace, "", VERDICT_MOVING);
    trace_close(trace);
}

static void a_long_write_is_work_and_a_dead_partner_is_not(void **state)
{
    (void)state;
    struct trace *trace = new_job(2);
    receive(trace, 0, 1);
    enter(trace, 1, "MPI_File_write", NULL, 0);
    expect(trace, "", VERDICT_SOME_WAIT);
    trace->ranks.items[1].fate = RANK_DIED;
    expect(trace, "", VERDICT_HUNG);
    trace_close(trace);
}

static void a_rank_works_if_a_thread_besides_the_waiting_one_does(void **state)
{
    (void)state;
    struct trace *trace = new_job(2);
    receive(trace, 0, 1)->cpu_percent = receive(trace, 1, 0)->cpu_percent = 50;
    trace->ranks.items[0].cpu_percent = trace->ranks.items[1].cpu_percent = 51;
    expect(trace, "01", VERDICT_HUNG);
    trace->ranks.items[1].cpu_percent = 100;
    expect(trace, "", VERDICT_SOME_WAIT);
    trace_close(trace);
}

static uint32_t first_dead_of(const struct trace *trace)
{
    struct standstill standstill;
    standstill_find(&standstill, trace);
    uint32_t first = standstill.first_dead;
    standstill_free(&standstill);
    return first;
}

static void a_rank_that_had_long_waited_died_first_only_by_a_margin(void **state)
{
    (void)state;
    struct trace *trace = new_job(2);
    struct last_state *waiting = receive(trace, 0, 1);
    trace->ranks.items[0].fate = trace->ranks.items[1].fate = RANK_DIED;
    trace->ranks.items[1].news = NOW + 10 * MILLISECOND;
    assert_int_equal(first_dead_of(trace), 1);
    trace->ranks.items[1].news = NOW + SECOND;
    assert_int_equal(first_dead_of(trace), 0);
    /* It crashed in the call. */
    waiting->since = NOW - MILLISECOND;
    trace->ranks.items[1].news = NOW + 10 * MILLISECOND;
    assert_int_equal(first_dead_of(trace), 0);
    trace_close(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waiting_for_all_needs_one_stuck_partner_and_for_any_needs_all),
        cmocka_unit_test(a_message_on_its_way_is_no_deadlock),
        cmocka_unit_test(ranks_that_were_killed_in_one_message_were_in_no_deadlock),
        cmocka_unit_test(a_wildcard_sees_a_sender_far_down_a_large_job),
        cmocka_unit_test(a_rank_that_has_left_a_collective_is_not_missing_from_it),
        cmocka_unit_test(polling_is_waiting_unless_there_is_work_in_between),
        cmocka_unit_test(a_long_write_is_work_and_a_dead_partner_is_not),
        cmocka_unit_test(a_rank_works_if_a_thread_besides_the_waiting_one_does),
        cmocka_unit_test(a_rank_that_had_long_waited_died_first_only_by_a_margin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
