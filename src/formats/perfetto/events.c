/* A visit is a slice. A send or a receive is an instant inside it, so that its flow runs between
 * the very times, and what else a call did becomes arguments of the slice. */
#include <math.h>
#include <stdlib.h>

#include "formats/perfetto/writer.h"
#include "model/cursor.h"

struct thread {
    struct perfetto *writer;
    uint32_t location;
    nanoseconds now;
    uint64_t depth;
    struct buffer arguments; /* for the innermost slice, at its end */
    uint64_t arguments_depth;
};

/* A TrackEvent in the making. */
struct mark {
    struct buffer *out;
    size_t packet;
    size_t event;
};

static ALWAYS_INLINE struct mark mark_begin(struct buffer *out, uint64_t track,
                                            enum mark_type type, nanoseconds time)
{
    struct mark mark = {out, packet_begin(out, SEQUENCE_NEEDS_STATE), 0};
    proto_number(out, PACKET_TIMESTAMP, (uint64_t)time);
    mark.event = proto_begin(out, PACKET_TRACK_EVENT);
    proto_number(out, MARK_TYPE, type);
    proto_number(out, MARK_TRACK_UUID, track);
    return mark;
}

static ALWAYS_INLINE struct mark mark_thread(struct thread *thread, enum mark_type type)
{
    return mark_begin(&thread->writer->out, track_uuid(TRACK_OF_THREAD, thread->location), type,
                      thread->now);
}

static ALWAYS_INLINE void mark_end(struct mark mark)
{
    proto_end(mark.out, mark.event);
    proto_end(mark.out, mark.packet);
}

static void put_argument(struct buffer *out, enum argument name, enum proto_field type,
                         uint64_t value)
{
    size_t annotation = proto_begin(out, MARK_ANNOTATION);
    proto_number(out, ANNOTATION_NAME_IID, name);
    proto_number(out, type, value);
    proto_end(out, annotation);
}

static void put_id(struct buffer *out, enum argument name, uint32_t id)
{
    if (id != NONE)
        put_argument(out, name, ANNOTATION_UINT, id);
}

static void put_flow(struct buffer *out, const struct flow_end *end)
{
    proto_pair(out, end->terminates ? MARK_TERMINATING_FLOW_ID : MARK_FLOW_ID, WIRE_FIXED64,
               end->id);
}

static void enter(struct thread *thread, struct event event, struct cursor *cursor)
{
    const struct trace *trace = thread->writer->trace;
    const struct region *region = &trace->regions.items[event.region];
    struct mark mark = mark_thread(thread, MARK_BEGIN);
    proto_number(mark.out, MARK_CATEGORY_IID, region->paradigm + 1);
    proto_number(mark.out, MARK_NAME_IID, FIRST_REGION_NAME + (uint64_t)event.region);
    if (site_has_source(&trace->sites.items[event.site]))
        proto_number(mark.out, MARK_SOURCE_LOCATION_IID, (uint64_t)event.site + 1);
    struct flow_end end;
    while (region->role == ROLE_TASK && flows_take(&thread->writer->flows, &event, &end))
        put_flow(mark.out, &end);
    const struct event *next = region->role == ROLE_TASK ? cursor_peek(cursor) : NULL;
    if (next && next->kind == EVENT_TASK_RUN)
        put_argument(mark.out, ARGUMENT_TASK, ANNOTATION_UINT, next->request);
    mark_end(mark);
    thread->depth++;
}

static void leave(struct thread *thread, const struct event *event)
{
    if (!thread->depth)
        return;
    struct mark mark = mark_thread(thread, MARK_END);
    if (thread->arguments_depth == thread->depth) {
        buffer_put(mark.out, thread->arguments.data, thread->arguments.size);
        thread->arguments.size = thread->arguments_depth = 0;
    }
    if (!event) {
        put_argument(mark.out, ARGUMENT_STILL_OPEN, ANNOTATION_UINT, 1);
    } else if (event->count > 1) {
        put_argument(mark.out, ARGUMENT_COUNT, ANNOTATION_UINT, event->count);
        put_argument(mark.out, ARGUMENT_INSIDE, ANNOTATION_INT, (uint64_t)event->duration);
    }
    mark_end(mark);
    thread->depth--;
}

static void pass_message(struct thread *thread, const struct event *event)
{
    struct perfetto *writer = thread->writer;
    struct flow_end end = {0};
    bool flows = flows_take(&writer->flows, event, &end);
    struct mark mark =
        mark_begin(end.is_instant ? &writer->late : &writer->out,
                   track_uuid(TRACK_OF_THREAD, thread->location), MARK_INSTANT, thread->now);
    proto_number(mark.out, MARK_NAME_IID, event->kind == EVENT_SEND ? NAME_SEND : NAME_RECEIVE);
    put_id(mark.out, ARGUMENT_PEER, event->partner);
    put_argument(mark.out, ARGUMENT_TAG, ANNOTATION_INT, (uint64_t)(int64_t)event->tag);
    put_argument(mark.out, ARGUMENT_BYTES, ANNOTATION_UINT, event->bytes);
    put_id(mark.out, ARGUMENT_COMM, event->comm);
    if (flows)
        put_flow(mark.out, &end);
    mark_end(mark);
}

