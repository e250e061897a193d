/* Each message has a size of its own, so a pair is right if both ends have the same size. */
#include <stdlib.h>
#include <string.h>

#include "analysis/match/match.h"
#include "model/cursor.h"
#include "screenplay.h"
#include "unit.h"

struct outcome {
    const struct trace *trace;
    struct message_counts counts;
    uint64_t sizes;  /* a bit for each size below 64 that was matched */
    uint64_t probed; /* the same for probes */
    uint32_t instances;
    uint32_t whole_instances;
};

static uint64_t size_received(const struct trace *trace, const struct receive *receive)
{
    struct error error;
    struct cursor *cursor = cursor_open(trace, receive->end.location, &error);
    const struct event *event;
    while ((event = cursor_next(cursor)) &&
           (event->kind != (receive->is_probe ? EVENT_PROBE : EVENT_RECV) ||
            event->time != receive->time))
        continue;
    uint64_t bytes = event ? event->bytes : 0;
    assert_true(cursor_close(cursor, &error));
    return bytes;
}

static void on_message(void *context, const struct send *send, const struct receive *receive)
{
    struct outcome *outcome = context;
    assert_int_equal(send->bytes, size_received(outcome->trace, receive));
    *(receive->is_probe ? &outcome->probed : &outcome->sizes) |= 1U << send->bytes;
}

/* In these tests the members of an instance leave it together. */
static void on_collective(void *context, const struct instance *instance)
{
    struct outcome *outcome = context;
    for (uint32_t i = 1; i < instance->count; i++)
        assert_int_equal(instance->members[i]->finish, instance->members[0]->finish);
    outcome->instances++;
    outcome->whole_instances += instance->count == outcome->trace->ranks.count;
}

static struct outcome match(struct trace *trace)
{
    struct outcome outcome = {.trace = trace};
    struct match_observer observer = {&outcome, on_message, on_collective, NULL, NULL};
    struct error error;
    assert_true(match_trace(trace, NULL, &observer, &outcome.counts, &error));
    assert_int_equal(outcome.counts.sent, outcome.counts.matched + outcome.counts.unmatched_sends);
    assert_int_equal(outcome.counts.received,
                     outcome.counts.matched + outcome.counts.unmatched_receives);
    trace_close(trace);
    return outcome;
}

/* Sizes 1 to `count` from rank 0 to rank 1, with tag 5, at times 10, 20, ... */
static struct trace *sends(uint32_t count)
{
    struct trace *trace = screenplay_new(2, 1);
    for (uint32_t i = 1; i <= count; i++)
        CALL(trace, 0, "MPI_Send", 10 * i, 10 * i + 1, SEND(1, 5, i));
    return trace;
}

static void receive(struct trace *trace, uint32_t first, uint32_t last)
{
    for (uint32_t i = first; i <= last; i++)
        CALL(trace, 1, "MPI_Recv", 100 + 10 * i, 101 + 10 * i, RECV(0, 5, i));
}

static void receives_match_in_the_order_of_posting(void **state)
{
    (void)state;
    struct trace *trace = sends(3);
    CALL(trace, 1, "MPI_Irecv", 1, 2, POST(PEER_ANY, TAG_ANY, 1));
    CALL(trace, 1, "MPI_Irecv", 3, 4, POST(0, 5, 2));
    CALL(trace, 1, "MPI_Recv", 5, 40, RECV(0, 5, 3));
    CALL(trace, 1, "MPI_Wait", 41, 42, IRECV(0, 5, 2, 2));
    CALL(trace, 1, "MPI_Wait", 43, 44, IRECV(0, 5, 1, 1));
    assert_int_equal(match(trace).counts.matched, 3);
}

static void cancelled_requests_take_no_message(void **state)
{
    (void)state;
    struct trace *trace = screenplay_new(2, 1);
    CALL(trace, 0, "MPI_Isend", 1, 2, ISEND(1, 5, 9, 1));
    CALL(trace, 0, "MPI_Send", 10, 11, SEND(1, 5, 1));
    CALL(trace, 0, "MPI_Cancel", 12, 13);
    /* Many rounds pass before the cancellation is known. */
    for (nanoseconds time = 200; time < 100000; time++)
        CALL(trace, 0, "work", time, time + 1);
    CALL(trace, 0, "MPI_Wait", 100000, 100001, ENDED(EVENT_CANCELLED, REQUEST_SEND, 1, 5, 1));
    CALL(trace, 1, "MPI_Irecv", 1, 2, POST(0, 5, 1));
    receive(trace, 1, 1);
    CALL(trace, 1, "MPI_Wait", 300, 301, ENDED(EVENT_CANCELLED, REQUEST_RECV, 0, 5, 1));
    struct outcome outcome = match(trace);
    assert_int_equal(outcome.counts.matched, 1);
    assert_int_equal(outcome.counts.sent, 1);
    assert_int_equal(outcome.counts.bytes, 1);
}

