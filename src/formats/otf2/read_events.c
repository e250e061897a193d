/* Turns the records of regions, messages and collectives into events. */
#include "base/bytes.h"
#include "formats/otf2/reader.h"

/* In OTF2, 0 is a request like any other. An export keeps the low 32 bits, and so restores it. */
static uint64_t request_of(uint64_t id)
{
    return id ? id : (uint64_t)1 << 32;
}

static OTF2_CallbackCode on_program_begin(RECORD, OTF2_StringRef name, uint32_t count,
                                          const OTF2_StringRef *arguments)
{
    struct reader *reader = READ_RECORD();
    struct trace *trace = reader->trace;
    transcript_touch(&reader->transcript, reader->time);
    const char *executable = catalog_text(&reader->catalog, name);
    struct buffer command = {0};
    buffer_print(&command, "%s", executable);
    for (uint32_t i = 0; i < count; i++)
        buffer_print(&command, " %s", catalog_text(&reader->catalog, arguments[i]));
    struct property properties[] = {
        {"command", arena_string(&trace->arena, buffer_text(&command))},
        {"executable", executable}};
    buffer_free(&command);
    struct rank *rank = &trace->ranks.items[reader->rank];
    rank->pid = (uint32_t)read_note(reader, NOTE_PID, 0);
    rank->properties = arena_copy(&trace->arena, properties, sizeof properties);
    rank->property_count = COUNT_OF(properties);
    if (!trace->command[0])
        trace->command = properties[0].value;
    return read_done(reader);
}

static OTF2_CallbackCode on_program_end(RECORD, int64_t status)
{
    (void)status;
    struct reader *reader = READ_RECORD();
    transcript_touch(&reader->transcript, reader->time);
    return read_done(reader);
}

static OTF2_CallbackCode on_switch(RECORD, OTF2_MeasurementMode mode)
{
    struct reader *reader = READ_RECORD();
    uint64_t cause = read_note(reader, NOTE_GAP_CAUSE, GAP_PAUSED);
    if (mode == OTF2_MEASUREMENT_ON)
        transcript_resume(&reader->transcript, reader->time);
    else
        transcript_pause(&reader->transcript, reader->time,
                         cause < GAP_KINDS ? (enum gap_cause)cause : GAP_DAMAGE);
    if (!reader->ours)
        event_file_bridge_gaps(reader->transcript.file);
    return read_done(reader);
}

static OTF2_CallbackCode on_flush(RECORD, OTF2_TimeStamp stop)
{
    struct reader *reader = READ_RECORD();
    if (stop > tick && !reader->transcript.paused)
        read_put(reader, (struct event){.kind = EVENT_OVERHEAD,
                                        .duration = read_duration(reader, stop - tick)});
    return read_done(reader);
}

static OTF2_CallbackCode enter(struct reader *reader, uint32_t region, uint32_t source)
{
    uint32_t site = read_site(reader, region, (uint32_t)read_note(reader, NOTE_SOURCE, source),
                              (uint32_t)read_note(reader, NOTE_CALLER, NONE),
                              (uint32_t)read_note(reader, NOTE_ADDRESS, NONE));
    reader->collective_begin = reader->time;
    read_put(reader, (struct event){.kind = EVENT_ENTER, .site = site});
    if (reader->threading.task)
        read_task_run(reader, site);
    return read_done(reader);
}

static OTF2_CallbackCode new_comm(struct reader *reader, OTF2_CommRef id)
{
    uint32_t comm = read_comm(reader, ENTRY_COMM, id);
    if (comm != NONE)
        read_put(reader, (struct event){.kind = EVENT_COMM_NEW, .comm = comm});
    return read_done(reader);
}

static OTF2_CallbackCode leave(struct reader *reader, uint32_t region)
{
    if (reader->noted) {
        read_noted_event(reader);
        new_comm(reader, (uint32_t)read_note(reader, NOTE_NEW_COMM, NONE));
    }
    if (!read_note(reader, NOTE_STILL_OPEN, false))
        read_put(reader,
                 (struct event){.kind = EVENT_LEAVE,
                                .site = read_site(reader, region, NONE, NONE, NONE),
                                .count = read_note(reader, NOTE_COUNT, 1),
                                .duration = (nanoseconds)read_note(reader, NOTE_INSIDE, 0)});
    return read_done(reader);
}

static OTF2_CallbackCode on_enter(RECORD, OTF2_RegionRef region)
{
    return enter(READ_RECORD(), region, NONE);
}

static OTF2_CallbackCode on_leave(RECORD, OTF2_RegionRef region)
{
    return leave(READ_RECORD(), region);
}

