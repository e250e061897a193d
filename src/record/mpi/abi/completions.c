#include <errno.h>

#include "record/mpi/abi/semantics.h"

void *grow_scratch(struct buffer *scratch, size_t size)
{
    int error_number = errno;
    void *room = buffer_reserve(scratch, size);
    errno = error_number;
    return room;
}

void claim_idle_requests(struct call *call, int count, MPI_Request *handles)
{
    claim_requests(call, count, handles);
    call->visit.await_count = 0;
}

void claim_with_statuses(struct call *call, int count, MPI_Request *handles, MPI_Status **statuses)
{
    claim_requests(call, count, handles);
    if (*statuses != MPI_STATUSES_IGNORE || !call->claim_count)
        return;
    struct buffer *scratch = &call->visit.thread->mpi.statuses;
    size_t size = call->claim_count * sizeof **statuses;
    MPI_Status *own =
        size <= scratch->capacity ? (void *)scratch->data : grow_scratch(scratch, size);
    if (own)
        *statuses = own;
    else
        call_unclaim(call);
}

static enum request_kind kind_of(const struct request *request)
{
    switch (request->operation.kind) {
    case EVENT_SEND:
        return REQUEST_SEND;
    case EVENT_RECV_POST:
        return REQUEST_RECV;
    case EVENT_COLLECTIVE_START:
        return REQUEST_COLLECTIVE;
    default:
        return REQUEST_OTHER;
    }
}

/* `kind` is EVENT_CANCELLED or EVENT_RELEASED. */
static void put_abandoned(const struct call *call, const struct request *request,
                          enum event_kind kind)
{
    struct event event = event_of(&request->operation, request->id);
    event.operation = (uint8_t)kind_of(request);
    if (event.operation == REQUEST_RECV)
        event.bytes = 0;
    visit_put_any(&call->visit, kind, &event);
    if (kind == EVENT_CANCELLED && event.operation == REQUEST_SEND) {
        visit_state(&call->visit)->sent--;
        visit_state(&call->visit)->bytes_sent -= event.bytes;
    }
}

static void put_arrival(const struct call *call, const struct request *request,
                        const MPI_Status *status)
{
    struct operation found = request->operation;
    if (!request->ignores_status) {
        found = arrival(found.comm, status);
    } else if (found.peer == PEER_ANY || found.tag == TAG_ANY) {
        put_abandoned(call, request, EVENT_RELEASED);
        return;
    }
    found.kind = EVENT_RECV;
    call_put_any(call, &found, request->id);
}

/* `status` is NULL if the request's end was not seen. */
static void put_ending(const struct call *call, const struct request *request,
                       const MPI_Status *status)
{
    if (!request || !request->id || request->operation.kind == EVENT_NULL_PEER)
        return;
    visit_make_room(&call->visit);
    enum request_kind kind = kind_of(request);
    /* Libraries do not always set the status of a send, so it is believed only if there is cause.
     */
    bool may_be_cancelled =
        request->cancel_asked || (kind == REQUEST_RECV && !request->ignores_status);
    struct event done = event_of(&request->operation, request->id);
    if (!status)
        put_abandoned(call, request, EVENT_RELEASED);
    else if (may_be_cancelled && kind <= REQUEST_RECV && status_cancelled(status))
        put_abandoned(call, request, EVENT_CANCELLED);
    else if (kind == REQUEST_RECV)
        put_arrival(call, request, status);
    else if (kind == REQUEST_SEND)
        visit_put_any(&call->visit, EVENT_SEND_DONE, &done);
    else if (kind == REQUEST_COLLECTIVE)
        visit_put_any(&call->visit, EVENT_COLLECTIVE_DONE, &done);
    else
        visit_put_any(&call->visit, EVENT_REQUEST_DONE, &done);
}

