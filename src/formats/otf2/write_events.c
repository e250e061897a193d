/* Turns one location's events into OTF2 records. An event that has no record becomes notes on the
 * Leave of its call. */
#include <stdlib.h>

#include "formats/otf2/writer.h"
#include "model/cursor.h"

struct thread {
    struct writer *writer;
    const struct lookahead *lookahead;
    const struct location *location;
    OTF2_EvtWriter *records;
    OTF2_AttributeList *notes; /* for the next record, which empties the list */
    nanoseconds time;          /* of the last record */
    ARRAY(OTF2_RegionRef) open;
    struct request_table started;
    uint64_t sends;
    struct event total; /* the one before the present event, unless its kind says otherwise */
    /* For the next Leave. An ENTER stands for none. */
    struct event deferred;
    struct event deferred_total;
    uint32_t new_comm;
};

/* Writes a record with the notes that were gathered. */
#define PUT(thread, record, at, ...)                                                              \
    OTF2_EvtWriter_##record((thread)->records, (thread)->notes, advance((thread), (at)),          \
                            ##__VA_ARGS__)

static OTF2_TimeStamp advance(struct thread *thread, nanoseconds time)
{
    thread->time = MAX(thread->time, time);
    return (OTF2_TimeStamp)thread->time;
}

static void note(struct thread *thread, enum note note, uint64_t number)
{
    OTF2_Type type = otf2_notes[note].type;
    OTF2_AttributeValue value = {.uint64 = number};
    if (type != OTF2_TYPE_UINT64 && type != OTF2_TYPE_INT64)
        value = (OTF2_AttributeValue){.uint32 = (uint32_t)number};
    OTF2_AttributeList_AddAttribute(thread->notes, note, type, value);
}

static void note_unless(struct thread *thread, enum note which, uint64_t number, uint64_t usual)
{
    if (number != usual)
        note(thread, which, number);
}

static void note_total(struct thread *thread, const struct event *total)
{
    if (total->kind != EVENT_TOTAL)
        return;
    note(thread, NOTE_TOTAL_COUNT, total->count);
    note_unless(thread, NOTE_TOTAL_TAGS, total->received, 0);
}

static const struct comm *comm_of(const struct thread *thread, const struct event *event)
{
    return event->comm == NONE ? NULL : &thread->writer->trace->comms.items[event->comm];
}

static bool is_on(const struct thread *thread, const struct event *event, enum comm_kind kind)
{
    return event->comm != NONE && comm_of(thread, event)->kind == kind;
}

static uint32_t ref_of(const struct thread *thread, const struct event *event)
{
    return thread->writer->comms[event->comm].own;
}

static bool names_member(const struct thread *thread, const struct event *event)
{
    const struct comm *comm = comm_of(thread, event);
    return event->peer >= 0 && (uint32_t)event->peer < MAX(comm->size, comm->second_size);
}

static void note_event(struct thread *thread, const struct event *event)
{
    static const enum note comm_notes[] = {
        [COMM_COMMUNICATOR] = NOTE_COMM, [COMM_WINDOW] = NOTE_WINDOW, [COMM_FILE] = NOTE_FILE};
    note(thread, NOTE_EVENT, event->kind);
    note_unless(thread, NOTE_OPERATION, event->operation, 0);
    if (event_fields(event->kind) & FIELD_COMM && event->comm != NONE)
        note(thread, comm_notes[comm_of(thread, event)->kind], ref_of(thread, event));
    note_unless(thread, NOTE_PEER, (uint64_t)event->peer, 0);
    note_unless(thread, NOTE_TAG, (uint64_t)event->tag, 0);
    note_unless(thread, NOTE_REQUEST, event->request, 0);
    note_unless(thread, NOTE_BYTES, event->bytes, 0);
    note_unless(thread, NOTE_RECEIVED, event->received, 0);
    note_unless(thread, NOTE_DURATION, (uint64_t)event->duration, 0);
}

/* A Leave has room for one event. Collectives go first, as their order has to hold. */
static void defer(struct thread *thread, const struct event *event)
{
    bool collective = event->kind == EVENT_COLLECTIVE || event->kind == EVENT_COLLECTIVE_START;
    if (thread->open.count && (collective || thread->deferred.kind == EVENT_ENTER)) {
        thread->deferred = *event;
        thread->deferred_total = thread->total;
    }
}

/* TraceR keeps 32 bits of a request. */
static uint32_t request_id(const struct event *event)
{
    return (uint32_t)event->request;
}

/* The event that began the request, if the archive has its record. */
static bool take_start(struct thread *thread, const struct event *event, struct event *start)
{
    struct started_request own;
    const struct started_request *found =
        request_table_take(&thread->started, event->request, &own)
            ? &own
            : request_table_find(&thread->lookahead->left_open, event->request);
    if (found)
        *start = found->event;
    return found &&
           (found == &own ||
            thread->writer->trace->ranks.items[thread->location->rank].location_count > 1);
}

