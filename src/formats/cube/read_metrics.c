/* Turns a report's metrics, with their N.index and N.data members, into rows of values. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/bytes.h"
#include "formats/cube/report.h"

enum {
    INDEX_ORDER_AT = 11,
    INDEX_FORM_AT = 17,
    INDEX_HEAD_BYTES = 18,
    ROW_NUMBER_BYTES = 4,
    MOST_NAMED_METRICS = 8
};

/* The largest doubles mark a minimum or maximum of no visits. Values near them would make sums
 * overflow. */
#define LARGEST_USABLE 1e200

enum encoding {
    REAL,
    SIGNED,
    UNSIGNED
};

static const struct value_type {
    const char *name;
    size_t bytes;
    enum encoding encoding;
    enum metric_combine combine;
} value_types[] = {
    {"DOUBLE", 8, REAL, COMBINE_SUM},     {"FLOAT", 8, REAL, COMBINE_SUM},
    {"MINDOUBLE", 8, REAL, COMBINE_MIN},  {"MAXDOUBLE", 8, REAL, COMBINE_MAX},
    {"INT64", 8, SIGNED, COMBINE_SUM},    {"INTEGER", 8, SIGNED, COMBINE_SUM},
    {"UINT64", 8, UNSIGNED, COMBINE_SUM}, {"UNSIGNED INTEGER", 8, UNSIGNED, COMBINE_SUM},
    {"INT32", 4, SIGNED, COMBINE_SUM},    {"INT", 4, SIGNED, COMBINE_SUM},
    {"UINT32", 4, UNSIGNED, COMBINE_SUM}, {"UNSIGNED INT", 4, UNSIGNED, COMBINE_SUM},
    {"INT16", 2, SIGNED, COMBINE_SUM},    {"SHORT INT", 2, SIGNED, COMBINE_SUM},
    {"UINT16", 2, UNSIGNED, COMBINE_SUM}, {"UNSIGNED SHORT INT", 2, UNSIGNED, COMBINE_SUM},
    {"INT8", 1, SIGNED, COMBINE_SUM},     {"UINT8", 1, UNSIGNED, COMBINE_SUM},
    {"CHAR", 1, UNSIGNED, COMBINE_SUM},
};

/* The values of one metric, as they are being read. */
struct table {
    struct report *report;
    uint32_t metric;
    const struct value_type *type;
    enum row_order order;
    const struct member *index;
    const struct member *data;
    bool big_endian;
    bool compressed;
    size_t row_count;
    uint8_t *row_numbers; /* NULL if every row is there */
    size_t row_bytes;
    uint8_t *row;
    bool not_finite;
};

static bool read_index(struct table *table, struct error *error)
{
    const struct container *container = &table->report->container;
    const char *name = table->index->name;
    uint8_t head[INDEX_HEAD_BYTES];
    if (!container_read(container, table->index, 0, head, sizeof head, error))
        return false;
    table->big_endian = cube_integer(head + INDEX_ORDER_AT, 4, true) == 1;
    if (memcmp(head, CUBE_INDEX_MAGIC, strlen(CUBE_INDEX_MAGIC)) != 0 ||
        cube_integer(head + INDEX_ORDER_AT, 4, table->big_endian) != 1 ||
        (head[INDEX_FORM_AT] != CUBE_INDEX_SPARSE && head[INDEX_FORM_AT] != CUBE_INDEX_DENSE))
        return FAIL(error, "%s, at byte %" PRIu64 ", does not begin like an index", name,
                    table->index->offset);
    size_t paths = table->row_count = table->report->profile->paths.count;
    if (head[INDEX_FORM_AT] == CUBE_INDEX_DENSE)
        return true;
    uint8_t count[ROW_NUMBER_BYTES];
    if (!container_read(container, table->index, sizeof head, count, sizeof count, error))
        return false;
    table->row_count = cube_integer(count, sizeof count, table->big_endian);
    if (table->row_count > paths)
        return FAIL(error, "%s lists %zu rows, but there are %zu call paths", name,
                    table->row_count, paths);
    table->row_numbers = memory_new(table->row_count, ROW_NUMBER_BYTES);
    return container_read(container, table->index, sizeof head + sizeof count, table->row_numbers,
                          table->row_count * ROW_NUMBER_BYTES, error);
}

static bool read_data_head(struct table *table, struct error *error)
{
    char head[sizeof CUBE_PLAIN_MAGIC - 1];
    if (!container_read(&table->report->container, table->data, 0, head, sizeof head, error))
        return false;
    table->compressed = memcmp(head, CUBE_COMPRESSED_MAGIC, sizeof head) == 0;
    return table->compressed || memcmp(head, CUBE_PLAIN_MAGIC, sizeof head) == 0 ||
           FAIL(error, "%s, at byte %" PRIu64 ", does not begin like data", table->data->name,
                table->data->offset);
}

