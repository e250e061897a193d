#include "cli/record_wishes.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/environment.h"

enum answer {
    ANSWER_NONE,
    ANSWER_NO,
    ANSWER_YES
};

/* A script that was saved with CRLF leaves a CR at the end of each value. */
static const char *text_of(struct wishes *wishes, const char *variable)
{
    static const char blanks[] = " \t\r\n";
    const char *value = environment_value(variable);
    if (!value)
        return NULL;
    value += strspn(value, blanks);
    size_t length = strlen(value);
    while (length && strchr(blanks, value[length - 1]))
        length--;
    return length ? arena_copy(&wishes->texts, value, length) : NULL;
}

static bool read_answer(struct wishes *wishes, const char *variable, enum answer *answer,
                        struct error *error)
{
    static const char *const words[][2] = {{"false", "true"}, {"no", "yes"}, {"off", "on"}};
    const char *text = text_of(wishes, variable);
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
    if (!read_answer(wishes, "SCOREP_ENABLE_TRACING", &tracing, error) ||
        !read_answer(wishes, "SCOREP_ENABLE_PROFILING", &profiling, error))
        return false;
    wishes->filter = text_of(wishes, "SCOREP_FILTERING_FILE");
    wishes->experiment = text_of(wishes, "SCOREP_EXPERIMENT_DIRECTORY");
    wishes->profile_only =
        tracing == ANSWER_NO || (tracing == ANSWER_NONE && profiling == ANSWER_YES);
    wishes->nothing = tracing == ANSWER_NO && profiling == ANSWER_NO;
    return true;
}

static void read_intel(struct wishes *wishes)
{
    wishes->name = text_of(wishes, "VT_LOGFILE_NAME");
    wishes->folder = text_of(wishes, "VT_LOGFILE_PREFIX");
    wishes->stop_file = text_of(wishes, "VT_STOPFILE_NAME");
    wishes->spool = text_of(wishes, "VT_FLUSH_PREFIX");
    const char *format = text_of(wishes, "VT_LOGFILE_FORMAT");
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
