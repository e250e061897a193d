/* The totals of a table, and the order of its columns. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "formats/paraver/view/timeline.h"

struct sums {
    double count;
    double sum;
    double squares;
    double most;
    double least; /* other than 0 */
};

static struct sums *add_up(const struct prv_table *table, size_t count)
{
    struct sums *columns = NEW(struct sums, count);
    for (size_t i = 0; i < table->cells.count; i++) {
        double value = table->cells.items[i].value;
        struct sums *sums = &columns[table->cells.items[i].column];
        sums->most = sums->count++ > 0 ? MAX(sums->most, value) : value;
        sums->sum += value;
        sums->squares += value * value;
        if (value != 0 && (sums->least == 0 || value < sums->least))
            sums->least = value;
    }
    return columns;
}

static struct prv_column column_of(const struct sums *sums)
{
    if (sums->count == 0)
        return (struct prv_column){.totals[TOTAL_BALANCE] = NAN};
    double mean = sums->sum / sums->count;
    double variance = (sums->squares - sums->count * (mean * mean)) / sums->count;
    return (struct prv_column){.totals = {sums->sum, mean, sums->most, sums->least,
                                          sqrt(fabs(variance)), mean / sums->most}};
}

struct ranked {
    double key;
    uint32_t column;
};

static int by_key(const void *one, const void *other)
{
    const struct ranked *a = one;
    const struct ranked *b = other;
    return a->key != b->key ? COMPARE(b->key, a->key) : COMPARE(a->column, b->column);
}

static int by_place(const void *one, const void *other)
{
    const struct prv_cell *a = one;
    const struct prv_cell *b = other;
    return a->row != b->row ? COMPARE(a->row, b->row) : COMPARE(a->column, b->column);
}

static void turn(struct prv_table *table)
{
    for (size_t i = 0; i < table->cells.count; i++) {
        struct prv_cell *cell = &table->cells.items[i];
        *cell = (struct prv_cell){cell->column, cell->row, cell->value};
    }
    struct prv_table turned = {0};
    struct sums *sums = add_up(table, table->rows.count);
    for (size_t i = 0; i < table->rows.count; i++) {
        ARRAY_PUSH(turned.columns, column_of(&sums[i]));
        turned.columns.items[i].label = table->rows.items[i];
    }
    for (size_t i = 0; i < table->columns.count; i++)
        ARRAY_PUSH(turned.rows, table->columns.items[i].label);
    free(sums);
    free(table->rows.items);
    free(table->columns.items);
    table->rows = turned.rows;
    table->columns = turned.columns;
}

void table_arrange(struct prv_table *table, const struct table_settings *settings, uint32_t count,
                   const char *(*label)(void *context, uint32_t column), void *context)
{
    struct sums *sums = add_up(table, count);
    struct ranked *order = NEW(struct ranked, count);
    uint32_t *places = NEW(uint32_t, count);
    bool sorts = settings->sorts && settings->criterion < TOTAL_KINDS;
    for (uint32_t i = 0; i < count; i++) {
        double key = sorts ? column_of(&sums[i]).totals[settings->criterion] : 0;
        order[i] = (struct ranked){isnan(key) ? -DBL_MAX : key, i};
    }
    if (sorts)
        memory_sort(order, count, sizeof *order, by_key);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t column = order[settings->sorts_in_reverse ? count - 1 - i : i].column;
        places[column] = NONE;
        if (settings->hides_empty && sums[column].sum == 0)
            continue;
        places[column] = (uint32_t)table->columns.count;
        ARRAY_PUSH(table->columns, column_of(&sums[column]));
        table->columns.items[places[column]].label = label(context, column);
    }
    size_t kept = 0;
    for (size_t i = 0; i < table->cells.count; i++) {
        struct prv_cell cell = table->cells.items[i];
        if ((cell.column = places[cell.column]) != NONE)
            table->cells.items[kept++] = cell;
    }
    table->cells.count = kept;
    if (settings->is_vertical)
        turn(table);
    ARRAY_SORT(table->cells, by_place);
    free(sums);
    free(order);
    free(places);
}
