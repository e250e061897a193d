#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/export_formats.h"
#include "cli/output.h"

struct request {
    const struct export_format *format;
    struct study_options options;
    struct output output;
};

static struct trace *open_events(const struct request *request, struct error *error)
{
    const struct study_options *options = &request->options;
    const char *path = request->output.input;
    input_set_tmp(options->analysis.tmp);
    /* The study has shown the warnings. */
    struct trace *trace = request->format->needs & NEEDS_SUMS ? formats_open_trace(path, error)
                                                              : input_open_trace(path, error);
    if (trace && !options->raw_clocks)
        trace = clocks_correct(trace, options->analysis.tmp, NULL, error);
    return trace ? input_select(options->command, trace, &options->part) : NULL;
}

static bool write_output(struct request *request, const struct study *study, struct error *error)
{
    struct trace *trace = NULL;
    if (request->format->needs & NEEDS_EVENTS && (!study || study->analysis)) {
        trace = open_events(request, error);
        if (!trace)
            return false;
    }
    struct progress progress = progress_start(true);
    struct export_job job = {trace,
                             study,
                             request->output.temporary,
                             request->options.analysis.tmp,
                             &progress,
                             request->output.input,
                             &request->options};
    bool written = request->format->write(&job, error);
    progress_end(&progress);
    trace_close(trace);
    if (!written)
        output_explain(&request->output, error);
    return written && output_commit(&request->output, error);
}

static bool export(struct request *request, struct error *error)
{
    if (!output_begin(&request->output, error))
        return false;
    if (!(request->format->needs & NEEDS_SUMS))
        return write_output(request, NULL, error);
    struct study study;
    bool done = study_open(&study, request->output.input, &request->options, error) &&
                write_output(request, &study, error);
    study_close(&study);
    return done;
}

static const struct export_format *format_by_ending(const char *path)
{
    for (const struct export_format *format = export_formats; format->name; format++)
        if (format->usual_ending && text_ends_with(path, format->usual_ending))
            return format;
    return NULL;
}

static void parse(const struct command *command, char **arguments, struct request *request)
{
    struct buffer names = {0};
    struct buffer details = {0};
    for (const struct export_format *format = export_formats; format->name; format++) {
        buffer_print(&names, "%s%s", names.size ? "|" : "", format->name);
        buffer_print(&details, "%-10s%s\n", format->name, format->help);
    }
    buffer_print(&details, "Without --format, the ending of OUT decides:");
    for (const struct export_format *format = export_formats; format->name; format++)
        if (format->usual_ending)
            buffer_print(&details, " %s", format->usual_ending);
    struct command described = *command;
    described.details = buffer_text(&details);
    int format = -1;
    const struct cli_option options[] = {
        {"--format", 0, OPTION_CHOICE, &format, buffer_text(&names), "what to write"},
        {"--output", 'o', OPTION_TEXT, &request->output.path, "OUT", "where to write it"},
        INPUT_PART_OPTIONS(request->options.part),
        STUDY_OPTIONS(request->options),
        {"--force", 0, OPTION_FLAG, &request->output.force, NULL, "replace an earlier OUT"},
        {0},
    };
    cli_parse(&described, options, arguments, 1, 1);
    if (!request->output.path)
        cli_usage_error(command, "export needs -o OUT, the place to write to");
    request->format =
        format < 0 ? format_by_ending(request->output.path) : &export_formats[format];
    if (!request->format)
        cli_usage_error(command, "export needs --format %s", buffer_text(&names));
    buffer_free(&names);
    buffer_free(&details);
}

/* For a person; a script needs no news of what it has asked for. */
static void announce(const struct request *request)
{
    const char *path = request->output.path;
    struct stat status;
    if (stat(path, &status) != 0 || S_ISDIR(status.st_mode))
        cli_say("wrote the folder %s", path);
    else
        cli_say("wrote %s (%s)%s", path, units_size((uint64_t)status.st_size).text,
                request->format->companions ? ", and the files that go with it" : "");
}

static int run(const struct command *command, char **arguments)
{
    struct request request = {.options = study_defaults(command)};
    parse(command, arguments, &request);
    const struct export_format *format = request.format;
    if (format->ending && !text_ends_with(request.output.path, format->ending))
        cli_usage_error(command, "the name of a %s export must end in %s, as in -o %s%s",
                        format->name, format->ending, request.output.path, format->ending);
    request.output.input = arguments[0];
    request.output.contents = format->contents;
    request.output.ending = format->ending;
    request.output.companions = format->companions;
    struct error error;
    bool done = export(&request, &error);
    output_discard();
    if (done && isatty(STDERR_FILENO))
        announce(&request);
    return done ? STATUS_DONE : cli_fail(&error);
}

const struct command command_export = {
    .name = "export",
    .summary = "write a trace or profile, or a part of it, in another format",
    .usage = "ranktrace export INPUT [--format FORMAT] -o OUT [OPTIONS]",
    .example = "ranktrace export run.rtrace --format otf2 -o run-otf2\n"
               "ranktrace export run.rtrace -o run.cubex\n"
               "ranktrace export run.rtrace -o part.rtrace --from 10s --to 12s",
    .run = run,
};
