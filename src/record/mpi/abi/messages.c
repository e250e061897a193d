#include "record/mpi/abi/semantics.h"

void on_null_peer(const struct call *call, enum request_kind kind, int tag)
{
    call_do_any(call,
                (struct operation){EVENT_NULL_PEER, (uint8_t)kind, call->comm.id, .tag = tag});
}

void await_exchange(struct call *call, int target, int tag, int source, int in_tag, MPI_Comm comm)
{
    if (source != MPI_PROC_NULL)
        await_recv(call, source, in_tag, comm);
    if (target != MPI_PROC_NULL)
        await_send(call, target, tag, comm);
}

/* Both halves are requests of the trace, under one handle. MPICH 4.0 leaves its status blank, so
 * the receive is taken as it was posted. */
static void start_exchange(struct call *call, struct operation send, struct operation recv)
{
    tables_lock();
    uint64_t send_id = ++request_table.last_id;
    struct request *twin = request_new(0, NULL);
    if (twin) {
        twin->id = send_id;
        twin->operation = send;
    }
    tables_unlock();
    call_put_any(call, &send, send_id);
    struct request *request = call_do_any(call, recv);
    tables_lock();
    if (request) {
        request->twin = twin;
        request->ignores_status = true;
    } else if (twin) {
        request_free(twin);
    }
    tables_unlock();
}

void on_exchange(struct call *call, const struct side *out, int target, int tag,
                 const struct side *in, int source, int in_tag, MPI_Comm comm)
{
    if (!took_effect(call))
        return;
    if (call->form == FORM_BLOCKING) {
        on_send(call, out->count, out->type, target, tag, comm);
        on_recv(call, source, in_tag, comm);
        return;
    }
    call_use(call, COMM_COMMUNICATOR, HANDLE(comm));
    struct operation send = {EVENT_NULL_PEER, REQUEST_SEND, call->comm.id, .tag = tag};
    struct operation recv = {EVENT_NULL_PEER, REQUEST_RECV, call->comm.id, .tag = in_tag};
    if (target != MPI_PROC_NULL)
        send =
            (struct operation){EVENT_SEND, 0,   call->comm.id,
                               target,     tag, .bytes = call_bytes(call, out->count, out->type)};
    if (source != MPI_PROC_NULL)
        recv = (struct operation){EVENT_RECV_POST, 0,
                                  call->comm.id,   peer_of(source),
                                  in_tag,          .bytes = call_bytes(call, in->count, in->type)};
    start_exchange(call, send, recv);
}

void on_probe(struct call *call, int peer, int tag, MPI_Comm comm, const MPI_Message *message)
{
    call_use(call, COMM_COMMUNICATOR, HANDLE(comm));
    if (peer == MPI_PROC_NULL) {
        on_null_peer(call, REQUEST_RECV, tag);
        return;
    }
    struct operation found = arrival(call->comm.id, call->status);
    if (message) {
        found.kind = EVENT_RECV_POST;
        uint64_t id;
        request_file(HANDLE(*message) | MESSAGE_HANDLE, message, found, call->visit.thread, &id);
        call_put_any(call, &found, id);
    }
    found.kind = EVENT_PROBE;
    call_put_any(call, &found, 0);
}

void claim_message(struct call *call, const MPI_Message *message)
{
    call->request = NULL;
    if (!message || !make_claims(call, 1))
        return;
    tables_lock();
    call->claimed[0] = request_claim(HANDLE(*message) | MESSAGE_HANDLE, message);
    tables_unlock();
    await_request(call, call->claimed[0]);
}

/* The message's receive goes on under the new handle. One that is not known came from
 * MPI_PROC_NULL; it is filed too, as its handle may be that of other requests. */
void on_message_request(struct call *call, MPI_Request *handle)
{
    struct request *request = call->claim_count ? call->claimed[0] : NULL;
    call->claim_count = 0;
    tables_lock();
    if (!request && (request = request_new(HANDLE(*handle), NULL)))
        request->operation = (struct operation){.kind = EVENT_NULL_PEER};
    if (request) {
        request->handle = HANDLE(*handle);
        request->variable = call_variable(call, handle, 0);
        request_store(request, false);
    }
    tables_unlock();
}

void on_partitioned(struct call *call, MPI_Request *request, enum request_kind kind,
                    MPI_Count count, MPI_Datatype type, int peer, int tag, MPI_Comm comm)
{
    call->form = FORM_PERSISTENT;
    call->request = request;
    call_use(call, COMM_COMMUNICATOR, HANDLE(comm));
    if (peer == MPI_PROC_NULL) {
        on_null_peer(call, kind, tag);
        return;
    }
    struct request *made =
        call_do_any(call, (struct operation){kind == REQUEST_SEND ? EVENT_SEND : EVENT_RECV_POST,
                                             0, call->comm.id, peer, tag,
                                             .bytes = call_bytes(call, count, type)});
    if (made)
        made->ignores_status = true;
}
