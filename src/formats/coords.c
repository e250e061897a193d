#include "formats/coords.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define SEPARATORS ",; \t()[]"
#define EXPECTED "a row is a rank, a rank.thread or a host, and then its coordinates"

/* A line that is not empty and no comment. */
struct row {
    unsigned line;
    uint32_t count; /* of cells after the key */
    const char *key;
    const char **cells;
};

/* The more specific wins. */
enum subject {
    OF_HOST,
    OF_RANK,
    OF_THREAD
};

struct entry {
    unsigned line;
    const int32_t *point;
};

struct table {
    struct coords *coords;
    const struct trace *trace;
    struct arena *arena;
    struct arena scratch;
    bool sized;
    ARRAY(struct row) rows;
    ARRAY(struct entry) entries;
    struct dictionary hosts;     /* the run's, in lower case and without their domains */
    struct dictionary listed;    /* the entry of each host in the table */
    struct dictionary shortened; /* the same, without their domains */
    struct map numbered;         /* the entry of each rank and thread */
};

static const char *lower(struct table *table, const char *name)
{
    char *copy = arena_string(&table->scratch, name);
    for (char *at = copy; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return copy;
}

/* The length of a name without its domain. An address has none. */
static size_t short_length(const char *name)
{
    return name[strspn(name, DIGITS ".")] ? strcspn(name, ".") : strlen(name);
}

static bool is_host(struct table *table, const char *key)
{
    const char *name = lower(table, key);
    return dictionary_get(&table->hosts, name, short_length(name)) != NONE;
}

/* Splits off a host's name that has blanks and no quotes, or gives NULL. */
static char *spaced_host(struct table *table, char **rest)
{
    char *cell = *rest + strspn(*rest, " ");
    size_t length = strcspn(cell, ",;\t");
    if (!cell[length] || !memchr(cell, ' ', length) || memchr(cell, '.', length) ||
        !is_host(table, text_trim(arena_copy(&table->scratch, cell, length))))
        return NULL;
    cell[length] = 0;
    *rest = cell + length + 1;
    return text_trim(cell);
}

/* Splits the next cell off, or gives NULL. An empty one between two commas counts. */
static char *next_cell(char **rest)
{
    char *cell = *rest + strspn(*rest, " \t()[]");
    if (!*cell)
        return NULL;
    char *quote = *cell == '"' || *cell == '\'' ? strchr(cell + 1, *cell) : NULL;
    char *end = quote ? quote : cell + strcspn(cell, SEPARATORS);
    char *after = end + (quote != NULL);
    after += strspn(after, " \t()[]");
    *rest = after + (*after == ',' || *after == ';');
    *end = 0;
    return quote ? text_trim(cell + 1) : cell;
}

static void split(struct table *table, char *line, unsigned number)
{
    const char *cells[MOST_DIMENSIONS + 2] = {spaced_host(table, &line)};
    uint32_t count = cells[0] != NULL;
    for (const char *cell; count < COUNT_OF(cells) && (cell = next_cell(&line));)
        if (count || *cell)
            cells[count++] = cell;
    while (count && !cells[count - 1][0])
        count--;
    if (!count || cells[0][0] == '#')
        return;
    const char **kept = ARENA_NEW(&table->scratch, const char *, count);
    memcpy(kept, cells, count * sizeof *cells);
    ARRAY_PUSH(table->rows, (struct row){number, count - 1, kept[0], kept + 1});
}

/* Spreadsheets may write 3 as 3.0. */
static bool parse_coordinate(const char *cell, long long *value)
{
    char *end;
    *value = strtoll(cell, &end, 10);
    return end > cell && (!*end || (*end == '.' && !end[1 + strspn(end + 1, "0")]));
}

static bool is_numbers(const struct row *row)
{
    long long value;
    for (uint32_t i = 0; i < row->count; i++)
        if (!parse_coordinate(row->cells[i], &value))
            return false;
    return row->count > 0;
}

static enum subject subject_of(struct table *table, const char *key)
{
    const char *digits = key + (*key == '-');
    const char *dot = digits + strspn(digits, DIGITS);
    bool is_thread = dot > digits && *dot == '.' && dot[1] && !dot[1 + strspn(dot + 1, DIGITS)];
    if (dot == digits || (*dot && !is_thread))
        return OF_HOST;
    if (strtoull(key, NULL, 10) >= table->trace->ranks.count && is_host(table, key))
        return OF_HOST;
    return is_thread ? OF_THREAD : OF_RANK;
}

/* Whether a row is data, perhaps with a mistake, rather than a title or the headings. */
static bool is_data(struct table *table, const struct row *row, const struct row *next)
{
    bool of_run = subject_of(table, row->key) != OF_HOST || is_host(table, row->key);
    if (is_numbers(row))
        return of_run || !next || (is_numbers(next) && next->count == row->count);
    bool has_number = !row->count && next && is_numbers(next);
    for (uint32_t i = 0; i < row->count; i++)
        has_number |= !row->cells[i][strspn(row->cells[i], DIGITS "-.")];
    return of_run && has_number && (!row->count || !next || row->count <= next->count);
}

static size_t find_first_row(struct table *table)
{
    const struct row *rows = table->rows.items;
    size_t count = table->rows.count;
    size_t first = 0;
    while (first < count &&
           !is_data(table, &rows[first], first + 1 < count ? &rows[first + 1] : NULL))
        first++;
    return first;
}

static const int32_t *read_point(struct table *table, const struct row *row, struct error *error)
{
    struct coords *coords = table->coords;
    if (row->count != coords->dimension_count) {
        error_set(error, "'%.60s' has %u coordinate%s, and %s %u; " EXPECTED, row->key, row->count,
                  row->count == 1 ? "" : "s",
                  table->sized ? "the grid needs" : "the first row has", coords->dimension_count);
        return NULL;
    }
    int32_t *point = ARENA_NEW(table->arena, int32_t, row->count);
    for (uint32_t i = 0; i < row->count; i++) {
        long long size = table->sized ? coords->dimensions[i].size : INT32_MAX;
        long long value;
        if (!parse_coordinate(row->cells[i], &value)) {
            error_set(error, "'%.60s' is not a whole number; " EXPECTED, row->cells[i]);
            return NULL;
        }
        if (value < 0 || value >= size) {
            error_set(error, "coordinate %.30s is out of range: dimension %u runs from 0 to %lld",
                      row->cells[i], i + 1, size - 1);
            return NULL;
        }
        point[i] = (int32_t)value;
        coords->dimensions[i].size = MAX(coords->dimensions[i].size, (uint32_t)value + 1);
    }
    return point;
}

static uint64_t number_key(enum subject subject, uint32_t id)
{
    return (uint64_t)subject << 32 | id;
}

/* A host's entry, by its whole name. Where either side lacks the domain, the rest must do. */
static uint32_t find_host(const struct table *table, const char *name)
{
    uint32_t entry = dictionary_get(&table->listed, name, strlen(name));
    size_t length = short_length(name);
    return entry != NONE
               ? entry
               : dictionary_get(name[length] ? &table->listed : &table->shortened, name, length);
}

/* Files the next entry under the row's subject, and finds an earlier one of that, or NONE. */
static bool file_entry(struct table *table, const struct row *row, uint32_t *earlier,
                       struct error *error)
{
    const struct trace *trace = table->trace;
    enum subject subject = subject_of(table, row->key);
    if (subject == OF_HOST) {
        const char *name = lower(table, row->key);
        *earlier = find_host(table, name);
        *dictionary_at(&table->listed, name, strlen(name)) = (uint32_t)table->entries.count;
        *dictionary_at(&table->shortened, name, short_length(name)) =
            (uint32_t)table->entries.count;
        table->coords->other_hosts += !is_host(table, name);
        return true;
    }
    char *dot;
    unsigned long long id = strtoull(row->key, &dot, 10);
    if (id >= trace->ranks.count)
        return FAIL(error, "there is no rank %.30s; the run has ranks 0 to %zu", row->key,
                    trace->ranks.count - 1);
    if (subject == OF_THREAD) {
        const struct rank *rank = &trace->ranks.items[id];
        unsigned long long thread = strtoull(dot + 1, NULL, 10);
        if (thread >= rank->location_count)
            return FAIL(error, "there is no thread %.30s; rank %llu has threads 0 to %u", row->key,
                        id, rank->location_count - 1);
        id = rank->first_location + thread;
    }
    *earlier = map_get(&table->numbered, number_key(subject, (uint32_t)id));
    map_put(&table->numbered, number_key(subject, (uint32_t)id), (uint32_t)table->entries.count);
    return true;
}

static bool take_row(struct table *table, const struct row *row, struct error *error)
{
    static const char *const subjects[] = {"host", "rank", "thread"};
    uint32_t earlier;
    const int32_t *point = read_point(table, row, error);
    if (!point || !file_entry(table, row, &earlier, error))
        return false;
    if (earlier < table->entries.count)
        return FAIL(error, "%s %.100s is listed twice, first on line %u; keep one of the two rows",
                    subjects[subject_of(table, row->key)], row->key,
                    table->entries.items[earlier].line);
    ARRAY_PUSH(table->entries, (struct entry){row->line, point});
    return true;
}

static bool place_locations(struct table *table, struct error *error)
{
    const struct trace *trace = table->trace;
    struct grid_place *places = ARENA_NEW(table->arena, struct grid_place, trace->locations.count);
    for (uint32_t id = 0; id < trace->locations.count; id++) {
        const struct location *location = &trace->locations.items[id];
        uint32_t node = trace->ranks.items[location->rank].node;
        uint32_t entry = map_get(&table->numbered, number_key(OF_THREAD, id));
        if (entry == NONE && location->kind == LOCATION_THREAD)
            entry = map_get(&table->numbered, number_key(OF_RANK, location->rank));
        if (entry == NONE && location->kind == LOCATION_THREAD && node < trace->nodes.count)
            entry = find_host(table, lower(table, trace->nodes.items[node].name));
        if (entry < table->entries.count)
            places[table->coords->place_count++] =
                (struct grid_place){id, table->entries.items[entry].point};
    }
    table->coords->places = places;
    return table->coords->place_count ||
           FAIL(error, "it names no host of the run, such as '%.100s'",
                trace->nodes.count ? trace->nodes.items->name : "");
}

/* Takes a cell out of a row and those after it, and perhaps makes it their key. */
static void take_column(struct table *table, struct row *row, uint32_t column, bool as_key)
{
    for (; row < table->rows.items + table->rows.count; row++) {
        if (column >= row->count)
            continue;
        const char *cell = row->cells[column];
        if (as_key) {
            memmove(row->cells + 1, row->cells, column * sizeof *row->cells);
            row->cells[0] = row->key;
            row->key = cell;
        } else {
            memmove(row->cells + column, row->cells + column + 1,
                    (--row->count - column) * sizeof *row->cells);
        }
    }
}

/* Headings may put the rank or host in another column, or give a rank's host beside it. */
static void follow_headings(struct table *table)
{
    for (size_t i = 0; i + 1 < table->rows.count && !is_numbers(&table->rows.items[i]); i++) {
        struct row *row = &table->rows.items[i];
        bool has_number = false;
        for (uint32_t column = 0; column < row[1].count; column++)
            has_number |= isdigit((unsigned char)row[1].cells[column][0]) != 0;
        if (row[1].count != row->count || (!has_number && !isdigit((unsigned char)row[1].key[0])))
            continue;
        for (uint32_t column = 0; column < row->count; column++)
            if (strcasecmp(row->cells[column], "rank") == 0 ||
                (strncasecmp(row->cells[column], "host", 4) == 0 &&
                 strcasecmp(row->key, "rank") != 0))
                take_column(table, row, column, true);
        for (uint32_t column = row->count; column-- > 0;)
            if (is_host(table, row[1].cells[column]) &&
                !isdigit((unsigned char)row[1].cells[column][0]))
                take_column(table, row, column, false);
        return;
    }
}

static bool take_rows(struct table *table, struct error *error)
{
    struct coords *coords = table->coords;
    follow_headings(table);
    size_t first = find_first_row(table);
    if (first >= table->rows.count)
        return FAIL(error, "it has no row of coordinates; " EXPECTED);
    const struct row *rows = table->rows.items;
    if (!table->sized)
        coords->dimension_count = MIN(rows[first].count, MOST_DIMENSIONS);
    bool headed = first && rows[first - 1].count == coords->dimension_count;
    for (uint32_t i = 0; headed && i < coords->dimension_count; i++)
        if (!coords->dimensions[i].name)
            coords->dimensions[i].name = arena_string(table->arena, rows[first - 1].cells[i]);
    for (size_t i = first; i < table->rows.count; i++)
        if (!take_row(table, &rows[i], error))
            return FAIL_BECAUSE(error, "line %u", rows[i].line);
    return place_locations(table, error);
}

bool coords_parse(struct coords *coords, struct text *text, const struct trace *definitions,
                  struct arena *arena, struct error *error)
{
    struct table table = {.coords = coords,
                          .trace = definitions,
                          .arena = arena,
                          .sized = coords->dimension_count > 0};
    for (size_t node = 0; node < definitions->nodes.count; node++) {
        const char *name = lower(&table, definitions->nodes.items[node].name);
        *dictionary_at(&table.hosts, name, short_length(name)) = 0;
    }
    for (char *line; (line = text_line(text));)
        split(&table, line, text->line);
    bool fine = take_rows(&table, error);
    free(table.rows.items);
    free(table.entries.items);
    dictionary_free(&table.hosts);
    dictionary_free(&table.listed);
    dictionary_free(&table.shortened);
    map_free(&table.numbered);
    arena_free(&table.scratch);
    return fine;
}
