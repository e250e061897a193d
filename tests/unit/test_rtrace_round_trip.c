/* Random traces are written in our format, read, and compared with what was written. */
#include "unit.h"

#include <stdlib.h>
#include <string.h>

#include "model/cursor.h"
#include "model/definitions.h"
#include "model/rtrace/rtrace.h"
#include "model/writer.h"

enum {
    ROUNDS = 24,
    SITES = 12,
    COMMS = 4,
    COUNTERS = 3,
    DEEPEST = 9,
    PENDING = 40
};

struct plan {
    struct trace *trace;
    uint64_t random;
    ARRAY(struct placed_event {
        uint32_t location;
        struct event event;
    })
    events;
};

static uint32_t below(struct plan *plan, size_t bound)
{
    return (uint32_t)(next_random(&plan->random) % bound);
}

/* Short numbers are as likely as long ones. */
static uint64_t some_bits(struct plan *plan, unsigned most)
{
    return next_random(&plan->random) >> (63 - below(plan, most));
}

/* Any bytes but zero, and unlike every other name. */
static const char *some_name(struct plan *plan)
{
    char bytes[20] = "";
    for (size_t i = below(plan, sizeof bytes); i--;)
        bytes[i] = (char)(1 + below(plan, UINT8_MAX));
    return arena_format(&plan->trace->arena, "%u%s", below(plan, UINT32_MAX), bytes);
}

static void plan_ranks(struct plan *plan)
{
    struct trace *trace = plan->trace;
    for (uint32_t left = 1 + below(plan, 5); left--;) {
        if (!trace->nodes.count || below(plan, 2))
            ARRAY_PUSH(trace->nodes, (struct node){.name = some_name(plan)});
        uint32_t id = trace_add_rank(trace, (uint32_t)trace->nodes.count - 1, 0);
        for (uint32_t threads = 1 + below(plan, 3); threads--;)
            trace_add_location(trace, id, some_name(plan), below(plan, LOCATION_METRIC + 1));
        struct property *property = ARENA_NEW(&trace->arena, struct property, 1);
        *property = (struct property){some_name(plan), some_name(plan)};
        struct rank *rank = &trace->ranks.items[id];
        rank->properties = property;
        rank->property_count = below(plan, 2);
        rank->pid = below(plan, UINT32_MAX);
        rank->fate = below(plan, RANK_MISSING);
        rank->finalized = below(plan, 2);
    }
}

static void plan_program(struct plan *plan)
{
    struct trace *trace = plan->trace;
    for (uint32_t i = 0; i < SITES; i++) {
        uint32_t region = trace_add_region(trace, some_name(plan), below(plan, PARADIGM_KINDS),
                                           below(plan, ROLE_KINDS));
        trace->regions.items[region].mangled = some_name(plan);
        ARRAY_PUSH(trace->sites, (struct site){.region = below(plan, region + 1),
                                               .function = some_name(plan),
                                               .file = some_name(plan),
                                               .line = below(plan, UINT32_MAX),
                                               .module = some_name(plan),
                                               .offset = some_bits(plan, 63)});
    }
    for (uint32_t i = 0; i < COUNTERS; i++)
        ARRAY_PUSH(trace->counters,
                   (struct counter){some_name(plan), some_name(plan), below(plan, COUNTER_TYPES)});
    for (uint32_t i = 0; i < COMMS; i++) {
        uint32_t size = (uint32_t)trace->ranks.count;
        uint32_t *members = ARENA_NEW(&trace->arena, uint32_t, size);
        for (uint32_t rank = 0; rank < size; rank++) {
            uint32_t other = below(plan, rank + 1);
            members[rank] = members[other];
            members[other] = rank;
        }
        uint32_t second = below(plan, size);
        ARRAY_PUSH(trace->comms, (struct comm){some_name(plan), below(plan, COMM_FILE + 1), NONE,
                                               size - second, second, members});
    }
}

