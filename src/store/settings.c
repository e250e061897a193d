#include "store/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "store/block.h"

#define FIRST_WORDS "ranktrace trace "
#define LAST_LINE "end"
#define LARGEST_SETTINGS (64 * KIB)

/* In values, each of the first is written as a backslash and one of the second. */
static const char escaped[] = "\n\r\\";
static const char escapes[] = "nr\\";

#define NUMBER(name) #name, offsetof(struct settings, name), false
#define TEXT(name) #name, offsetof(struct settings, name), true

static const struct key {
    const char *name;
    size_t offset;
    bool is_text;
} keys[] = {
    {TEXT(command)},           {NUMBER(id)},        {NUMBER(step)},         {NUMBER(started)},
    {NUMBER(max_size)},        {NUMBER(when_full)}, {NUMBER(exit_on_stop)}, {NUMBER(single_file)},
    {NUMBER(stale_stop_file)}, {TEXT(stop_file)},   {TEXT(spool)},          {TEXT(tool)},
    {NUMBER(callers)},         {NUMBER(profile)},   {NUMBER(filtered)},     {NUMBER(throttle)},
    {NUMBER(libomp)},
};

static void print_settings(struct buffer *out, const struct settings *settings)
{
    buffer_print(out, FIRST_WORDS "%d\n", FORMAT_VERSION);
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++) {
        const char *value = (const char *)settings + key->offset;
        buffer_print(out, "%s=", key->name);
        if (!key->is_text)
            buffer_print(out, "%" PRId64, *(const int64_t *)(const void *)value);
        for (; key->is_text && *value; value++) {
            const char *special = strchr(escaped, *value);
            buffer_print(out, special ? "\\%c" : "%c",
                         special ? escapes[special - escaped] : *value);
        }
        buffer_print(out, "\n");
    }
    buffer_print(out, LAST_LINE "\n");
}

bool settings_create(const char *trace, const struct settings *settings, struct error *error)
{
    char path[PATH_MAX];
    int file = -1;
    if (path_format(path, "%s/" SETTINGS_FILE, trace))
        file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return FAIL_SYSTEM(error, "cannot write to %s", trace);
    struct buffer text = {0};
    print_settings(&text, settings);
    bool written = !text.failed && file_write_at(file, text.data, text.size, 0);
    written = close(file) == 0 && written;
    if (!written) {
        error_set_system(error, "cannot write %s", path);
        unlink(path);
    }
    buffer_free(&text);
    return written;
}

static void read_text(const char *from, char to[PATH_MAX])
{
    size_t length = 0;
    for (; *from && length < PATH_MAX - 1; from++) {
        const char *escape = from[0] == '\\' && from[1] ? strchr(escapes, from[1]) : NULL;
        to[length++] = *(escape ? &escaped[escape - escapes] : from);
        from += escape != NULL;
    }
    to[length] = 0;
}

/* A later version may have keys that this one does not know. */
static void read_line(char *line, struct settings *settings)
{
    char *text = strchr(line, '=');
    if (!text)
        return;
    *text++ = 0;
    const char *name = text_trim(line);
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++) {
        char *value = (char *)settings + key->offset;
        if (strcmp(name, key->name) != 0)
            continue;
        if (key->is_text)
            read_text(text, value);
        else
            *(int64_t *)(void *)value = strtoll(text, NULL, 10);
    }
}

/* These two return 0, or the errno of the failure. `line` may be just the start of itself. */
static int check_first_line(const char *line, struct error *error)
{
    size_t present = MIN(strlen(line), strlen(FIRST_WORDS));
    if (strncmp(line, FIRST_WORDS, present) != 0) {
        error_set(error, "its file '" SETTINGS_FILE "' is not ranktrace's");
        return EINVAL;
    }
    unsigned long version = strtoul(line + present, NULL, 10);
    if (version <= FORMAT_VERSION)
        return 0;
    refuse_version((unsigned)MIN(version, UINT_MAX), error);
    return EPROTO;
}

static int parse(struct text *text, struct settings *settings, struct error *error)
{
    char *line = text_line(text);
    while (line && !line[0])
        line = text_line(text);
    int failure = line ? check_first_line(line, error) : 0;
    if (failure)
        return failure;
    while ((line = text_line(text))) {
        if (!strchr(line, '=') && strcmp(text_trim(line), LAST_LINE) == 0)
            return 0;
        read_line(line, settings);
    }
    error_set(error, "its file '" SETTINGS_FILE "' is cut short");
    return EAGAIN;
}

/* What another host is still writing may read as zeros, so the text ends at the first. */
bool settings_load(const char *trace, struct settings *settings, struct error *error)
{
    memset(settings, 0, sizeof *settings);
    char path[PATH_MAX];
    struct buffer bytes = {0};
    struct text text = {0};
    int failure = EINVAL;
    if (!path_format(path, "%s/" SETTINGS_FILE, trace) ||
        !file_load(path, LARGEST_SETTINGS, &bytes)) {
        failure = errno;
        error_set_system(error, "cannot read %s", path);
    } else if (text_copy(&text, bytes.data, strlen(buffer_text(&bytes)), error)) {
        failure = parse(&text, settings, error);
    } else {
        error_set(error, "its file '" SETTINGS_FILE "' is not in UTF-8");
    }
    text_free(&text);
    buffer_free(&bytes);
    errno = failure;
    return !failure;
}
