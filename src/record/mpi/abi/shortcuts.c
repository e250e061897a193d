#include "record/mpi/abi/shortcuts.h"

#include "record/mpi/abi/semantics.h"

/* A call on its way through a shortcut. No address of it leaves an inlined function, so it lives
 * in registers. */
struct trip {
    struct visit visit;
    struct shortcut *shortcut;
    any_function *next;
    const void *variable; /* of its request */
};

static ALWAYS_INLINE struct signature signature_of(enum mpi_call_id id, const void *return_address,
                                                   uint64_t comm, uint64_t type, int peer, int tag)
{
    return (struct signature){site_key(id, UNLIKELY(here.site) ? here.site : return_address), comm,
                              type, (uint64_t)(uint32_t)tag << 32 | (uint32_t)peer};
}

static ALWAYS_INLINE uint64_t hash_of(struct signature signature)
{
    uint64_t mixed =
        signature.site + signature.comm + signature.type + signature.address * 0x10001;
    return mixed * HASH_MULTIPLIER;
}

static ALWAYS_INLINE struct shortcut *place_of(struct thread *thread, struct signature signature)
{
    return &thread->mpi.shortcuts[hash_of(signature) >> (64 - SHORTCUT_BITS)];
}

/* Both counts only grow. A shortcut is void once a block has ended or a handle has been freed. */
static ALWAYS_INLINE uint64_t stamp_of(const struct thread *thread)
{
    return thread->encoder.series.stamp + SHARED_LOAD(comms_generation);
}

static ALWAYS_INLINE bool is_ready(const struct thread *thread)
{
    return thread && thread_is_ready(thread);
}

static ALWAYS_INLINE bool trip_find(struct trip *trip, struct signature wanted)
{
    struct thread *thread = trip->visit.thread = here.thread;
    if (UNLIKELY(!is_ready(thread)))
        return false;
    const struct shortcut *found = trip->shortcut = place_of(thread, wanted);
    if (UNLIKELY(found->signature.site != wanted.site || found->signature.comm != wanted.comm ||
                 found->signature.type != wanted.type ||
                 found->signature.address != wanted.address || found->stamp != stamp_of(thread)))
        return false;
    trip->visit.tally = found->tally;
    return LIKELY(!stack_is_in_region(&thread->stack)) ||
           stack_find_call(&thread->stack, &thread->paths, found->site, &trip->visit.tally);
}

static ALWAYS_INLINE void trip_open(struct trip *trip, enum mpi_call_id id, uintptr_t *mark,
                                    bool blocks, const MPI_Request *request)
{
    trip->next = binding_next(false, id);
    trip->variable = request;
    if (UNLIKELY(here.site)) {
        trip->next = binding_next(here.through_profiling, id);
        trip->variable = here.fortran_requests ? here.fortran_requests : (const void *)request;
        forget_hand_over();
    }
    trip->visit.site = trip->shortcut->site;
    trip->visit.await_count = 0;
    thread_mark(trip->visit.thread, mark);
    if (blocks)
        visit_await(&trip->visit, trip->shortcut->await);
    visit_open(&trip->visit);
}

/* False if the call must be finished the long way. */
static ALWAYS_INLINE bool trip_close(struct trip *trip, int result)
{
    struct visit *visit = &trip->visit;
    visit->left = clock_ticks(visit->thread->counts_cycles);
    visit->site = trip->shortcut->site;
    return LIKELY(result == MPI_SUCCESS &&
                  stencil_fits(&visit->thread->encoder, visit->entered, visit->left));
}

static ALWAYS_INLINE int trip_end(struct trip *trip, enum event_kind kind, struct event event)
{
    struct visit *visit = &trip->visit;
    stencil_put(&visit->thread->encoder, &trip->shortcut->stencil, kind, visit->entered,
                visit->left, event);
    count_event(visit->thread, kind, trip->shortcut->await.comm, event.bytes);
    visit_commit(visit);
    return MPI_SUCCESS;
}

/* The call as its wrapper would have it after call_record. */
static COLD void resume(struct call *call, struct thread *thread, const struct shortcut *shortcut,
                        uint32_t tally, uint64_t entered, uint64_t left, int result)
{
    *call = (struct call){
        .visit = {thread, entered, MAX(left, entered), shortcut->site, .tally = tally},
        .result = result};
    visit_record(&call->visit);
}

static ALWAYS_INLINE void trip_resume(const struct trip *trip, struct call *call, int result)
{
    resume(call, trip->visit.thread, trip->shortcut, trip->visit.tally, trip->visit.entered,
           trip->visit.left, result);
}

