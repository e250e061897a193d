/* No topology: LogGP's parameters by packet size, from a table as Netgauge writes it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "replay/network/topology/flat.h"

enum {
    COLUMN_SIZE = 0,
    COLUMN_L = 5,
    COLUMN_GAP = 8,
    COLUMN_GAP_PER_BYTE = 9,
    COLUMNS = 11,
    MAX_ROWS = 4096
};

#define PS_PER_US 1e6

/* Times are picoseconds. A fit may give a negative gap. */
struct row {
    double size; /* the row is for smaller packets */
    double latency;
    double gap;
    double gap_per_byte;
};

struct table {
    uint32_t count;
    struct row rows[MAX_ROWS];
};

static bool add_row(struct table *table, char *line, struct error *error)
{
    double cells[COLUMNS];
    int count = 0;
    line[strcspn(line, "#")] = 0;
    for (char *word; (word = text_word(&line)); count++) {
        char *end;
        cells[MIN(count, COLUMNS - 1)] = strtod(word, &end);
        if (*end)
            return FAIL(error, "'%s' is not a number", word);
    }
    if (!count)
        return true;
    if (count != COLUMNS)
        return FAIL(error, "a row of Netgauge's table has %d columns, not %d", COLUMNS, count);
    struct row row = {cells[COLUMN_SIZE], cells[COLUMN_L] * PS_PER_US,
                      cells[COLUMN_GAP] * PS_PER_US, cells[COLUMN_GAP_PER_BYTE] * PS_PER_US};
    /* The first row has no fit yet. The next one then serves its sizes too. */
    if (!isfinite(row.latency + row.gap + row.gap_per_byte))
        return true;
    if (row.latency < 0)
        return FAIL(error, "the latency is negative");
    if (!(row.size >= (table->count ? table->rows[table->count - 1].size : 0)))
        return FAIL(error, "the sizes must rise from row to row");
    if (table->count == MAX_ROWS)
        return FAIL(error, "a table may have at most %d rows", MAX_ROWS);
    table->rows[table->count++] = row;
    return true;
}

static bool read_table(struct table *table, const char *path, struct error *error)
{
    struct text text;
    if (!text_load(&text, path, CONFIG_MAX_BYTES, error))
        return false;
    bool fine = true;
    for (char *line; fine && (line = text_line(&text));)
        fine = add_row(table, line, error) || FAIL_BECAUSE(error, "%s:%u", path, text.line);
    text_free(&text);
    return fine && (table->count || FAIL(error, "%s has no row with L, g and G", path));
}

static bool read_keys(struct hardware *hardware, struct settings *settings, struct block *block)
{
    struct table *table = hardware->shape = ARENA_NEW(&hardware->arena, struct table, 1);
    char path[PATH_MAX];
    if (!settings_path(settings, "net_config_file", path))
        return false;
    if (!read_table(table, path, settings->error))
        return settings_blame(settings, "net_config_file");
    hardware->min_latency = TIME_LIMIT;
    for (uint32_t i = 0; i < table->count; i++)
        hardware->min_latency = MIN(hardware->min_latency, time_of(table->rows[i].latency));
    return flat_count_nodes(hardware, settings, "modelnet_loggp", block);
}

static struct flat_cost cost(const struct hardware *hardware, uint64_t bytes)
{
    const struct table *table = hardware->shape;
    const struct row *row = table->rows;
    while (row + 1 < table->rows + table->count && row->size <= (double)bytes)
        row++;
    double transfer = fmax(0, row->gap_per_byte * (double)(bytes ? bytes - 1 : 0));
    picoseconds busy = time_of(fmax(0, row->gap + transfer));
    return (struct flat_cost){busy, time_of(row->latency), time_of(transfer), busy};
}

const struct topology topology_loggp = {
    .name = "loggp", .shape_keys = "", .chunk_size = 512, .read = read_keys, .cost = cost};