/* Perfetto keeps every counter as a double. */
static void count(struct thread *thread, const struct event *event)
{
    struct perfetto *writer = thread->writer;
    double value = counter_value(writer->trace->counters.items[event->tag].type, event->count);
    if (!isfinite(value))
        return;
    uint64_t track = perfetto_counter_track(writer, thread->location, (uint32_t)event->tag);
    struct mark mark = mark_begin(&writer->out, track, MARK_COUNTER, thread->now);
    proto_pair(mark.out, MARK_DOUBLE_COUNTER_VALUE, WIRE_FIXED64, counter_bits(value));
    mark_end(mark);
}

/* A slice has each argument once, so of several operations in a call the last counts. */
static void note_operation(struct thread *thread, const struct event *event)
{
    struct buffer *out = &thread->arguments;
    out->size = 0;
    thread->arguments_depth = thread->depth;
    if (event->kind == EVENT_FAILED) {
        put_argument(out, ARGUMENT_ERROR, ANNOTATION_INT, (uint64_t)(int64_t)event->tag);
        return;
    }
    put_id(out, ARGUMENT_COMM, event->comm);
    put_argument(out, ARGUMENT_BYTES, ANNOTATION_UINT, event->bytes);
    if (event->kind == EVENT_IO)
        return;
    put_argument(out, ARGUMENT_RECEIVED, ANNOTATION_UINT, event->received);
    put_id(out, event->kind == EVENT_RMA ? ARGUMENT_PEER : ARGUMENT_ROOT, event->partner);
}

/* The time that the recorder took or lost. It ends by the next event, so that slices nest. */
static void interrupt(struct thread *thread, struct event event, struct cursor *cursor)
{
    const struct event *next = cursor_peek(cursor);
    nanoseconds end = MIN(event.time + event.duration, next ? next->time : INT64_MAX);
    if (end <= thread->now)
        return;
    struct mark mark = mark_thread(thread, MARK_BEGIN);
    proto_number(mark.out, MARK_CATEGORY_IID, PARADIGM_MEASUREMENT + 1);
    proto_number(mark.out, MARK_NAME_IID, event.kind == EVENT_GAP ? NAME_GAP : NAME_OVERHEAD);
    if (event.kind == EVENT_GAP) {
        size_t annotation = proto_begin(mark.out, MARK_ANNOTATION);
        proto_number(mark.out, ANNOTATION_NAME_IID, ARGUMENT_CAUSE);
        proto_text(mark.out, ANNOTATION_STRING, event_operation_name(&event));
        proto_end(mark.out, annotation);
    }
    mark_end(mark);
    thread->now = end;
    mark_end(mark_thread(thread, MARK_END));
}

static void take_event(struct thread *thread, const struct event *event, struct cursor *cursor)
{
    thread->now = MAX(thread->now, event->time);
    switch (event->kind) {
    case EVENT_ENTER:
        enter(thread, *event, cursor);
        break;
    case EVENT_LEAVE:
        leave(thread, event);
        break;
    case EVENT_SEND:
    case EVENT_RECV:
        pass_message(thread, event);
        break;
    case EVENT_COLLECTIVE:
    case EVENT_COLLECTIVE_START:
    case EVENT_RMA:
    case EVENT_IO:
    case EVENT_FAILED:
        if (thread->depth)
            note_operation(thread, event);
        break;
    case EVENT_COUNTER:
        count(thread, event);
        break;
    case EVENT_OVERHEAD:
    case EVENT_GAP:
        interrupt(thread, *event, cursor);
        break;
    default:
        break;
    }
}

/* A call in which a rank hung or died lasts until the last news of it. */
static void finish(struct thread *thread)
{
    const struct trace *trace = thread->writer->trace;
    const struct location *location = &trace->locations.items[thread->location];
    const struct rank *rank = &trace->ranks.items[location->rank];
    thread->now = MAX(thread->now, MAX(location->end, MIN(rank->news, trace->duration)));
    while (thread->depth)
        leave(thread, NULL);
    /* A selection that ends earlier has no last state. */
    bool reaches_end = location->last.open_site != NONE || location->last.last_site != NONE;
    if (reaches_end && rank->fate == RANK_DIED && !location->thread) {
        struct mark mark = mark_thread(thread, MARK_INSTANT);
        proto_number(mark.out, MARK_NAME_IID, NAME_DEATH);
        mark_end(mark);
    }
}

bool perfetto_write_location(struct perfetto *writer, uint32_t location, struct error *error)
{
    struct thread thread = {.writer = writer, .location = location};
    struct cursor *cursor = flows_load(&writer->flows, location, error)
                                ? cursor_open(writer->trace, location, error)
                                : NULL;
    if (!cursor)
        return false;
    for (const struct event *event; !writer->file.failure && (event = cursor_next(cursor));) {
        take_event(&thread, event, cursor);
        perfetto_drain(writer);
    }
    finish(&thread);
    buffer_free(&thread.arguments);
    return cursor_close(cursor, error);
}
