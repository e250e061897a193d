#include "formats/mpi_region.h"

#include <string.h>

#include "store/mpi_calls.h"

static bool is_in_table(const char *name)
{
    for (size_t i = 0; strncmp(name, "MPI_", 4) == 0 && i < MPI_CALL_COUNT; i++)
        if (strcmp(name, mpi_calls[i].name) == 0)
            return true;
    return false;
}

void mpi_region_recognise(struct region *region)
{
    enum role role = mpi_call_role(region->name);
    if (role != ROLE_FUNCTION)
        region->role = role;
    if (role != ROLE_FUNCTION || is_in_table(region->name) || strcmp(region->file, "MPI") == 0) {
        region->paradigm = PARADIGM_MPI;
        region->file = "";
    }
}
