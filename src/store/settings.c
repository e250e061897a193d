#include "store/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "store/block.h"

#define FIRST_WORDS "ranktrace trace "
#define LAST_LINE "end\n"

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
            if (*value == '\n' || *value == '\\')
                buffer_print(out, "\\");
            buffer_print(out, "%c", *value == '\n' ? 'n' : *value);
        }
        buffer_print(out, "\n");
    }
    buffer_print(out, LAST_LINE);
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
    for (; *from && *from != '\n' && length < PATH_MAX - 1; from++) {
        bool escaped = from[0] == '\\' && (from[1] == 'n' || from[1] == '\\');
        from += escaped;
        to[length++] = (char)(escaped && *from == 'n' ? '\n' : *from);
    }
    to[length] = 0;
}

/* Returns 0, or the errno of the failure. */
static int parse(const char *text, struct settings *settings, struct error *error)
{
    size_t present = MIN(strlen(text), strlen(FIRST_WORDS));
    if (strncmp(text, FIRST_WORDS, present) != 0) {
        error_set(error, "its file '" SETTINGS_FILE "' is not ranktrace's");
        return EINVAL;
    }
    unsigned long version = strtoul(text + present, NULL, 10);
    if (version > FORMAT_VERSION) {
        refuse_version((unsigned)version, error);
        return EPROTO;
    }
    for (const char *line = text; (line = strchr(line, '\n'));) {
        size_t length = strcspn(++line, "=\n");
        for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++) {
            if (line[length] != '=' || strlen(key->name) != length ||
                strncmp(line, key->name, length) != 0)
                continue;
            char *value = (char *)settings + key->offset;
            if (key->is_text)
                read_text(line + length + 1, value);
            else
                *(int64_t *)(void *)value = strtoll(line + length + 1, NULL, 10);
        }
    }
    if (text_ends_with(text, "\n" LAST_LINE))
        return 0;
    error_set(error, "its file '" SETTINGS_FILE "' is cut short");
    return EAGAIN;
}

bool settings_load(const char *trace, struct settings *settings, struct error *error)
{
    memset(settings, 0, sizeof *settings);
    char path[PATH_MAX];
    struct buffer text = {0};
    int failure;
    if (path_format(path, "%s/" SETTINGS_FILE, trace) && file_load(path, 64 * KIB, &text)) {
        failure = parse(buffer_text(&text), settings, error);
    } else {
        failure = errno;
        error_set_system(error, "cannot read %s", path);
    }
    buffer_free(&text);
    errno = failure;
    return !failure;
}