static void a_freed_receive_still_takes_its_message(void **state)
{
    (void)state;
    for (int freed = 0; freed < 2; freed++) {
        struct trace *trace = sends(3);
        CALL(trace, 1, "MPI_Irecv", 1, 2, POST(0, 5, 1));
        if (freed)
            CALL(trace, 1, "MPI_Request_free", 3, 4, ENDED(EVENT_RELEASED, REQUEST_RECV, 0, 5, 1));
        receive(trace, 2, 3);
        assert_int_equal(match(trace).sizes, 1 << 2 | 1 << 3);
    }
}

static void nothing_is_guessed_behind_a_wildcard_that_never_completes(void **state)
{
    (void)state;
    struct trace *trace = sends(3);
    CALL(trace, 0, "MPI_Send", 50, 51, SEND(1, 6, 4));
    CALL(trace, 1, "MPI_Irecv", 1, 2, POST(PEER_ANY, 5, 1));
    receive(trace, 2, 3);
    CALL(trace, 1, "MPI_Recv", 200, 201, RECV(0, 6, 4));
    assert_int_equal(match(trace).sizes, 1 << 4);
}

static void probes_see_the_message_that_is_next(void **state)
{
    (void)state;
    struct trace *trace = sends(3);
    CALL(trace, 1, "MPI_Irecv", 1, 2, POST(0, 5, 1));
    CALL(trace, 1, "MPI_Mprobe", 3, 25, POST(0, 5, 2), PROBE(0, 5, 2));
    CALL(trace, 1, "MPI_Probe", 26, 35, PROBE(0, 5, 3));
    receive(trace, 3, 3);
    CALL(trace, 1, "MPI_Mrecv", 200, 201, IRECV(0, 5, 2, 2));
    CALL(trace, 1, "MPI_Wait", 202, 203, IRECV(0, 5, 1, 1));
    struct outcome outcome = match(trace);
    assert_int_equal(outcome.counts.matched, 3);
    assert_int_equal(outcome.probed, 1 << 2 | 1 << 3);
}

static void communicators_keep_their_messages_apart(void **state)
{
    (void)state;
    struct trace *trace = screenplay_new(3, 1);
    uint32_t reversed = screenplay_comm(trace, (uint32_t[]){2, 1, 0}, 3, 0);
    uint32_t bridge = screenplay_comm(trace, (uint32_t[]){1, 0, 2}, 3, 1);
    CALL(trace, 0, "MPI_Send", 1, 2, SEND(2, 5, 1));
    CALL(trace, 0, "MPI_Send", 3, 4, MESSAGE(EVENT_SEND, reversed, 0, 5, 2, 0));
    CALL(trace, 0, "MPI_Send", 5, 6, MESSAGE(EVENT_SEND, bridge, 0, 5, 3, 0));
    CALL(trace, 2, "MPI_Recv", 1, 7, MESSAGE(EVENT_RECV, bridge, 1, 5, 3, 0));
    CALL(trace, 2, "MPI_Recv", 8, 9, MESSAGE(EVENT_RECV, reversed, 2, 5, 2, 0));
    CALL(trace, 2, "MPI_Recv", 10, 11, RECV(0, 5, 1));
    assert_int_equal(match(trace).counts.matched, 3);
}

static void the_threads_of_a_rank_share_one_order(void **state)
{
    (void)state;
    struct trace *trace = screenplay_new(2, 2);
    CALL(trace, 1, "MPI_Isend", 1, 2, ISEND(1, 5, 1, 1));
    CALL(trace, 0, "MPI_Send", 3, 4, SEND(1, 5, 2));
    CALL(trace, 1, "MPI_Send", 5, 6, SEND(1, 5, 3));
    CALL(trace, 0, "MPI_Wait", 7, 8, SENT(1));
    CALL(trace, 3, "MPI_Irecv", 1, 2, POST(0, 5, 1));
    CALL(trace, 2, "MPI_Recv", 3, 10, RECV(0, 5, 2));
    CALL(trace, 3, "MPI_Recv", 11, 12, RECV(0, 5, 3));
    CALL(trace, 2, "MPI_Wait", 13, 14, IRECV(0, 5, 1, 1));
    assert_int_equal(match(trace).counts.matched, 3);
}

