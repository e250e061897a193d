#include "screenplay.h"

#include <stdlib.h>
#include <string.h>

#include "model/bridge.h"
#include "model/source.h"
#include "store/mpi_calls.h"
#include "unit.h"

struct part {
    ARRAY(struct event) events;
    bool is_last;
};

struct reading {
    const struct part *part;
    size_t at;
};

static void *stream_open(const struct trace *trace, uint32_t location, struct error *error)
{
    (void)error;
    struct reading *reading = NEW(struct reading, 1);
    reading->part = (struct part *)trace->source_state + location;
    return reading;
}

/* In short batches, so that calls straddle them. */
static bool stream_read(void *stream, struct event *events, size_t capacity, size_t *count,
                        struct error *error)
{
    (void)error;
    struct reading *reading = stream;
    for (*count = 0; *count < MIN(capacity, 7) && reading->at < reading->part->events.count;)
        events[(*count)++] = reading->part->events.items[reading->at++];
    return true;
}

static void close_parts(void *state)
{
    struct part *part = state;
    do
        free(part->events.items);
    while (!part++->is_last);
    free(state);
}

struct trace *screenplay_new(uint32_t ranks, uint32_t threads)
{
    static const struct trace_source source = {stream_open, stream_read, NULL, free, close_parts};
    struct trace *trace = trace_new("screenplay");
    struct part *parts = NEW(struct part, ranks * threads);
    uint32_t *members = ARENA_NEW(&trace->arena, uint32_t, ranks);
    parts[ranks * threads - 1].is_last = true;
    trace->source = &source;
    trace->source_state = parts;
    ARRAY_PUSH(trace->nodes, (struct node){.name = "node"});
    for (uint32_t rank = 0; rank < ranks; rank++)
        members[rank] = trace_add_rank(trace, 0, threads);
    screenplay_comm(trace, members, ranks, 0);
    trace->comms.items[0].name = "MPI_COMM_WORLD";
    return trace;
}

uint32_t screenplay_comm(struct trace *trace, const uint32_t *members, uint32_t count,
                         uint32_t second_size)
{
    ARRAY_PUSH(trace->comms, (struct comm){.name = "",
                                           .parent = NONE,
                                           .size = count - second_size,
                                           .second_size = second_size,
                                           .members = arena_copy(&trace->arena, members,
                                                                 count * sizeof *members)});
    return (uint32_t)trace->comms.count - 1;
}

uint32_t screenplay_site(struct trace *trace, const char *name)
{
    for (uint32_t i = 0; i < trace->regions.count; i++)
        if (strcmp(trace->regions.items[i].name, name) == 0)
            return i;
    enum paradigm paradigm = strncmp(name, "MPI_", 4) == 0 ? PARADIGM_MPI : PARADIGM_USER;
    uint32_t id =
        trace_add_site(trace, trace_add_region(trace, name, paradigm, mpi_call_role(name)));
    trace->sites.items[id].function = "main";
    trace->sites.items[id].file = "src/app.c";
    trace->sites.items[id].line = id + 1;
    return id;
}

void screenplay_put(struct trace *trace, uint32_t location, struct event event)
{
    struct part *part = (struct part *)trace->source_state + location;
    struct location *place = &trace->locations.items[location];
    if (event_fields(event.kind) & FIELD_PEER)
        event.partner = event.comm == NONE ? NONE
                                           : comm_partner(&trace->comms.items[event.comm],
                                                          place->rank, event.peer);
    place->begin = part->events.count ? place->begin : event.time;
    place->end = event.time + (event.kind == EVENT_GAP ? event.duration : 0);
    trace->duration = MAX(trace->duration, place->end);
    ARRAY_PUSH(part->events, event);
}

void screenplay_call(struct trace *trace, uint32_t location, const char *name, nanoseconds enter,
                     nanoseconds leave, const struct event *operations)
{
    uint32_t site = screenplay_site(trace, name);
    struct event edge = {.kind = EVENT_ENTER, .time = enter, .site = site, .region = site};
    screenplay_put(trace, location, edge);
    for (; operations->kind != EVENT_ENTER; operations++) {
        struct event event = *operations;
        bool starts = event.kind == EVENT_SEND || event.kind == EVENT_RECV_POST ||
                      event.kind == EVENT_COLLECTIVE_START;
        event.time = edge.time = starts ? edge.time : leave;
        event.duration = event.kind == EVENT_COLLECTIVE ? leave - enter : 0;
        screenplay_put(trace, location, event);
    }
    screenplay_put(
        trace, location,
        (struct event){
            .kind = EVENT_LEAVE, .time = leave, .site = site, .region = site, .count = 1});
}