static void put_enter(struct thread *thread, const struct event *event)
{
    const struct site_refs *site = write_site(thread->writer, event->site);
    note_unless(thread, NOTE_SOURCE, site->source, NONE);
    note_unless(thread, NOTE_CALLER, site->caller, NONE);
    note_unless(thread, NOTE_ADDRESS, site->address, NONE);
    ARRAY_PUSH(thread->open, site->region);
    PUT(thread, Enter, event->time, site->region);
}

static void put_leave(struct thread *thread, const struct event *event)
{
    if (!thread->open.count)
        return;
    if (thread->deferred.kind != EVENT_ENTER) {
        if (thread->deferred.kind == EVENT_COLLECTIVE)
            thread->deferred.duration += event->time - thread->deferred.time;
        note_total(thread, &thread->deferred_total);
        note_event(thread, &thread->deferred);
        thread->deferred.kind = EVENT_ENTER;
    }
    note_unless(thread, NOTE_NEW_COMM, thread->new_comm, NONE);
    thread->new_comm = NONE;
    note_unless(thread, NOTE_COUNT, event->count, 1);
    if (event->count > 1)
        note(thread, NOTE_INSIDE, (uint64_t)event->duration);
    PUT(thread, Leave, event->time, thread->open.items[--thread->open.count]);
}

static void put_message(struct thread *thread, const struct event *event)
{
    struct event start;
    if (event->kind == EVENT_SEND && event->request &&
        map_get(&thread->lookahead->cancelled_sends,
                lookahead_send_key(thread->location->thread, thread->sends++)) != NONE)
        return;
    if (!is_on(thread, event, COMM_COMMUNICATOR) || !names_member(thread, event)) {
        defer(thread, event);
        return;
    }
    note_total(thread, &thread->total);
    uint32_t peer = (uint32_t)event->peer;
    uint32_t tag = (uint32_t)event->tag;
    OTF2_CommRef comm = ref_of(thread, event);
    if (event->kind == EVENT_SEND && event->request) {
        request_table_put(&thread->started, event, 0);
        PUT(thread, MpiIsend, event->time, peer, comm, tag, event->bytes, request_id(event));
    } else if (event->kind == EVENT_SEND) {
        PUT(thread, MpiSend, event->time, peer, comm, tag, event->bytes);
    } else if (event->request && take_start(thread, event, &start)) {
        PUT(thread, MpiIrecv, event->time, peer, comm, tag, event->bytes, request_id(event));
    } else {
        PUT(thread, MpiRecv, event->time, peer, comm, tag, event->bytes);
    }
}

static void put_post(struct thread *thread, const struct event *event)
{
    if (!event->request)
        return;
    bool known = request_table_find(&thread->started, event->request);
    request_table_put(&thread->started, event, 0);
    if (event->kind == EVENT_PENDING)
        note_event(thread, event);
    if (event->kind == EVENT_PENDING && known)
        PUT(thread, MpiRequestTest, event->time, request_id(event));
    else
        PUT(thread, MpiIrecvRequest, event->time, request_id(event));
}

/* Every way in which a request ends without a message or a collective. As in Score-P, a send that
 * is freed counts as complete. */
static void put_request_end(struct thread *thread, const struct event *event)
{
    struct event start = {.kind = EVENT_ENTER};
    bool known = take_start(thread, event, &start);
    bool released = event->kind == EVENT_RELEASED;
    if (event->kind == EVENT_CANCELLED && start.kind != EVENT_RECV_POST &&
        start.kind != EVENT_PENDING)
        return;
    if (known && start.kind == EVENT_SEND) {
        note_unless(thread, NOTE_RELEASED, released, false);
        PUT(thread, MpiIsendComplete, event->time, request_id(event));
    } else if (known && (start.kind == EVENT_RECV_POST || start.kind == EVENT_PENDING)) {
        note_unless(thread, NOTE_RELEASED, released, false);
        PUT(thread, MpiRequestCancelled, event->time, request_id(event));
    } else if (known && start.kind == EVENT_RMA && !released) {
        PUT(thread, RmaOpCompleteNonBlocking, event->time, ref_of(thread, &start), event->request);
    } else if (known && start.kind == EVENT_IO && !released) {
        PUT(thread, IoOperationComplete, event->time, ref_of(thread, &start), start.bytes,
            event->request);
    } else {
        defer(thread, event);
    }
}

