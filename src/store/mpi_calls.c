#include "store/mpi_calls.h"

#include <string.h>

const struct mpi_call mpi_calls[MPI_CALL_COUNT] = {
#define MPI_CALL(name, role) {#name, role},
#include "generated/mpi_calls.inc"
#undef MPI_CALL
};

enum role mpi_call_role(const char *name)
{
    for (size_t i = 0; i < MPI_CALL_COUNT; i++)
        if (strcmp(mpi_calls[i].name, name) == 0)
            return mpi_calls[i].role;
    return ROLE_FUNCTION;
}
