#include "cli/cli.h"
#include "keeper/launch.h"

enum {
    STATUS_NOT_RUN = 127 /* as a shell has it */
};

static int run(const struct command *command, char **arguments)
{
    cli_parse(command, (struct cli_option[]){{0}}, arguments, 2, OPERANDS_COMMAND);
    struct error error;
    launch_as_agent(arguments[0], arguments + 1, &error);
    cli_fail(&error);
    return STATUS_NOT_RUN;
}

const struct command command_rank = {
    .name = "rank",
    .summary = "run one rank with the recorder preloaded; Open MPI's launcher starts it",
    .usage = "ranktrace rank TRACE PROGRAM [ARGUMENTS]",
    .example = "ranktrace record -- mpirun -n 4 ./app",
    .run = run,
};
