#include "cli/input.h"

#include <stdlib.h>

#include "model/rtrace/rtrace.h"
#include "model/selection.h"

static void print_warnings(const struct trace *trace)
{
    for (size_t i = 0; i < trace->warnings.count; i++)
        cli_say("warning: %s", trace->warnings.items[i]);
}

bool input_open(const char *path, struct input *input, struct error *error)
{
    if (!formats_open(path, input, error))
        return false;
    print_warnings(input->trace ? input->trace : input->profile->definitions);
    return true;
}

struct trace *input_open_trace(const char *path, struct error *error)
{
    struct trace *trace = formats_open_trace(path, error);
    if (trace)
        print_warnings(trace);
    return trace;
}

struct trace *input_open_recording(const char *path, struct error *error)
{
    struct trace *trace = rtrace_open(path, error);
    if (trace)
        print_warnings(trace);
    return trace;
}

bool input_part_is_whole(const struct input_part *part)
{
    return part->from == 0 && part->to == INT64_MAX && !part->ranks;
}

void input_check_part(const struct command *command, const struct input_part *part,
                      const char *path, nanoseconds duration, uint32_t rank_count,
                      struct rank_set *ranks)
{
    if (part->to <= part->from)
        cli_usage_error(command, "--to (%s) must be later than --from (%s)",
                        units_time(part->to).text, units_time(part->from).text);
    if (part->from > duration)
        cli_usage_error(command, "--from %s is past the end of %s, which lasts %s",
                        units_time(part->from).text, path, units_time(duration).text);
    struct error error;
    if (part->ranks && !rank_set_parse(ranks, part->ranks, rank_count, &error))
        cli_usage_error(command, "--ranks: %s", error.message);
}

struct trace *input_select(const struct command *command, struct trace *trace,
                           const struct input_part *part)
{
    if (input_part_is_whole(part))
        return trace;
    struct selection selection = {.from = part->from, .to = part->to};
    input_check_part(command, part, trace->path, trace->duration, (uint32_t)trace->ranks.count,
                     &selection.ranks);
    struct trace *view = selection_open(trace, &selection);
    rank_set_free(&selection.ranks);
    return view;
}

void input_set_tmp(const char *folder)
{
    if (folder)
        setenv("TMPDIR", folder, 1);
}
