#include "cli/record_wishes.h"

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

static bool read_scorep(struct wishes *wishes, struct error *error)
{
    enum answer tracing;
    enum answer profiling;
    if (!read_answer("SCOREP_ENABLE_TRACING", &tracing, error) ||
        !read_answer("SCOREP_ENABLE_PROFILING", &profiling, error))
        return false;
    wishes->filter = environment_value("SCOREP_FILTERING_FILE");
    wishes->experiment = environment_value("SCOREP_EXPERIMENT_DIRECTORY");
    wishes->profile_only =
        tracing == ANSWER_NO || (tracing == ANSWER_NONE && profiling == ANSWER_YES);
    wishes->nothing = tracing == ANSWER_NO && profiling == ANSWER_NO;
    return true;
}

static void read_intel(struct wishes *wishes)
{
    wishes->name = environment_value("VT_LOGFILE_NAME");
    wishes->folder = environment_value("VT_LOGFILE_PREFIX");
    wishes->stop_file = environment_value("VT_STOPFILE_NAME");
    wishes->spool = environment_value("VT_FLUSH_PREFIX");
    const char *format = environment_value("VT_LOGFILE_FORMAT");
    if (!format || strcasecmp(format, "stf") == 0)
        return;
    wishes->single_file =
        strcasecmp(format, "stfsingle") == 0 || strcasecmp(format, "singlestf") == 0;
    wishes->unknown_format = wishes->single_file ? NULL : format;
}

bool wishes_read(struct wishes *wishes, struct error *error)
{
    *wishes = (struct wishes){0};
    read_intel(wishes);
    return read_scorep(wishes, error);
}
