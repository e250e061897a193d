#include "formats/paraver/rows.h"

#include <string.h>

#include "base/affixes.h"
#include "formats/paraver/machine.h"

/* NULL for a level that is not known. */
static struct prv_rows *find_level(struct prv_heading *heading, const char *name)
{
    static const char *const names[][LEVEL_KINDS] = {{"THREAD", "TASK", "APPL", "WORKLOAD"},
                                                     {"", "CPU", "NODE", "SYSTEM"}};
    for (unsigned level = 0; name && level < LEVEL_KINDS; level++) {
        if (strcmp(name, names[0][level]) == 0)
            return &heading->rows[level];
        if (strcmp(name, names[1][level]) == 0)
            return &heading->machine.rows[level];
    }
    return NULL;
}

static bool is_default_thread_label(const char *label)
{
    size_t length = strlen("THREAD");
    return strncmp(label, "THREAD", length) == 0 && strspn(label + length, " \t") > 0;
}

static void add_label(struct prv_heading *heading, struct trace *trace, struct prv_rows *rows,
                      const char *label)
{
    size_t object = rows->count;
    ARRAY_PUSH(*rows, labels_clean(&heading->labels.arena, label));
    if (rows == &heading->machine.rows[LEVEL_NODE] && object < trace->nodes.count)
        trace->nodes.items[object].name = labels_restore(&trace->arena, label);
    if (rows == &heading->rows[LEVEL_THREAD] && object < trace->locations.count &&
        !is_default_thread_label(label))
        trace->locations.items[object].name = labels_restore(&trace->arena, label);
}

bool rows_parse(struct prv_heading *heading, struct trace *trace, struct text *text,
                struct error *error)
{
    bool has_level = false;
    struct prv_rows *rows = NULL;
    for (char *line; (line = text_line(text));) {
        line = text_trim(line);
        if (!*line)
            continue;
        if (text_starts_with(line, "LEVEL") && strstr(line, "SIZE")) {
            text_word(&line);
            rows = find_level(heading, text_word(&line));
            has_level = true;
        } else if (rows) {
            add_label(heading, trace, rows, line);
        } else if (!has_level && *line != '#') {
            return FAIL(error, "line %u: a label stands before any LEVEL NAME SIZE N", text->line);
        }
    }
    return true;
}

static void print_level(const char *name, const struct prv_rows *rows, struct buffer *out)
{
    buffer_print(out, "LEVEL %s SIZE %zu\n", name, rows->count);
    for (size_t i = 0; i < rows->count; i++)
        buffer_print(out, "%s\n", rows->items[i]);
    buffer_print(out, "\n");
}

void rows_print(const struct prv_heading *heading, struct buffer *out)
{
    uint32_t threads = prv_heading_count(heading, LEVEL_THREAD);
    print_level("CPU", &heading->machine.rows[LEVEL_CPU], out);
    print_level("NODE", &heading->machine.rows[LEVEL_NODE], out);
    buffer_print(out, "LEVEL THREAD SIZE %u\n", threads);
    for (uint32_t i = 0; i < threads; i++)
        buffer_print(out, "%s\n", prv_heading_label(heading, LEVEL_THREAD, i).text);
}