/* Score-P writes these two in place of Enter and Leave when it unwinds the stack. */
static OTF2_CallbackCode on_context_enter(RECORD, OTF2_CallingContextRef id, uint32_t distance)
{
    (void)distance;
    struct reader *reader = READ_RECORD();
    const struct entry *context = catalog_find(&reader->catalog, ENTRY_CONTEXT, id);
    return context ? enter(reader, context->parent, context->second) : enter(reader, NONE, NONE);
}

static OTF2_CallbackCode on_context_leave(RECORD, OTF2_CallingContextRef id)
{
    struct reader *reader = READ_RECORD();
    const struct entry *context = catalog_find(&reader->catalog, ENTRY_CONTEXT, id);
    return leave(reader, context ? context->parent : NONE);
}

static OTF2_CallbackCode message(struct reader *reader, enum event_kind kind, uint32_t peer,
                                 OTF2_CommRef comm, uint32_t tag, uint64_t bytes, uint64_t request)
{
    uint32_t id = read_comm(reader, ENTRY_COMM, comm);
    struct event event = {.kind = (uint8_t)kind,
                          .comm = id,
                          .peer = read_peer(reader, comm, peer),
                          .tag = (int32_t)tag,
                          .bytes = bytes,
                          .request = request};
    if (request && kind == EVENT_SEND)
        request_table_put(&reader->requests, &event, 0);
    else if (request)
        request_table_take(&reader->requests, request, NULL);
    read_put(reader, event);
    return read_done(reader);
}

static OTF2_CallbackCode on_send(RECORD, uint32_t peer, OTF2_CommRef comm, uint32_t tag,
                                 uint64_t bytes)
{
    return message(READ_RECORD(), EVENT_SEND, peer, comm, tag, bytes, 0);
}

static OTF2_CallbackCode on_isend(RECORD, uint32_t peer, OTF2_CommRef comm, uint32_t tag,
                                  uint64_t bytes, uint64_t id)
{
    return message(READ_RECORD(), EVENT_SEND, peer, comm, tag, bytes, request_of(id));
}

static OTF2_CallbackCode on_recv(RECORD, uint32_t peer, OTF2_CommRef comm, uint32_t tag,
                                 uint64_t bytes)
{
    return message(READ_RECORD(), EVENT_RECV, peer, comm, tag, bytes, 0);
}

static OTF2_CallbackCode on_irecv(RECORD, uint32_t peer, OTF2_CommRef comm, uint32_t tag,
                                  uint64_t bytes, uint64_t id)
{
    return message(READ_RECORD(), EVENT_RECV, peer, comm, tag, bytes, request_of(id));
}

static OTF2_CallbackCode on_irecv_request(RECORD, uint64_t id)
{
    struct reader *reader = READ_RECORD();
    struct event event = {.kind = EVENT_RECV_POST,
                          .comm = NONE,
                          .peer = PEER_ANY,
                          .tag = TAG_ANY,
                          .request = request_of(id)};
    request_table_put(&reader->requests, &event, 0);
    if (!read_noted_event(reader))
        read_put(reader, event);
    return read_done(reader);
}

static OTF2_CallbackCode on_request_test(RECORD, uint64_t id)
{
    (void)id;
    struct reader *reader = READ_RECORD();
    read_noted_event(reader);
    return read_done(reader);
}

/* Ends a request that delivers nothing. */
static OTF2_CallbackCode abandon(struct reader *reader, enum event_kind kind, uint64_t request)
{
    struct started_request start = {.event = {.comm = NONE, .peer = PEER_NONE}};
    request_table_take(&reader->requests, request, &start);
    struct event event = start.event;
    event.operation = event.kind == EVENT_SEND        ? REQUEST_SEND
                      : event.kind == EVENT_RECV_POST ? REQUEST_RECV
                                                      : REQUEST_OTHER;
    event.kind = (uint8_t)kind;
    event.request = request;
    read_put(reader, event);
    return read_done(reader);
}

static OTF2_CallbackCode on_cancelled(RECORD, uint64_t id)
{
    struct reader *reader = READ_RECORD();
    bool released = read_note(reader, NOTE_RELEASED, false);
    return abandon(reader, released ? EVENT_RELEASED : EVENT_CANCELLED, request_of(id));
}

static OTF2_CallbackCode on_isend_complete(RECORD, uint64_t id)
{
    struct reader *reader = READ_RECORD();
    if (read_note(reader, NOTE_RELEASED, false))
        return abandon(reader, EVENT_RELEASED, request_of(id));
    request_table_take(&reader->requests, request_of(id), NULL);
    read_put(reader, (struct event){.kind = EVENT_SEND_DONE, .request = request_of(id)});
    return read_done(reader);
}

static OTF2_CallbackCode on_collective_begin(RECORD)
{
    struct reader *reader = READ_RECORD();
    reader->collective_begin = reader->time;
    return read_done(reader);
}

