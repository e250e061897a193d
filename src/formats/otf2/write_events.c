/* Turns the events of regions, messages and collectives into OTF2 records. */
#include <stdlib.h>

#include "formats/otf2/scribe.h"
#include "model/cursor.h"

/* TraceR keeps 32 bits of a request. */
static uint32_t request_id(const struct event *event)
{
    return (uint32_t)event->request;
}

/* The event that began the request, if the archive has its record. */
static bool take_start(struct scribe *scribe, const struct event *event, struct event *start)
{
    struct started_request own;
    const struct started_request *found =
        request_table_take(&scribe->started, event->request, &own)
            ? &own
            : request_table_find(&scribe->lookahead->left_open, event->request);
    if (found)
        *start = found->event;
    return found &&
           (found == &own ||
            scribe->writer->trace->ranks.items[scribe->location->rank].location_count > 1);
}

static void put_enter(struct scribe *scribe, const struct event *event)
{
    const struct site_refs *site = write_site(scribe->writer, event->site);
    scribe_note_unless(scribe, NOTE_SOURCE, site->source, NONE);
    scribe_note_unless(scribe, NOTE_CALLER, site->caller, NONE);
    scribe_note_unless(scribe, NOTE_ADDRESS, site->address, NONE);
    ARRAY_PUSH(scribe->open, site->region);
    PUT(scribe, Enter, event->time, site->region);
}

static void put_leave(struct scribe *scribe, const struct event *event)
{
    if (!scribe->open.count)
        return;
    scribe_note_deferred(scribe, event->time);
    scribe_note_unless(scribe, NOTE_NEW_COMM, scribe->new_comm, NONE);
    scribe->new_comm = NONE;
    scribe_note_unless(scribe, NOTE_COUNT, event->count, 1);
    if (event->count > 1)
        scribe_note(scribe, NOTE_INSIDE, (uint64_t)event->duration);
    PUT(scribe, Leave, event->time, scribe->open.items[--scribe->open.count]);
}

static void put_message(struct scribe *scribe, const struct event *event)
{
    struct event start;
    if (event->kind == EVENT_SEND && event->request &&
        map_get(&scribe->lookahead->cancelled_sends,
                lookahead_send_key(scribe->location->thread, scribe->sends++)) != NONE)
        return;
    if (!scribe_is_on(scribe, event, COMM_COMMUNICATOR) || !scribe_names_member(scribe, event)) {
        scribe_defer(scribe, event);
        return;
    }
    scribe_note_total(scribe, &scribe->total);
    uint32_t peer = scribe_peer(scribe, event);
    uint32_t tag = (uint32_t)event->tag;
    OTF2_CommRef comm = scribe_ref(scribe, event);
    if (event->kind == EVENT_SEND && event->request) {
        request_table_put(&scribe->started, event, 0);
        PUT(scribe, MpiIsend, event->time, peer, comm, tag, event->bytes, request_id(event));
    } else if (event->kind == EVENT_SEND) {
        PUT(scribe, MpiSend, event->time, peer, comm, tag, event->bytes);
    } else if (event->request && take_start(scribe, event, &start)) {
        PUT(scribe, MpiIrecv, event->time, peer, comm, tag, event->bytes, request_id(event));
    } else {
        PUT(scribe, MpiRecv, event->time, peer, comm, tag, event->bytes);
    }
}

static void put_post(struct scribe *scribe, const struct event *event)
{
    if (!event->request)
        return;
    bool known = request_table_find(&scribe->started, event->request);
    request_table_put(&scribe->started, event, 0);
    if (event->kind == EVENT_PENDING)
        scribe_note_event(scribe, event);
    if (event->kind == EVENT_PENDING && known)
        PUT(scribe, MpiRequestTest, event->time, request_id(event));
    else
        PUT(scribe, MpiIrecvRequest, event->time, request_id(event));
}

/* Every way in which a request ends without a message or a collective. A send that
 * is freed counts as complete. */
