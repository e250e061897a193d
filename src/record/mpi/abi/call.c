#include "record/mpi/abi/call.h"

int64_t type_size_slowly(struct cached_type *cached, MPI_Datatype type)
{
    MPI_Count size = 0;
    mpi.Type_size_x(type, &size);
    size = MAX(size, 0);
    if (cached->handle != HANDLE(type)) {
#ifdef OPEN_MPI
        int counts[3];
        int combiner = MPI_COMBINER_DUP;
        mpi.Type_get_envelope(type, &counts[0], &counts[1], &counts[2], &combiner);
        bool predefined = combiner == MPI_COMBINER_NAMED;
#else
        /* Asking is an error for a type made with large counts, but the handle's kind tells. */
        bool predefined = (unsigned)type >> 30 == (unsigned)MPI_BYTE >> 30;
#endif
        *cached = (struct cached_type){HANDLE(type), predefined ? size : -1};
    }
    return size;
}

void count_collective_slowly(struct thread *thread, uint32_t comm)
{
    const struct series *series =
        series_find(&thread->encoder.series, series_key(REQUEST_COLLECTIVE, comm, 0, 0));
    if (series)
        thread->encoder.journal->state.recent[comm % RECENT_COMMS] =
            (struct recent_comm){comm, (uint32_t)series->count};
}

void call_put_any(const struct call *call, const struct operation *operation, uint64_t request)
{
    call_put(call, operation->kind, operation, request);
}

struct request *call_do_any(const struct call *call, struct operation operation)
{
    return call_do(call, operation.kind, operation);
}

int error_class(int result)
{
    int class = result;
    if (result != MPI_SUCCESS)
        mpi.Error_class(result, &class);
    return class;
}

void call_unclaim(struct call *call)
{
    tables_lock();
    for (size_t i = call->claim_count; i-- > 0;)
        if (call->claimed[i])
            request_store(call->claimed[i], true);
    tables_unlock();
    call->claim_count = 0;
}

void call_note_failure(const struct call *call)
{
    visit_make_room(&call->visit);
    visit_put_any(&call->visit, EVENT_FAILED, &(struct event){.tag = error_class(call->result)});
}
