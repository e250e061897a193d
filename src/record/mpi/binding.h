/* The library exports every MPI symbol as a jump through an entry. The first call of a symbol
 * binds it: to the wrapper of the ABI that the program turns out to use, or straight to the
 * program's own function if that ABI is unknown. No type of any MPI appears here. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"
#include "record/attributes.h"
#include "store/mpi_calls.h"

typedef void any_function(void);

/* entries.S knows this layout. Several threads may bind one at once, to the same functions. */
struct entry {
    any_function *target; /* NULL until it is bound */
    any_function *next;   /* the definition that the program would have reached without us */
};

/* Finds a symbol of the program's MPI, or gives NULL. */
typedef void *symbol_finder(const char *name);

/* An ABI's module. */
struct abi {
    const char *marker; /* a symbol that only libraries of this ABI define */
    bool (*start)(symbol_finder *find);
    any_function *const *wrappers; /* by enum mpi_call_id */
    any_function *const *profiling_wrappers;
    any_function *const *shortcuts; /* tried before the wrapper; NULL for most calls */
};

extern any_function *next_functions[2][MPI_CALL_COUNT] HIDDEN;

/* Where a wrapper goes on to, for a call that came in as MPI_ or as PMPI_. */
static ALWAYS_INLINE any_function *binding_next(bool profiling, enum mpi_call_id call)
{
    return SHARED_LOAD(next_functions[profiling][call]);
}

/* The definition that the program would have reached without us, or NULL. */
any_function *binding_find_next(const char *name, const void *caller);

/* Whether an address lies in the MPI library. */
bool binding_is_in_mpi(const void *address);

/* Called by entries.S: sets the entry's target, and returns the entry. */
struct entry *binding_resolve(struct entry *entry, const void *return_address);

/* The target of Fortran entries, of functions that the program lacks, and of all others while
 * callers are kept, in entries.S. It calls binding_call_generic with the first arguments, which
 * came in registers, and the place of those that came on the stack. */
any_function binding_enter_generic;
uintptr_t binding_call_generic(struct entry *entry, void *const *in_registers,
                               void *const *on_stack, const void *return_address);
