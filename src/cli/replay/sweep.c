/* --set KEY=A,B --set OTHER=C,D makes one point of each combination. */
#include <stdlib.h>
#include <string.h>

#include "cli/replay/session.h"

enum {
    MOST_POINTS = 10000
};

char *setting_key(const char *setting)
{
    return memory_format("%.*s", (int)strcspn(setting, "="), setting);
}

/* What separates the values of a setting. */
static const char *separators(const char *setting)
{
    char *key = setting_key(setting);
    bool is_list = network_key_is_list(key);
    free(key);
    /* Lists are swept in their other spelling: 4x4x4,2x4x8. */
    return is_list && !strchr(strchr(setting, '='), 'x') ? "" : ",";
}

static size_t value_count(const char *setting)
{
    const char *between = separators(setting);
    size_t count = 1;
    for (const char *at = strchr(setting, '='); (at = strpbrk(at + 1, between));)
        count++;
    return count;
}

size_t sweep_size(const struct command *command, const struct cli_list *settings)
{
    size_t size = 1;
    for (size_t i = 0; i < settings->words.count; i++) {
        const char *setting = settings->words.items[i];
        const char *equals = strchr(setting, '=');
        if (!equals || equals == setting || !equals[1] || equals[1] == ',' ||
            strstr(equals, ",,") || setting[strlen(setting) - 1] == ',')
            cli_usage_error(command, "--set: '%s' is not KEY=VALUE[,VALUE...]", setting);
        for (size_t k = 0; k < i; k++)
            if (strncmp(settings->words.items[k], setting, (size_t)(equals - setting) + 1) == 0)
                cli_usage_error(command, "--set: %.*s is set twice; sweep it as KEY=A,B",
                                (int)(equals - setting), setting);
        size *= value_count(setting);
        if (size > MOST_POINTS)
            cli_usage_error(command, "--set: the sweep has more than %d points", MOST_POINTS);
    }
    return size;
}

char **sweep_settings(const struct cli_list *settings, size_t index)
{
    char **chosen = NEW(char *, settings->words.count + 1);
    for (size_t i = settings->words.count; i-- > 0;) {
        const char *setting = settings->words.items[i];
        const char *between = separators(setting);
        size_t count = value_count(setting);
        int key_length = (int)strcspn(setting, "=") + 1;
        const char *value = setting + key_length;
        for (size_t skip = index % count; skip; skip--)
            value += strcspn(value, between) + 1;
        chosen[i] =
            memory_format("%.*s%.*s", key_length, setting, (int)strcspn(value, between), value);
        index /= count;
    }
    return chosen;
}
