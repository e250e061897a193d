/* The MPI calls that ranktrace knows, generated from the table in mpi_calls.txt. */
#pragma once

#include "generated/mpi_call_ids.h"
#include "store/region.h"

struct mpi_call {
    const char *name;
    enum role role;
};

/* By enum mpi_call_id, whose members are named like CALL_MPI_Send. */
extern const struct mpi_call mpi_calls[MPI_CALL_COUNT];

/* The role of the MPI call with this name; ROLE_FUNCTION if the table lacks it. */
enum role mpi_call_role(const char *name);
