/* Plays random programs on a small model of MPI's own matching, which knows each message's true
 * receive, and holds the analysis against that. */
#include <stdlib.h>
#include <string.h>

#include "analysis/match/match.h"
#include "screenplay.h"
#include "unit.h"

enum {
    RANKS = 5,
    STEPS = 1500,
    MOST_PENDING = 6,
    SEEDS = 40
};

struct message {
    uint64_t id; /* also its size */
    int32_t source;
    int32_t tag;
};

struct posted {
    struct event post;
    struct message message; /* id 0 while it has none */
};

struct process {
    nanoseconds free_from;
    nanoseconds skew;
    uint64_t requests;
    ARRAY(struct message) unexpected;
    ARRAY(struct posted) posted;
    ARRAY(uint64_t) open_sends;
};

struct run {
    struct trace *trace;
    uint64_t random;
    nanoseconds now;
    uint64_t messages;
    struct process processes[RANKS];
    struct map received; /* message ids by the place and time of their receive */
};

static uint32_t pick(struct run *run, uint32_t count)
{
    return (uint32_t)(next_random(&run->random) % count);
}

#define REMOVE(array, at)                                                                         \
    memmove((array).items + (at), (array).items + (at) + 1,                                       \
            (--(array).count - (at)) * sizeof *(array).items)

static uint64_t moment(uint32_t rank, nanoseconds time)
{
    return (uint64_t)time * RANKS + rank;
}

/* A call that can block was entered at some time since the rank was last busy. */
static void act(struct run *run, uint32_t rank, const char *name, bool blocks, struct event event)
{
    struct process *process = &run->processes[rank];
    nanoseconds enter = run->now;
    if (blocks)
        enter -= pick(run, (uint32_t)(run->now - process->free_from) + 1);
    process->free_from = run->now + 1;
    nanoseconds leave = process->free_from + process->skew;
    CALL(run->trace, rank, name, enter + process->skew, leave, event);
    if (event.kind == EVENT_RECV)
        map_put(&run->received, moment(rank, leave), (uint32_t)event.bytes);
}

static bool accepts(const struct event *post, const struct message *message)
{
    return (post->peer == PEER_ANY || post->peer == message->source) &&
           (post->tag == TAG_ANY || post->tag == message->tag);
}

/* Tags 0 and 8 share a series. */
static int32_t pick_tag(struct run *run)
{
    return (int32_t[]){0, 8, 1}[pick(run, 3)];
}

static void send(struct run *run, uint32_t rank)
{
    uint32_t to = pick(run, RANKS);
    struct process *self = &run->processes[rank];
    struct process *other = &run->processes[to];
    struct message message = {++run->messages, (int32_t)rank, pick_tag(run)};
    uint64_t request = pick(run, 2) ? ++self->requests : 0;
    act(run, rank, request ? "MPI_Isend" : "MPI_Send", false,
        (struct event)ISEND((int32_t)to, message.tag, message.id, request));
    if (request)
        ARRAY_PUSH(self->open_sends, request);
    for (size_t i = 0; i < other->posted.count; i++) {
        if (!other->posted.items[i].message.id &&
            accepts(&other->posted.items[i].post, &message)) {
            other->posted.items[i].message = message;
            return;
        }
    }
    ARRAY_PUSH(other->unexpected, message);
}

static void post(struct run *run, uint32_t rank)
{
    struct process *self = &run->processes[rank];
    int32_t source = pick(run, 2) ? PEER_ANY : (int32_t)pick(run, RANKS);
    int32_t tag = pick(run, 2) ? TAG_ANY : pick_tag(run);
    struct posted posted = {.post = POST(source, tag, ++self->requests)};
    for (size_t i = 0; i < self->unexpected.count && !posted.message.id; i++) {
        if (accepts(&posted.post, &self->unexpected.items[i])) {
            posted.message = self->unexpected.items[i];
            REMOVE(self->unexpected, i);
        }
    }
    if (posted.message.id && pick(run, 2)) {
        act(run, rank, "MPI_Recv", true,
            (struct event)RECV(posted.message.source, posted.message.tag, posted.message.id));
        return;
    }
    act(run, rank, "MPI_Irecv", false, posted.post);
    ARRAY_PUSH(self->posted, posted);
}

/* A receive that has no message yet is cancelled. */
static void complete_receive(struct run *run, uint32_t rank)
{
    struct process *self = &run->processes[rank];
    size_t at = pick(run, (uint32_t)self->posted.count);
    struct posted done = self->posted.items[at];
    struct event got =
        IRECV(done.message.source, done.message.tag, done.message.id, done.post.request);
    struct event cancelled =
        ENDED(EVENT_CANCELLED, REQUEST_RECV, done.post.peer, done.post.tag, done.post.request);
    REMOVE(self->posted, at);
    act(run, rank, "MPI_Wait", true, done.message.id ? got : cancelled);
}

static void complete_send(struct run *run, uint32_t rank)
{
    struct process *self = &run->processes[rank];
    act(run, rank, "MPI_Wait", true,
        (struct event)SENT(self->open_sends.items[--self->open_sends.count]));
}

