/* What MPI calls mean: the functions that store/mpi_calls.txt names. An `await_`, `before_` or
 * `claim_` function runs before MPI has checked the arguments, and so asks MPI nothing about them.
 * The most frequent are inline, in messages.h and completions.h. */
#pragma once

#include "record/mpi/abi/completions.h"
#include "record/mpi/abi/messages.h"

#define DECLARE(name, ...) void name(struct call *call, ##__VA_ARGS__) PER_ABI(name)

/* lifetime.c */
DECLARE(on_init);
DECLARE(before_finalize);
DECLARE(on_finalize);
DECLARE(on_session_finalize);

/* messages.c */
DECLARE(await_exchange, int target, int tag, int source, int in_tag, MPI_Comm comm);
DECLARE(on_exchange, const struct side *out, int target, int tag, const struct side *in,
        int source, int in_tag, MPI_Comm comm);
DECLARE(on_probe, int peer, int tag, MPI_Comm comm, const MPI_Message *message);
DECLARE(claim_message, const MPI_Message *message);
DECLARE(on_message_request, MPI_Request *request);
DECLARE(on_partitioned, MPI_Request *request, enum request_kind kind, MPI_Count count,
        MPI_Datatype type, int peer, int tag, MPI_Comm comm);

/* completions.c */
DECLARE(claim_idle_requests, int count, MPI_Request *handles);
DECLARE(claim_with_statuses, int count, MPI_Request *handles, MPI_Status **statuses);
DECLARE(on_complete_any, const int *index);
DECLARE(on_complete_all, const MPI_Status *statuses);
DECLARE(on_complete_some, const int *count, const int *indices, const MPI_Status *statuses);
DECLARE(on_start, const MPI_Request *handles);
DECLARE(on_cancel);
DECLARE(before_request_free, MPI_Request *handle);
DECLARE(on_request_free);

/* collectives.c */
DECLARE(on_collective, enum collective operation, int root, MPI_Comm comm, const struct side *out,
        const struct side *in);
DECLARE(await_together, enum comm_kind kind, uintptr_t handle, enum collective operation);
DECLARE(on_together, enum comm_kind kind, uintptr_t handle, enum collective operation);

static ALWAYS_INLINE void await_collective(struct call *call, enum collective operation, int root,
                                           MPI_Comm comm)
{
    call_find(call, COMM_COMMUNICATOR, HANDLE(comm));
    visit_await(&call->visit, (struct await){EVENT_COLLECTIVE, (uint8_t)operation, call->comm.id,
                                             peer_of(root), 0});
}

#define await_creation(call, comm) await_collective(call, COLLECTIVE_CREATE, NO_ROOT, comm)

/* creation.c */
DECLARE(define_first_comms);
DECLARE(on_comm_copy, MPI_Comm parent, MPI_Comm made);
DECLARE(on_comm_child, MPI_Comm parent, MPI_Comm made);
DECLARE(on_comm_merge, MPI_Comm parent, MPI_Comm made);
DECLARE(on_comm_of_group, MPI_Comm parent, int tag, MPI_Comm made);
DECLARE(on_comm_half, MPI_Comm parent, MPI_Comm made);
DECLARE(on_open, enum comm_kind kind, MPI_Comm parent, uintptr_t made, const char *name);
DECLARE(on_free);

/* transfers.c */
DECLARE(await_rma, enum rma_operation operation, int target, MPI_Win window);
DECLARE(on_rma, enum rma_operation operation, int target, MPI_Win window, const struct side *out,
        const struct side *in);
DECLARE(on_io, enum io_operation operation, MPI_File file, const struct side *data);
DECLARE(on_io_together, enum io_operation operation, MPI_File file, const struct side *data);

#define LOCKING(kind) ((kind) == MPI_LOCK_EXCLUSIVE ? RMA_LOCK_EXCLUSIVE : RMA_LOCK_SHARED)
