/* Random runs and profiles are written in each format that we also read, read, and compared. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/cube/write.h"
#include "formats/open.h"
#include "formats/paraver/write.h"
#include "model/cursor.h"
#include "screenplay.h"
#include "unit.h"

#ifdef HAVE_OTF2
#include "formats/otf2/write.h"
#endif

enum {
    SEEDS = 40,
    STEPS = 300,
    MOST_RANKS = 5,
    MOST_THREADS = 3,
    MOST_DEPTH = 6,
    MOST_PATHS = 40,
    METRICS = 6
};

static const char *const names[] = {"solve",      "a<b> & \"c\"", "two\nlines",
                                    "na\u00efve", "x..y [z]",     "EVENT_TYPE"};

/* A non-blocking message whose two waits are still to come. */
struct flight {
    uint32_t from; /* locations */
    uint32_t to;
    struct event received;
    uint64_t send_request;
};

struct run {
    struct trace *trace;
    uint64_t random;
    nanoseconds now;
    uint32_t threads;
    uint64_t requests;
    ARRAY(uint32_t) open[MOST_RANKS * MOST_THREADS];
    ARRAY(struct flight) flights;
};

static uint32_t pick(uint64_t *random, size_t count)
{
    return (uint32_t)(next_random(random) % count);
}

/* Of any length up to `bits`. */
static uint64_t pick_size(uint64_t *random, unsigned bits)
{
    return next_random(random) & ((UINT64_C(2) << pick(random, bits)) - 1);
}

static uint32_t pick_location(struct run *run)
{
    return pick(&run->random, run->trace->locations.count);
}

/* Calls may touch. */
static void act(struct run *run, uint32_t location, const char *name, struct event event)
{
    nanoseconds enter = run->now +=
        pick(&run->random, 2) * (nanoseconds)pick_size(&run->random, 44);
    run->now += 1 + (nanoseconds)pick_size(&run->random, 20);
    CALL(run->trace, location, name, enter, run->now, event);
}

static void put_edge(struct run *run, uint32_t location, struct event event)
{
    event.time = run->now += pick(&run->random, 3) + event.duration;
    event.region = event.site;
    screenplay_put(run->trace, location, event);
}

static void enter_or_leave(struct run *run, uint32_t location, bool enters)
{
    size_t depth = run->open[location].count;
    if (enters && depth < MOST_DEPTH) {
        uint32_t site = screenplay_site(run->trace, names[pick(&run->random, COUNT_OF(names))]);
        ARRAY_PUSH(run->open[location], site);
        put_edge(run, location, (struct event){.kind = EVENT_ENTER, .site = site});
    } else if (depth) {
        uint32_t site = run->open[location].items[--run->open[location].count];
        put_edge(run, location, (struct event){.kind = EVENT_LEAVE, .site = site, .count = 1});
    }
}

static void poll_in_vain(struct run *run, uint32_t location)
{
    uint32_t site = screenplay_site(run->trace, "MPI_Test");
    put_edge(run, location, (struct event){.kind = EVENT_ENTER, .site = site});
    put_edge(run, location,
             (struct event){.kind = EVENT_LEAVE,
                            .site = site,
                            .count = 2 + pick_size(&run->random, 40),
                            .duration = 1 + pick(&run->random, 1000)});
}

/* Communicator 1 has the ranks in reverse. */
static int32_t peer_of(const struct run *run, uint32_t comm, uint32_t location)
{
    uint32_t rank = location / run->threads;
    return (int32_t)(comm ? run->trace->ranks.count - 1 - rank : rank);
}

static void exchange(struct run *run, bool blocks)
{
    struct flight flight = {.from = pick_location(run), .to = pick_location(run)};
    uint32_t comm = pick(&run->random, 2);
    int32_t tag = (int32_t)pick_size(&run->random, 31);
    uint64_t bytes = pick_size(&run->random, 50);
    flight.send_request = blocks ? 0 : ++run->requests;
    flight.received = (struct event)MESSAGE(EVENT_RECV, comm, peer_of(run, comm, flight.from), tag,
                                            bytes, blocks ? 0 : ++run->requests);
    act(run, flight.from, blocks ? "MPI_Send" : "MPI_Isend",
        (struct event)MESSAGE(EVENT_SEND, comm, peer_of(run, comm, flight.to), tag, bytes,
                              flight.send_request));
    struct event post = flight.received;
    post.kind = EVENT_RECV_POST;
    post.bytes = 0;
    act(run, flight.to, blocks ? "MPI_Recv" : "MPI_Irecv", blocks ? flight.received : post);
    if (!blocks)
        ARRAY_PUSH(run->flights, flight);
}

static void land(struct run *run)
{
    struct flight *chosen = &run->flights.items[pick(&run->random, run->flights.count)];
    act(run, chosen->to, "MPI_Wait", chosen->received);
    act(run, chosen->from, "MPI_Wait", (struct event)SENT(chosen->send_request));
    *chosen = run->flights.items[--run->flights.count];
}