static bool describe_collective(struct reader *reader, OTF2_CollectiveOp operation,
                                OTF2_CommRef comm, uint32_t root, struct event *event)
{
    enum collective collective;
    if (!otf2_to_collective(operation, &collective))
        return false;
    event->operation = (uint8_t)collective;
    event->comm = read_comm(reader, ENTRY_COMM, comm);
    event->peer = read_peer(reader, comm, root);
    /* MPI_Init and MPI_Finalize have such records too, but are known by their regions. */
    const struct transcript *transcript = &reader->transcript;
    if (collective < COLLECTIVE_CREATE || !transcript->open.count)
        return true;
    const struct site *site =
        &reader->trace->sites.items[transcript->open.items[transcript->open.count - 1].site];
    enum role role = reader->trace->regions.items[site->region].role;
    return role != ROLE_INIT && role != ROLE_FINALIZE && event->comm != NONE;
}

static OTF2_CallbackCode on_collective_end(RECORD, OTF2_CollectiveOp operation, OTF2_CommRef comm,
                                           uint32_t root, uint64_t sent, uint64_t received)
{
    struct reader *reader = READ_RECORD();
    struct event event = {.kind = EVENT_COLLECTIVE,
                          .duration = reader->time - reader->collective_begin,
                          .bytes = sent,
                          .received = received};
    if (describe_collective(reader, operation, comm, root, &event))
        read_put(reader, event);
    return read_done(reader);
}

static OTF2_CallbackCode on_collective_request(RECORD, uint64_t id)
{
    struct reader *reader = READ_RECORD();
    struct started_request done;
    if (read_noted_event(reader))
        return read_done(reader);
    if (request_table_take(&reader->early_collectives, request_of(id), &done)) {
        read_put(reader, done.event);
    } else {
        struct event start = {.kind = EVENT_COLLECTIVE_START, .request = request_of(id)};
        request_table_put(&reader->requests, &start,
                          transcript_reserve(&reader->transcript, reader->time));
    }
    return read_done(reader);
}

static OTF2_CallbackCode on_collective_complete(RECORD, OTF2_CollectiveOp operation,
                                                OTF2_CommRef comm, uint32_t root, uint64_t sent,
                                                uint64_t received, uint64_t id)
{
    struct reader *reader = READ_RECORD();
    struct event event = {.kind = EVENT_COLLECTIVE_DONE,
                          .bytes = sent,
                          .received = received,
                          .request = request_of(id)};
    if (!describe_collective(reader, operation, comm, root, &event))
        return read_done(reader);
    read_put(reader, event);
    event.kind = EVENT_COLLECTIVE_START;
    struct started_request start;
    if (reader->invalid || reader->ours)
        return read_done(reader);
    if (!request_table_take(&reader->requests, event.request, &start))
        request_table_put(&reader->early_collectives, &event, 0);
    else if (start.event.kind == EVENT_COLLECTIVE_START)
        event_file_fill(reader->transcript.file, start.note, &event);
    return read_done(reader);
}

static OTF2_CallbackCode on_comm_create(RECORD, OTF2_CommRef id)
{
    return new_comm(READ_RECORD(), id);
}

OTF2_EvtReaderCallbacks *read_event_callbacks(void)
{
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
    ON_RECORD(ProgramBegin, on_program_begin);
    ON_RECORD(ProgramEnd, on_program_end);
    ON_RECORD(MeasurementOnOff, on_switch);
    ON_RECORD(BufferFlush, on_flush);
    ON_RECORD(Enter, on_enter);
    ON_RECORD(Leave, on_leave);
    ON_RECORD(CallingContextEnter, on_context_enter);
    ON_RECORD(CallingContextLeave, on_context_leave);
    ON_RECORD(MpiSend, on_send);
    ON_RECORD(MpiIsend, on_isend);
    ON_RECORD(MpiIsendComplete, on_isend_complete);
    ON_RECORD(MpiRecv, on_recv);
    ON_RECORD(MpiIrecvRequest, on_irecv_request);
    ON_RECORD(MpiIrecv, on_irecv);
    ON_RECORD(MpiRequestTest, on_request_test);
    ON_RECORD(MpiRequestCancelled, on_cancelled);
    ON_RECORD(MpiCollectiveBegin, on_collective_begin);
    ON_RECORD(RmaCollectiveBegin, on_collective_begin);
    ON_RECORD(MpiCollectiveEnd, on_collective_end);
    ON_RECORD(NonBlockingCollectiveRequest, on_collective_request);
    ON_RECORD(NonBlockingCollectiveComplete, on_collective_complete);
    ON_RECORD(CommCreate, on_comm_create);
    read_transfer_callbacks(callbacks);
    read_thread_callbacks(callbacks);
    return callbacks;
}