static void append(void *part, const struct event *event)
{
    ARRAY_PUSH(((struct part *)part)->events, *event);
}

void screenplay_lose(struct trace *trace, uint32_t location, nanoseconds from, nanoseconds to,
                     bool with_totals)
{
    struct part *part = (struct part *)trace->source_state + location;
    struct event *events = part->events.items;
    const struct event *end = events + part->events.count;
    const struct event *event = events;
    struct bridge bridge = {0};
    *part = (struct part){.is_last = part->is_last};
    for (; event < end && (event->kind != EVENT_ENTER || event->time < from); event++) {
        append(part, event);
        bridge_follow(&bridge, event);
    }
    nanoseconds begin = event < end ? event->time : end[-1].time;
    nanoseconds resume = begin;
    for (; event < end && event->kind != EVENT_GAP &&
           (event->kind != EVENT_ENTER || event->time < to);
         event++) {
        bridge_follow(&bridge, event);
        resume = event->time;
    }
    append(part, &(struct event){.kind = EVENT_GAP, .time = begin, .duration = resume - begin});
    if (with_totals)
        bridge_cross(&bridge, resume, append, part);
    for (bool later_gap = false; event < end; event++) {
        struct event total;
        later_gap |= event->kind == EVENT_GAP;
        if (!later_gap && bridge_total(&bridge, event, &total))
            append(part, &total);
        append(part, event);
        bridge_follow(&bridge, event);
    }
    bridge_free(&bridge);
    free(events);
}

double value_at(const struct analysis *analysis, enum standard_metric metric, const char *region,
                uint32_t location)
{
    double sum = 0;
    for (uint32_t path = 0; path < analysis->profile->paths.count; path++)
        if (strcmp(profile_path_name(analysis->profile, path), region) == 0)
            sum += profile_value(analysis->profile, metric, path, location);
    return strcmp(standard_metrics[metric].unit, "sec") == 0 ? sum * (double)SECOND : sum;
}

static void assert_same_profile(const struct profile *one, const struct profile *other)
{
    assert_int_equal(one->paths.count, other->paths.count);
    for (uint32_t path = 0; path < one->paths.count; path++) {
        assert_memory_equal(&one->paths.items[path], &other->paths.items[path],
                            sizeof(struct call_path));
        for (uint32_t metric = 0; metric < STANDARD_METRICS; metric++)
            for (uint32_t i = 0; i < one->definitions->locations.count; i++)
                if (profile_value(one, metric, path, i) != profile_value(other, metric, path, i))
                    fail_msg("%s at %s on location %u: %.17g and %.17g",
                             standard_metrics[metric].name, profile_path_name(one, path), i,
                             profile_value(one, metric, path, i),
                             profile_value(other, metric, path, i));
    }
}

#define ASSERT_SAME_ITEMS(array)                                                                  \
    do {                                                                                          \
        assert_int_equal(one->array.count, other->array.count);                                   \
        assert_memory_equal(one->array.items, other->array.items,                                 \
                            one->array.count * sizeof *one->array.items);                         \
    } while (0)

void assert_same_analysis(const struct analysis *one, const struct analysis *other)
{
    assert_same_profile(one->profile, other->profile);
    assert_memory_equal(&one->messages, &other->messages, sizeof one->messages);
    assert_memory_equal(one->sizes, other->sizes, sizeof one->sizes);
    assert_memory_equal(one->ranks, other->ranks,
                        one->profile->definitions->ranks.count * sizeof *one->ranks);
    assert_int_equal(one->critical_path_length, other->critical_path_length);
    assert_int_equal(one->clock_violations, other->clock_violations);
    assert_true(one->efficiency.parallel == other->efficiency.parallel);
    ASSERT_SAME_ITEMS(pairs);
    ASSERT_SAME_ITEMS(waited_for);
    assert_int_equal(one->unmatched.count, other->unmatched.count);
    for (size_t i = 0; i < one->unmatched.count; i++) {
        assert_int_equal(one->unmatched.items[i].time, other->unmatched.items[i].time);
        assert_int_equal(one->unmatched.items[i].path, other->unmatched.items[i].path);
    }
    assert_int_equal(one->worst_waits.count, other->worst_waits.count);
    for (size_t i = 0; i < one->worst_waits.count; i++) {
        assert_int_equal(one->worst_waits.items[i].time, other->worst_waits.items[i].time);
        assert_int_equal(one->worst_waits.items[i].cause_path,
                         other->worst_waits.items[i].cause_path);
    }
}
