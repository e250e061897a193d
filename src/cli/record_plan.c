#include "cli/record_plan.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/file.h"
#include "keeper/stop.h"
#include "store/filter.h"

#define EXTENSION ".rtrace"

enum {
    UNSET = -1,
    MADE_UP_IDS = 10000000 /* about as long as those of a batch system */
};

struct flags {
    const char *output;
    const char *stop_file;
    const char *spool;
    const char *filter;
    uint64_t max_size;
    uint64_t callers;
    int when_full;
    int on_stop;
    bool force;
    bool join;
    bool libomp;
    bool profile;
    bool no_throttle;
    bool moves_aside;
};

static void parse_flags(struct record_plan *plan, struct flags *flags,
                        const struct command *command, char **arguments)
{
    const struct cli_option options[] = {
        {"--output", 'o', OPTION_TEXT, &flags->output, "TRACE",
         "the trace; %j is the job id (default: run.rtrace)"},
        {"--force", 0, OPTION_FLAG, &flags->force, NULL, "replace an earlier trace of that name"},
        {"--join", 0, OPTION_FLAG, &flags->join, NULL,
         "share the trace with other launches that say --join"},
        {"--no-report", 0, OPTION_FLAG, &plan->no_report, NULL, "print no summary at the end"},
        {"--profile", 0, OPTION_FLAG, &flags->profile, NULL,
         "keep no events, only times and counts by call path"},
        {"--filter", 0, OPTION_TEXT, &flags->filter, "FILE",
         "leave out functions and regions, by Score-P's rules"},
        {"--no-throttle", 0, OPTION_FLAG, &flags->no_throttle, NULL,
         "record even very short and frequent functions"},
        {"--max-size", 0, OPTION_SIZE, &flags->max_size, "SIZE",
         "bound the trace (default: a quarter of the free space)"},
        {"--when-full", 0, OPTION_CHOICE, &flags->when_full, "count|keep-last",
         "then keep counts by call site, or the newest events"},
        {"--stop-file", 0, OPTION_TEXT, &flags->stop_file, "PATH",
         "stop recording when this file appears"},
        {"--on-stop", 0, OPTION_CHOICE, &flags->on_stop, "continue|exit",
         "then let the job go on, or end it"},
        {"--spool", 0, OPTION_TEXT, &flags->spool, "DIR", "hold the data here until the job ends"},
        {"--hang-timeout", 0, OPTION_TIME, &plan->hang_timeout, "TIME",
         "diagnose and end a job whose ranks all wait this long"},
        {"--callers", 0, OPTION_COUNT, &flags->callers, "N",
         "keep N callers above each call of MPI"},
        {"--libomp", 0, OPTION_FLAG, &flags->libomp, NULL,
         "record GCC's OpenMP, by running it with LLVM's libomp"},
        {0},
    };
    plan->hang_timeout = UNSET;
    cli_parse(command, options, arguments, 1, OPERANDS_COMMAND);
    if (flags->max_size < SMALLEST_SHARE)
        cli_usage_error(command, "--max-size must allow at least %s a rank",
                        units_size(SMALLEST_SHARE).text);
    if (flags->callers > MOST_CALLERS)
        cli_usage_error(command, "--callers keeps at most %d", MOST_CALLERS);
    if (flags->join && (!flags->output || flags->force))
        cli_usage_error(command, "--join needs -o TRACE, and does not go with --force");
    if (plan->hang_timeout == 0)
        cli_usage_error(command, "--hang-timeout must be longer than 0");
    plan->hang_timeout = MAX(plan->hang_timeout, 0);
}

/* A flag counts for more than a variable. */
static void adopt_wishes(struct record_plan *plan, struct flags *flags)
{
    const struct wishes *wishes = &plan->wishes;
    plan->unrecorded = wishes->nothing && !flags->profile;
    flags->profile |= wishes->profile_only;
    flags->filter = flags->filter ? flags->filter : wishes->filter;
    flags->spool = flags->spool ? flags->spool : wishes->spool;
    flags->moves_aside = !flags->output && wishes->experiment;
    flags->output = flags->output ? flags->output : wishes->experiment;
    if (flags->on_stop == UNSET)
        flags->on_stop = wishes->stop_file && !flags->stop_file;
    flags->stop_file = flags->stop_file ? flags->stop_file : wishes->stop_file;
}

static const char *job_id(void)
{
    static const char *const variables[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID",
                                            "FLUX_JOB_ID"};
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (environment_value(variables[i]))
            return environment_value(variables[i]);
    return NULL;
}

static void print_default_name(struct buffer *name, const struct wishes *wishes)
{
    if (wishes->folder && !(wishes->name && wishes->name[0] == '/'))
        buffer_print(name, "%s/", wishes->folder);
    if (wishes->name)
        buffer_print(name, "%s", wishes->name);
    else if (job_id() && launcher_is_slurm_step())
        buffer_print(name, "run-%s.%s" EXTENSION, job_id(), environment_value("SLURM_STEP_ID"));
    else if (job_id())
        buffer_print(name, "run-%s%s" EXTENSION, job_id(),
                     environment_value("SLURM_JOB_ID") ? ".batch" : "");
    else
        buffer_print(name, "run" EXTENSION);
}

/* Outside a batch system, the job id is a number that all ranks of the launch agree on. */
static void print_expanded(struct buffer *name, const char *pattern, int64_t step)
{
    for (; *pattern; pattern++) {
        bool is_id = pattern[0] == '%' && pattern[1] == 'j';
        if (is_id && job_id())
            buffer_print(name, "%s", job_id());
        else if (is_id)
            buffer_print(name, "%ld", (long)(step % MADE_UP_IDS));
        else
            buffer_print(name, "%c", *pattern);
        pattern += pattern[0] == '%' && (pattern[1] == 'j' || pattern[1] == '%');
    }
}

