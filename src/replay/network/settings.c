#include "replay/network/settings.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "replay/network/keys.h"

static struct setting *look_up(const struct settings *settings, const char *key)
{
    for (size_t i = 0; i < settings->list.count; i++)
        if (strcmp(settings->list.items[i].key, key) == 0)
            return &settings->list.items[i];
    return NULL;
}

static const char *usual_spelling(const char *key)
{
    return strcmp(key, "nw-lp") == 0 ? "server" : key;
}

static void put(struct settings *settings, const char *key, const char *value, unsigned line,
                enum setting_origin origin)
{
    struct setting setting = {arena_string(&settings->strings, usual_spelling(key)),
                              text_trim(arena_string(&settings->strings, value)), line, origin,
                              false};
    struct setting *old = look_up(settings, setting.key);
    if (old)
        *old = setting;
    else
        ARRAY_PUSH(settings->list, setting);
}

static const char *nearer(const char *key, const char *one, const char *other)
{
    return text_distance(key, other) < text_distance(key, one) ? other : one;
}

static const char *nearest(const struct settings *settings, const struct key_list *list,
                           const char *key)
{
    const char *best = text_nearest(key, list->keys, list->count);
    if (list == &parameter_keys)
        for (const char *const *other = settings->other_keys; other && *other; other++)
            best = nearer(key, best, *other);
    return best;
}

static bool knows(const struct settings *settings, const struct key_list *list, const char *key)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->keys[i], key) == 0)
            return true;
    for (const char *const *other = settings->other_keys; other && *other; other++)
        if (list == &parameter_keys && strcmp(*other, key) == 0)
            return true;
    return false;
}

static void take_entry(struct settings *settings, const struct config_entry *entry,
                       const struct key_list *known, bool replace)
{
    const struct setting *old = look_up(settings, usual_spelling(entry->name));
    bool unknown = entry->section || !knows(settings, known, entry->name);
    if (!unknown && (!old || replace))
        put(settings, entry->name, entry->value, entry->line, FROM_FILE);
    else if (!unknown)
        remarks_add(settings->remarks, true, "%s:%u: %s is ignored, as line %u has set it",
                    settings->source, entry->line, entry->name, old->line);
    else if (!remarks_are_full(settings->remarks)) /* the search for a near key is slow */
        remarks_add(settings->remarks, true,
                    "%s:%u: unknown key '%.80s' is ignored; the nearest known one is '%s'",
                    settings->source, entry->line, entry->name,
                    nearest(settings, known, entry->name));
}

/* The position of the section, or NONE. */
static uint32_t find_section(struct settings *settings, const struct config *config,
                             const char *name)
{
    for (uint32_t i = 0; i < config->entries.count; i++) {
        const struct config_entry *entry = &config->entries.items[i];
        if (entry->section && entry->parent == NONE && strcmp(entry->name, name) == 0)
            return i;
    }
    settings_refuse(settings, "",
                    "there is no %s section; a network config has LPGROUPS and "
                    "PARAMS",
                    name);
    return NONE;
}

/* The first entry of a group that names a network. */
static const struct config_entry *find_network(const struct config *config, uint32_t groups)
{
    const struct config_entry *entries = config->entries.items;
    for (size_t i = 0; i < config->entries.count; i++)
        if (entries[i].parent != NONE && entries[entries[i].parent].parent == groups &&
            text_starts_with(entries[i].name, "modelnet_"))
            return &entries[i];
    return NULL;
}

