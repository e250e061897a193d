#include "formats/foreign_region.h"

#include <string.h>

#include "base/affixes.h"
#include "store/mpi_calls.h"

#define FILE_OF_MPI "MPI"

/* The first whose words begin the name decides. */
static const struct {
    const char *words;
    enum role role;
} constructs[] = {
    {"!$omp parallel", ROLE_PARALLEL},
    {"!$omp for", ROLE_LOOP},
    {"!$omp do", ROLE_LOOP},
    {"!$omp barrier", ROLE_BARRIER},
    {"!$omp implicit barrier", ROLE_IMPLICIT_BARRIER},
    {"!$omp ibarrier", ROLE_IMPLICIT_BARRIER},
    {"!$omp task", ROLE_TASK},
    {"!$omp untied task", ROLE_TASK},
    {"!$omp create task", ROLE_RUNTIME},
    {"!$omp taskwait depend", ROLE_DEPENDENCE_WAIT},
    {"!$omp taskwait", ROLE_TASK_WAIT},
    {"!$omp taskgroup wait", ROLE_DEPENDENCE_WAIT},
    {"!$omp taskgroup", ROLE_TASK_GROUP},
    {"!$omp critical sblock", ROLE_WORKSHARE},
    {"!$omp critical", ROLE_LOCK_WAIT},
    {"!$omp ordered sblock", ROLE_WORKSHARE},
    {"!$omp ordered", ROLE_LOCK_WAIT},
    {"omp_set_lock", ROLE_LOCK_WAIT},
    {"omp_set_nest_lock", ROLE_LOCK_WAIT},
};

static void recognise_openmp(struct region *region)
{
    for (size_t i = 0; i < COUNT_OF(constructs); i++) {
        size_t length = strlen(constructs[i].words);
        if (strncmp(region->name, constructs[i].words, length) == 0 &&
            (region->name[length] == ' ' || !region->name[length])) {
            region->paradigm = PARADIGM_OPENMP;
            region->role = constructs[i].role;
            return;
        }
    }
}

static bool is_in_table(const char *name)
{
    for (size_t i = 0; text_starts_with(name, "MPI_") && i < MPI_CALL_COUNT; i++)
        if (strcmp(name, mpi_calls[i].name) == 0)
            return true;
    return false;
}

static void recognise_mpi(struct region *region)
{
    enum role role = mpi_call_role(region->name);
    if (role != ROLE_FUNCTION)
        region->role = role;
    if (role != ROLE_FUNCTION || is_in_table(region->name) ||
        strcmp(region->file, FILE_OF_MPI) == 0) {
        region->paradigm = PARADIGM_MPI;
        region->file = "";
    }
}

void foreign_region_adopt(struct region *region)
{
    if (!region->mangled[0])
        region->mangled = region->name;
    recognise_mpi(region);
    recognise_openmp(region);
}

const char *foreign_region_file(const struct region *region)
{
    return region->paradigm == PARADIGM_MPI ? FILE_OF_MPI : region->file;
}