static bool inflate_row(struct table *table, size_t row, struct error *error)
{
    const struct container *container = &table->report->container;
    const struct member *data = table->data;
    uint8_t count[sizeof(uint64_t)];
    uint8_t entry[CUBE_ROW_ENTRY_BYTES];
    uint64_t entries = strlen(CUBE_COMPRESSED_MAGIC) + sizeof count;
    if (!container_read(container, data, entries - sizeof count, count, sizeof count, error) ||
        !container_read(container, data, entries + row * sizeof entry, entry, sizeof entry, error))
        return false;
    uint64_t rows = cube_integer(count, sizeof count, table->big_endian);
    uint64_t offset = cube_integer(entry + CUBE_ROW_STREAM_AT, 8, table->big_endian);
    uint64_t length = cube_integer(entry + CUBE_ROW_LENGTH_AT, 8, table->big_endian);
    if (row >= rows || rows > data->size || offset > data->size || length > data->size)
        return FAIL(error, "%s: its table has no sound entry for row %zu", data->name, row);
    uint8_t *stream = memory_new(length, 1);
    uLongf size = table->row_bytes;
    bool read =
        container_read(container, data, entries + rows * sizeof entry + offset, stream, length,
                       error) &&
        ((uncompress(table->row, &size, stream, length) == Z_OK && size == table->row_bytes) ||
         FAIL(error, "%s: row %zu cannot be decompressed", data->name, row));
    free(stream);
    return read;
}

static double decode(struct table *table, const uint8_t *bytes)
{
    uint64_t bits = cube_integer(bytes, table->type->bytes, table->big_endian);
    if (table->type->encoding == UNSIGNED)
        return (double)bits;
    if (table->type->encoding == SIGNED) {
        uint64_t sign = (uint64_t)1 << (8 * MAX(table->type->bytes, 1) - 1);
        return (double)(int64_t)((bits ^ sign) - sign);
    }
    double value;
    memcpy(&value, &bits, sizeof value);
    bool usable = fabs(value) < LARGEST_USABLE;
    table->not_finite |= !usable && table->type->combine == COMBINE_SUM;
    return usable ? value : 0;
}

static bool read_row(struct table *table, size_t row, struct error *error)
{
    struct report *report = table->report;
    uint64_t number = table->row_numbers
                          ? cube_integer(table->row_numbers + row * ROW_NUMBER_BYTES,
                                         ROW_NUMBER_BYTES, table->big_endian)
                          : row;
    uint32_t path =
        number < report->profile->paths.count ? report->rows[table->order][number] : NONE;
    if (path == NONE)
        return FAIL(error, "%s lists row %" PRIu64 ", which is no call path", table->index->name,
                    number);
    if (table->compressed ? !inflate_row(table, row, error)
                          : !container_read(&report->container, table->data,
                                            strlen(CUBE_PLAIN_MAGIC) + row * table->row_bytes,
                                            table->row, table->row_bytes, error))
        return false;
    double *values = NULL;
    for (size_t i = 0; i < report->anchor.lists[ELEMENT_LOCATION].count; i++) {
        double value = decode(table, table->row + i * table->type->bytes);
        if (value != 0 && !values)
            values = profile_edit_row(report->profile, table->metric, path);
        if (values)
            values[report->columns[i]] = value;
    }
    return true;
}

/* Parents come first, so their children are still inclusive. */
static void make_exclusive(const struct table *table)
{
    const struct report *report = table->report;
    struct profile *profile = report->profile;
    size_t locations = profile->definitions->locations.count;
    double *below = NEW(double, locations);
    for (uint32_t path = 0; path < profile->paths.count; path++) {
        size_t children = 0;
        for (uint32_t child = report->first_child[path]; child != NONE;
             child = report->next_sibling[child]) {
            const double *row = profile_row(profile, table->metric, child);
            for (size_t i = 0; row && i < locations; i++)
                below[i] += row[i];
            children += row != NULL;
        }
        double *own = children ? profile_edit_row(profile, table->metric, path) : NULL;
        for (size_t i = 0; own && i < locations; i++) {
            double rest = own[i] - below[i];
            bool rounding = table->type->encoding == REAL &&
                            fabs(rest) <= (double)(children + 1) * DBL_EPSILON * fabs(own[i]);
            own[i] = rounding || (rest < 0 && table->type->encoding == UNSIGNED) ? 0 : rest;
            below[i] = 0;
        }
    }
    free(below);
}

/* Compressed rows can claim a thousand times the file's size. */
static bool fits_memory(const struct table *table, struct error *error)
{
    const struct profile *profile = table->report->profile;
    double memory = (double)memory_limit();
    size_t rows = table->order == ORDER_INCLUSIVE ? profile->paths.count : table->row_count;
    double bytes = (double)(profile->rows.count + rows) *
                   (double)profile->definitions->locations.count * sizeof(double);
    return bytes <= memory ||
           FAIL(error,
                "its values would take %s, and this process can have %s; cut the file "
                "with cube_cut, or open it with more memory",
                units_size((uint64_t)MIN(bytes, 1e18)).text, units_size((uint64_t)memory).text);
}