static struct event some_event(struct plan *plan, nanoseconds time, uint32_t depth)
{
    struct event event = {.time = time};
    do
        event.kind = (uint8_t)below(plan, EVENT_KINDS);
    while ((event.kind == EVENT_LEAVE && !depth) ||
           (event.kind == EVENT_ENTER && depth == DEEPEST) ||
           (event.kind >= EVENT_OVERHEAD && event.kind <= EVENT_TOTAL));
    unsigned fields = event_fields(event.kind);
    event.operation = (uint8_t)below(plan, event_operation_count(event.kind));
    event.comm = fields & FIELD_COMM ? below(plan, COMMS) : 0;
    event.peer = fields & FIELD_PEER ? (int32_t)below(plan, 8) + PEER_ROOT : 0;
    event.tag = fields & FIELD_TAG ? (int32_t)some_bits(plan, 31) + TAG_ANY : 0;
    event.request = fields & FIELD_REQUEST ? some_bits(plan, 62) : 0;
    event.bytes = fields & FIELD_BYTES ? some_bits(plan, 64) : event.kind == EVENT_LEAVE;
    event.received = fields & FIELD_RECEIVED ? some_bits(plan, 64) : 0;
    if (event.kind == EVENT_ENTER)
        event.site = below(plan, SITES);
    if (event.kind == EVENT_COUNTER)
        event.tag = (int32_t)below(plan, COUNTERS);
    if (event.kind == EVENT_COLLECTIVE)
        event.duration = (nanoseconds)(next_random(&plan->random) % (uint64_t)(time + 1));
    return event;
}

static void plan_events(struct plan *plan, uint32_t count)
{
    uint32_t *depths = NEW(uint32_t, plan->trace->locations.count);
    for (nanoseconds time = 0; count--; time += (nanoseconds)some_bits(plan, 36)) {
        uint32_t location = below(plan, plan->trace->locations.count);
        struct event event = some_event(plan, time, depths[location]);
        depths[location] += event.kind == EVENT_ENTER;
        depths[location] -= event.kind == EVENT_LEAVE;
        ARRAY_PUSH(plan->events, (struct placed_event){location, event});
    }
    free(depths);
}

static struct trace *write_and_read(const struct plan *plan, const char *name,
                                    enum trace_layout layout)
{
    struct error error;
    char *path = scratch_path(name);
    struct trace_writer *writer = trace_writer_open(path, layout, plan->trace, &error);
    assert_non_null(writer);
    for (size_t i = 0; i < plan->events.count; i++)
        assert_true(trace_writer_put(writer, plan->events.items[i].location,
                                     &plan->events.items[i].event, &error));
    assert_true(trace_writer_close(writer, &error));
    struct trace *read = rtrace_open(path, &error);
    assert_non_null(read);
    free(path);
    return read;
}

static void assert_same_system(const struct trace *read, const struct trace *written)
{
    assert_string_equal(read->command, written->command);
    assert_int_equal(read->start_epoch, written->start_epoch);
    assert_int_equal(read->spans_measured, written->spans_measured);
    assert_false(read->damaged);
    assert_int_equal(read->ranks.count, written->ranks.count);
    for (size_t i = 0; i < read->ranks.count; i++) {
        const struct rank *a = &read->ranks.items[i];
        const struct rank *b = &written->ranks.items[i];
        assert_string_equal(read->nodes.items[a->node].name, written->nodes.items[b->node].name);
        assert_true(a->pid == b->pid && a->fate == b->fate && a->finalized == b->finalized);
        assert_int_equal(a->location_count, b->location_count);
        assert_int_equal(a->property_count, b->property_count);
        if (b->property_count)
            assert_string_equal(rank_property(a, b->properties->name), b->properties->value);
    }
    for (size_t i = 0; i < read->locations.count; i++) {
        assert_string_equal(read->locations.items[i].name, written->locations.items[i].name);
        assert_int_equal(read->locations.items[i].kind, written->locations.items[i].kind);
    }
}

static void assert_same_site(const struct trace *read, const struct site *a,
                             const struct trace *written, const struct site *b)
{
    const struct region *x = &read->regions.items[a->region];
    const struct region *y = &written->regions.items[b->region];
    assert_true(!strcmp(x->name, y->name) && !strcmp(x->mangled, y->mangled));
    assert_true(x->paradigm == y->paradigm && x->role == y->role);
    assert_true(!strcmp(a->function, b->function) && !strcmp(a->file, b->file));
    assert_true(a->line == b->line && !strcmp(a->module, b->module) && a->offset == b->offset);
}

static void assert_same_comm(const struct comm *a, const struct comm *b)
{
    assert_string_equal(a->name, b->name);
    assert_true(a->kind == b->kind && a->size == b->size && a->second_size == b->second_size);
    assert_memory_equal(a->members, b->members, (b->size + b->second_size) * sizeof *b->members);
}

