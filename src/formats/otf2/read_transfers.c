/* Turns the records of windows and files into events. */
#include "formats/otf2/reader.h"

/* Other writers number a file's operations apart from MPI's requests. */
static uint64_t file_request(const struct reader *reader, uint64_t id)
{
    return reader->ours && id ? id : id | (uint64_t)1 << 62;
}

/* Records on what the model leaves out are skipped. */
static OTF2_CallbackCode put_on(struct reader *reader, enum entry_kind kind, uint32_t id,
                                struct event event)
{
    event.comm = read_comm(reader, kind, id);
    if (event.comm != NONE)
        read_put(reader, event);
    return read_done(reader);
}

static OTF2_CallbackCode on_window_create(RECORD, OTF2_RmaWinRef window)
{
    return put_on(READ_RECORD(), ENTRY_WINDOW, window, (struct event){.kind = EVENT_COMM_NEW});
}

static OTF2_CallbackCode on_window_collective(RECORD, OTF2_CollectiveOp operation,
                                              OTF2_RmaSyncLevel level, OTF2_RmaWinRef id,
                                              uint32_t root, uint64_t sent, uint64_t received)
{
    (void)level, (void)root, (void)sent, (void)received;
    struct reader *reader = READ_RECORD();
    const struct entry *window = catalog_find(&reader->catalog, ENTRY_WINDOW, id);
    enum collective collective;
    if (read_comm(reader, ENTRY_WINDOW, id) == NONE || !otf2_to_collective(operation, &collective))
        return read_done(reader);
    struct event event = {
        .kind = EVENT_COLLECTIVE,
        .operation = (uint8_t)(collective < COLLECTIVE_CREATE ? COLLECTIVE_FENCE : collective),
        .duration = reader->time - reader->collective_begin,
        .peer = PEER_NONE};
    return collective == COLLECTIVE_CREATE ? put_on(reader, ENTRY_COMM, window->parent, event)
                                           : put_on(reader, ENTRY_WINDOW, id, event);
}

/* Other writers give every operation an id, whether or not the program got a request. */
static OTF2_CallbackCode one_sided(struct reader *reader, enum rma_operation operation,
                                   OTF2_RmaWinRef window, uint32_t target, uint64_t sent,
                                   uint64_t received, uint64_t id)
{
    return put_on(reader, ENTRY_WINDOW, window,
                  (struct event){.kind = EVENT_RMA,
                                 .operation = (uint8_t)operation,
                                 .peer = target > INT32_MAX ? PEER_ANY : (int32_t)target,
                                 .bytes = sent,
                                 .received = received,
                                 .request = reader->ours ? id : 0});
}

static OTF2_CallbackCode on_put(RECORD, OTF2_RmaWinRef window, uint32_t target, uint64_t bytes,
                                uint64_t id)
{
    return one_sided(READ_RECORD(), RMA_PUT, window, target, bytes, 0, id);
}

static OTF2_CallbackCode on_get(RECORD, OTF2_RmaWinRef window, uint32_t target, uint64_t bytes,
                                uint64_t id)
{
    return one_sided(READ_RECORD(), RMA_GET, window, target, 0, bytes, id);
}

static OTF2_CallbackCode on_atomic(RECORD, OTF2_RmaWinRef window, uint32_t target,
                                   OTF2_RmaAtomicType type, uint64_t sent, uint64_t received,
                                   uint64_t id)
{
    enum rma_operation operation = type <= OTF2_RMA_ATOMIC_TYPE_INCREMENT ? RMA_ACCUMULATE
                                   : type == OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP
                                       ? RMA_COMPARE_AND_SWAP
                                       : RMA_FETCH_AND_OP;
    return one_sided(READ_RECORD(), operation, window, target, sent, received, id);
}

static OTF2_CallbackCode on_lock(RECORD, OTF2_RmaWinRef window, uint32_t target, uint64_t lock,
                                 OTF2_LockType type)
{
    (void)lock;
    return one_sided(READ_RECORD(),
                     type == OTF2_LOCK_SHARED ? RMA_LOCK_SHARED : RMA_LOCK_EXCLUSIVE, window,
                     target, 0, 0, 0);
}

static OTF2_CallbackCode on_unlock(RECORD, OTF2_RmaWinRef window, uint32_t target, uint64_t lock)
{
    (void)lock;
    return one_sided(READ_RECORD(), RMA_UNLOCK, window, target, 0, 0, 0);
}

