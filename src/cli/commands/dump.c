#include "cli/dump_rows.h"
#include "cli/input.h"

static int run(const struct command *command, char **arguments)
{
    int format = ROWS_TEXT;
    bool definitions = false;
    const char *tmp = NULL;
    struct input_part part = INPUT_WHOLE;
    const struct cli_option options[] = {
        {"--format", 0, OPTION_CHOICE, &format, ROW_FORMAT_NAMES,
         "the form of the rows (default text)"},
        INPUT_PART_OPTIONS(part),
        {"--definitions", 0, OPTION_FLAG, &definitions, NULL,
         "print the run, ranks, communicators and call sites instead"},
        INPUT_TMP_OPTION(tmp),
        {0},
    };
    cli_parse(command, options, arguments, 1, 1);
    input_set_tmp(tmp);
    struct error error;
    struct trace *trace = input_open_trace(arguments[0], &error);
    if (!trace)
        return cli_fail(&error);
    trace = input_select(command, trace, &part);
    if (definitions)
        dump_definitions(trace, (enum row_format)format);
    bool dumped = definitions || dump_events(trace, (enum row_format)format, &error);
    trace_close(trace);
    return dumped ? STATUS_DONE : cli_fail(&error);
}

const struct command command_dump = {
    .name = "dump",
    .summary = "print a trace's events as text, CSV or JSON lines",
    .usage = "ranktrace dump TRACE [--ranks LIST] [--from TIME] [--to TIME] [--format FORMAT]\n"
             "ranktrace dump TRACE --definitions",
    .details = "One row an event, thread after thread, at the times that were recorded.",
    .example = "ranktrace dump run.rtrace --ranks 0 --format csv > rank0.csv",
    .run = run,
};