static void end_request(struct call *call, size_t index, const MPI_Status *status, bool freed)
{
    struct request *request = call->claimed[index];
    if (!request)
        return;
    put_ending(call, request->twin, status);
    put_ending(call, request, status);
    tables_lock();
    request->id = 0;
    request->cancel_asked = false;
    if (freed || !request->persistent) {
        call->claimed[index] = NULL;
        if (request->twin)
            request_free(request->twin);
        request_free(request);
    }
    tables_unlock();
}

void complete_request(struct call *call, size_t index, const MPI_Status *status, int failure)
{
    /* Open MPI frees a persistent request that has failed. */
    bool freed =
        call->result != MPI_SUCCESS && call->request && call->request[index] == MPI_REQUEST_NULL;
    if (failure == MPI_SUCCESS || failure == MPI_ERR_TRUNCATE)
        end_request(call, index, status, freed);
    else if (failure != MPI_ERR_PENDING)
        end_request(call, index, NULL, freed);
}

void release_freed_requests(struct call *call)
{
    for (size_t i = 0; i < call->claim_count && call->request; i++)
        if (call->request[i] == MPI_REQUEST_NULL)
            end_request(call, i, NULL, true);
}

void on_complete_any(struct call *call, const int *index)
{
    if (!took_effect(call))
        release_freed_requests(call);
    else if (*index >= 0)
        on_complete_one(call, (size_t)*index);
}

/* `indices` is NULL where each request has the status at its own place. */
static ALWAYS_INLINE void complete_list(struct call *call, size_t count, const int *indices,
                                        const MPI_Status *statuses)
{
    for (size_t i = 0; i < count; i++) {
        size_t index = indices ? (size_t)indices[i] : i;
        if (index >= call->claim_count)
            continue;
        visit_make_room(&call->visit);
        if (UNLIKELY(call->result != MPI_SUCCESS))
            complete_request(call, index, &statuses[i], error_class(statuses[i].MPI_ERROR));
        else if (!complete_plain_request(call, index, &statuses[i]))
            complete_request(call, index, &statuses[i], MPI_SUCCESS);
    }
}

static bool statuses_tell(struct call *call)
{
    if (LIKELY(call->result == MPI_SUCCESS) || error_class(call->result) == MPI_ERR_IN_STATUS)
        return true;
    release_freed_requests(call);
    return false;
}

void on_complete_all(struct call *call, const MPI_Status *statuses)
{
    if (statuses_tell(call))
        complete_list(call, call->claim_count, NULL, statuses);
}

void on_complete_some(struct call *call, const int *count, const int *indices,
                      const MPI_Status *statuses)
{
    if (statuses_tell(call) && *count > 0)
        complete_list(call, (size_t)*count, indices, statuses);
}

void on_start(struct call *call, const MPI_Request *handles)
{
    for (size_t i = 0; i < call->claim_count; i++) {
        struct request *request = call->claimed[i];
        if (!request)
            continue;
        visit_make_room(&call->visit);
        tables_lock();
        request->id = ++request_table.last_id;
        request->poster = call->visit.thread;
        /* Open MPI may put a new request in the old one's place. */
        request->handle = HANDLE(handles[i]);
        tables_unlock();
        call_put_any(call, &request->operation, request->id);
    }
}

void on_cancel(struct call *call)
{
    if (call->claim_count && call->claimed[0])
        call->claimed[0]->cancel_asked = true;
}

/* Whether a request was cancelled in time decides if there is a message. Others are not asked, as
 * the error of one that failed would go to the program's handler. */
void before_request_free(struct call *call, MPI_Request *handle)
{
    claim_idle_requests(call, 1, handle);
    const struct request *request = call->claim_count ? call->claimed[0] : NULL;
    int over = 0;
    if (request && request->id && request->cancel_asked)
        mpi.Request_get_status(*handle, &over, &call->own_status);
    call->status = over ? &call->own_status : NULL;
}

void on_request_free(struct call *call)
{
    if (call->claim_count)
        end_request(call, 0, call->status, true);
}