static ALWAYS_INLINE struct operation operation_of(const struct shortcut *shortcut,
                                                   enum event_kind kind, uint64_t bytes)
{
    const struct await *await = &shortcut->await;
    return (struct operation){
        (uint8_t)kind, await->operation, await->comm, await->peer, await->tag, bytes, 0};
}

static NOT_INLINE int end_long_way(struct call *call)
{
    return call_end(call);
}

/* Learning. */

/* Returns the wrapper, which will take the call for one from this site. */
static any_function *hand_over(enum mpi_call_id id, const void *return_address)
{
    here.site = here.site ? here.site : return_address;
    return wrappers[id];
}

/* A call that has just succeeded the long way, if its signature is worth learning. Calls with ever
 * new tags are spared the work, as a signature must miss twice in a row. */
static bool is_recurring(struct call *call, struct signature signature, int result)
{
    struct thread *thread = call->visit.thread = here.thread;
    if (result != MPI_SUCCESS || !is_ready(thread))
        return false;
    struct shortcut *shortcut = place_of(thread, signature);
    bool again = shortcut->candidate == hash_of(signature);
    shortcut->candidate = hash_of(signature);
    return again;
}

/* `awaited` is the kind of what the call waits for, which `event` ends. */
static void learn(struct thread *thread, struct signature signature, struct event event,
                  enum event_kind awaited, uint64_t unit)
{
    const struct known_site *site = thread_known_site(thread, signature.site);
    struct shortcut *shortcut = place_of(thread, signature);
    struct stencil stencil = {0};
    if (!site || event.comm == NONE || !stencil_make(&stencil, &thread->encoder, site->id, &event))
        return;
    *shortcut = (struct shortcut){
        signature,   stamp_of(thread),
        unit,        site->id,
        site->tally, {(uint8_t)awaited, event.operation, event.comm, event.peer, event.tag},
        stencil,     shortcut->candidate};
}

/* The size of a predefined type that a call has just used; 0 for any other. */
static uint64_t lasting_size(const struct call *call, MPI_Datatype type)
{
    const struct cached_type *cached = cached_type_for(call, type);
    return cached->handle == HANDLE(type) && cached->size > 0 ? (uint64_t)cached->size : 0;
}

static int learn_message(struct signature signature, int result, enum event_kind kind,
                         MPI_Datatype type, int peer, int tag, MPI_Comm comm)
{
    struct call call;
    bool is_definite = peer >= 0 && tag != MPI_ANY_TAG;
    if (peer == MPI_PROC_NULL || (kind == EVENT_RECV && !is_definite) ||
        !is_recurring(&call, signature, result))
        return result;
    call_find(&call, COMM_COMMUNICATOR, HANDLE(comm));
    uint64_t unit = kind == EVENT_SEND ? lasting_size(&call, type) : 1;
    if (unit)
        learn(call.visit.thread, signature,
              (struct event){
                  .kind = (uint8_t)kind, .comm = call.comm.id, .peer = peer_of(peer), .tag = tag},
              kind == EVENT_SEND ? EVENT_SEND : EVENT_RECV_POST, unit);
    return result;
}

/* The calls. */

#define AS(model, function) ((__typeof__(&(model)))(function))
#define CALLER __builtin_return_address(0)

static int quick_send(const void *data, int count, MPI_Datatype type, int peer, int tag,
                      MPI_Comm comm)
{
    struct signature signature =
        signature_of(CALL_MPI_Send, CALLER, HANDLE(comm), HANDLE(type), peer, tag);
    struct trip trip;
    if (!trip_find(&trip, signature))
        return learn_message(
            signature,
            AS(quick_send, hand_over(CALL_MPI_Send, CALLER))(data, count, type, peer, tag, comm),
            EVENT_SEND, type, peer, tag, comm);
    uintptr_t mark;
    trip_open(&trip, CALL_MPI_Send, &mark, true, NULL);
    int result = AS(quick_send, trip.next)(data, count, type, peer, tag, comm);
    struct event sent = {.bytes = (uint64_t)count * trip.shortcut->unit};
    if (trip_close(&trip, result))
        return trip_end(&trip, EVENT_SEND, sent);
    struct call call;
    trip_resume(&trip, &call, result);
    struct operation operation = operation_of(trip.shortcut, EVENT_SEND, sent.bytes);
    if (result == MPI_SUCCESS)
        call_put_any(&call, &operation, 0);
    return end_long_way(&call);
}