static OTF2_CallbackCode on_sync(RECORD, OTF2_RmaWinRef window, uint32_t target,
                                 OTF2_RmaSyncType type)
{
    (void)type;
    return one_sided(READ_RECORD(), RMA_FLUSH, window, target, 0, 0, 0);
}

static OTF2_CallbackCode on_group_sync(RECORD, OTF2_RmaSyncLevel level, OTF2_RmaWinRef window,
                                       OTF2_GroupRef group)
{
    (void)level, (void)group;
    return put_on(READ_RECORD(), ENTRY_WINDOW, window,
                  (struct event){.kind = EVENT_RMA, .operation = RMA_EPOCH, .peer = PEER_NONE});
}

static OTF2_CallbackCode on_one_sided_done(RECORD, OTF2_RmaWinRef window, uint64_t id)
{
    (void)window;
    struct reader *reader = READ_RECORD();
    if (reader->ours && id)
        read_put(reader, (struct event){.kind = EVENT_REQUEST_DONE, .request = id});
    return read_done(reader);
}

static OTF2_CallbackCode on_file_open(RECORD, OTF2_IoHandleRef handle, OTF2_IoAccessMode mode,
                                      OTF2_IoCreationFlag creation, OTF2_IoStatusFlag status)
{
    (void)mode, (void)creation, (void)status;
    return put_on(READ_RECORD(), ENTRY_HANDLE, handle, (struct event){.kind = EVENT_COMM_NEW});
}

/* A blocking operation is stored at its end, which has the bytes that really moved. */
static OTF2_CallbackCode on_file_begin(RECORD, OTF2_IoHandleRef handle, OTF2_IoOperationMode mode,
                                       OTF2_IoOperationFlag flags, uint64_t bytes, uint64_t id)
{
    struct reader *reader = READ_RECORD();
    read_noted_event(reader);
    struct event event = {.kind = EVENT_IO,
                          .operation = mode == OTF2_IO_OPERATION_MODE_READ    ? IO_READ
                                       : mode == OTF2_IO_OPERATION_MODE_WRITE ? IO_WRITE
                                                                              : IO_OTHER,
                          .comm = read_comm(reader, ENTRY_HANDLE, handle),
                          .bytes = bytes == OTF2_UNDEFINED_UINT64 ? 0 : bytes,
                          .request = file_request(reader, id)};
    if (event.comm == NONE)
        return read_done(reader);
    bool blocking = !(flags & OTF2_IO_OPERATION_FLAG_NON_BLOCKING);
    request_table_put(&reader->requests, &event, blocking);
    if (!blocking)
        read_put(reader, event);
    return read_done(reader);
}

static OTF2_CallbackCode on_file_end(RECORD, OTF2_IoHandleRef handle, uint64_t bytes, uint64_t id)
{
    struct reader *reader = READ_RECORD();
    struct started_request start;
    if (read_comm(reader, ENTRY_HANDLE, handle) == NONE ||
        !request_table_take(&reader->requests, file_request(reader, id), &start))
        return read_done(reader);
    struct event event = {.kind = EVENT_REQUEST_DONE, .request = start.event.request};
    if (start.event.kind == EVENT_IO && start.note) {
        event = start.event;
        event.request = 0;
        event.bytes = bytes == OTF2_UNDEFINED_UINT64 ? 0 : bytes;
    }
    read_put(reader, event);
    return read_done(reader);
}

void read_transfer_callbacks(OTF2_EvtReaderCallbacks *callbacks)
{
    ON_RECORD(RmaWinCreate, on_window_create);
    ON_RECORD(RmaCollectiveEnd, on_window_collective);
    ON_RECORD(RmaPut, on_put);
    ON_RECORD(RmaGet, on_get);
    ON_RECORD(RmaAtomic, on_atomic);
    ON_RECORD(RmaRequestLock, on_lock);
    ON_RECORD(RmaReleaseLock, on_unlock);
    ON_RECORD(RmaSync, on_sync);
    ON_RECORD(RmaGroupSync, on_group_sync);
    ON_RECORD(RmaOpCompleteNonBlocking, on_one_sided_done);
    ON_RECORD(IoCreateHandle, on_file_open);
    ON_RECORD(IoOperationBegin, on_file_begin);
    ON_RECORD(IoOperationComplete, on_file_end);
}