static bool choose_trace(struct record_plan *plan, const struct flags *flags, struct error *error)
{
    struct buffer name = {0};
    if (flags->output)
        print_expanded(&name, flags->output, plan->settings.step);
    else
        print_default_name(&name, &plan->wishes);
    while (name.size > 1 && name.data[name.size - 1] == '/')
        name.data[--name.size] = 0;
    const char *restarts = environment_value("SLURM_RESTART_COUNT");
    if (restarts && strcmp(restarts, "0") != 0) {
        bool has_extension = text_ends_with(buffer_text(&name), EXTENSION);
        name.size -= has_extension ? strlen(EXTENSION) : 0;
        buffer_print(&name, "-restart%s%s", restarts, has_extension ? EXTENSION : "");
    }
    bool named = flags->output || plan->wishes.name;
    plan->rule = flags->force         ? FOLDER_MAY_REPLACE
                 : flags->moves_aside ? FOLDER_MOVE_ASIDE
                 : named              ? FOLDER_MUST_BE_NEW
                                      : FOLDER_NEXT_FREE;
    bool chosen = path_absolute(plan->trace, buffer_text(&name)) ||
                  FAIL_SYSTEM(error, "cannot use %s", buffer_text(&name));
    buffer_free(&name);
    return chosen;
}

static bool choose_stop_file(struct settings *settings, const char *path, struct error *error)
{
    if (!path)
        return true;
    if (!path_absolute(settings->stop_file, path))
        return FAIL_SYSTEM(error, "cannot use the stop file %s", path);
    settings->stale_stop_file = stop_file_stamp(settings->stop_file);
    return true;
}

static bool choose_spool(struct settings *settings, const char *path, struct error *error)
{
    return !path ||
           (path_absolute(settings->spool, path) && folder_make(settings->spool) &&
            access(settings->spool, W_OK | X_OK) == 0) ||
           FAIL_SYSTEM(error, "cannot use %s as the spool", path);
}

/* The file is read once, as it may be a pipe, and the job gets what was checked. */
static bool choose_filter(struct record_plan *plan, const struct flags *flags, struct error *error)
{
    plan->settings.filtered = flags->filter != NULL;
    plan->settings.throttle = !flags->filter && !flags->no_throttle;
    if (!flags->filter)
        return true;
    if (!file_load_or_explain(flags->filter, LARGEST_FILTER, &plan->filter, error))
        return FAIL_BECAUSE(error, "cannot use the filter");
    struct filter *filter = filter_parse(buffer_text(&plan->filter), plan->filter.size, error);
    bool sound = filter != NULL;
    filter_free(filter);
    return sound || FAIL_BECAUSE(error, "cannot use the filter %s", flags->filter);
}

static void quote_command(char *const *command, char text[PATH_MAX])
{
    struct buffer line = {0};
    for (char *const *word = command; *word; word++) {
        const char *quote = !**word || strpbrk(*word, " \t\n\"$;&|<>()*?") ? "'" : "";
        buffer_print(&line, "%s%s%s%s", word == command ? "" : " ", quote, *word, quote);
    }
    snprintf(text, PATH_MAX, "%s", buffer_text(&line));
    buffer_free(&line);
}

static struct placement find_placement(const char *program)
{
    struct placement placement = launcher_placement();
    /* The only task of a step, such as an interactive shell, has nobody to share a trace with. */
    if (launch_is_launcher(program) || placement.size == 1 || environment_value("SLURM_PTY_PORT"))
        return (struct placement){-1, -1};
    return placement;
}

/* Those that need no look at the file system. */
static void fill_settings(struct record_plan *plan, const struct flags *flags)
{
    struct settings *settings = &plan->settings;
    settings->started = clock_wall();
    uint64_t unique =
        text_digest((uint64_t)settings->started ^ (uint64_t)getpid(), host_name().text);
    settings->id = (int64_t)(unique >> 1);
    settings->step = flags->join                ? STEP_JOINED
                     : plan->placement.rank < 0 ? settings->id
                                                : launcher_step();
    settings->single_file = plan->wishes.single_file && !flags->join;
    settings->max_size = flags->max_size == UINT64_MAX ? 0 : (int64_t)flags->max_size;
    settings->when_full = flags->when_full;
    settings->exit_on_stop = flags->on_stop;
    settings->libomp = flags->libomp;
    settings->profile = flags->profile;
    settings->callers = (int64_t)flags->callers;
    quote_command(plan->command, settings->command);
}

bool record_plan_make(struct record_plan *plan, const struct command *command, char **arguments,
                      struct error *error)
{
    struct flags flags = {.max_size = UINT64_MAX, .on_stop = UNSET};
    struct settings *settings = &plan->settings;
    parse_flags(plan, &flags, command, arguments);
    if (!wishes_read(&plan->wishes, error))
        return false;
    adopt_wishes(plan, &flags);
    plan->command = arguments;
    plan->placement = find_placement(arguments[0]);
    fill_settings(plan, &flags);
    char program[PATH_MAX];
    if ((flags.libomp && !launch_check_libomp(error)) ||
        !launch_find_program(arguments[0], program, error) ||
        !installation_find(&plan->installation, error))
        return false;
    memcpy(settings->tool, plan->installation.tool, sizeof settings->tool);
    return choose_filter(plan, &flags, error) && choose_trace(plan, &flags, error) &&
           choose_stop_file(settings, flags.stop_file, error) &&
           choose_spool(settings, flags.spool, error);
}