/* Ids may differ; what they stand for may not. */
static void assert_same_event(const struct trace *read, const struct event *a,
                              const struct trace *written, const struct event *b, uint32_t rank)
{
    assert_non_null(a);
    assert_true(a->kind == b->kind && a->operation == b->operation && a->peer == b->peer);
    assert_true(a->time == b->time && a->duration == b->duration && a->request == b->request);
    assert_true(a->bytes == b->bytes && a->received == b->received);
    if (b->kind == EVENT_ENTER)
        assert_same_site(read, &read->sites.items[a->site], written,
                         &written->sites.items[b->site]);
    if (event_fields(b->kind) & FIELD_COMM)
        assert_same_comm(&read->comms.items[a->comm], &written->comms.items[b->comm]);
    if (event_fields(b->kind) & FIELD_PEER)
        assert_int_equal(a->partner, comm_partner(&written->comms.items[b->comm], rank, b->peer));
    if (b->kind == EVENT_COUNTER)
        assert_string_equal(read->counters.items[a->tag].name,
                            written->counters.items[b->tag].name);
    else
        assert_int_equal(a->tag, b->tag);
}

static void assert_same_events(const struct trace *read, const struct plan *plan, uint32_t id)
{
    struct error error;
    struct cursor *cursor = cursor_open(read, id, &error);
    for (size_t i = 0; i < plan->events.count; i++)
        if (plan->events.items[i].location == id)
            assert_same_event(read, cursor_next(cursor), plan->trace, &plan->events.items[i].event,
                              read->locations.items[id].rank);
    assert_null(cursor_next(cursor));
    assert_true(cursor_close(cursor, &error));
}

static struct plan plan_definitions(uint64_t seed)
{
    struct plan plan = {.trace = trace_new(""), .random = seed};
    plan.trace->command = some_name(&plan);
    plan.trace->start_epoch = (int64_t)some_bits(&plan, 62);
    plan.trace->spans_measured = below(&plan, 2);
    plan_ranks(&plan);
    plan_program(&plan);
    return plan;
}

static void plan_free(struct plan *plan)
{
    trace_close(plan->trace);
    free(plan->events.items);
}

static void a_random_trace_is_read_as_it_was_written(void **state)
{
    (void)state;
    for (unsigned round = 0; round < ROUNDS; round++) {
        struct plan plan = plan_definitions(round);
        /* Some need several blocks. */
        plan_events(&plan, round % 8 ? below(&plan, 300) : 40000);
        struct trace *read = write_and_read(&plan, units_count(round).text,
                                            round % 3 ? LAYOUT_FILE : LAYOUT_FOLDER);
        assert_same_system(read, plan.trace);
        for (uint32_t id = 0; id < read->locations.count; id++)
            assert_same_events(read, &plan, id);
        trace_close(read);
        plan_free(&plan);
    }
}

static void plan_event(struct plan *plan, enum event_kind kind, uint64_t request)
{
    struct event event = {
        .kind = (uint8_t)kind, .time = (nanoseconds)plan->events.count, .request = request};
    ARRAY_PUSH(plan->events, (struct placed_event){0, event});
}

static void receives_are_pending_in_the_order_of_their_posting(void **state)
{
    (void)state;
    struct error error;
    struct plan plan = plan_definitions(1);
    for (uint64_t request = PENDING; request; request--)
        plan_event(&plan, EVENT_RECV_POST, request);
    plan_event(&plan, EVENT_RECV, PENDING);
    while (plan.events.count < 20000)
        plan_event(&plan, EVENT_FAILED, 0);
    struct trace *read = write_and_read(&plan, "pending", LAYOUT_FILE);
    struct cursor *cursor = cursor_open(read, 0, &error);
    assert_true(cursor_resume_before(cursor, read->duration, &error));
    for (uint64_t request = PENDING - 1; request; request--) {
        const struct event *event = cursor_next(cursor);
        assert_int_equal(event->kind, EVENT_PENDING);
        assert_int_equal(event->request, request);
    }
    assert_true(cursor_close(cursor, &error));
    trace_close(read);
    plan_free(&plan);
}

static void a_copy_of_definitions_owns_its_counts_of_collectives(void **state)
{
    (void)state;
    struct plan plan = plan_definitions(1);
    struct collective_total total = {.count = 7};
    plan.trace->locations.items[0].collectives = &total;
    plan.trace->locations.items[0].collective_count = 1;
    struct trace *copy = definitions_copy(plan.trace);
    total.count = 0;
    assert_int_equal(copy->locations.items[0].collectives->count, 7);
    trace_close(copy);
    plan_free(&plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_random_trace_is_read_as_it_was_written),
        cmocka_unit_test(receives_are_pending_in_the_order_of_their_posting),
        cmocka_unit_test(a_copy_of_definitions_owns_its_counts_of_collectives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
