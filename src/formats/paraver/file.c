#include "formats/paraver/file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "formats/paraver/extrae.h"
#include "formats/paraver/pcf.h"
#include "formats/paraver/rows.h"
#include "formats/probe.h"

enum {
    MOST_COMPANION_BYTES = 1 << 30,
    PROBED_BYTES = 4096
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
    return text_starts_with(header, "#Paraver") && !text_starts_with(header, "#ParaverCFG");
}

bool prv_file_companion(const char *path, const char *ending, char companion[PATH_MAX])
{
    size_t length = strlen(path) - (text_ends_with(path, ".gz") ? 3 : 0);
    if (length >= 4 && text_starts_with(path + length - 4, ".prv"))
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
    bool fine = pcf_parse(&file->heading.labels, text, error);
    file->is_ours = labels_of_type(&file->heading.labels, TYPE_REGION_KIND) != NULL;
    return fine;
}

static bool parse_rows(struct prv_file *file, struct text *text, struct error *error)
{
    return rows_parse(&file->heading, file->trace, text, error);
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
        return FAIL_BECAUSE(error, "cannot read %s: line %" PRIu64, path, file->lines.number);
    return read_companion(file, ".pcf", parse_labels, error) &&
           read_companion(file, ".row", parse_rows, error);
}

void prv_file_close(struct prv_file *file)
{
    map_free(&file->ended);
    free(file->latest_comms);
    prv_heading_free(&file->heading);
    trace_close(file->trace);
    map_free(&file->comms);
    lines_close(&file->lines);
}
