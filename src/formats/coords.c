#include "formats/coords.h"

#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "formats/coords_rows.h"

#define EXPECTED "a row is a rank, a rank.thread or a host, and then its coordinates"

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
    struct sheet sheet;
    bool sized;
    ARRAY(struct entry) entries;
    struct dictionary listed;    /* the entry of each host in the table */
    struct dictionary shortened; /* the same, without their domains */
    struct map numbered;         /* the entry of each rank and thread */
};

static enum subject subject_of(struct table *table, const char *key)
{
    const char *digits = key + (*key == '-');
    const char *dot = digits + strspn(digits, DIGITS);
    bool is_thread = dot > digits && *dot == '.' && dot[1] && !dot[1 + strspn(dot + 1, DIGITS)];
    if (dot == digits || (*dot && !is_thread))
        return OF_HOST;
    if (strtoull(key, NULL, 10) >= table->trace->ranks.count && sheet_is_host(&table->sheet, key))
        return OF_HOST;
    return is_thread ? OF_THREAD : OF_RANK;
}

/* Whether a row is data, perhaps with a mistake, rather than a title or the headings. */
static bool is_data(struct table *table, const struct row *row, const struct row *next)
{
    bool of_run = subject_of(table, row->key) != OF_HOST || sheet_is_host(&table->sheet, row->key);
    if (row_is_numbers(row))
        return of_run || !next ||
               (row_is_numbers(next) && next->count == row->count &&
                subject_of(table, next->key) == OF_HOST);
    if (!row->count && strtoull(row->key, NULL, 10) >= table->trace->ranks.count)
        return false;
    bool has_number = !row->count && next && row_is_numbers(next);
    for (uint32_t i = 0; i < row->count; i++)
        has_number |= !row->cells[i][strspn(row->cells[i], DIGITS "-.")];
    return of_run && has_number && (!row->count || !next || row->count <= next->count);
}

static size_t find_first_row(struct table *table)
{
    const struct row *rows = table->sheet.rows.items;
    size_t count = table->sheet.rows.count;
    size_t first = 0;
    while (first < count &&
           !is_data(table, &rows[first], first + 1 < count ? &rows[first + 1] : NULL))
        first++;
    return first;
}

static bool has_right_length(const struct table *table, const struct row *row, struct error *error)
{
    uint32_t needed = table->coords->dimension_count;
    const char *plural = row->count == 1 ? "" : "s";
    if (row->count > MOST_DIMENSIONS)
        return FAIL(error, "'%.60s' has more than %d coordinates, which is the limit; " EXPECTED,
                    row->key, MOST_DIMENSIONS);
    if (!row->count)
        return FAIL(error, "'%.60s' has no coordinates; " EXPECTED, row->key);
    if (row->count == needed)
        return true;
    if (table->sized)
        return FAIL(error, "'%.60s' has %u coordinate%s, and the grid needs %u; " EXPECTED,
                    row->key, row->count, plural, needed);
    return FAIL(error, "'%.60s' has %u coordinate%s, and line %u has %u; " EXPECTED, row->key,
                row->count, plural, table->entries.items->line, needed);
}

static const int32_t *read_point(struct table *table, const struct row *row, struct error *error)
{
    struct coords *coords = table->coords;
    if (!has_right_length(table, row, error))
        return NULL;
    int32_t *point = ARENA_NEW(table->arena, int32_t, row->count);
    for (uint32_t i = 0; i < row->count; i++) {
        long long size = table->sized ? coords->dimensions[i].size : INT32_MAX;
        long long value;
        if (!cell_parse(row->cells[i], &value)) {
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
    size_t length = host_short_length(name);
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
        const char *name = sheet_lower(&table->sheet, row->key);
        *earlier = find_host(table, name);
        *dictionary_at(&table->listed, name, strlen(name)) = (uint32_t)table->entries.count;
        *dictionary_at(&table->shortened, name, host_short_length(name)) =
            (uint32_t)table->entries.count;
        table->coords->other_hosts |= !sheet_is_host(&table->sheet, name);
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
        if (entry == NONE && location->kind == LOCATION_THREAD)
            entry = find_host(table, sheet_lower(&table->sheet, trace->nodes.items[node].name));
        if (entry < table->entries.count)
            places[table->coords->place_count++] =
                (struct grid_place){id, table->entries.items[entry].point};
    }
    table->coords->places = places;
    return table->coords->place_count ||
           FAIL(error, "it names no host of the run, such as '%.100s'",
                trace->nodes.count ? trace->nodes.items->name : "");
}

/* Among ranks, a name is a mistake such as "n/a", unless some row shows that hosts are listed. */
static bool check_names(struct table *table, const struct row *row, struct error *error)
{
    if (!table->numbered.count || !table->coords->other_hosts ||
        table->numbered.count + table->coords->other_hosts < table->entries.count)
        return true;
    while (subject_of(table, row->key) != OF_HOST)
        row++;
    return FAIL(error, "line %u: '%.60s' is neither a rank nor a host of the run; " EXPECTED,
                row->line, row->key);
}

static bool take_rows(struct table *table, struct error *error)
{
    struct coords *coords = table->coords;
    size_t first = find_first_row(table);
    if (first >= table->sheet.rows.count)
        return FAIL(error, "it has no row of coordinates; " EXPECTED);
    const struct row *rows = table->sheet.rows.items;
    if (!table->sized)
        coords->dimension_count = MIN(rows[first].count, MOST_DIMENSIONS);
    bool headed =
        first && rows[first - 1].is_heading && rows[first - 1].count == coords->dimension_count;
    for (uint32_t i = 0; headed && i < coords->dimension_count; i++)
        if (!coords->dimensions[i].name)
            coords->dimensions[i].name = arena_string(table->arena, rows[first - 1].cells[i]);
    for (size_t i = first; i < table->sheet.rows.count; i++)
        if (!take_row(table, &rows[i], error))
            return FAIL_BECAUSE(error, "line %u", rows[i].line);
    return check_names(table, &rows[first], error) && place_locations(table, error);
}

/* Before any memory is taken for the rows. */
static bool is_too_long(const char *text)
{
    size_t lines = 0;
    for (; *text && lines <= COORDS_MOST_LINES; text++)
        lines +=
            *text != '\n' && *text != '\r' && (!text[1] || text[1] == '\n' || text[1] == '\r');
    return lines > COORDS_MOST_LINES;
}

bool coords_parse(struct coords *coords, struct text *text, const struct trace *definitions,
                  struct arena *arena, struct error *error)
{
    if (is_too_long(text->rest))
        return FAIL(error,
                    "it has more than %s lines, which is the limit; list hosts or ranks rather "
                    "than threads",
                    units_count(COORDS_MOST_LINES).text);
    struct table table = {.coords = coords,
                          .trace = definitions,
                          .arena = arena,
                          .sized = coords->dimension_count > 0};
    sheet_read(&table.sheet, text, definitions);
    bool fine = take_rows(&table, error);
    free(table.entries.items);
    dictionary_free(&table.listed);
    dictionary_free(&table.shortened);
    map_free(&table.numbered);
    sheet_free(&table.sheet);
    return fine;
}