void settings_take_config(struct settings *settings, const struct config *config)
{
    uint32_t groups = find_section(settings, config, "LPGROUPS");
    uint32_t params = find_section(settings, config, "PARAMS");
    if (settings->failed)
        return;
    const struct config_entry *entries = config->entries.items;
    const struct config_entry *network = find_network(config, groups);
    settings->params_line = entries[network ? params : groups].line;
    if (!network) {
        settings_refuse(settings, "", "no group in LPGROUPS has a network such as modelnet_torus");
        return;
    }
    for (uint32_t i = 0; i < config->entries.count; i++) {
        if (entries[i].parent == network->parent)
            take_entry(settings, &entries[i], &block_keys, false);
        else if (entries[i].parent == params && !*entries[i].tag)
            take_entry(settings, &entries[i], &parameter_keys, false);
        else if (i != groups && i != params && i != network->parent &&
                 (entries[i].parent == NONE || entries[i].parent == groups))
            remarks_add(settings->remarks, true,
                        "%s:%u: '%s' is ignored; only PARAMS and the first network of LPGROUPS "
                        "are read",
                        settings->source, entries[i].line, entries[i].name);
    }
    for (uint32_t i = 0; *network->tag && i < config->entries.count; i++)
        if (entries[i].parent == params && strcmp(entries[i].tag, network->tag) == 0)
            take_entry(settings, &entries[i], &parameter_keys, true);
}

void settings_change(struct settings *settings, const char *assignment)
{
    char *key = arena_string(&settings->strings, assignment);
    char *value = strchr(key, '=');
    if (!value) {
        if (!settings->failed)
            error_set(settings->error, "--set %s: expected KEY=VALUE", assignment);
        settings->failed = true;
        return;
    }
    *value++ = 0;
    key = text_trim(key);
    if (knows(settings, &block_keys, key) || knows(settings, &parameter_keys, key)) {
        put(settings, key, value, 0, FROM_USER);
        return;
    }
    remarks_add(
        settings->remarks, true,
        "--set: unknown key '%s' is ignored; the nearest known one is '%s', and "
        "'ranktrace replay --help' names the common ones",
        key,
        nearer(key, nearest(settings, &parameter_keys, key), nearest(settings, &block_keys, key)));
}

void settings_offer(struct settings *settings, const char *key, const char *format, ...)
{
    char value[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    if (!look_up(settings, key))
        put(settings, key, value, 0, FROM_PRESET);
}

void settings_warn_unused(struct settings *settings)
{
    for (const char *const *other = settings->other_keys; other && *other; other++)
        settings_find(settings, *other);
    for (size_t i = 0; i < settings->list.count; i++)
        if (settings->list.items[i].origin == FROM_USER && !settings->list.items[i].used)
            remarks_add(settings->remarks, true, "--set: %s has no effect on %s",
                        settings->list.items[i].key, settings->source);
}

void settings_free(struct settings *settings)
{
    free(settings->list.items);
    arena_free(&settings->strings);
}

const struct setting *settings_peek(const struct settings *settings, const char *key)
{
    return look_up(settings, usual_spelling(key));
}

const struct setting *settings_find(struct settings *settings, const char *key)
{
    struct setting *setting = look_up(settings, key);
    if (setting)
        setting->used = true;
    return setting;
}

void settings_locate(const struct settings *settings, const char *key, struct error *error)
{
    const struct setting *setting = look_up(settings, key);
    if (setting && setting->origin == FROM_USER)
        error_prefix(error, "%s with --set %s=%s", settings->source, key, setting->value);
    else if (settings->preset)
        error_prefix(error, "preset %s", settings->source);
    else
        error_prefix(error, "%s:%u", settings->source,
                     setting ? setting->line : MAX(settings->params_line, 1));
}

bool settings_blame(struct settings *settings, const char *key)
{
    settings_locate(settings, key, settings->error);
    settings->failed = true;
    return false;
}

bool settings_refuse(struct settings *settings, const char *key, const char *format, ...)
{
    if (settings->failed)
        return false;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(settings->error->message, sizeof settings->error->message, format, arguments);
    va_end(arguments);
    return settings_blame(settings, key);
}

const char *settings_text(struct settings *settings, const char *key, const char *otherwise)
{
    const struct setting *setting = settings_find(settings, key);
    if (!setting && !otherwise)
        settings_refuse(settings, key, "this network needs the key %s", key);
    return setting ? setting->value : otherwise ? otherwise : "";
}

double settings_real(struct settings *settings, const char *key, double otherwise, double least,
                     double most)
{
    if (otherwise != REQUIRED && !settings_find(settings, key))
        return otherwise;
    const char *text = settings_text(settings, key, NULL);
    char *end;
    double value = strtod(text, &end);
    if (end != text && !*end && value >= least && value <= most)
        return value;
    settings_refuse(settings, key, "%s is \"%.80s\", but must be a number from %.10g to %.10g",
                    key, text, least, most);
    return least;
}

uint32_t settings_count(struct settings *settings, const char *key, int64_t otherwise,
                        uint32_t least, uint32_t most)
{
    double value = settings_real(settings, key, (double)otherwise, least, most);
    if (value != floor(value))
        settings_refuse(settings, key, "%s is %g, but must be a whole number", key, value);
    return (uint32_t)value;
}

uint64_t settings_size(struct settings *settings, const char *key, uint64_t otherwise,
                       uint64_t least, uint64_t most)
{
    const struct setting *setting = settings_find(settings, key);
    uint64_t bytes = otherwise;
    struct error ignored;
    if (!setting ||
        (units_parse_size(setting->value, &bytes, &ignored) && bytes >= least && bytes <= most))
        return bytes;
    settings_refuse(settings, key, "%s is \"%.80s\", but must be a size from %s to %s", key,
                    setting->value, units_size(least).text, units_size(most).text);
    return least;
}

picoseconds settings_delay(struct settings *settings, const char *key, double otherwise)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"", 1}, {"ps", 1e-3}, {"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
    if (otherwise != REQUIRED && !settings_find(settings, key))
        return llround(otherwise * PS_PER_NS);
    const char *text = settings_text(settings, key, NULL);
    char *end;
    double value = strtod(text, &end);
    for (size_t i = 0; end != text && i < COUNT_OF(units); i++)
        if (strcmp(end + strspn(end, " "), units[i].name) == 0 && value >= 0 &&
            value * units[i].ns <= MAX_DELAY_NS)
            return llround(value * units[i].ns * PS_PER_NS);
    settings_refuse(
        settings, key,
        "%s is \"%.80s\", but must be a time from 0 to 1000s, in nanoseconds or like 1.5us", key,
        text);
    return 0;
}

