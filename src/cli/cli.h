/* What the commands share: their description, option parsing, and messages.
 *
 * A command is one file, commands/NAME.c, that defines `const struct command command_NAME`, and a
 * row in main.c. */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "base/units.h"

enum exit_status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2
};

struct command {
    const char *name;
    const char *summary; /* one line, lower case */
    const char *usage;   /* whole command lines, one a line */
    const char *details; /* may be NULL */
    const char *example;
    /* `arguments` follow the command's name and end with NULL. Returns the exit status. */
    int (*run)(const struct command *command, char **arguments);
};

enum option_type {
    OPTION_FLAG,   /* bool */
    OPTION_TEXT,   /* const char * */
    OPTION_SIZE,   /* uint64_t */
    OPTION_TIME,   /* nanoseconds */
    OPTION_COUNT,  /* uint64_t, from 1 to 2^31 - 1 */
    OPTION_JOBS,   /* uint32_t: such a count, but more than MOST_JOBS counts as that */
    OPTION_CHOICE, /* int: the position of the word in `value_name`, which reads "a|b|c" */
    OPTION_LIST,   /* struct cli_list; the option may be repeated */
};

enum {
    MOST_JOBS = 256 /* each thread keeps a buffer for each other one */
};

/* Release `words.items` with free(). */
struct cli_list {
    ARRAY(const char *) words;
};

/* A list of options ends with one that has no name. */
struct cli_option {
    const char *name; /* "--output" */
    char letter;      /* 'o', or 0 */
    enum option_type type;
    void *value; /* keeps what it held if the option is not given */
    const char *value_name;
    const char *help;
};

/* A row of a command's list of options. `flag` is a bool. */
/* clang-format off */
#define JSON_OPTION(flag) {"--json", 0, OPTION_FLAG, &(flag), NULL, "print one JSON document"}
/* clang-format on */

enum {
    /* As `most`: the first operand ends the options, and the operands are another command. */
    OPERANDS_COMMAND = -1,
    OPERANDS_ANY = 1 << 30
};

/* Stores the options' values, and moves the operands to the front of `arguments`, with NULL after
 * them. Returns their number. Exits after --help, and with STATUS_USAGE on wrong usage. */
int cli_parse(const struct command *command, const struct cli_option *options, char **arguments,
              int least, int most);

/* Finds the position of `word` in `choices`, which reads "a|b|c". */
MUST_CHECK bool cli_parse_choice(const char *choices, const char *word, int *choice,
                                 struct error *error);

/* Says what is wrong and where help is, and exits with STATUS_USAGE. */
_Noreturn void cli_usage_error(const struct command *command, const char *format, ...)
    PRINTF_LIKE(2, 3);

/* Prints "ranktrace: TEXT" on standard error, with '?' for the codes that steer a terminal. */
void cli_say(const char *format, ...) PRINTF_LIKE(1, 2);

/* Prints the error and returns STATUS_FAILED. */
int cli_fail(const struct error *error);

/* Flushes standard output, and returns the status to exit with: `status`, unless that says done
 * and some of the output was lost. */
int cli_finish(int status);

/* Whether `typed` is most likely a slip of the hand for `meant`. */
bool cli_resembles(const char *typed, const char *meant);
