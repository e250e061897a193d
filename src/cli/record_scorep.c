#include "cli/record_scorep.h"

#include <stdlib.h>
#include <strings.h>

#include "base/environment.h"

enum answer {
    ANSWER_NONE,
    ANSWER_NO,
    ANSWER_YES
};

static bool read_answer(const char *variable, enum answer *answer, struct error *error)
{
    static const char *const words[][2] = {{"false", "true"}, {"no", "yes"}, {"off", "on"}};
    const char *text = environment_value(variable);
    char *end = NULL;
    *answer = !text ? ANSWER_NONE : strtol(text, &end, 10) ? ANSWER_YES : ANSWER_NO;
    if (!text || !*end)
        return true;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        *answer = strcasecmp(text, words[i][1]) == 0 ? ANSWER_YES : ANSWER_NO;
        if (*answer == ANSWER_YES || strcasecmp(text, words[i][0]) == 0)
            return true;
    }
    return FAIL(error, "%s is '%s'; set it to true or false", variable, text);
}

bool scorep_wishes_read(struct scorep_wishes *wishes, struct error *error)
{
    enum answer tracing;
    enum answer profiling;
    if (!read_answer("SCOREP_ENABLE_TRACING", &tracing, error) ||
        !read_answer("SCOREP_ENABLE_PROFILING", &profiling, error))
        return false;
    *wishes =
        (struct scorep_wishes){.filter = environment_value("SCOREP_FILTERING_FILE"),
                               .directory = environment_value("SCOREP_EXPERIMENT_DIRECTORY"),
                               .profile_only = tracing == ANSWER_NO ||
                                               (tracing == ANSWER_NONE && profiling == ANSWER_YES),
                               .nothing = tracing == ANSWER_NO && profiling == ANSWER_NO};
    return true;
}
