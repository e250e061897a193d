#include "cli/cli.h"

#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum {
    HELP_COLUMN = 28,
    LETTERS_A_SLIP = 4 /* one wrong letter is forgiven in so many */
};

void cli_say(const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ' && *at != '\n' && *at != '\t')
            *at = '?';
    fprintf(stderr, "ranktrace: %s\n", text);
}

/* Text that was pasted from a web page is often refused for a character that nobody can see. */
static const char *remark_on(const char *complaint)
{
    return strstr(complaint, "\xc2\xa0") && !strstr(complaint, "no-break")
               ? " (that has a no-break space, U+00A0, which only looks like a blank)"
               : "";
}

int cli_fail(const struct error *error)
{
    cli_say("%s%s", error->message, remark_on(error->message));
    return STATUS_FAILED;
}

int cli_finish(int status)
{
    /* The cause of an earlier failure is long gone from errno, so the failure is repeated. */
    if (ferror(stdout))
        putchar('\n');
    if (fflush(stdout) != 0)
        cli_say("cannot write to standard output: %s", strerror(errno));
    else if (ferror(stdout))
        cli_say("cannot write to standard output: a part of the result is lost");
    return ferror(stdout) && status == STATUS_DONE ? STATUS_FAILED : status;
}

bool cli_resembles(const char *typed, const char *meant)
{
    typed += strspn(typed, "-");
    meant += strspn(meant, "-");
    return text_distance(typed, meant) <= strlen(meant) / LETTERS_A_SLIP;
}

void cli_usage_error(const struct command *command, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    cli_say("%s%s; see 'ranktrace %s --help'", text, remark_on(text), command->name);
    exit(STATUS_USAGE);
}

static void print_indented(const char *heading, const char *lines)
{
    printf("\n%s:\n", heading);
    while (*lines) {
        int length = (int)strcspn(lines, "\n");
        printf("  %.*s\n", length, lines);
        lines += length + (lines[length] == '\n');
    }
}

static void print_option(const struct cli_option *option)
{
    int width = option->letter ? printf("  -%c, %s", option->letter, option->name)
                               : printf("  %s", option->name);
    if (option->type != OPTION_FLAG)
        width += printf(" %s", option->value_name);
    if (width > HELP_COLUMN - 2) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
}

static _Noreturn void print_help(const struct command *command, const struct cli_option *options)
{
    printf("ranktrace %s: %s\n", command->name, command->summary);
    print_indented("Usage", command->usage);
    if (command->details)
        printf("\n%s\n", command->details);
    if (options->name)
        printf("\nOptions:\n");
    for (; options->name; options++)
        print_option(options);
    print_indented("Example", command->example);
    exit(cli_finish(STATUS_DONE));
}

bool cli_parse_choice(const char *choices, const char *word, int *choice, struct error *error)
{
    const char *at = choices;
    for (int position = 0; *at; position++) {
        size_t length = strcspn(at, "|");
        if (strlen(word) == length && strncmp(at, word, length) == 0) {
            *choice = position;
            return true;
        }
        at += length + (at[length] == '|');
    }
    return FAIL(error, "'%s' is not one of %s", word, choices);
}

static bool parse_jobs(const char *text, uint32_t *jobs, struct error *error)
{
    uint64_t count;
    if (!units_parse_count(text, 1, INT32_MAX, &count, error))
        return false;
    *jobs = (uint32_t)MIN(count, MOST_JOBS);
    return true;
}

static bool store_value(const struct cli_option *option, const char *text, struct error *error)
{
    switch (option->type) {
    case OPTION_SIZE:
        return units_parse_size(text, option->value, error);
    case OPTION_TIME:
        return units_parse_time(text, option->value, error);
    case OPTION_COUNT:
        return units_parse_count(text, 1, INT32_MAX, option->value, error);
    case OPTION_JOBS:
        return parse_jobs(text, option->value, error);
    case OPTION_CHOICE:
        return cli_parse_choice(option->value_name, text, option->value, error);
    case OPTION_LIST:
        ARRAY_PUSH(((struct cli_list *)option->value)->words, text);
        return true;
    case OPTION_TEXT:
        *(const char **)option->value = text;
        return text[0] || FAIL(error, "its value is empty");
    default:
        return FAIL(error, "it takes no value");
    }
}

static bool has_name(const struct cli_option *option, size_t dashes_left_out, const char *word)
{
    const char *name = option->name + dashes_left_out;
    return strlen(name) == strcspn(word, "=") && strncmp(name, word, strlen(name)) == 0;
}

/* Also finds a value that is part of the word: "--output=x" or "-ox". But "-output" is a slip, and
 * does not ask for a file "utput". */
static const struct cli_option *find_option(const struct cli_option *options, const char *word,
                                            const char **value)
{
    const struct cli_option *by_letter = NULL;
    for (; options->name; options++) {
        if (has_name(options, 0, word)) {
            *value = strchr(word, '=') ? strchr(word, '=') + 1 : NULL;
            return options;
        }
        if (has_name(options, 1, word))
            return NULL;
        if (options->letter && word[1] == options->letter)
            by_letter = options;
    }
    *value = word[2] ? word + 2 : NULL;
    return by_letter;
}

static _Noreturn void refuse_option(const struct command *command,
                                    const struct cli_option *options, const char *word)
{
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    for (; options->name; options++)
        if (cli_resembles(name, options->name))
            cli_usage_error(command, "%s has no option %s, but it has %s", command->name, name,
                            options->name);
    cli_usage_error(command, "%s has no option %s", command->name, name);
}

/* Returns the number of words that the option took. */
static int parse_option(const struct command *command, const struct cli_option *options,
                        char **words)
{
    if (strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0)
        print_help(command, options);
    const char *value;
    const struct cli_option *option = find_option(options, words[0], &value);
    if (!option)
        refuse_option(command, options, words[0]);
    if (option->type == OPTION_FLAG && !value) {
        *(bool *)option->value = true;
        return 1;
    }
    if (!value && (!words[1] || strncmp(words[1], "--", 2) == 0))
        cli_usage_error(command, "%s needs a value: %s", words[0], option->value_name);
    struct error error;
    if (!store_value(option, value ? value : words[1], &error))
        cli_usage_error(command, "%s: %s", option->name, error.message);
    return value ? 1 : 2;
}

int cli_parse(const struct command *command, const struct cli_option *options, char **arguments,
              int least, int most)
{
    int count = 0;
    bool options_ended = false;
    for (char **word = arguments; *word;) {
        if (!options_ended && strcmp(*word, "--") == 0) {
            options_ended = true;
            word++;
        } else if (!options_ended && (*word)[0] == '-' && (*word)[1]) {
            word += parse_option(command, options, word);
        } else {
            options_ended |= most == OPERANDS_COMMAND;
            arguments[count++] = *word++;
        }
    }
    arguments[count] = NULL;
    if (count < least)
        cli_usage_error(command, "an argument is missing: %.*s",
                        (int)strcspn(command->usage, "\n"), command->usage);
    if (most != OPERANDS_COMMAND && count > most)
        cli_usage_error(command, "'%s' is one argument too many", arguments[most]);
    return count;
}