static int quick_recv(void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
                      MPI_Status *status)
{
    struct signature signature = signature_of(CALL_MPI_Recv, CALLER, HANDLE(comm), 0, peer, tag);
    struct trip trip;
    if (!trip_find(&trip, signature))
        return learn_message(signature,
                             AS(quick_recv, hand_over(CALL_MPI_Recv, CALLER))(
                                 data, count, type, peer, tag, comm, status),
                             EVENT_RECV, type, peer, tag, comm);
    uintptr_t mark;
    MPI_Status own;
    status = status == MPI_STATUS_IGNORE ? &own : status;
    trip_open(&trip, CALL_MPI_Recv, &mark, true, NULL);
    int result = AS(quick_recv, trip.next)(data, count, type, peer, tag, comm, status);
    if (trip_close(&trip, result))
        return trip_end(&trip, EVENT_RECV, (struct event){.bytes = status_bytes(status)});
    struct call call;
    trip_resume(&trip, &call, result);
    if (took_effect(&call)) {
        struct operation operation = operation_of(trip.shortcut, EVENT_RECV, status_bytes(status));
        call_put_any(&call, &operation, 0);
    }
    return end_long_way(&call);
}

/* The end of MPI_Isend and MPI_Irecv. */
static ALWAYS_INLINE int end_start(struct trip *trip, int result, enum event_kind kind,
                                   uint64_t bytes, const MPI_Request *handle)
{
    bool plain = trip_close(trip, result);
    struct operation operation = operation_of(trip->shortcut, kind, bytes);
    uint64_t id = 0;
    if (LIKELY(result == MPI_SUCCESS))
        request_file(HANDLE(*handle), trip->variable, operation, trip->visit.thread, &id);
    if (LIKELY(plain && id))
        return trip_end(trip, kind, (struct event){.bytes = bytes, .request = id});
    struct call call;
    trip_resume(trip, &call, result);
    struct operation copy = operation_of(trip->shortcut, kind, bytes);
    if (result == MPI_SUCCESS)
        call_put_any(&call, &copy, id);
    return end_long_way(&call);
}

static int quick_isend(const void *data, int count, MPI_Datatype type, int peer, int tag,
                       MPI_Comm comm, MPI_Request *request)
{
    struct signature signature =
        signature_of(CALL_MPI_Isend, CALLER, HANDLE(comm), HANDLE(type), peer, tag);
    struct trip trip;
    if (!trip_find(&trip, signature))
        return learn_message(signature,
                             AS(quick_isend, hand_over(CALL_MPI_Isend, CALLER))(
                                 data, count, type, peer, tag, comm, request),
                             EVENT_SEND, type, peer, tag, comm);
    uintptr_t mark;
    trip_open(&trip, CALL_MPI_Isend, &mark, false, request);
    int result = AS(quick_isend, trip.next)(data, count, type, peer, tag, comm, request);
    return end_start(&trip, result, EVENT_SEND, (uint64_t)count * trip.shortcut->unit, request);
}

static int quick_irecv(void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
                       MPI_Request *request)
{
    struct signature signature = signature_of(CALL_MPI_Irecv, CALLER, HANDLE(comm), 0, peer, tag);
    struct trip trip;
    if (!trip_find(&trip, signature))
        return learn_message(signature,
                             AS(quick_irecv, hand_over(CALL_MPI_Irecv, CALLER))(
                                 data, count, type, peer, tag, comm, request),
                             EVENT_RECV_POST, type, peer, tag, comm);
    uintptr_t mark;
    trip_open(&trip, CALL_MPI_Irecv, &mark, false, request);
    int result = AS(quick_irecv, trip.next)(data, count, type, peer, tag, comm, request);
    return end_start(&trip, result, EVENT_RECV_POST, 0, request);
}

static bool is_plain(const struct request *request)
{
    const struct operation *operation = &request->operation;
    return !request_is_special(request) &&
           (operation->kind == EVENT_SEND || (operation->kind == EVENT_RECV_POST &&
                                              operation->peer >= 0 && operation->tag != TAG_ANY));
}

/* Gives the claimed request back first. */
static NOT_INLINE int wait_long_way(MPI_Request *handle, MPI_Status *status,
                                    struct request *request, const void *caller)
{
    bool learnable = request && is_plain(request);
    struct operation operation = learnable ? request->operation : (struct operation){0};
    struct signature signature = signature_of(CALL_MPI_Wait, caller, operation.comm,
                                              operation.kind, operation.peer, operation.tag);
    tables_lock();
    if (request)
        request_store(request, true);
    tables_unlock();
    struct call call;
    int result = AS(PMPI_Wait, hand_over(CALL_MPI_Wait, caller))(handle, status);
    struct event event = event_of(&operation, 0);
    event.kind = operation.kind == EVENT_SEND ? EVENT_SEND_DONE : EVENT_RECV;
    if (learnable && is_recurring(&call, signature, result))
        learn(call.visit.thread, signature, event, operation.kind, 0);
    return result;
}