double settings_bandwidth(struct settings *settings, const char *key, double otherwise,
                          double unit)
{
    return PS_PER_SECOND /
           (settings_real(settings, key, otherwise, MIN_BANDWIDTH, MAX_BANDWIDTH) * unit);
}

unsigned settings_choice(struct settings *settings, const char *key, const char *const *choices)
{
    const char *value = settings_text(settings, key, choices[0]);
    for (unsigned i = 0; choices[i]; i++)
        if (strcmp(choices[i], value) == 0)
            return i;
    struct buffer known = {0};
    for (unsigned i = 0; choices[i]; i++)
        buffer_print(&known, "%s%s", i ? ", " : "", choices[i]);
    settings_refuse(settings, key, "%s is \"%.80s\", but must be one of: %s", key, value,
                    buffer_text(&known));
    buffer_free(&known);
    return 0;
}

uint32_t settings_counts(struct settings *settings, const char *key, uint32_t *counts,
                         uint32_t limit, uint32_t most)
{
    const char *text = settings_text(settings, key, NULL);
    const char *at = text;
    for (uint32_t count = 0; count < limit; at++) {
        char *end;
        long long value = strtoll(at, &end, 10);
        at = end + strspn(end, " \t");
        if (value < 1 || value > most || (*at && *at != ',' && *at != 'x'))
            break;
        counts[count++] = (uint32_t)value;
        if (!*at)
            return count;
    }
    settings_refuse(
        settings, key,
        "%s is \"%.80s\", but must be at most %u whole numbers from 1 to %u, with commas "
        "between them",
        key, text, limit, most);
    counts[0] = 1;
    return 1;
}

bool settings_path(struct settings *settings, const char *key, char path[PATH_MAX])
{
    const char *given = settings_text(settings, key, NULL);
    return !settings->failed &&
           (path_search(path, given, settings->source, settings->remarks, settings->error) ||
            settings_blame(settings, key));
}
