#include <fcntl.h>
#include <jansson.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "cli/cli.h"
#include "cli/features.h"

extern const struct command command_record, command_status, command_stop, command_check,
    command_doctor, command_report, command_view, command_diff, command_score, command_topology,
    command_table, command_replay, command_calibrate, command_place, command_export, command_dump,
    command_synth, command_keeper, command_rank;

/* In the order of the overview. Those without a heading are started by ranktrace itself. */
static const struct listed {
    const char *heading;
    const struct command *command;
} commands[] = {
    /* clang-format off */
    {"Record", &command_record},
    {"Record", &command_status},
    {"Record", &command_stop},
    {"Record", &command_check},
    {"Record", &command_doctor},
    {"Analyse", &command_report},
    {"Analyse", &command_view},
    {"Analyse", &command_diff},
    {"Analyse", &command_score},
    {"Analyse", &command_topology},
    {"Analyse", &command_table},
    {"Predict", &command_replay},
    {"Predict", &command_calibrate},
    {"Predict", &command_place},
    {"Convert", &command_export},
    {"Convert", &command_dump},
    {"Convert", &command_synth},
    {NULL, &command_keeper},
    {NULL, &command_rank},
    /* clang-format on */
};

/* Completion and the manual find a command by the two blanks after its name. */
static void print_overview(FILE *out)
{
    fprintf(out, "ranktrace records an unmodified MPI job and says where its time went.\n\n"
                 "Usage:\n  ranktrace COMMAND [ARGUMENTS]\n  ranktrace --version\n");
    for (const struct listed *row = commands; row->heading; row++) {
        if (row == commands || strcmp(row->heading, row[-1].heading) != 0)
            fprintf(out, "\n%s:\n", row->heading);
        fprintf(out, "  %-9s  %s\n", row->command->name, row->command->summary);
    }
    fprintf(out, "\nExample:\n  ranktrace record -o run.rtrace -- mpirun -n 4 ./app\n"
                 "  ranktrace report run.rtrace\n\n"
                 "'ranktrace COMMAND --help' describes a command. The exit status is 0 if it is "
                 "done,\n1 after bad input or a failure, and 2 after wrong usage.\n");
}

static void print_version(void)
{
    printf("ranktrace %s\nrecords: %s\n", RANKTRACE_VERSION,
           RANKTRACE_MPI_FAMILIES[0] ? RANKTRACE_MPI_FAMILIES : "nothing");
    for (const struct missing_feature *missing = missing_features; missing->name; missing++)
        printf("lacks: %s\n", missing->name);
}

static void out_of_memory(size_t bytes)
{
    /* Threads run out together, and only one may exit. */
    static atomic_flag ending = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&ending))
        pause();
    cli_say("out of memory: cannot get %s more, where this machine and ulimit allow %s in all; "
            "use a larger node, or take a part of the run",
            units_size(bytes).text, units_size(memory_limit()).text);
    exit(STATUS_FAILED);
}

/* Left to itself, jansson would drop what it has no memory for, and the rest would be printed. */
static void *json_memory(size_t bytes)
{
    return memory_resize(NULL, bytes, 1);
}

/* A file that got the number of a closed stream would have our messages written into it. What
 * holds the place cannot be written to, and is closed again for the programs that we start. */
static void hold_closed_streams(void)
{
    int file;
    do
        file = open("/dev/null", O_RDONLY | O_CLOEXEC);
    while (file >= 0 && file <= STDERR_FILENO);
    if (file >= 0)
        close(file);
}

static int run_command(const char *name, char **arguments)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(commands[i].command->name, name) == 0)
            return commands[i].command->run(commands[i].command, arguments);
    const struct listed *meant = commands;
    while (meant->heading && !cli_resembles(name, meant->command->name))
        meant++;
    if (meant->heading)
        cli_say("there is no command '%s', but there is '%s'", name, meant->command->name);
    else
        cli_say("there is no command '%s'; see 'ranktrace --help'", name);
    return STATUS_USAGE;
}

static int dispatch(char **words)
{
    if (!words[0]) {
        print_overview(stderr);
        return STATUS_USAGE;
    }
    if (strcmp(words[0], "help") == 0 && words[1])
        return run_command(words[1], (char *[]){"--help", NULL});
    if (!strcmp(words[0], "help") || !strcmp(words[0], "--help") || !strcmp(words[0], "-h")) {
        print_overview(stdout);
        return STATUS_DONE;
    }
    if (strcmp(words[0], "--version") == 0) {
        print_version();
        return STATUS_DONE;
    }
    return run_command(words[0], words + 1);
}

int main(int count, char **words)
{
    memory_on_exhaustion(out_of_memory);
    json_set_alloc_funcs(json_memory, free);
    hold_closed_streams();
    return cli_finish(dispatch(words + (count > 0)));
}