static const struct member *find_member(const struct report *report, const struct element *metric,
                                        const char *suffix)
{
    char name[64];
    uint32_t id = element_number(metric, "id");
    snprintf(name, sizeof name, "%u.%s", id, suffix);
    return container_find(&report->container, name);
}

static bool read_values(struct table *table, const struct element *element, struct error *error)
{
    struct report *report = table->report;
    table->index = find_member(report, element, "index");
    table->data = find_member(report, element, "data");
    if (!table->index)
        return !table->data || FAIL(error, "%s has no index", table->data->name);
    table->row_bytes = report->anchor.lists[ELEMENT_LOCATION].count * table->type->bytes;
    table->row = memory_new(table->row_bytes, 1);
    bool read = read_index(table, error);
    if (read && table->row_count)
        read = table->data ? fits_memory(table, error) && read_data_head(table, error)
                           : FAIL(error, "%s has no data", table->index->name);
    for (size_t row = 0; read && row < table->row_count; row++)
        read = read_row(table, row, error);
    if (read && table->order == ORDER_INCLUSIVE && table->type->combine == COMBINE_SUM)
        make_exclusive(table);
    free(table->row);
    free(table->row_numbers);
    return read;
}

static const struct value_type *find_type(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(value_types); i++)
        if (strcmp(value_types[i].name, name) == 0)
            return &value_types[i];
    return NULL;
}

static bool add_metric(struct report *report, const struct element *element, uint32_t parent,
                       struct error *error)
{
    const char *order = element_text(element, "type");
    struct table table = {.report = report,
                          .type = find_type(element_text(element, "dtype")),
                          .order = strcmp(order, "INCLUSIVE") == 0 ? ORDER_INCLUSIVE
                                   : strcmp(order, "SIMPLE") == 0  ? ORDER_SIMPLE
                                                                   : ORDER_EXCLUSIVE};
    struct metric metric = {.name = element_text(element, "uniq_name"),
                            .title = element_text(element, "disp_name"),
                            .description = element_text(element, "descr"),
                            .unit = element_text(element, "uom"),
                            .parent = parent,
                            .combine = table.type->combine,
                            .integral = table.type->encoding != REAL};
    table.metric = profile_add_metric(report->profile, &metric);
    if (!read_values(&table, element, error))
        return FAIL_BECAUSE(error, "metric %.100s", metric.name);
    if (table.not_finite)
        trace_warn(report->profile->definitions,
                   "metric %s has values that are no finite numbers; they count as 0",
                   metric.name);
    return true;
}

/* Metrics that are left out for one reason. */
struct omission {
    struct buffer names;
    size_t count;
};

static void omit(struct omission *omission, const struct element *metric)
{
    if (omission->count++ < MOST_NAMED_METRICS)
        buffer_print(&omission->names, "%s%s", omission->count > 1 ? ", " : "",
                     element_text(metric, "uniq_name"));
}

static void tell_omission(struct trace *trace, struct omission *omission, const char *reason)
{
    if (omission->count > MOST_NAMED_METRICS)
        buffer_print(&omission->names, " and %zu more", omission->count - MOST_NAMED_METRICS);
    if (omission->count)
        trace_warn(trace, "left out the metrics %s, %s", buffer_text(&omission->names), reason);
    buffer_free(&omission->names);
}

bool report_read_metrics(struct report *report, struct error *error)
{
    const struct element_list *list = &report->anchor.lists[ELEMENT_METRIC];
    /* For each element, its metric or else the nearest one above it. */
    uint32_t *nearest = NEW(uint32_t, list->count);
    struct omission formulas = {0};
    struct omission compounds = {0};
    bool read = true;
    for (size_t i = 0; read && i < list->count; i++) {
        const struct element *element = &list->items[i];
        uint32_t parent = nearest[i] = element->parent == NONE ? NONE : nearest[element->parent];
        if (strcmp(element_text(element, "viztype"), "GHOST") == 0 ||
            strcmp(element_text(element, "val"), "VOID") == 0)
            continue;
        if (strstr(element_text(element, "type"), "DERIVED")) {
            omit(&formulas, element);
        } else if (!find_type(element_text(element, "dtype"))) {
            omit(&compounds, element);
        } else {
            nearest[i] = (uint32_t)report->profile->metrics.count;
            read = add_metric(report, element, parent, error);
        }
    }
    struct trace *trace = report->profile->definitions;
    tell_omission(trace, &formulas, "which are formulas; 'cube_remap2 -d' stores their values");
    tell_omission(trace, &compounds, "whose values cannot be summed");
    free(nearest);
    return read;
}
