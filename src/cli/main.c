#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "cli/cli.h"
#include "cli/features.h"

#define COMMAND(name) extern const struct command command_##name;
#include "generated/commands.inc"
#undef COMMAND

static const struct command *const commands[] = {
#define COMMAND(name) &command_##name,
#include "generated/commands.inc"
#undef COMMAND
    NULL,
};

static void print_overview(FILE *out)
{
    static const char *const headings[GROUP_INTERNAL] = {"Record", "Analyse", "Predict",
                                                         "Convert"};
    fprintf(out, "ranktrace records an unmodified MPI job and says where its time went.\n\n"
                 "Usage:\n  ranktrace COMMAND [ARGUMENTS]\n  ranktrace --version\n");
    for (unsigned group = 0; group < GROUP_INTERNAL; group++) {
        fprintf(out, "\n%s:\n", headings[group]);
        for (const struct command *const *command = commands; *command; command++)
            if ((*command)->group == group)
                fprintf(out, "  %-9s  %s\n", (*command)->name, (*command)->summary);
    }
    fprintf(out, "\nExample:\n  ranktrace record -o run.rtrace -- mpirun -n 4 ./app\n"
                 "  ranktrace report run.rtrace\n\n"
                 "'ranktrace COMMAND --help' describes a command.\n");
}

static void out_of_memory(size_t bytes)
{
    cli_say("out of memory: cannot get %s more", units_size(bytes).text);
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
    for (const struct command *const *command = commands; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            return (*command)->run(*command, arguments);
    const struct command *const *meant = commands;
    while (*meant && ((*meant)->group == GROUP_INTERNAL || !cli_resembles(name, (*meant)->name)))
        meant++;
    if (*meant)
        cli_say("there is no command '%s', but there is '%s'", name, (*meant)->name);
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
        printf("ranktrace %s\nrecords: %s\n", RANKTRACE_VERSION, RANKTRACE_MPI_FAMILIES);
        for (const struct missing_feature *missing = missing_features; missing->name; missing++)
            printf("lacks: %s\n", missing->name);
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
