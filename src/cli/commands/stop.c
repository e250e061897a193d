#include "keeper/stop.h"

#include <errno.h>
#include <sys/stat.h>

#include "cli/cli.h"
#include "keeper/folder.h"
#include "model/rtrace/rtrace.h"

static bool check_recording(const char *trace, struct settings *settings, struct error *error)
{
    struct stat status;
    if (stat(trace, &status) != 0)
        return FAIL_SYSTEM(error, "cannot open %s", trace);
    if (!rtrace_recognises(trace))
        return FAIL(error, "%s is no recording of ranktrace; name the trace that 'record' printed",
                    trace);
    if (!settings_load(trace, settings, error) && errno == EPROTO)
        return false;
    /* A job whose ranks have not yet called MPI has no files of nodes. */
    bool starting = S_ISDIR(status.st_mode) && !folder_count(trace, DATA_SUFFIX, NULL);
    return starting || folder_is_recording(trace) ||
           FAIL(error, "%s is not being recorded: its job has ended, or its keepers were killed",
                trace);
}

static int run(const struct command *command, char **arguments)
{
    bool end_job = false;
    const struct cli_option options[] = {
        {"--exit", 0, OPTION_FLAG, &end_job, NULL, "end the job too"}, {0}};
    cli_parse(command, options, arguments, 1, 1);
    static struct settings settings;
    struct error error;
    if (!check_recording(arguments[0], &settings, &error) ||
        !stop_request(arguments[0], end_job, "by 'ranktrace stop'", &error))
        return cli_fail(&error);
    cli_say("%s within 2 seconds%s",
            end_job || settings.exit_on_stop ? "the recording and the job end"
                                             : "the recording ends",
            !end_job && settings.exit_on_stop ? ", as it was started with --on-stop exit" : "");
    return STATUS_DONE;
}

const struct command command_stop = {
    .name = "stop",
    .summary = "end a recording, and with --exit the job too",
    .usage = "ranktrace stop TRACE [--exit]",
    .details =
        "It works from any machine that sees the trace, also when every rank is blocked.\n"
        "A job that was recorded with --on-stop exit, or with VT_STOPFILE_NAME, always ends.",
    .example = "ranktrace stop run.rtrace",
    .run = run,
};
