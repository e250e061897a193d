#include "formats/export.h"
#include "analysis/clocks.h"
#include "base/bytes.h"
#include "cli/input.h"
#include "cli/output.h"

struct request {
    const struct export_format *format;
    struct input_part part;
    struct output output;
    bool raw_clocks;
    const char *tmp;
};

static bool export(const struct command *command, struct request *request, struct error *error)
{
    struct output *output = &request->output;
    if (!output_begin(output, error))
        return false;
    input_set_tmp(request->tmp);
    struct trace *trace = input_open_trace(output->input, error);
    if (trace && !request->raw_clocks)
        trace = clocks_correct(trace, request->tmp, NULL, error);
    if (!trace)
        return false;
    trace = input_select(command, trace, &request->part);
    struct progress progress = progress_start(true);
    bool written = request->format->write(trace, output->temporary, &progress, error);
    progress_end(&progress);
    trace_close(trace);
    if (!written)
        output_explain(output, error);
    return written && output_commit(output, error);
}

static int run(const struct command *command, char **arguments)
{
    struct buffer names = {0};
    for (const struct export_format *format = export_formats; format->name; format++)
        buffer_print(&names, "%s%s", names.size ? "|" : "", format->name);
    int format = -1;
    struct request request = {.part = INPUT_WHOLE};
    const struct cli_option options[] = {
        {"--format", 0, OPTION_CHOICE, &format, buffer_text(&names), "what to write"},
        {"--output", 'o', OPTION_TEXT, &request.output.path, "OUT", "where to write it"},
        INPUT_PART_OPTIONS(request.part),
        {"--raw-clocks", 0, OPTION_FLAG, &request.raw_clocks, NULL,
         "keep the recorded times, without correcting the nodes' clocks"},
        INPUT_TMP_OPTION(request.tmp),
        {"--force", 0, OPTION_FLAG, &request.output.force, NULL, "replace an earlier OUT"},
        {0},
    };
    cli_parse(command, options, arguments, 1, 1);
    if (format < 0)
        cli_usage_error(command, "export needs --format %s", buffer_text(&names));
    if (!request.output.path)
        cli_usage_error(command, "export needs -o OUT, the place to write to");
    buffer_free(&names);
    request.format = &export_formats[format];
    request.output.input = arguments[0];
    request.output.contents = request.format->contents;
    struct error error;
    bool done = export(command, &request, &error);
    output_discard();
    return done ? STATUS_DONE : cli_fail(&error);
}

const struct command command_export = {
    .name = "export",
    .group = GROUP_CONVERT,
    .summary = "write a trace, or a part of it, in another format",
    .usage = "ranktrace export INPUT --format FORMAT -o OUT [--from TIME] [--to TIME] "
             "[--ranks LIST]",
    .details = "otf2    OUT is a folder that holds traces.otf2, for Vampir, Scalasca and TraceR\n"
               "rtrace  OUT is one file that every ranktrace command opens",
    .example = "ranktrace export run.rtrace --format otf2 -o run-otf2\n"
               "ranktrace export run.rtrace --format rtrace -o part.rtrace --from 10s --to 12s",
    .run = run,
};
