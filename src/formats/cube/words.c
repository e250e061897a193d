#include "formats/cube/words.h"

#include <string.h>

#include "model/profile.h"

const struct word cube_paradigms[] = {
    {"user", PARADIGM_USER},
    {"unknown", PARADIGM_USER},
    {"", PARADIGM_USER},
    {"compiler", PARADIGM_COMPILER},
    {"sampling", PARADIGM_COMPILER},
    {"mpi", PARADIGM_MPI},
    {"openmp", PARADIGM_OPENMP},
    {"pthread", PARADIGM_PTHREAD},
    {"io", PARADIGM_IO},
    {"memory", PARADIGM_MEMORY},
    {"cuda", PARADIGM_ACCELERATOR},
    {"hip", PARADIGM_ACCELERATOR},
    {"opencl", PARADIGM_ACCELERATOR},
    {"openacc", PARADIGM_ACCELERATOR},
    {"measurement", PARADIGM_MEASUREMENT},
    {"other", PARADIGM_OTHER},
    {NULL, PARADIGM_OTHER},
};

/* Where Score-P has one word for several roles, reading takes the first. */
const struct word cube_roles[] = {
    {"function", ROLE_FUNCTION},
    {"loop", ROLE_LOOP},
    {"artificial", ROLE_ARTIFICIAL},
    {"point2point", ROLE_POINT_TO_POINT},
    {"barrier", ROLE_BARRIER},
    {"implicit barrier", ROLE_IMPLICIT_BARRIER},
    {"one2all", ROLE_ONE_TO_ALL},
    {"all2one", ROLE_ALL_TO_ONE},
    {"all2all", ROLE_ALL_TO_ALL},
    {"other collective", ROLE_SCAN},
    {"rma", ROLE_RMA},
    {"atomic", ROLE_ATOMIC},
    {"file io", ROLE_FILE_IO},
    {"file_io", ROLE_FILE_IO},
    {"file io metadata", ROLE_FILE_METADATA},
    {"file_io metadata", ROLE_FILE_METADATA},
    {"task", ROLE_TASK},
    {"task untied", ROLE_TASK},
    {"runtime", ROLE_RUNTIME},
    {"parallel", ROLE_PARALLEL},
    {"workshare", ROLE_WORKSHARE},
    {"sections", ROLE_WORKSHARE},
    {"single", ROLE_WORKSHARE},
    {"master", ROLE_WORKSHARE},
    {"task wait", ROLE_TASK_WAIT},
    {"task wait", ROLE_DEPENDENCE_WAIT},
    {"critical", ROLE_LOCK_WAIT},
    {"point2point", ROLE_PROBE},
    {NULL, ROLE_FUNCTION},
};

const struct word cube_path_kinds[] = {{"call", PATH_CALL},
                                       {"computation", PATH_COMPUTATION},
                                       {"overhead", PATH_OVERHEAD},
                                       {NULL, PATH_CALL}};

const struct word cube_fates[] = {{"exited", RANK_EXITED},
                                  {"died", RANK_DIED},
                                  {"running", RANK_RUNNING},
                                  {"missing", RANK_MISSING},
                                  {NULL, RANK_EXITED}};

const struct word cube_limits[] = {{"none", LIMIT_NONE},
                                   {"stopped", LIMIT_STOPPED},
                                   {"counts", LIMIT_COUNTS},
                                   {"kept last", LIMIT_KEPT_LAST},
                                   {NULL, LIMIT_NONE}};

int word_meaning(const struct word *words, const char *text)
{
    while (words->text && strcmp(words->text, text) != 0)
        words++;
    return words->meaning;
}

const char *word_for(const struct word *words, int meaning)
{
    for (const struct word *word = words; word->text; word++)
        if (word->meaning == meaning)
            return word->text;
    return words->text;
}
