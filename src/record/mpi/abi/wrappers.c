/* The wrappers, generated from store/mpi_calls.txt in terms of these macros, and the module. */
#include "record/mpi/abi/semantics.h"
#include "record/mpi/abi/shortcuts.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): they take whole lists of parameters and arguments */
#define WRAPPER(name, parameters) static int wrap_##name parameters

/* The steps that all wrappers share are inlined only into those of the most frequent calls. */
#define IS_FREQUENT(id)                                                                           \
    ((id) == CALL_MPI_Send || (id) == CALL_MPI_Recv || (id) == CALL_MPI_Isend ||                  \
     (id) == CALL_MPI_Irecv || (id) == CALL_MPI_Wait || (id) == CALL_MPI_Waitall ||               \
     (id) == CALL_MPI_Test || (id) == CALL_MPI_Testany || (id) == CALL_MPI_Iprobe ||              \
     (id) == CALL_MPI_Allreduce)

#define STEP(function, ...) (frequent ? function(__VA_ARGS__) : function##_apart(__VA_ARGS__))
#define APART(type, function, parameters, arguments)                                              \
    static __attribute__((noinline, unused)) type function##_apart parameters                     \
    {                                                                                             \
        return function arguments;                                                                \
    }

static ALWAYS_INLINE void call_open(struct call *call)
{
    visit_open(&call->visit);
}

static ALWAYS_INLINE void call_record(struct call *call)
{
    visit_record(&call->visit);
}

APART(bool, call_begin,
      (struct call * call, enum mpi_call_id id, enum form form, const void *site),
      (call, id, form, site))
APART(void, call_open, (struct call * call), (call))
APART(void, call_record, (struct call * call), (call))
APART(int, call_end, (struct call * call), (call))
APART(void, on_send,
      (struct call * call, MPI_Count count, MPI_Datatype type, int peer, int tag, MPI_Comm comm),
      (call, count, type, peer, tag, comm))
APART(void, on_recv, (struct call * call, int peer, int tag, MPI_Comm comm),
      (call, peer, tag, comm))
APART(void, await_collective,
      (struct call * call, enum collective operation, int root, MPI_Comm comm),
      (call, operation, root, comm))

#define call_record(...) STEP(call_record, __VA_ARGS__)
#define call_end(...) STEP(call_end, __VA_ARGS__)
#define on_send(...) STEP(on_send, __VA_ARGS__)
#define on_recv(...) STEP(on_recv, __VA_ARGS__)
#define await_collective(...) STEP(await_collective, __VA_ARGS__)

#define BEGIN(name, form, arguments)                                                              \
    const bool frequent = IS_FREQUENT(CALL_##name);                                               \
    struct call call;                                                                             \
    if (UNLIKELY(!STEP(call_begin, &call, CALL_##name, form, __builtin_return_address(0))))       \
    return ((__typeof__(&wrap_##name))call.next)arguments

#define KEEP_STATUS(status)                                                                       \
    if ((status) == MPI_STATUS_IGNORE)                                                            \
        (status) = &call.own_status;                                                              \
    call.status = (status)

#define FORWARD(name, arguments)                                                                  \
    STEP(call_open, &call);                                                                       \
    call.result = ((__typeof__(&wrap_##name))call.next)arguments;                                 \
    visit_close(&call.visit)

#define FOLD_IF(vain)                                                                             \
    if (call.result == MPI_SUCCESS && (vain)) {                                                   \
        if (call.claim_count)                                                                     \
            call_unclaim(&call);                                                                  \
        visit_fold(&call.visit);                                                                  \
        return MPI_SUCCESS;                                                                       \
    }

/* A call under its PMPI name is recorded only if a Fortran binding makes it for the program. */
#define PROFILING_WRAPPER(name, parameters, arguments)                                            \
    static int wrap_P##name parameters                                                            \
    {                                                                                             \
        any_function *own =                                                                       \
            shortcuts[CALL_##name] ? shortcuts[CALL_##name] : wrappers[CALL_##name];              \
        here.through_profiling = here.site != NULL;                                               \
        return ((__typeof__(&wrap_##name))(here.site ? own : binding_next(true, CALL_##name)))    \
            arguments;                                                                            \
    }

/* The table is held against a header that has every call. Other versions of it differ in
 * qualifiers, so this is left to the builds that run the tests. */
#if defined(CHECK_PROTOTYPES) && MPI_VERSION >= 4 && !defined(OPEN_MPI)
#define CHECK_PROTOTYPE(name)                                                                     \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), __typeof__(wrap_##name)), #name);
#else
#define CHECK_PROTOTYPE(name)
#endif

/* NOLINTEND(bugprone-macro-parentheses) */

/* The linter would spend minutes on these, which are all alike. */
#ifndef __clang_analyzer__
#include "generated/mpi_wrappers.inc"

any_function *const wrappers[MPI_CALL_COUNT] = {
#define MPI_CALL(name, role) (any_function *)wrap_##name,
#include "generated/mpi_calls.inc"
#undef MPI_CALL
};

static any_function *const profiling_wrappers[MPI_CALL_COUNT] = {
#define MPI_CALL(name, role) (any_function *)wrap_P##name,
#include "generated/mpi_calls.inc"
#undef MPI_CALL
};

const struct abi module PER_ABI(module) = {ABI_MARKER, library_start, wrappers, profiling_wrappers,
                                           shortcuts};
#endif