static void meet(struct run *run)
{
    uint32_t ranks = (uint32_t)run->trace->ranks.count;
    uint32_t comm = pick(&run->random, 2);
    int32_t root = pick(&run->random, 2) ? (int32_t)pick(&run->random, ranks) : PEER_NONE;
    uint64_t block = pick_size(&run->random, 40);
    for (uint32_t location = 0; location < ranks * run->threads; location += run->threads) {
        struct event event = JOINT(EVENT_COLLECTIVE, COLLECTIVE_ALLREDUCE, comm, root,
                                   block * ranks, block * ranks, 0);
        if (root != PEER_NONE) {
            event.operation = COLLECTIVE_BCAST;
            event.bytes *= root == peer_of(run, comm, location);
            event.received = block;
        }
        act(run, location, root == PEER_NONE ? "MPI_Allreduce" : "MPI_Bcast", event);
    }
}

static void step(struct run *run)
{
    uint32_t choice = pick(&run->random, 20);
    if (choice < 1)
        meet(run);
    else if (choice < 2)
        poll_in_vain(run, pick_location(run));
    else if (choice < 8)
        exchange(run, choice % 2);
    else if (choice < 12 && run->flights.count)
        land(run);
    else
        enter_or_leave(run, pick_location(run), choice % 2);
}

/* Regions stay open at the end. */
static struct trace *random_run(uint32_t seed)
{
    struct run run = {.random = seed + 1, .threads = 1 + seed % MOST_THREADS};
    uint32_t ranks = 1 + seed % MOST_RANKS;
    uint32_t reversed[MOST_RANKS];
    run.trace = screenplay_new(ranks, run.threads);
    for (uint32_t rank = 0; rank < ranks; rank++)
        reversed[rank] = ranks - 1 - rank;
    screenplay_comm(run.trace, reversed, ranks, 0);
    for (int i = 0; i < STEPS; i++)
        step(&run);
    while (run.flights.count)
        land(&run);
    for (size_t i = 0; i < COUNT_OF(run.open); i++)
        free(run.open[i].items);
    free(run.flights.items);
    return run.trace;
}

/* One line for each event, with what the format promises to keep. */
static void tell(const struct trace *trace, uint32_t location, bool with_requests,
                 struct buffer *story)
{
    struct error error;
    struct cursor *cursor = cursor_open(trace, location, &error);
    assert_non_null(cursor);
    for (const struct event *event; (event = cursor_next(cursor));) {
        if (!with_requests && (event->kind == EVENT_SEND_DONE || event->kind == EVENT_RELEASED))
            continue;
        buffer_print(story, "\n%lld %s", (long long)event->time, event_kind_name(event->kind));
        if (event->kind <= EVENT_LEAVE) {
            const struct region *region = &trace->regions.items[event->region];
            buffer_print(story, " %s %d %s", region->name, region->role,
                         with_requests || region->paradigm == PARADIGM_MPI
                             ? site_place(&trace->sites.items[event->site]).text
                             : "");
        } else if (event->kind != EVENT_RECV_POST && event->kind != EVENT_SEND_DONE) {
            buffer_print(story, " %s %u %d", event_operation_name(event), event->partner,
                         event->tag);
        }
        if (with_requests)
            buffer_print(story, " request %llu", (unsigned long long)event->request);
        if (event->kind != EVENT_RECV_POST)
            buffer_print(story, " %llu %llu %lld", (unsigned long long)event->bytes,
                         (unsigned long long)event->received, (long long)event->duration);
    }
    assert_true(cursor_close(cursor, &error));
}

static void assert_same_story(const char *written, const char *read, uint32_t seed)
{
    size_t line = 0;
    for (size_t at = 0; written[at] || read[at]; at++) {
        if (written[at] != read[at])
            fail_msg("seed %u wrote%.200s\nand read%.200s", seed, written + line, read + line);
        line = written[at] == '\n' ? at : line;
    }
}

static char *path_for(uint32_t seed, const char *ending)
{
    char name[32];
    snprintf(name, sizeof name, "%u%s", seed, ending);
    return scratch_path(name);
}

static void check_runs(bool (*write)(const struct trace *, const char *, struct progress *,
                                     struct error *),
                       const char *ending, bool with_requests)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        struct error error;
        char *path = path_for(seed, ending);
        struct trace *traces[2] = {random_run(seed)};
        if (!write(traces[0], path, &(struct progress){0}, &error) ||
            !(traces[1] = formats_open_trace(path, &error)))
            fail_msg("%s", error.message);
        struct buffer stories[2] = {{0}};
        for (unsigned i = 0; i < 2; i++) {
            for (uint32_t id = 0; id < traces[i]->locations.count; id++) {
                buffer_print(&stories[i], "\nrank %u", traces[i]->locations.items[id].rank);
                tell(traces[i], id, with_requests, &stories[i]);
            }
            trace_close(traces[i]);
        }
        assert_true(stories[0].size > (size_t)STEPS * 20);
        assert_same_story(buffer_text(&stories[0]), buffer_text(&stories[1]), seed);
        buffer_free(&stories[0]);
        buffer_free(&stories[1]);
        free(path);
    }
}

