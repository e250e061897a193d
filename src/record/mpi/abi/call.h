/* One call of an MPI function, on the stack of its wrapper, and what all kinds of call share. */
#pragma once

#include "record/mpi/abi/library.h"
#include "record/mpi/requests.h"
#include "record/visit.h"

enum form {
    FORM_BLOCKING,
    FORM_NONBLOCKING,
    FORM_PERSISTENT
};

struct call {
    struct visit visit;
    enum form form;
    int result;
    any_function *next;
    MPI_Request *request;         /* the one that it makes, or the first that it is given */
    const void *fortran_requests; /* where a Fortran caller keeps those */
    MPI_Status *status;           /* never ignored; NULL if the call has none */
    struct request **claimed;     /* NULL where a handle is not known, or is done with */
    size_t claim_count;
    uint64_t comm_key; /* what `comm` is about, or 0 */
    struct comm_facts comm;
    MPI_Status own_status;
};

/* The data of one direction: one count for all partners, or one for each, maybe with its type. */
struct side {
    const void *buffer;
    MPI_Count count;
    const void *counts;
    size_t count_size;
    MPI_Datatype type;
    const MPI_Datatype *types;
};

#define NOTHING (&(const struct side){0})
#define ONE(data, n, t) (&(const struct side){.buffer = (data), .count = (n), .type = (t)})
#define EACH(data, n, t)                                                                          \
    (&(const struct side){.buffer = (data), .counts = (n), .count_size = sizeof *(n), .type = (t)})
#define TYPED(data, n, t)                                                                         \
    (&(const struct side){                                                                        \
        .buffer = (data), .counts = (n), .count_size = sizeof *(n), .types = (t)})

int64_t type_size_slowly(struct cached_type *cached, MPI_Datatype type) PER_ABI(type_size_slowly);

static ALWAYS_INLINE struct cached_type *cached_type_for(const struct call *call,
                                                         MPI_Datatype type)
{
    _Static_assert(CACHED_TYPES == 16, "four bits of the hash choose the place");
    return &call->visit.thread->mpi.types[(HANDLE(type) * HASH_MULTIPLIER) >> 60];
}

/* To be asked only after MPI has accepted the type: an error here would go to the program's
 * handler. A type for no items is never looked at, as it may be null. */
static ALWAYS_INLINE uint64_t call_bytes(const struct call *call, MPI_Count count,
                                         MPI_Datatype type)
{
    if (count <= 0)
        return 0;
    struct cached_type *cached = cached_type_for(call, type);
    bool known = cached->handle == HANDLE(type) && cached->size >= 0;
    return (uint64_t)count *
           (uint64_t)(LIKELY(known) ? cached->size : type_size_slowly(cached, type));
}

/* Looks a handle up into `call->comm`. It asks MPI nothing, so it is safe before the call. */
static ALWAYS_INLINE void call_find(struct call *call, enum comm_kind kind, uintptr_t handle)
{
    uint64_t key = comm_key(kind, handle);
    _Static_assert(CACHED_COMMS == 8, "three bits of the hash choose the place");
    struct cached_comm *cached = &call->visit.thread->mpi.comms[(key * HASH_MULTIPLIER) >> 61];
    uint64_t generation = SHARED_LOAD(comms_generation);
    if (UNLIKELY(cached->key != key || cached->generation != generation)) {
        cached->facts = comms_find(key);
        cached->key = key;
        cached->generation = cached->facts.id == NONE ? 0 : generation;
    }
    call->comm_key = key;
    call->comm = cached->facts;
}

/* How many ranks a collective on `call->comm` exchanges data with. */
static inline int partners_of(const struct call *call)
{
    return call->comm.remote_size ? call->comm.remote_size : call->comm.size;
}

/* Defines one that the recorder did not see being made. */
struct comm_facts adopt_handle(enum comm_kind kind, uintptr_t handle) PER_ABI(adopt_handle);

/* The same as call_find, after MPI has accepted the handle. */
static ALWAYS_INLINE void call_use(struct call *call, enum comm_kind kind, uintptr_t handle)
{
    if (call->comm_key != comm_key(kind, handle))
        call_find(call, kind, handle);
    if (UNLIKELY(call->comm.id == NONE))
        call->comm = adopt_handle(kind, handle);
}