static void put_request_end(struct scribe *scribe, const struct event *event)
{
    struct event start = {.kind = EVENT_ENTER};
    bool known = take_start(scribe, event, &start);
    bool released = event->kind == EVENT_RELEASED;
    if (event->kind == EVENT_CANCELLED && start.kind != EVENT_RECV_POST &&
        start.kind != EVENT_PENDING)
        return;
    if (known && start.kind == EVENT_SEND) {
        scribe_note_unless(scribe, NOTE_RELEASED, released, false);
        PUT(scribe, MpiIsendComplete, event->time, request_id(event));
    } else if (known && (start.kind == EVENT_RECV_POST || start.kind == EVENT_PENDING)) {
        scribe_note_unless(scribe, NOTE_RELEASED, released, false);
        PUT(scribe, MpiRequestCancelled, event->time, request_id(event));
    } else if (known && start.kind == EVENT_RMA && !released) {
        PUT(scribe, RmaOpCompleteNonBlocking, event->time, scribe_ref(scribe, &start),
            event->request);
    } else if (known && start.kind == EVENT_IO && !released) {
        PUT(scribe, IoOperationComplete, event->time, scribe_ref(scribe, &start), start.bytes,
            event->request);
    } else {
        scribe_defer(scribe, event);
    }
}

static uint32_t root_of(const struct scribe *scribe, const struct event *event)
{
    return scribe_names_member(scribe, event) ? (uint32_t)event->peer : OTF2_COLLECTIVE_ROOT_NONE;
}

