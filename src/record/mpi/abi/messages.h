/* Sending and receiving: the inline part. */
#pragma once

#include "record/mpi/abi/call.h"

static ALWAYS_INLINE void await_message(struct call *call, enum event_kind kind, int peer, int tag,
                                        MPI_Comm comm)
{
    call_find(call, COMM_COMMUNICATOR, HANDLE(comm));
    visit_await(&call->visit, (struct await){(uint8_t)kind, 0, call->comm.id, peer_of(peer), tag});
}

#define await_send(call, ...) await_message(call, EVENT_SEND, __VA_ARGS__)
#define await_recv(call, ...) await_message(call, EVENT_RECV_POST, __VA_ARGS__)

/* An operation on `call->comm` that names MPI_PROC_NULL. */
void on_null_peer(const struct call *call, enum request_kind kind, int tag) PER_ABI(on_null_peer);

static ALWAYS_INLINE void on_send(struct call *call, MPI_Count count, MPI_Datatype type, int peer,
                                  int tag, MPI_Comm comm)
{
    call_use(call, COMM_COMMUNICATOR, HANDLE(comm));
    if (UNLIKELY(peer == MPI_PROC_NULL))
        on_null_peer(call, REQUEST_SEND, tag);
    else
        call_do(call, EVENT_SEND,
                (struct operation){.comm = call->comm.id,
                                   .peer = peer,
                                   .tag = tag,
                                   .bytes = call_bytes(call, count, type)});
}

/* A message that was too long for its buffer has been received all the same. */
static ALWAYS_INLINE bool took_effect(const struct call *call)
{
    return LIKELY(call->result == MPI_SUCCESS) ||
           (call->form == FORM_BLOCKING && error_class(call->result) == MPI_ERR_TRUNCATE);
}

static ALWAYS_INLINE struct operation arrival(uint32_t comm, const MPI_Status *status)
{
    return (struct operation){.comm = comm,
                              .peer = status->MPI_SOURCE,
                              .tag = status->MPI_TAG,
                              .bytes = status_bytes(status)};
}

static ALWAYS_INLINE void on_recv(struct call *call, int peer, int tag, MPI_Comm comm)
{
    if (!took_effect(call))
        return;
    call_use(call, COMM_COMMUNICATOR, HANDLE(comm));
    if (UNLIKELY(peer == MPI_PROC_NULL))
        on_null_peer(call, REQUEST_RECV, tag);
    else if (call->form == FORM_BLOCKING)
        call_do(call, EVENT_RECV, arrival(call->comm.id, call->status));
    else
        call_do(call, EVENT_RECV_POST,
                (struct operation){.comm = call->comm.id, .peer = peer_of(peer), .tag = tag});
}