static ALWAYS_INLINE const void *call_variable(const struct call *call, const MPI_Request *handles,
                                               size_t index)
{
    if (UNLIKELY(call->fortran_requests))
        return (const MPI_Fint *)call->fortran_requests + index;
    return handles + index;
}

static ALWAYS_INLINE struct event event_of(const struct operation *operation, uint64_t request)
{
    return (struct event){.operation = operation->operation,
                          .comm = operation->comm,
                          .peer = operation->peer,
                          .tag = operation->tag,
                          .bytes = operation->bytes,
                          .received = operation->received,
                          .request = request};
}

void count_collective_slowly(struct thread *thread, uint32_t comm)
    PER_ABI(count_collective_slowly);

/* Adds an event that has been put to the totals in the thread's state. */
static ALWAYS_INLINE void count_event(struct thread *thread, enum event_kind kind, uint32_t comm,
                                      uint64_t bytes)
{
    struct state *state = &thread->encoder.journal->state;
    if (kind == EVENT_SEND) {
        state->sent++;
        state->bytes_sent += bytes;
    } else if (kind == EVENT_RECV) {
        state->received++;
        thread->bytes_received += bytes;
    } else if (kind == EVENT_COLLECTIVE || kind == EVENT_COLLECTIVE_START) {
        struct recent_comm *recent = &state->recent[comm % RECENT_COMMS];
        if (LIKELY(recent->comm == comm))
            recent->collectives++;
        else
            count_collective_slowly(thread, comm);
    }
}

/* Writes the event of a blocking operation, or the start of a request. */
static ALWAYS_INLINE void call_put(const struct call *call, enum event_kind kind,
                                   const struct operation *operation, uint64_t request)
{
    visit_put(&call->visit, kind, event_of(operation, kind == EVENT_NULL_PEER ? 0 : request));
    count_event(call->visit.thread, kind, operation->comm, operation->bytes);
}

/* The same for a kind that is not a constant. */
void call_put_any(const struct call *call, const struct operation *operation, uint64_t request)
    PER_ABI(call_put_any);

/* Writes, starts or prepares an operation, as the call's form asks. */
static ALWAYS_INLINE struct request *call_do(const struct call *call, enum event_kind kind,
                                             struct operation operation)
{
    uint64_t id = 0;
    operation.kind = (uint8_t)kind;
    struct request *request = NULL;
    if (call->form != FORM_BLOCKING)
        request =
            request_file(HANDLE(*call->request), call_variable(call, call->request, 0), operation,
                         call->form == FORM_PERSISTENT ? NULL : call->visit.thread, &id);
    if (call->form != FORM_PERSISTENT)
        call_put(call, kind, &operation, id);
    return request;
}

/* The same for a kind that is not a constant. */
struct request *call_do_any(const struct call *call, struct operation operation)
    PER_ABI(call_do_any);

/* The class of the call's error; MPI_SUCCESS if it has none. */
int error_class(int result) PER_ABI(error_class);

static ALWAYS_INLINE void forget_hand_over(void)
{
    here.site = here.fortran_requests = NULL;
    here.through_profiling = false;
}

/* False if the call is not to be recorded; `next` is set in any case. */
static ALWAYS_INLINE bool call_begin(struct call *call, enum mpi_call_id id, enum form form,
                                     const void *return_address)
{
    call->next = binding_next(false, id);
    call->fortran_requests = NULL;
    if (UNLIKELY(here.site)) {
        return_address = here.site;
        call->fortran_requests = here.fortran_requests;
        call->next = binding_next(here.through_profiling, id);
        forget_hand_over();
    }
    call->form = form;
    call->status = NULL;
    call->claim_count = 0;
    call->comm_key = 0;
    return visit_begin(&call->visit, id, return_address);
}

/* Puts back the requests that the call has not finished. */
void call_unclaim(struct call *call) PER_ABI(call_unclaim);

void call_note_failure(const struct call *call) PER_ABI(call_note_failure);

static ALWAYS_INLINE int call_end(struct call *call)
{
    if (call->claim_count)
        call_unclaim(call);
    if (UNLIKELY(call->result != MPI_SUCCESS))
        call_note_failure(call);
    visit_end(&call->visit);
    return call->result;
}