static void a_gap_costs_only_its_own_messages(void **state)
{
    (void)state;
    struct trace *trace = sends(8);
    receive(trace, 1, 8);
    screenplay_lose(trace, 0, 30, 50, true);
    screenplay_lose(trace, 1, 160, 170, true);
    screenplay_lose(trace, 1, 0, 120, true);
    assert_int_equal(match(trace).sizes, 1 << 2 | 1 << 5 | 1 << 7 | 1 << 8);
}

/* Message 1 goes to a receive that is pending across the gap, and message 2 to a younger one. */
static uint64_t sizes_around_a_pending_receive(nanoseconds younger_at)
{
    struct trace *trace = sends(2);
    CALL(trace, 1, "MPI_Irecv", 100, 101, POST(0, 5, 1));
    for (nanoseconds time = 110; time <= 130; time += 10)
        if (time == younger_at)
            CALL(trace, 1, "MPI_Recv", time, time + 1, RECV(0, 5, 2));
        else
            CALL(trace, 1, "MPI_Iprobe", time, time + 1);
    CALL(trace, 1, "MPI_Wait", 140, 141, IRECV(0, 5, 1, 1));
    screenplay_lose(trace, 1, 115, 125, true);
    return match(trace).sizes;
}

static void a_receive_pending_across_a_gap_matches_unless_it_was_overtaken(void **state)
{
    (void)state;
    assert_int_equal(sizes_around_a_pending_receive(130), 1 << 1 | 1 << 2);
    assert_int_equal(sizes_around_a_pending_receive(120), 0);
    assert_int_equal(sizes_around_a_pending_receive(110), 0);
}

static void after_a_gap_without_totals_nothing_is_matched(void **state)
{
    (void)state;
    for (uint32_t side = 0; side < 2; side++) {
        struct trace *trace = sends(6);
        receive(trace, 1, 6);
        screenplay_lose(trace, side, 100 * side + 30, 100 * side + 40, false);
        assert_int_equal(match(trace).sizes, 1 << 1 | 1 << 2);
    }
}

static void collectives_find_their_instances_after_a_gap(void **state)
{
    (void)state;
    for (int with_totals = 0; with_totals < 2; with_totals++) {
        struct trace *trace = screenplay_new(3, 1);
        for (uint32_t rank = 0; rank < 3; rank++)
            for (nanoseconds time = 0; time < 100; time += 10)
                CALL(trace, rank, "MPI_Barrier", time + rank, time + 5, BARRIER);
        screenplay_lose(trace, 1, 20, 50, with_totals);
        struct outcome outcome = match(trace);
        assert_int_equal(outcome.instances, 10);
        assert_int_equal(outcome.whole_instances, with_totals ? 7 : 2);
        assert_int_equal(outcome.counts.unmatched_collectives, with_totals ? 3 * 2 : 8 * 2 + 5);
    }
}

/* More than a pool keeps in memory. */
static void a_pile_of_unreceived_messages_is_spilled(void **state)
{
    (void)state;
    enum {
        PILE = 300000
    };
    struct trace *trace = screenplay_new(2, 1);
    for (nanoseconds time = 0; time < PILE; time++)
        CALL(trace, 0, "MPI_Send", time, time + 1, SEND(1, 5, time ? 2 : 1));
    for (nanoseconds time = 0; time < PILE; time += 2)
        CALL(trace, 1, "work", time, time + 1);
    CALL(trace, 1, "MPI_Recv", PILE, PILE + 1, RECV(0, 5, 1));
    struct error error;
    const char *usual = getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
    char *kept = memory_format("%s", usual);
    setenv("TMPDIR", "/nonexistent", 1);
    assert_false(match_trace(trace, NULL, &(struct match_observer){0}, NULL, &error));
    assert_non_null(strstr(error.message, "/nonexistent"));
    setenv("TMPDIR", kept, 1);
    free(kept);
    assert_int_equal(match(trace).counts.unmatched_sends, PILE - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(receives_match_in_the_order_of_posting),
        cmocka_unit_test(cancelled_requests_take_no_message),
        cmocka_unit_test(a_freed_receive_still_takes_its_message),
        cmocka_unit_test(nothing_is_guessed_behind_a_wildcard_that_never_completes),
        cmocka_unit_test(probes_see_the_message_that_is_next),
        cmocka_unit_test(communicators_keep_their_messages_apart),
        cmocka_unit_test(the_threads_of_a_rank_share_one_order),
        cmocka_unit_test(a_gap_costs_only_its_own_messages),
        cmocka_unit_test(a_receive_pending_across_a_gap_matches_unless_it_was_overtaken),
        cmocka_unit_test(after_a_gap_without_totals_nothing_is_matched),
        cmocka_unit_test(collectives_find_their_instances_after_a_gap),
        cmocka_unit_test(a_pile_of_unreceived_messages_is_spilled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