static void put_other_collective(struct scribe *scribe, const struct event *event)
{
    bool window = event->kind == EVENT_COLLECTIVE && scribe_is_on(scribe, event, COMM_WINDOW);
    if (window && event->operation == COLLECTIVE_FENCE) {
        PUT(scribe, RmaCollectiveBegin, event->time - event->duration);
        scribe_note_total(scribe, &scribe->total);
        PUT(scribe, RmaCollectiveEnd, event->time, OTF2_COLLECTIVE_OP_BARRIER,
            OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY, scribe_ref(scribe, event),
            OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
        return;
    }
    if (event->operation == COLLECTIVE_FREE && window)
        PUT(scribe, RmaWinDestroy, event->time, scribe_ref(scribe, event));
    else if (event->operation == COLLECTIVE_FREE && scribe_is_on(scribe, event, COMM_FILE))
        PUT(scribe, IoDestroyHandle, event->time, scribe_ref(scribe, event));
    scribe_defer(scribe, event);
}

static void put_collective(struct scribe *scribe, const struct event *event)
{
    OTF2_CollectiveOp operation;
    struct event start;
    if (!otf2_from_collective(event->operation, &operation) ||
        !scribe_is_on(scribe, event, COMM_COMMUNICATOR) ||
        scribe_comm(scribe, event)->second_size) {
        put_other_collective(scribe, event);
    } else if (event->kind == EVENT_COLLECTIVE) {
        PUT(scribe, MpiCollectiveBegin, event->time - event->duration);
        scribe_note_total(scribe, &scribe->total);
        PUT(scribe, MpiCollectiveEnd, event->time, operation, scribe_ref(scribe, event),
            root_of(scribe, event), event->bytes, event->received);
    } else if (event->kind == EVENT_COLLECTIVE_START) {
        /* The record lacks the communicator, and the one that has it may never come. */
        request_table_put(&scribe->started, event, 0);
        scribe_note_total(scribe, &scribe->total);
        scribe_note_event(scribe, event);
        PUT(scribe, NonBlockingCollectiveRequest, event->time, request_id(event));
    } else if (take_start(scribe, event, &start)) {
        PUT(scribe, NonBlockingCollectiveComplete, event->time, operation,
            scribe_ref(scribe, event), root_of(scribe, event), event->bytes, event->received,
            request_id(event));
    } else {
        scribe_defer(scribe, event);
    }
}

static void put_new_comm(struct scribe *scribe, const struct event *event)
{
    if (scribe_is_on(scribe, event, COMM_WINDOW))
        PUT(scribe, RmaWinCreate, event->time, scribe_ref(scribe, event));
    else if (scribe_is_on(scribe, event, COMM_FILE))
        PUT(scribe, IoCreateHandle, event->time, scribe_ref(scribe, event),
            OTF2_IO_ACCESS_MODE_READ_WRITE, OTF2_IO_CREATION_FLAG_NONE, OTF2_IO_STATUS_FLAG_NONE);
    else if (event->comm != NONE && scribe->open.count && scribe->new_comm == NONE)
        scribe->new_comm = scribe_ref(scribe, event);
}

static void put_overhead(struct scribe *scribe, const struct event *event)
{
    nanoseconds end = MIN(event->time + event->duration, scribe->writer->trace->duration);
    if (end > MAX(event->time, scribe->time))
        PUT(scribe, BufferFlush, event->time, (OTF2_TimeStamp)end);
}

static void put_gap(struct scribe *scribe, const struct event *event)
{
    scribe->writer->has_gaps = true;
    scribe_note(scribe, NOTE_GAP_CAUSE, event->operation);
    PUT(scribe, MeasurementOnOff, event->time, OTF2_MEASUREMENT_OFF);
    PUT(scribe, MeasurementOnOff, MIN(event->time + event->duration, scribe->location->end),
        OTF2_MEASUREMENT_ON);
}

/* OTF2's own records for tasks have neither dependences nor ids that span processes. */
static void put_task_event(struct scribe *scribe, const struct event *event)
{
    scribe_note_event(scribe, event);
    PUT(scribe, ParameterUnsignedInt, event->time,
        write_task_parameter(scribe->writer, event->kind), event->request);
}

static void put_counter(struct scribe *scribe, const struct event *event)
{
    OTF2_Type type = otf2_from_counter(scribe->writer->trace->counters.items[event->tag].type);
    PUT(scribe, Metric, event->time, (OTF2_MetricRef)event->tag, 1, &type,
        &(OTF2_MetricValue){.unsigned_int = event->count});
}

static void (*const putters[EVENT_KINDS])(struct scribe *, const struct event *) = {
    [EVENT_ENTER] = put_enter,
    [EVENT_LEAVE] = put_leave,
    [EVENT_SEND] = put_message,
    [EVENT_SEND_DONE] = put_request_end,
    [EVENT_RECV_POST] = put_post,
    [EVENT_RECV] = put_message,
    [EVENT_PROBE] = scribe_defer,
    [EVENT_NULL_PEER] = scribe_defer,
    [EVENT_CANCELLED] = put_request_end,
    [EVENT_RELEASED] = put_request_end,
    [EVENT_COLLECTIVE] = put_collective,
    [EVENT_COLLECTIVE_START] = put_collective,
    [EVENT_COLLECTIVE_DONE] = put_collective,
    [EVENT_COMM_NEW] = put_new_comm,
    [EVENT_RMA] = scribe_put_one_sided,
    [EVENT_IO] = scribe_put_file_operation,
    [EVENT_REQUEST_DONE] = put_request_end,
    [EVENT_FAILED] = scribe_defer,
    [EVENT_OVERHEAD] = put_overhead,
    [EVENT_GAP] = put_gap,
    [EVENT_PENDING] = put_post,
    [EVENT_COUNTER] = put_counter,
    [EVENT_TASK_CREATE] = put_task_event,
    [EVENT_TASK_DEPEND] = put_task_event,
    [EVENT_TASK_RUN] = put_task_event,
    [EVENT_TEAM] = put_task_event,
};

/* Readers want every region left. A rank was in its open call for as long as there is news. */
static void close_open_regions(struct scribe *scribe)
{
    const struct trace *trace = scribe->writer->trace;
    nanoseconds news = MIN(trace->ranks.items[scribe->location->rank].news, trace->duration);
    while (scribe->open.count) {
        scribe_note(scribe, NOTE_STILL_OPEN, true);
        put_leave(scribe, &(struct event){.time = MAX(news, scribe->location->end)});
    }
}

bool write_events(struct writer *writer, OTF2_EvtWriter *records, uint32_t location,
                  const struct lookahead *lookahead, struct error *error)
{
    struct cursor *cursor = cursor_open(writer->trace, location, error);
    if (!cursor)
        return false;
    struct scribe scribe = {.writer = writer,
                            .lookahead = lookahead,
                            .location = &writer->trace->locations.items[location],
                            .records = records,
                            .notes = OTF2_AttributeList_New(),
                            .new_comm = NONE};
    for (const struct event *event; !otf2_complaint() && (event = cursor_next(cursor));) {
        if (putters[event->kind])
            putters[event->kind](&scribe, event);
        if (event->kind == EVENT_TOTAL)
            scribe.total = *event;
        scribe.total.kind = event->kind;
    }
    if (!otf2_complaint())
        close_open_regions(&scribe);
    OTF2_AttributeList_Delete(scribe.notes);
    request_table_free(&scribe.started);
    free(scribe.open.items);
    return cursor_close(cursor, error);
}
