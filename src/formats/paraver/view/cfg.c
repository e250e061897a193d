/* The blocks of a .cfg, and the lines of a table. */
#include "formats/paraver/view/cfg.h"

#include <ctype.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

const char *const prv_total_names[TOTAL_KINDS] = {"Total",   "Average", "Maximum",
                                                  "Minimum", "StDev",   "Avg/Max"};

bool cfg_take_number(char **rest, double *number)
{
    char *start = *rest;
    *number = strtod(start, rest);
    bool has_decimal_comma = **rest == ',' && isdigit((uint8_t)(*rest)[1]);
    return *rest > start && !isnan(*number) && !has_decimal_comma &&
           (!**rest || strchr(" \t,}", **rest));
}

bool cfg_take_flag(char *rest, bool *flag)
{
    *flag = strcasecmp(rest, "true") == 0;
    return *flag || strcasecmp(rest, "false") == 0;
}

bool cfg_take_window(char **rest, uint32_t *window)
{
    double number = 0;
    bool fine = cfg_take_number(rest, &number) && number >= 1 && number <= MOST_WINDOWS;
    *window = fine ? (uint32_t)number - 1 : NONE;
    return fine;
}

enum key_type {
    KEY_FLAG,
    KEY_NUMBER,
    KEY_WINDOW
};

#define KEY(name, type, member)                                                                   \
    {                                                                                             \
        name, type, offsetof(struct table_settings, member)                                       \
    }

static const struct {
    const char *name;
    enum key_type type;
    size_t offset;
} table_keys[] = {
    KEY("ControlWindow:", KEY_WINDOW, columns.window),
    KEY("DataWindow:", KEY_WINDOW, data),
    KEY("Minimum:", KEY_NUMBER, columns.least),
    KEY("Maximum:", KEY_NUMBER, columns.most),
    KEY("Delta:", KEY_NUMBER, columns.delta),
    KEY("NumColumns:", KEY_NUMBER, column_count),
    KEY("UseFixedDelta:", KEY_FLAG, keeps_delta),
    KEY("ComputeYScale:", KEY_FLAG, scales),
    KEY("ComputeYScaleZero:", KEY_FLAG, scales_from_zero),
    KEY("HideCols:", KEY_FLAG, hides_empty),
    KEY("ShortHeaderLabels:", KEY_FLAG, has_short_labels),
    KEY("SortCols:", KEY_FLAG, sorts),
    KEY("SortReverse:", KEY_FLAG, sorts_in_reverse),
    KEY("3D_ControlWindow:", KEY_WINDOW, planes.window),
    KEY("3D_Minimum:", KEY_NUMBER, planes.least),
    KEY("3D_Delta:", KEY_NUMBER, planes.delta),
    KEY("3D_FixedValue:", KEY_NUMBER, plane),
};

static bool parse_table_line(struct prv_view *view, const char *key, char *rest, unsigned line)
{
    struct table_settings *table = &view->table;
    if (strcmp(key, "Statistic:") == 0)
        table->statistic_use =
            (struct use){.name = arena_string(&view->arena, rest), .line = line};
    if (strcmp(key, "HorizVert:") == 0)
        table->is_vertical = strcmp(rest, "Vertical") == 0;
    if (strcmp(key, "SortCriteria:") == 0) {
        table->criterion = 0;
        while (table->criterion < TOTAL_KINDS &&
               strcasecmp(rest, prv_total_names[table->criterion]) != 0)
            table->criterion++;
    }
    table->has_plane |= strcmp(key, "3D_FixedValue:") == 0;
    for (size_t i = 0; i < COUNT_OF(table_keys); i++) {
        void *value = (char *)table + table_keys[i].offset;
        if (strcmp(key, table_keys[i].name) == 0)
            return table_keys[i].type == KEY_FLAG     ? cfg_take_flag(rest, value)
                   : table_keys[i].type == KEY_NUMBER ? cfg_take_number(&rest, value)
                                                      : cfg_take_window(&rest, value);
    }
    return true;
}

