#include "formats/openmp_region.h"

#include <string.h>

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

void openmp_region_recognise(struct region *region)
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
