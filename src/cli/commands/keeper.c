#include "keeper/keeper.h"
#include "cli/cli.h"

static int run(const struct command *command, char **arguments)
{
    cli_parse(command, (struct cli_option[]){{0}}, arguments, 1, 1);
    struct error error;
    return keeper_run(arguments[0], &error) ? STATUS_DONE : cli_fail(&error);
}

const struct command command_keeper = {
    .name = "keeper",
    .summary = "tend one node's recording; the node's first rank starts it",
    .usage = "ranktrace keeper TRACE",
    .example = "ranktrace record -- mpirun -n 4 ./app",
    .run = run,
};