static bool open_block(struct prv_view *view, const char *heading, unsigned line,
                       struct error *error)
{
    if (strstr(heading, "DISPLAYING")) {
        if (view->windows.count == MOST_WINDOWS)
            return FAIL(error, "a view has at most %d timelines", MOST_WINDOWS);
        ARRAY_PUSH(view->windows, (struct window){.name = "",
                                                  .line = line,
                                                  .logical = true,
                                                  .parts = {NONE, NONE},
                                                  .factors = {1, 1},
                                                  .zoom_end = 1});
    } else if (strstr(heading, "ANALYZER2D")) {
        view->has_table = true;
        view->table = (struct table_settings){.line = line,
                                              .columns = {NONE, 0, 1, 1},
                                              .planes = {NONE, 0, 1, 1},
                                              .data = NONE,
                                              .scales = true,
                                              .has_short_labels = true,
                                              .criterion = TOTAL_AVERAGE};
    }
    return true;
}

static bool parse_line(struct prv_view *view, char *line, unsigned number, struct error *error)
{
    if (*line == '<')
        return open_block(view, line, number, error);
    const char *key = text_word(&line);
    char *rest = text_trim(line);
    bool fine = true;
    if (view->windows.count && text_starts_with(key, "window_"))
        fine = cfg_window_line(view, key + strlen("window_"), rest, number);
    else if (view->has_table && text_starts_with(key, "Analyzer2D."))
        fine = parse_table_line(view, key + strlen("Analyzer2D."), rest, number);
    return fine ||
           FAIL(error, "what follows %.60s is malformed or cut short, or has a decimal comma",
                key);
}

/* Tabs and runs of blanks count as one blank, outside of quotes. */
static void join_blanks(char *line)
{
    char *to = line;
    bool quoted = false;
    for (const char *at = line; *at; at++) {
        quoted ^= *at == '"';
        bool is_blank = !quoted && (*at == ' ' || *at == '\t');
        if (!is_blank || to[-1] != ' ')
            *to++ = (char)(is_blank ? ' ' : *at);
    }
    *to = 0;
}

static bool parse_lines(struct prv_view *view, struct text *text, struct error *error)
{
    static const char count_key[] = "ConfigFile.NumWindows:";
    unsigned long announced = 0;
    bool in_description = false;
    for (char *line; (line = text_line(text));) {
        line = text_trim(line);
        join_blanks(line);
        if (text_starts_with(line, "ConfigFile.BeginDescription"))
            in_description = true;
        else if (text_starts_with(line, "ConfigFile.EndDescription"))
            in_description = false;
        else if (!in_description && text_starts_with(line, count_key))
            announced = strtoul(line + strlen(count_key), NULL, 10);
        else if (*line && *line != '#' && !in_description &&
                 !parse_line(view, line, text->line, error))
            return FAIL_BECAUSE(error, "line %u", text->line);
    }
    if (view->windows.count < announced)
        return FAIL(error,
                    "line %u: it ends after %zu of its %lu timelines, so it was cut short; copy "
                    "it again, or correct ConfigFile.NumWindows",
                    text->line, view->windows.count, announced);
    return view->windows.count ||
           FAIL(error, "it has no line '< NEW DISPLAYING WINDOW >', so it is no Paraver view");
}

static struct prv_view *parse(struct text *text, struct error *error)
{
    struct prv_view *view = NEW(struct prv_view, 1);
    bool fine = parse_lines(view, text, error) && cfg_resolve(view, error);
    text_free(text);
    if (!fine)
        prv_view_free(view);
    return fine ? view : NULL;
}

struct prv_view *prv_view_parse(const void *bytes, size_t size, struct error *error)
{
    struct text text;
    if (size > PRV_MOST_VIEW_BYTES) {
        error_set(error, "a view has at most %s", units_size(PRV_MOST_VIEW_BYTES).text);
        return NULL;
    }
    return text_copy(&text, bytes, size, error) ? parse(&text, error) : NULL;
}

struct prv_view *prv_view_load(const char *path, struct error *error)
{
    struct text text;
    if (!text_load(&text, path, PRV_MOST_VIEW_BYTES, error))
        return NULL;
    struct prv_view *view = parse(&text, error);
    if (!view)
        error_prefix(error, "cannot use the view %s", path);
    return view;
}

void prv_view_free(struct prv_view *view)
{
    if (!view)
        return;
    for (size_t i = 0; i < view->windows.count; i++)
        free(view->windows.items[i].settings.items);
    free(view->windows.items);
    arena_free(&view->arena);
    free(view);
}
