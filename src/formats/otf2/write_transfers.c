/* Turns one-sided and file operations into OTF2 records. */
#include "formats/otf2/scribe.h"

static void put_one_sided_transfer(struct scribe *scribe, const struct event *event)
{
    static const OTF2_RmaAtomicType atomics[] = {
        [RMA_ACCUMULATE] = OTF2_RMA_ATOMIC_TYPE_ACCUMULATE,
        [RMA_FETCH_AND_OP] = OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE,
        [RMA_COMPARE_AND_SWAP] = OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP};
    OTF2_RmaWinRef window = scribe_ref(scribe, event);
    uint32_t target = (uint32_t)event->peer;
    if (event->operation == RMA_PUT)
        PUT(scribe, RmaPut, event->time, window, target, event->bytes, event->request);
    else if (event->operation == RMA_GET)
        PUT(scribe, RmaGet, event->time, window, target, event->received, event->request);
    else
        PUT(scribe, RmaAtomic, event->time, window, target, atomics[event->operation],
            event->bytes, event->received, event->request);
    if (event->request)
        request_table_put(&scribe->started, event, 0);
    else
        PUT(scribe, RmaOpCompleteBlocking, event->time, window, 0);
}

void scribe_put_one_sided(struct scribe *scribe, const struct event *event)
{
    bool transfer = event->operation <= RMA_COMPARE_AND_SWAP;
    uint32_t target = (uint32_t)event->peer; /* PEER_ANY is OTF2's undefined: all targets */
    if (!scribe_is_on(scribe, event, COMM_WINDOW) || event->operation == RMA_EPOCH ||
        !(scribe_names_member(scribe, event) || (!transfer && event->peer == PEER_ANY)))
        scribe_defer(scribe, event);
    else if (transfer)
        put_one_sided_transfer(scribe, event);
    else if (event->operation == RMA_UNLOCK)
        PUT(scribe, RmaReleaseLock, event->time, scribe_ref(scribe, event), target, 0);
    else if (event->operation == RMA_FLUSH)
        PUT(scribe, RmaSync, event->time, scribe_ref(scribe, event), target,
            OTF2_RMA_SYNC_TYPE_MEMORY);
    else
        PUT(scribe, RmaRequestLock, event->time, scribe_ref(scribe, event), target, 0,
            event->operation == RMA_LOCK_SHARED ? OTF2_LOCK_SHARED : OTF2_LOCK_EXCLUSIVE);
}

/* A blocking operation spans its call. */
void scribe_put_file_operation(struct scribe *scribe, const struct event *event)
{
    if (!scribe_is_on(scribe, event, COMM_FILE) || event->operation == IO_OTHER) {
        scribe_defer(scribe, event);
        return;
    }
    OTF2_IoHandleRef handle = scribe_ref(scribe, event);
    nanoseconds begin = event->request ? event->time : scribe->time;
    scribe_note_deferred(scribe, begin);
    PUT(scribe, IoOperationBegin, begin, handle,
        event->operation == IO_READ ? OTF2_IO_OPERATION_MODE_READ : OTF2_IO_OPERATION_MODE_WRITE,
        event->request ? OTF2_IO_OPERATION_FLAG_NON_BLOCKING : OTF2_IO_OPERATION_FLAG_NONE,
        event->bytes, event->request);
    if (event->request) {
        request_table_put(&scribe->started, event, 0);
        PUT(scribe, IoOperationIssued, event->time, handle, event->request);
    } else {
        PUT(scribe, IoOperationComplete, event->time, handle, event->bytes, 0);
    }
}
