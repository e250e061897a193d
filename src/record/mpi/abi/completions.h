/* Waiting for and testing requests: the inline part. */
#pragma once

#include "record/mpi/abi/messages.h"

void *grow_scratch(struct buffer *scratch, size_t size) PER_ABI(grow_scratch);

/* Room for the call's claims. False if there is no memory. */
static ALWAYS_INLINE bool make_claims(struct call *call, size_t count)
{
    struct buffer *scratch = &call->visit.thread->mpi.claimed;
    size_t size = count * sizeof *call->claimed;
    call->claimed =
        LIKELY(size <= scratch->capacity) ? (void *)scratch->data : grow_scratch(scratch, size);
    call->claim_count = LIKELY(call->claimed) ? count : 0;
    return call->claimed;
}

static ALWAYS_INLINE void await_request(struct call *call, const struct request *request)
{
    if (!request || !request->id)
        return;
    const struct operation *operation = &request->operation;
    visit_await(&call->visit, (struct await){operation->kind, operation->operation,
                                             operation->comm, operation->peer, operation->tag});
}

static ALWAYS_INLINE void claim_requests(struct call *call, int count, MPI_Request *handles)
{
    call->request = handles;
    if (UNLIKELY(count <= 0 || !handles) || !make_claims(call, (size_t)count))
        return;
    tables_lock();
    for (size_t i = 0; i < (size_t)count; i++) {
        struct request *request =
            request_claim(HANDLE(handles[i]), call_variable(call, handles, i));
        call->claimed[i] = request;
        await_request(call, request);
    }
    tables_unlock();
}

/* Writes how a claimed request ended, which is with the error class `failure`, and lets it go. */
void complete_request(struct call *call, size_t index, const MPI_Status *status, int failure)
    PER_ABI(complete_request);

/* After an error that no status explains: lets go of the requests that MPI has freed. */
void release_freed_requests(struct call *call) PER_ABI(release_freed_requests);

static ALWAYS_INLINE bool complete_plain_request(struct call *call, size_t index,
                                                 const MPI_Status *status)
{
    struct request *request = call->claimed[index];
    if (!request || request_is_special(request))
        return !request;
    if (request->operation.kind == EVENT_SEND) {
        visit_put(&call->visit, EVENT_SEND_DONE, (struct event){.request = request->id});
    } else if (request->operation.kind == EVENT_RECV_POST && !status_cancelled(status)) {
        struct operation found = arrival(request->operation.comm, status);
        call_put(call, EVENT_RECV, &found, request->id);
    } else {
        return false;
    }
    call->claimed[index] = NULL;
    tables_lock();
    request_free(request);
    tables_unlock();
    return true;
}

static ALWAYS_INLINE void on_complete_one(struct call *call, size_t index)
{
    if (UNLIKELY(index >= call->claim_count))
        return;
    if (UNLIKELY(!took_effect(call)))
        release_freed_requests(call);
    else if (LIKELY(complete_plain_request(call, index, call->status)))
        call->claim_count -= call->claim_count == 1;
    else
        complete_request(call, index, call->status, MPI_SUCCESS);
}