static void paraver_keeps_visits_messages_and_collectives(void **state)
{
    (void)state;
    check_runs(paraver_write, ".prv", false);
}

static void otf2_keeps_those_and_the_requests(void **state)
{
    (void)state;
#ifdef HAVE_OTF2
    check_runs(otf2_write, "-otf2", true);
#else
    skip();
#endif
}

/* An earlier one, or NONE. */
static uint32_t pick_parent(uint64_t *random, uint32_t id)
{
    return pick(random, id + 1) - 1;
}

/* Counts, signed counts and fractions, in turn. */
static double pick_value(uint64_t *random, uint32_t metric)
{
    double count = (double)pick_size(random, 53);
    return metric % 3 == 0 ? count : metric % 3 == 1 ? count - 1000 : (count - 1000) / 3e9;
}

/* Metrics and call paths have names of their own, as a file numbers them anew. */
static struct profile *random_profile(uint32_t seed)
{
    uint64_t random = seed + 1;
    struct trace *trace = trace_new("random");
    for (unsigned node = 0; node < 2; node++)
        ARRAY_PUSH(trace->nodes, (struct node){.name = names[node]});
    for (uint32_t rank = 0; rank <= seed % MOST_RANKS; rank++)
        trace_add_rank(trace, pick(&random, 2), 1 + pick(&random, MOST_THREADS));
    struct profile *profile = profile_new(trace);
    for (uint32_t id = 0; id < 1 + seed % MOST_PATHS; id++) {
        const char *name = arena_format(&trace->arena, "%s %u", names[id % COUNT_OF(names)], id);
        uint32_t region = trace_add_region(trace, name, PARADIGM_USER, ROLE_FUNCTION);
        profile_add_path(profile, pick_parent(&random, id), trace_add_site(trace, region),
                         PATH_CALL);
    }
    for (uint32_t id = 0; id < METRICS; id++) {
        profile_add_metric(profile,
                           &(struct metric){names[id], "", "", "occ", pick_parent(&random, id),
                                            id == 5 ? COMBINE_MAX : COMBINE_SUM, id % 3 < 2});
        for (uint32_t path = 0; path < profile->paths.count; path += 1 + pick(&random, 3))
            for (size_t at = 0; at < trace->locations.count; at++)
                profile_edit_row(profile, id, path)[at] = pick_value(&random, id);
    }
    return profile;
}

static uint32_t same_path(const struct profile *written, const struct profile *read, uint32_t path)
{
    uint32_t found = 0;
    while (strcmp(profile_path_name(read, found), profile_path_name(written, path)) != 0)
        assert_true(++found < read->paths.count);
    return found;
}

static void assert_same_metric(const struct profile *written, const struct profile *read,
                               uint32_t id)
{
    const struct metric *metric = &written->metrics.items[id];
    uint32_t found = profile_find_metric(read, metric->name);
    assert_int_not_equal(found, NONE);
    assert_int_equal(read->metrics.items[found].combine, metric->combine);
    assert_int_equal(read->metrics.items[found].parent,
                     metric->parent == NONE ? NONE
                                            : profile_find_metric(read, names[metric->parent]));
    for (uint32_t path = 0; path < written->paths.count; path++) {
        uint32_t same = same_path(written, read, path);
        uint32_t parent = written->paths.items[path].parent;
        if (parent != NONE)
            assert_int_equal(read->paths.items[same].parent, same_path(written, read, parent));
        for (uint32_t at = 0; at < written->definitions->locations.count; at++)
            assert_true(profile_value(read, found, same, at) ==
                        profile_value(written, id, path, at));
    }
}

static void cube_keeps_trees_hosts_and_values(void **state)
{
    (void)state;
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        struct error error;
        struct input input = {0};
        char *path = path_for(seed, ".cubex");
        struct profile *written = random_profile(seed);
        if (!cube_write(written, &(struct grids){0}, NULL, path, &error) ||
            !formats_open(path, &input, &error))
            fail_msg("%s", error.message);
        const struct trace *before = written->definitions;
        const struct trace *after = input.profile->definitions;
        assert_int_equal(after->ranks.count, before->ranks.count);
        assert_int_equal(after->locations.count, before->locations.count);
        for (size_t rank = 0; rank < before->ranks.count; rank++)
            assert_string_equal(after->nodes.items[after->ranks.items[rank].node].name,
                                before->nodes.items[before->ranks.items[rank].node].name);
        for (uint32_t id = 0; id < METRICS; id++)
            assert_same_metric(written, input.profile, id);
        formats_close(&input);
        profile_free(written);
        free(path);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paraver_keeps_visits_messages_and_collectives),
        cmocka_unit_test(otf2_keeps_those_and_the_requests),
        cmocka_unit_test(cube_keeps_trees_hosts_and_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