static uint32_t root_of(const struct thread *thread, const struct event *event)
{
    bool rooted =
        event->operation == COLLECTIVE_REDUCE ||
        (event->operation >= COLLECTIVE_BCAST && event->operation <= COLLECTIVE_SCATTERV);
    if (names_member(thread, event))
        return (uint32_t)event->peer;
    if (event->peer == PEER_ROOT)
        return OTF2_COLLECTIVE_ROOT_SELF;
    return rooted && comm_of(thread, event)->second_size ? OTF2_COLLECTIVE_ROOT_THIS_GROUP
                                                         : OTF2_COLLECTIVE_ROOT_NONE;
}

static void put_handle_collective(struct thread *thread, const struct event *event)
{
    bool window = event->kind == EVENT_COLLECTIVE && is_on(thread, event, COMM_WINDOW);
    if (window && event->operation == COLLECTIVE_FENCE) {
        PUT(thread, RmaCollectiveBegin, event->time - event->duration);
        note_total(thread, &thread->total);
        PUT(thread, RmaCollectiveEnd, event->time, OTF2_COLLECTIVE_OP_BARRIER,
            OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY, ref_of(thread, event),
            OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
        return;
    }
    if (event->operation == COLLECTIVE_FREE && window)
        PUT(thread, RmaWinDestroy, event->time, ref_of(thread, event));
    else if (event->operation == COLLECTIVE_FREE && is_on(thread, event, COMM_FILE))
        PUT(thread, IoDestroyHandle, event->time, ref_of(thread, event));
    defer(thread, event);
}

static void put_collective(struct thread *thread, const struct event *event)
{
    OTF2_CollectiveOp operation;
    struct event start;
    if (!otf2_from_collective(event->operation, &operation) ||
        !is_on(thread, event, COMM_COMMUNICATOR)) {
        put_handle_collective(thread, event);
    } else if (event->kind == EVENT_COLLECTIVE) {
        PUT(thread, MpiCollectiveBegin, event->time - event->duration);
        note_total(thread, &thread->total);
        PUT(thread, MpiCollectiveEnd, event->time, operation, ref_of(thread, event),
            root_of(thread, event), event->bytes, event->received);
    } else if (event->kind == EVENT_COLLECTIVE_START) {
        /* The record lacks the communicator, and the one that has it may never come. */
        request_table_put(&thread->started, event, 0);
        note_total(thread, &thread->total);
        note_event(thread, event);
        PUT(thread, NonBlockingCollectiveRequest, event->time, request_id(event));
    } else if (take_start(thread, event, &start)) {
        PUT(thread, NonBlockingCollectiveComplete, event->time, operation, ref_of(thread, event),
            root_of(thread, event), event->bytes, event->received, request_id(event));
    } else {
        defer(thread, event);
    }
}

static void put_new_comm(struct thread *thread, const struct event *event)
{
    if (is_on(thread, event, COMM_WINDOW))
        PUT(thread, RmaWinCreate, event->time, ref_of(thread, event));
    else if (is_on(thread, event, COMM_FILE))
        PUT(thread, IoCreateHandle, event->time, ref_of(thread, event),
            OTF2_IO_ACCESS_MODE_READ_WRITE, OTF2_IO_CREATION_FLAG_NONE, OTF2_IO_STATUS_FLAG_NONE);
    else if (event->comm != NONE && thread->open.count && thread->new_comm == NONE)
        thread->new_comm = ref_of(thread, event);
}

static void put_one_sided_transfer(struct thread *thread, const struct event *event)
{
    static const OTF2_RmaAtomicType atomics[] = {
        [RMA_ACCUMULATE] = OTF2_RMA_ATOMIC_TYPE_ACCUMULATE,
        [RMA_FETCH_AND_OP] = OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE,
        [RMA_COMPARE_AND_SWAP] = OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP};
    OTF2_RmaWinRef window = ref_of(thread, event);
    uint32_t target = (uint32_t)event->peer;
    if (event->operation == RMA_PUT)
        PUT(thread, RmaPut, event->time, window, target, event->bytes, event->request);
    else if (event->operation == RMA_GET)
        PUT(thread, RmaGet, event->time, window, target, event->received, event->request);
    else
        PUT(thread, RmaAtomic, event->time, window, target, atomics[event->operation],
            event->bytes, event->received, event->request);
    if (event->request)
        request_table_put(&thread->started, event, 0);
    else
        PUT(thread, RmaOpCompleteBlocking, event->time, window, 0);
}

static void put_one_sided(struct thread *thread, const struct event *event)
{
    bool transfer = event->operation <= RMA_COMPARE_AND_SWAP;
    uint32_t target = (uint32_t)event->peer; /* PEER_ANY is OTF2's undefined: all targets */
    if (!is_on(thread, event, COMM_WINDOW) || event->operation == RMA_EPOCH ||
        !(names_member(thread, event) || (!transfer && event->peer == PEER_ANY)))
        defer(thread, event);
    else if (transfer)
        put_one_sided_transfer(thread, event);
    else if (event->operation == RMA_UNLOCK)
        PUT(thread, RmaReleaseLock, event->time, ref_of(thread, event), target, 0);
    else if (event->operation == RMA_FLUSH)
        PUT(thread, RmaSync, event->time, ref_of(thread, event), target,
            OTF2_RMA_SYNC_TYPE_MEMORY);
    else
        PUT(thread, RmaRequestLock, event->time, ref_of(thread, event), target, 0,
            event->operation == RMA_LOCK_SHARED ? OTF2_LOCK_SHARED : OTF2_LOCK_EXCLUSIVE);
}

/* A blocking operation spans its call. */
static void put_file_operation(struct thread *thread, const struct event *event)
{
    if (!is_on(thread, event, COMM_FILE) || event->operation == IO_OTHER) {
        defer(thread, event);
        return;
    }
    OTF2_IoHandleRef handle = ref_of(thread, event);
    PUT(thread, IoOperationBegin, event->request ? event->time : thread->time, handle,
        event->operation == IO_READ ? OTF2_IO_OPERATION_MODE_READ : OTF2_IO_OPERATION_MODE_WRITE,
        event->request ? OTF2_IO_OPERATION_FLAG_NON_BLOCKING : OTF2_IO_OPERATION_FLAG_NONE,
        event->bytes, event->request);
    if (event->request) {
        request_table_put(&thread->started, event, 0);
        PUT(thread, IoOperationIssued, event->time, handle, event->request);
    } else {
        PUT(thread, IoOperationComplete, event->time, handle, event->bytes, 0);
    }
}

static void put_overhead(struct thread *thread, const struct event *event)
{
    nanoseconds end = MIN(event->time + event->duration, thread->writer->trace->duration);
    if (end > MAX(event->time, thread->time))
        PUT(thread, BufferFlush, event->time, (OTF2_TimeStamp)end);
}

static void put_gap(struct thread *thread, const struct event *event)
{
    thread->writer->has_gaps = true;
    note(thread, NOTE_GAP_CAUSE, event->operation);
    PUT(thread, MeasurementOnOff, event->time, OTF2_MEASUREMENT_OFF);
    PUT(thread, MeasurementOnOff, MIN(event->time + event->duration, thread->location->end),
        OTF2_MEASUREMENT_ON);
}

static void (*const putters[EVENT_KINDS])(struct thread *, const struct event *) = {
    [EVENT_ENTER] = put_enter,
    [EVENT_LEAVE] = put_leave,
    [EVENT_SEND] = put_message,
    [EVENT_SEND_DONE] = put_request_end,
    [EVENT_RECV_POST] = put_post,
    [EVENT_RECV] = put_message,
    [EVENT_PROBE] = defer,
    [EVENT_NULL_PEER] = defer,
    [EVENT_CANCELLED] = put_request_end,
    [EVENT_RELEASED] = put_request_end,
    [EVENT_COLLECTIVE] = put_collective,
    [EVENT_COLLECTIVE_START] = put_collective,
    [EVENT_COLLECTIVE_DONE] = put_collective,
    [EVENT_COMM_NEW] = put_new_comm,
    [EVENT_RMA] = put_one_sided,
    [EVENT_IO] = put_file_operation,
    [EVENT_REQUEST_DONE] = put_request_end,
    [EVENT_FAILED] = defer,
    [EVENT_OVERHEAD] = put_overhead,
    [EVENT_GAP] = put_gap,
    [EVENT_PENDING] = put_post,
};

/* Readers want every region left. A rank was in its open call for as long as there is news. */
static void close_open_regions(struct thread *thread)
{
    const struct trace *trace = thread->writer->trace;
    nanoseconds news = MIN(trace->ranks.items[thread->location->rank].news, trace->duration);
    while (thread->open.count) {
        note(thread, NOTE_STILL_OPEN, true);
        put_leave(thread, &(struct event){.time = MAX(news, thread->location->end)});
    }
}

bool write_events(struct writer *writer, OTF2_EvtWriter *records, uint32_t location,
                  const struct lookahead *lookahead, struct error *error)
{
    struct cursor *cursor = cursor_open(writer->trace, location, error);
    if (!cursor)
        return false;
    struct thread thread = {.writer = writer,
                            .lookahead = lookahead,
                            .location = &writer->trace->locations.items[location],
                            .records = records,
                            .notes = OTF2_AttributeList_New(),
                            .new_comm = NONE};
    for (const struct event *event; !otf2_complaint() && (event = cursor_next(cursor));) {
        if (putters[event->kind])
            putters[event->kind](&thread, event);
        if (event->kind == EVENT_TOTAL)
            thread.total = *event;
        thread.total.kind = event->kind;
    }
    if (!otf2_complaint())
        close_open_regions(&thread);
    OTF2_AttributeList_Delete(thread.notes);
    request_table_free(&thread.started);
    free(thread.open.items);
    return cursor_close(cursor, error);
}
