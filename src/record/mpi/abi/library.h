/* The program's MPI, as the files of this folder see it. They are compiled once for each ABI,
 * against its mpi.h, and are linked with no MPI: all that they use is looked up at run time. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "record/mpi/binding.h"
#include "store/event.h"

/* Gives a function or variable a symbol of its own in each ABI's copy of this folder. */
#define PER_ABI(name) __asm__(ABI_NAME "_" #name)

/* The queries that the recorder makes. None of them communicates. */
/* clang-format off */
#define MPI_QUERIES(QUERY)                                                                        \
    QUERY(Cart_get) QUERY(Cart_shift) QUERY(Cartdim_get) QUERY(Comm_get_parent) QUERY(Comm_group) \
    QUERY(Comm_rank) QUERY(Comm_remote_group) QUERY(Comm_remote_size) QUERY(Comm_size)            \
    QUERY(Comm_test_inter) QUERY(Dist_graph_neighbors_count) QUERY(Error_class)                   \
    QUERY(File_get_group) QUERY(Get_library_version) QUERY(Get_version)                           \
    QUERY(Graph_neighbors_count) QUERY(Group_free) QUERY(Group_rank) QUERY(Group_size)            \
    QUERY(Group_translate_ranks) QUERY(Initialized) QUERY(Query_thread)                           \
    QUERY(Request_get_status) QUERY(Topo_test) QUERY(Type_get_envelope) QUERY(Type_size_x)        \
    QUERY(Win_get_group)
/* clang-format on */

#ifdef OPEN_MPI
/* Its constants are the addresses of variables. */
/* clang-format off */
#define MPI_VARIABLES(VARIABLE)                                                                   \
    VARIABLE(ompi_mpi_comm_world) VARIABLE(ompi_mpi_comm_self) VARIABLE(ompi_mpi_comm_null)       \
    VARIABLE(ompi_request_null) VARIABLE(ompi_mpi_op_no_op)
/* clang-format on */
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) ((type)mpi.global)
#define ABI_MARKER "ompi_mpi_comm_world"
#else
#define MPI_VARIABLES(VARIABLE)
#define ABI_MARKER "MPIR_Dup_fn"
#endif

struct library {
#define DECLARE_QUERY(name)                                                                       \
    __typeof__(PMPI_##name) *name;         /* NOLINT(bugprone-macro-parentheses)                  \
                                            */
#define DECLARE_VARIABLE(name) void *name; /* NOLINT(bugprone-macro-parentheses) */
    MPI_QUERIES(DECLARE_QUERY)
    MPI_VARIABLES(DECLARE_VARIABLE)
};

extern struct library mpi PER_ABI(mpi);

/* False if the library lacks one of them. */
bool library_start(symbol_finder *find) PER_ABI(library_start);

/* A program that uses only sessions has no world. */
static inline bool has_world(void)
{
    int initialized = 0;
    mpi.Initialized(&initialized);
    return initialized;
}

/* Handles are integers in one ABI and addresses in the other. */
#define HANDLE(handle) ((uintptr_t)(handle) & (sizeof(handle) == 4 ? UINT32_MAX : UINTPTR_MAX))
#define HANDLE_AT(place) ((place) ? HANDLE(*(place)) : 0)

/* The layout of a status is part of the ABI, and reading it is much faster than asking. */
static inline uint64_t status_bytes(const MPI_Status *status)
{
#ifdef OPEN_MPI
    return status->_ucount;
#else
    return (uint64_t)((uint32_t)status->count_hi_and_cancelled >> 1) << 32 |
           (uint32_t)status->count_lo;
#endif
}

static inline bool status_cancelled(const MPI_Status *status)
{
#ifdef OPEN_MPI
    return status->_cancelled;
#else
    return status->count_hi_and_cancelled & 1;
#endif
}

/* A peer, root or target in the terms of an event. MPI_PROC_NULL becomes PEER_NONE. */
static inline int32_t peer_of(int rank)
{
    if (LIKELY(rank >= 0))
        return rank;
    return rank == MPI_ANY_SOURCE ? PEER_ANY : rank == MPI_ROOT ? PEER_ROOT : PEER_NONE;
}

#define NO_ROOT MPI_PROC_NULL

_Static_assert(MPI_ANY_TAG == TAG_ANY, "tags are stored as they are");
