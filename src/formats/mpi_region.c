#include "formats/mpi_region.h"

#include <string.h>

#include "store/mpi_calls.h"

void mpi_region_recognise(struct region *region)
{
    enum role role = mpi_call_role(region->name);
    if (role != ROLE_FUNCTION)
        region->role = role;
    if (role != ROLE_FUNCTION || strcmp(region->file, "MPI") == 0) {
        region->paradigm = PARADIGM_MPI;
        region->file = "";
    }
}
