#include "formats/paraver/file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "formats/probe.h"

enum {
    MOST_COMPANION_BYTES = 1 << 30,
    PROBED_BYTES = 256
};

/* What may stand before the header: blank lines, and a byte-order mark. */
#define BEFORE_HEADER " \t\r\n\xef\xbb\xbf"

bool prv_file_recognises(const char *path)
{
    char head[PROBED_BYTES + 1] = {0};
    gzFile file = probe_is_file(path) ? gzopen(path, "rbe") : NULL;
    if (!file)
        return false;
    gzread(file, head, PROBED_BYTES);
    gzclose(file);
    const char *header = head + strspn(head, BEFORE_HEADER);
    return strncmp(header, "#Paraver", 8) == 0 && strncmp(header, "#ParaverCFG", 11) != 0;
}

bool prv_file_companion(const char *path, const char *ending, char companion[PATH_MAX])
{
    size_t length = strlen(path) - (text_ends_with(path, ".gz") ? 3 : 0);
    if (length >= 4 && strncmp(path + length - 4, ".prv", 4) == 0)
        length -= 4;
    return path_format(companion, "%.*s%s", (int)length, path, ending);
}

static bool parse_header(struct prv_file *file, struct error *error)
{
    struct lines *lines = &file->lines;
    for (;;) {
        if (!lines_fill(lines, error))
            return false;
        if (lines->at == lines->end)
            return FAIL(error, "the header is missing");
        const char *ending = lines->at + strspn(lines->at, " \t");
        bool is_blank = lines_is_ending(*ending);
        if (!is_blank && !(ending = prv_parse_header(file, error)))
            return false;
        lines_step(lines, ending);
        if (!is_blank)
            return true;
    }
}

static bool parse_labels(struct prv_file *file, struct text *text, struct error *error)
{
    return labels_parse(&file->heading.labels, text, error);
}

enum {
    ROW_NODE = LEVEL_KINDS,
    ROW_OTHER
};

static unsigned row_level(const char *name)
{
    static const char *const names[] = {"THREAD", "TASK", "APPL", "WORKLOAD", "NODE"};
    unsigned level = 0;
    while (level < ROW_OTHER && (!name || strcmp(name, names[level]) != 0))
        level++;
    return level;
}

static void name_row(struct prv_file *file, unsigned level, size_t object, const char *label)
{
    struct trace *trace = file->trace;
    if (level < LEVEL_KINDS)
        ARRAY_PUSH(file->heading.rows[level], labels_clean(&file->heading.labels.arena, label));
    if (level == ROW_NODE && object < trace->nodes.count)
        trace->nodes.items[object].name = labels_restore(&trace->arena, label);
    if (level == LEVEL_THREAD && object < trace->locations.count &&
        strncmp(label, "THREAD ", 7) != 0)
        trace->locations.items[object].name = labels_restore(&trace->arena, label);
}

static bool parse_rows(struct prv_file *file, struct text *text, struct error *error)
{
    unsigned level = NONE;
    size_t object = 0;
    for (char *line; (line = text_line(text));) {
        line = text_trim(line);
        if (!*line)
            continue;
        if (strncmp(line, "LEVEL", 5) == 0 && strstr(line, "SIZE")) {
            text_word(&line);
            level = row_level(text_word(&line));
            object = 0;
        } else if (level != NONE) {
            name_row(file, level, object++, line);
        } else if (*line != '#') {
            return FAIL(error, "line %u: a label stands before any LEVEL NAME SIZE N", text->line);
        }
    }
    return true;
}

/* A companion that is absent is no failure. */
static bool read_companion(struct prv_file *file, const char *ending,
                           bool (*parse)(struct prv_file *, struct text *, struct error *),
                           struct error *error)
{
    char path[PATH_MAX];
    struct text text;
    if (!prv_file_companion(file->trace->path, ending, path) || !probe_is_file(path))
        return true;
    if (!text_load(&text, path, MOST_COMPANION_BYTES, error))
        return false;
    bool fine = parse(file, &text, error);
    text_free(&text);
    return fine ||
           FAIL_BECAUSE(error, "cannot read %s (mend it, or move it away to do without)", path);
}

bool prv_file_open(struct prv_file *file, const char *path, struct error *error)
{
    struct stat status;
    *file = (struct prv_file){.trace = trace_new(path)};
    if (stat(path, &status) == 0)
        file->trace->stored_bytes = (uint64_t)status.st_size;
    if (!lines_open(&file->lines, path, error))
        return FAIL_BECAUSE(error, "cannot read %s", path);
    if (!parse_header(file, error))
        return FAIL_BECAUSE(error, "cannot read %s: line %llu", path,
                            (unsigned long long)file->lines.number);
    return read_companion(file, ".pcf", parse_labels, error) &&
           read_companion(file, ".row", parse_rows, error);
}

void prv_file_close(struct prv_file *file)
{
    map_free(&file->ended);
    prv_heading_free(&file->heading);
    trace_close(file->trace);
    map_free(&file->comms);
    lines_close(&file->lines);
}