static void meet(struct run *run)
{
    static const struct {
        const char *name;
        uint8_t operation;
    } kinds[] = {{"MPI_Barrier", COLLECTIVE_BARRIER},
                 {"MPI_Allreduce", COLLECTIVE_ALLREDUCE},
                 {"MPI_Bcast", COLLECTIVE_BCAST},
                 {"MPI_Reduce", COLLECTIVE_REDUCE},
                 {"MPI_Alltoallv", COLLECTIVE_ALLTOALLV}};
    uint32_t kind = pick(run, COUNT_OF(kinds));
    int32_t root = (int32_t)pick(run, RANKS);
    for (uint32_t rank = 0; rank < RANKS; rank++)
        act(run, rank, kinds[kind].name, true,
            (struct event)COLLECTIVE(kinds[kind].operation, root, 8, 8));
}

static void step(struct run *run)
{
    uint32_t rank = pick(run, RANKS);
    const struct process *self = &run->processes[rank];
    uint32_t choice = pick(run, 100);
    if (choice < 2)
        meet(run);
    else if (choice < 25)
        send(run, rank);
    else if (choice < 40 && self->open_sends.count)
        complete_send(run, rank);
    else if (self->posted.count < MOST_PENDING && (choice < 80 || !self->posted.count))
        post(run, rank);
    else
        complete_receive(run, rank);
}

static struct run play(uint64_t seed, uint32_t most_skew)
{
    struct run run = {.trace = screenplay_new(RANKS, 1), .random = seed + 1};
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        run.processes[rank].skew = pick(&run, most_skew + 1);
        act(&run, rank, "MPI_Init", false, (struct event){0});
    }
    for (int i = 0; i < STEPS; i++) {
        run.now += 1 + pick(&run, 20);
        step(&run);
    }
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        struct process *process = &run.processes[rank];
        for (run.now++; process->posted.count; run.now++)
            complete_receive(&run, rank);
        act(&run, rank, "MPI_Finalize", false, (struct event){0});
        free(process->unexpected.items);
        free(process->posted.items);
        free(process->open_sends.items);
    }
    return run;
}

/* In the first half of the run. */
static void make_gaps(struct run *run)
{
    for (uint32_t rank = 0; rank < RANKS; rank++)
        for (nanoseconds from = run->now / 2 - 1000; from > -1000; from -= 1000 + pick(run, 3000))
            screenplay_lose(run->trace, rank, from, from + pick(run, 800), true);
}

static void check_pair(void *context, const struct send *send, const struct receive *receive)
{
    struct run *run = context;
    assert_int_equal(send->bytes,
                     map_take(&run->received, moment(receive->receiver, receive->time)));
}

static void match(struct run *run)
{
    struct error error;
    struct match_observer observer = {.context = run, .message = check_pair};
    assert_true(match_trace(run->trace, NULL, &observer, NULL, &error));
}

static void end(struct run *run)
{
    map_free(&run->received);
    trace_close(run->trace);
}

static struct analysis *analyse(const struct run *run, uint32_t jobs, uint32_t round_calls)
{
    struct error error;
    struct analysis_options options = {.jobs = jobs, .round_calls = round_calls};
    struct analysis *analysis = analysis_run(run->trace, &options, &error);
    assert_non_null(analysis);
    return analysis;
}

static void every_receive_meets_its_true_send(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct run run = play(seed, 0);
        assert_true(run.received.count > STEPS / 10);
        match(&run);
        assert_int_equal(run.received.count, 0);
        end(&run);
    }
}

static void gaps_never_make_a_false_pair_and_matching_recovers(void **state)
{
    (void)state;
    size_t late_and_unmatched = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct run run = play(seed, 0);
        make_gaps(&run);
        match(&run);
        assert_true(run.received.count > 0);
        for (size_t i = 0; i < run.received.capacity; i++)
            late_and_unmatched += run.received.slots[i].value != NONE &&
                                  run.received.slots[i].key > moment(0, run.now * 9 / 10);
        end(&run);
    }
    /* The last tenths hold over 1,000 receives. A series that is never in step may lose some. */
    assert_in_range(late_and_unmatched, 0, 20);
}

static void with_sound_clocks_the_size_of_a_round_changes_nothing(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct run run = play(seed, 0);
        struct analysis *whole = analyse(&run, 1, 0);
        struct analysis *stepwise = analyse(&run, 1, 1 + (uint32_t)seed * 3);
        assert_int_equal(whole->clock_violations, 0);
        assert_int_equal(whole->critical_path_length, run.now);
        assert_same_analysis(whole, stepwise);
        analysis_free(whole);
        analysis_free(stepwise);
        end(&run);
    }
}

static void workers_change_nothing_even_with_gaps_and_wrong_clocks(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct run run = play(seed, (uint32_t[]){0, 30, 300, 20000}[seed % 4]);
        if (seed % 3)
            make_gaps(&run);
        struct analysis *alone = analyse(&run, 1, 100);
        struct analysis *shared = analyse(&run, 2 + (uint32_t)seed % 3, 100);
        const struct message_counts *counts = &alone->messages;
        assert_int_equal(counts->sent, counts->matched + counts->unmatched_sends);
        assert_int_equal(counts->received, counts->matched + counts->unmatched_receives);
        assert_same_analysis(alone, shared);
        analysis_free(alone);
        analysis_free(shared);
        end(&run);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_receive_meets_its_true_send),
        cmocka_unit_test(gaps_never_make_a_false_pair_and_matching_recovers),
        cmocka_unit_test(with_sound_clocks_the_size_of_a_round_changes_nothing),
        cmocka_unit_test(workers_change_nothing_even_with_gaps_and_wrong_clocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
