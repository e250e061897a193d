#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
    static const char *const headings[GROUP_INTERNAL] = {"Record", "Analyse", "Convert"};
    fprintf(out, "ranktrace records an unmodified MPI job and says where its time went.\n\n"
                 "Usage:\n  ranktrace COMMAND [ARGUMENTS]\n");
    for (unsigned group = 0; group < GROUP_INTERNAL; group++) {
        fprintf(out, "\n%s:\n", headings[group]);
        for (const struct command *const *command = commands; *command; command++)
            if ((*command)->group == group)
                fprintf(out, "  %-10s%s\n", (*command)->name, (*command)->summary);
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

static int run_command(const char *name, char **arguments)
{
    for (const struct command *const *command = commands; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            return (*command)->run(*command, arguments);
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
    int status = dispatch(words + (count > 0));
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == STATUS_DONE) {
        cli_say("cannot write to standard output: %s", strerror(errno));
        return STATUS_FAILED;
    }
    return status;
}