static int quick_wait(MPI_Request *handle, MPI_Status *status)
{
    if (UNLIKELY(!is_ready(here.thread) || !handle))
        return wait_long_way(handle, status, NULL, CALLER);
    tables_lock();
    struct request *request = request_claim(
        HANDLE(*handle), UNLIKELY(here.fortran_requests) ? here.fortran_requests : handle);
    tables_unlock();
    struct trip trip;
    /* Only plain requests are learnt, so the signature rules out most that are not. */
    if (UNLIKELY(!request || request_is_special(request)) ||
        !trip_find(&trip, signature_of(CALL_MPI_Wait, CALLER, request->operation.comm,
                                       request->operation.kind, request->operation.peer,
                                       request->operation.tag)))
        return wait_long_way(handle, status, request, CALLER);
    uintptr_t mark;
    MPI_Status own;
    status = status == MPI_STATUS_IGNORE ? &own : status;
    trip_open(&trip, CALL_MPI_Wait, &mark, true, handle);
    int result = AS(quick_wait, trip.next)(handle, status);
    bool sends = request->operation.kind == EVENT_SEND;
    if (trip_close(&trip, result) && LIKELY(sends || !status_cancelled(status))) {
        struct event done = {.request = request->id};
        tables_lock();
        request_free(request);
        tables_unlock();
        if (sends)
            return trip_end(&trip, EVENT_SEND_DONE, done);
        done.bytes = status_bytes(status);
        return trip_end(&trip, EVENT_RECV, done);
    }
    struct call call;
    struct request *claimed[] = {request};
    trip_resume(&trip, &call, result);
    call.request = handle;
    call.status = status;
    call.claimed = claimed;
    call.claim_count = 1;
    on_complete_any(&call, &(int){0});
    return end_long_way(&call);
}

static int learn_allreduce(struct signature signature, int result, bool in_place,
                           MPI_Datatype type, MPI_Comm comm)
{
    struct call call;
    if (!is_recurring(&call, signature, result) || !lasting_size(&call, type))
        return result;
    call_find(&call, COMM_COMMUNICATOR, HANDLE(comm));
    learn(call.visit.thread, signature,
          (struct event){.kind = EVENT_COLLECTIVE,
                         .operation = COLLECTIVE_ALLREDUCE,
                         .comm = call.comm.id,
                         .peer = PEER_NONE},
          EVENT_COLLECTIVE, (uint64_t)(partners_of(&call) - in_place) * lasting_size(&call, type));
    return result;
}

static int quick_allreduce(const void *out, void *in, int count, MPI_Datatype type, MPI_Op op,
                           MPI_Comm comm)
{
    bool in_place = out == MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr) */
    struct signature signature =
        signature_of(CALL_MPI_Allreduce, CALLER, HANDLE(comm), HANDLE(type), in_place, 0);
    struct trip trip;
    if (!trip_find(&trip, signature))
        return learn_allreduce(signature,
                               AS(quick_allreduce, hand_over(CALL_MPI_Allreduce, CALLER))(
                                   out, in, count, type, op, comm),
                               in_place, type, comm);
    uintptr_t mark;
    trip_open(&trip, CALL_MPI_Allreduce, &mark, true, NULL);
    int result = AS(quick_allreduce, trip.next)(out, in, count, type, op, comm);
    uint64_t bytes = (uint64_t)count * trip.shortcut->unit;
    if (trip_close(&trip, result))
        return trip_end(&trip, EVENT_COLLECTIVE,
                        (struct event){.bytes = bytes, .received = bytes});
    struct call call;
    trip_resume(&trip, &call, result);
    struct operation operation = operation_of(trip.shortcut, EVENT_COLLECTIVE, bytes);
    operation.received = bytes;
    if (result == MPI_SUCCESS)
        call_put_any(&call, &operation, 0);
    return end_long_way(&call);
}

any_function *const shortcuts[MPI_CALL_COUNT] = {
    [CALL_MPI_Send] = (any_function *)quick_send,
    [CALL_MPI_Recv] = (any_function *)quick_recv,
    [CALL_MPI_Isend] = (any_function *)quick_isend,
    [CALL_MPI_Irecv] = (any_function *)quick_irecv,
    [CALL_MPI_Wait] = (any_function *)quick_wait,
    [CALL_MPI_Allreduce] = (any_function *)quick_allreduce,
};
