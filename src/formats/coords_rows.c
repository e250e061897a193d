#include "formats/coords_rows.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define FIRM_SEPARATORS ",;\t"
#define SEPARATORS ",; \t()[]"

enum column {
    COLUMN_OTHER,
    COLUMN_RANK,
    COLUMN_THREAD,
    COLUMN_HOST,
    COLUMN_NODE /* a host if it holds names, else a dimension */
};

/* Headings, by their letters alone. */
static const struct {
    const char *word;
    enum column column;
} headings[] = {
    {"rank", COLUMN_RANK},       {"rankid", COLUMN_RANK},   {"mpirank", COLUMN_RANK},
    {"rankthread", COLUMN_RANK}, {"thread", COLUMN_THREAD}, {"threadid", COLUMN_THREAD},
    {"host", COLUMN_HOST},       {"hostname", COLUMN_HOST}, {"nodename", COLUMN_HOST},
    {"node", COLUMN_NODE},
};

const char *sheet_lower(struct sheet *sheet, const char *name)
{
    char *copy = arena_string(&sheet->scratch, name);
    for (char *at = copy; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return copy;
}

size_t host_short_length(const char *name)
{
    return name[strspn(name, DIGITS ".")] ? strcspn(name, ".") : strlen(name);
}

bool sheet_is_host(struct sheet *sheet, const char *name)
{
    name = sheet_lower(sheet, name);
    return dictionary_get(&sheet->hosts, name, host_short_length(name)) != NONE;
}

bool cell_parse(const char *cell, long long *value)
{
    char *end;
    *value = strtoll(cell, &end, 10);
    return end > cell && (!*end || (*end == '.' && !end[1 + strspn(end + 1, "0")]));
}

bool row_is_numbers(const struct row *row)
{
    long long value;
    for (uint32_t i = 0; i < row->count; i++)
        if (!cell_parse(row->cells[i], &value))
            return false;
    return row->count > 0;
}

/* Splits off a host's name that has blanks and no quotes, or gives NULL. */
static char *spaced_host(struct sheet *sheet, char **rest)
{
    char *cell = *rest + strspn(*rest, " ");
    size_t length = strcspn(cell, FIRM_SEPARATORS);
    if (!cell[length] || !memchr(cell, ' ', length) || memchr(cell, '.', length) ||
        !sheet_is_host(sheet, text_trim(arena_copy(&sheet->scratch, cell, length))))
        return NULL;
    cell[length] = 0;
    *rest = cell + length + 1;
    return text_trim(cell);
}

/* Whether a line has several cells between firm separators, and none begins as a number does. */
static bool is_words(const char *line)
{
    unsigned words = 0;
    for (; *(line += strspn(line, SEPARATORS "\"'")); line += strcspn(line, FIRM_SEPARATORS)) {
        if (strchr(DIGITS "+-", *line))
            return false;
        words++;
    }
    return words > 1;
}

/* Splits the next cell off, or gives NULL. An empty one between two commas counts. */
static char *next_cell(char **rest, bool keeps_blanks)
{
    const char *padding = keeps_blanks ? " \t" : " \t()[]";
    char *cell = *rest + strspn(*rest, padding);
    if (!*cell)
        return NULL;
    char *quote = *cell == '"' || *cell == '\'' ? strchr(cell + 1, *cell) : NULL;
    char *end = quote ? quote : cell + strcspn(cell, keeps_blanks ? FIRM_SEPARATORS : SEPARATORS);
    char *after = end + (quote != NULL);
    after += strspn(after, padding);
    *rest = after + (*after == ',' || *after == ';');
    *end = 0;
    return text_trim(cell + (quote != NULL));
}

/* numpy writes 3 as 3.000000000000000000e+00. */
static const char *without_exponent(struct sheet *sheet, const char *cell)
{
    const char *exponent = cell + strspn(cell, DIGITS ".");
    if (exponent == cell || tolower((unsigned char)exponent[0]) != 'e' || exponent[1] != '+')
        return cell;
    char *end;
    double value = strtod(cell, &end);
    bool whole = !*end && value <= INT32_MAX && value == (int32_t)value;
    return whole ? arena_format(&sheet->scratch, "%d", (int32_t)value) : cell;
}

static void split(struct sheet *sheet, char *line, unsigned number)
{
    line[strcspn(line, "#")] = 0;
    struct row row = {.line = number, .is_heading = is_words(line)};
    const char *cells[MOST_DIMENSIONS + 2] = {spaced_host(sheet, &line)};
    uint32_t count = cells[0] != NULL;
    for (const char *cell; count < COUNT_OF(cells) && (cell = next_cell(&line, row.is_heading));)
        if (count || *cell)
            cells[count++] = without_exponent(sheet, cell);
        else
            row.indent++;
    while (count && !cells[count - 1][0])
        count--;
    if (!count)
        return;
    const char **kept = ARENA_NEW(&sheet->scratch, const char *, count);
    memcpy(kept, cells, count * sizeof *cells);
    row.count = count - 1;
    row.key = kept[0];
    row.cells = kept + 1;
    ARRAY_PUSH(sheet->rows, row);
}

static enum column column_of(const char *heading)
{
    char word[16] = "";
    for (size_t length = 0; *heading && length + 1 < sizeof word; heading++)
        if (isalpha((unsigned char)*heading))
            word[length++] = (char)tolower((unsigned char)*heading);
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        if (strcmp(word, headings[i].word) == 0)
            return headings[i].column;
    return COLUMN_OTHER;
}

/* The first cell with such a heading, or NONE. */
static uint32_t find_column(const struct row *row, enum column column)
{
    for (uint32_t i = 0; i < row->count; i++)
        if (column_of(row->cells[i]) == column)
            return i;
    return NONE;
}

enum move {
    MOVE_OUT,
    MOVE_TO_KEY,   /* the key becomes the first cell */
    MOVE_OVER_KEY, /* the key is dropped */
    MOVE_INTO_KEY  /* as its thread */
};

/* Moves a cell of a row and of all those after it. */
static void move_column(struct sheet *sheet, struct row *row, uint32_t column, enum move move)
{
    for (; row < sheet->rows.items + sheet->rows.count; row++) {
        if (column >= row->count)
            continue;
        const char *cell = row->cells[column];
        memmove(row->cells + 1, row->cells, column * sizeof *row->cells);
        row->cells[0] = row->key;
        if (move != MOVE_TO_KEY) {
            row->cells++;
            row->count--;
        }
        if (move == MOVE_TO_KEY || move == MOVE_OVER_KEY)
            row->key = cell;
        else if (move == MOVE_INTO_KEY && *cell)
            row->key = arena_format(&sheet->scratch, "%s.%s", row->key, cell);
    }
}

static bool is_name(const char *cell)
{
    return isalpha((unsigned char)*cell);
}

/* Headings may put the rank or host in another column, or give a rank's thread or host beside it.
 */
static void follow_headings(struct sheet *sheet, struct row *row)
{
    uint32_t key = find_column(row, COLUMN_RANK);
    if (key == NONE && column_of(row->key) != COLUMN_RANK)
        key = find_column(row, COLUMN_HOST);
    uint32_t node = find_column(row, COLUMN_NODE);
    if (key == NONE && column_of(row->key) != COLUMN_RANK && node != NONE &&
        is_name(row[1].cells[node]))
        key = node;
    move_column(sheet, row, key, MOVE_TO_KEY);
    if (column_of(row->key) == COLUMN_RANK)
        move_column(sheet, row, find_column(row, COLUMN_THREAD), MOVE_INTO_KEY);
    row->is_heading |= column_of(row->key) != COLUMN_OTHER;
    for (uint32_t column = row->count; column-- > 0;)
        if (is_name(row[1].cells[column]) && sheet_is_host(sheet, row[1].cells[column]))
            move_column(sheet, row, column, MOVE_OUT);
}

static bool has_number(const struct row *row)
{
    bool found = isdigit((unsigned char)row->key[0]);
    for (uint32_t column = 0; column < row->count; column++)
        found |= isdigit((unsigned char)row->cells[column][0]) != 0;
    return found;
}

/* pandas and R number the rows, in a first column without a heading. */
static bool lacks_index_heading(const struct row *row)
{
    if (row->indent != row[1].indent + 1 || row->count + 1 != row[1].count)
        return false;
    return column_of(row->key) != COLUMN_OTHER || find_column(row, COLUMN_RANK) != NONE ||
           find_column(row, COLUMN_HOST) != NONE;
}

void sheet_read(struct sheet *sheet, struct text *text, const struct trace *definitions)
{
    *sheet = (struct sheet){0};
    for (size_t node = 0; node < definitions->nodes.count; node++) {
        const char *name = sheet_lower(sheet, definitions->nodes.items[node].name);
        *dictionary_at(&sheet->hosts, name, host_short_length(name)) = 0;
    }
    for (char *line; (line = text_line(text));)
        split(sheet, line, text->line);
    for (size_t i = 0; i + 1 < sheet->rows.count; i++) {
        struct row *row = &sheet->rows.items[i];
        if (row_is_numbers(row) && has_number(row + 1))
            return;
        if (!has_number(row + 1))
            continue;
        if (lacks_index_heading(row))
            move_column(sheet, row + 1, 0, MOVE_OVER_KEY);
        if (row[1].count == row->count) {
            follow_headings(sheet, row);
            return;
        }
    }
}

void sheet_free(struct sheet *sheet)
{
    free(sheet->rows.items);
    dictionary_free(&sheet->hosts);
    arena_free(&sheet->scratch);
}
