/* One-sided communication and files. */
#include "record/mpi/abi/semantics.h"

void await_rma(struct call *call, enum rma_operation operation, int target, MPI_Win window)
{
    call_find(call, COMM_WINDOW, HANDLE(window));
    visit_await(&call->visit,
                (struct await){EVENT_RMA, (uint8_t)operation, call->comm.id, peer_of(target), 0});
}

void on_rma(struct call *call, enum rma_operation operation, int target, MPI_Win window,
            const struct side *out, const struct side *in)
{
    call_use(call, COMM_WINDOW, HANDLE(window));
    struct operation done = {EVENT_RMA, (uint8_t)operation, call->comm.id,
                             .peer = peer_of(target)};
    if (target != MPI_PROC_NULL) {
        done.bytes = call_bytes(call, out->count, out->type);
        done.received = call_bytes(call, in->count, in->type);
    }
    call_do_any(call, done);
}

static struct operation measure_io(struct call *call, enum io_operation operation, MPI_File file,
                                   const struct side *data)
{
    call_use(call, COMM_FILE, HANDLE(file));
    uint64_t bytes = call_bytes(call, data->count, data->type);
    /* A read may meet the end of the file. */
    if (operation == IO_READ && call->status && status_bytes(call->status) < bytes)
        bytes = status_bytes(call->status);
    return (struct operation){EVENT_IO, (uint8_t)operation, call->comm.id, PEER_NONE,
                              .bytes = bytes};
}

void on_io(struct call *call, enum io_operation operation, MPI_File file, const struct side *data)
{
    call_do_any(call, measure_io(call, operation, file, data));
}

/* The request, if there is one, belongs to the collective. */
void on_io_together(struct call *call, enum io_operation operation, MPI_File file,
                    const struct side *data)
{
    struct operation done = measure_io(call, operation, file, data);
    on_together(call, COMM_FILE, HANDLE(file), COLLECTIVE_FILE);
    call_put_any(call, &done, 0);
}
