/* A table adds up, for each object, the steps of one timeline in the columns that another picks.
 */
#include <math.h>
#include <stdlib.h>

#include "formats/paraver/view/timeline.h"

enum {
    USUAL_COLUMNS = 200,
    MOST_CODE_SPAN = 10000 /* beyond it, codes no longer get a column each */
};

#define SCALE_MARGIN 0.05

struct builder {
    const struct prv_timeline *timeline;
    const struct table_settings *settings;
    struct prv_part part;
    enum prv_level level;
    struct axis axis;
    uint32_t column_count;
    struct prv_table *table;
    struct tally *cells; /* of the row in the making */
    struct tally row;
    ARRAY(uint32_t) touched;
};

struct value_range {
    double least; /* other than 0 */
    double most;
};

static bool widen(void *context, const struct prv_step *step)
{
    struct value_range *range = context;
    range->most = MAX(range->most, step->value);
    if (step->value != 0 && (range->least == 0 || step->value < range->least))
        range->least = step->value;
    return true;
}

/* Sets the limits from the data, and the number of columns if the cfg's Delta does not hold. */
static bool scale(struct builder *builder, double *count, struct error *error)
{
    const struct prv_timeline *timeline = builder->timeline;
    struct value_range range = {0};
    for (uint32_t object = 0; object < prv_heading_count(&timeline->heading, builder->level);
         object++)
        if (prv_timeline_picks(timeline, &builder->part, object) &&
            !prv_timeline_list(timeline, &builder->part, object, widen, &range, error))
            return false;
    if (builder->settings->scales_from_zero && range.least > 0)
        range.least = 0;
    double span = range.most - range.least;
    bool has_codes = !timeline->view->windows.items[timeline->view->result].is_gradient;
    builder->axis.least = range.least;
    builder->axis.most = range.most + span * SCALE_MARGIN;
    *count = 0;
    if (builder->settings->keeps_delta)
        return true;
    if (span == 0 || (has_codes && span <= MOST_CODE_SPAN)) {
        builder->axis.most = span != 0 ? floor(builder->axis.most) : builder->axis.most;
        builder->axis.delta = 1;
    } else {
        *count = USUAL_COLUMNS;
    }
    return true;
}

static bool plan_columns(struct builder *builder, struct error *error)
{
    const struct table_settings *settings = builder->settings;
    struct axis *axis = &builder->axis;
    double count = settings->keeps_delta ? 0 : floor(settings->column_count);
    if (settings->statistic->of_messages) {
        builder->column_count = prv_heading_count(&builder->timeline->heading, builder->level);
        return true;
    }
    if (settings->scales && !scale(builder, &count, error))
        return false;
    if (count > MOST_COLUMNS)
        return FAIL(error,
                    "the table on line %u of the view has a NumColumns of %g; give at most %s",
                    settings->line, count, units_count(MOST_COLUMNS).text);
    if (count > 0) {
        axis->delta = (axis->most - axis->least) / count;
    } else {
        count = ceil((axis->most - axis->least) / axis->delta);
        count += axis->delta == 1 && axis->least + count <= axis->most;
    }
    if (!(axis->delta > 0 && count <= MOST_COLUMNS))
        return FAIL(error,
                    "the table on line %u of the view goes from %g to %g with a Delta of %g; it "
                    "needs a Delta above 0 that gives at most %s columns",
                    settings->line, axis->least, axis->most, axis->delta,
                    units_count(MOST_COLUMNS).text);
    builder->column_count = (uint32_t)MAX(count, 1);
    return true;
}

static uint32_t find_column(const struct builder *builder, double value)
{
    const struct axis *axis = &builder->axis;
    if (!(value >= axis->least && value <= axis->most))
        return NONE;
    double column = floor((value - axis->least) / axis->delta);
    return column < builder->column_count ? (uint32_t)column : builder->column_count - 1;
}

static struct tally *touch(struct builder *builder, uint32_t column)
{
    struct tally *cell = &builder->cells[column];
    if (cell->bursts++ == 0)
        ARRAY_PUSH(builder->touched, column);
    builder->row.bursts++;
    return cell;
}

static void add_burst(struct builder *builder, uint32_t column, double control, double value,
                      double time)
{
    struct tally *cell = touch(builder, column);
    cell->time += time;
    builder->row.time += time;
    cell->time_not_zero += control != 0 ? time : 0;
    builder->row.time_not_zero += control != 0 ? time : 0;
    cell->sum += value;
    cell->weighted += value * time;
    cell->weighted_size += fabs(value) * time;
    cell->most = MAX(cell->most, value);
}

/* Moves to the step that holds `time`, and returns it. */
static const struct prv_step *seek(struct stepper *stepper, nanoseconds time)
{
    while (stepper_step(stepper)->end <= time)
        stepper_next(stepper);
    return stepper_step(stepper);
}

static struct stepper *open_planes(const struct builder *builder, uint32_t object)
{
    const struct prv_timeline *timeline = builder->timeline;
    uint32_t window = builder->settings->planes.window;
    if (window == NONE)
        return NULL;
    enum prv_level level = timeline->view->windows.items[window].level;
    return stepper_open(timeline, window,
                        timeline_convert(timeline, builder->level, level, object));
}

static bool is_in_plane(const struct table_settings *settings, double value)
{
    const struct axis *axis = &settings->planes;
    return value == settings->plane || floor((value - axis->least) / axis->delta) ==
                                           floor((settings->plane - axis->least) / axis->delta);
}

/* A burst lasts until any of the timelines takes a step. */
static void add_bursts(struct builder *builder, uint32_t object, uint32_t data_object)
{
    const struct table_settings *settings = builder->settings;
    struct stepper *control = stepper_open(builder->timeline, settings->columns.window, object);
    struct stepper *data = settings->data == settings->columns.window
                               ? NULL
                               : stepper_open(builder->timeline, settings->data, data_object);
    struct stepper *planes = open_planes(builder, object);
    for (nanoseconds time = builder->part.from, end; time < builder->part.to; time = end) {
        const struct prv_step *picking = seek(control, time);
        const struct prv_step *counted = data ? seek(data, time) : picking;
        const struct prv_step *plane = planes ? seek(planes, time) : picking;
        end = MIN(MIN(picking->end, counted->end), MIN(plane->end, builder->part.to));
        uint32_t column = find_column(builder, picking->value);
        if (column != NONE && (!planes || is_in_plane(settings, plane->value)))
            add_burst(builder, column, picking->value, counted->value, (double)(end - time));
    }
    stepper_close(control);
    stepper_close(data);
    stepper_close(planes);
}

static void add_messages(struct builder *builder, uint32_t object, uint32_t thread)
{
    const struct prv_timeline *timeline = builder->timeline;
    nanoseconds last = timeline->heading.end;
    struct lane_reader ends = lane_read(timeline->messages, thread);
    struct stepper *planes = last ? open_planes(builder, object) : NULL;
    for (const struct lane_row *end; (end = lane_peek(&ends)); ends.next++) {
        if (end->time < builder->part.from ||
            end->time >= builder->part.to + (builder->part.to == last) ||
            (planes &&
             !is_in_plane(builder->settings, seek(planes, MIN(end->time, last - 1))->value)))
            continue;
        struct tally *cell =
            touch(builder, timeline_convert(timeline, LEVEL_THREAD, builder->level,
                                            (uint32_t)end->field[END_PARTNER]));
        *(end->field[END_IS_SEND] ? &cell->sends : &cell->receives) += 1;
        *(end->field[END_IS_SEND] ? &cell->sum : &cell->received) += (double)end->field[END_BYTES];
    }
    lane_reader_close(&ends);
    stepper_close(planes);
}

static void add_row(struct builder *builder, uint32_t object)
{
    const struct prv_timeline *timeline = builder->timeline;
    const struct statistic *statistic = builder->settings->statistic;
    struct prv_table *table = builder->table;
    uint32_t data = builder->settings->data;
    enum prv_level level =
        statistic->of_messages ? LEVEL_THREAD : timeline->view->windows.items[data].level;
    uint32_t first = timeline_convert(timeline, builder->level, level, object);
    uint32_t end = level < builder->level
                       ? timeline_convert(timeline, builder->level, level, object + 1)
                       : first + 1;
    for (uint32_t part = first; part < end; part++)
        (statistic->of_messages ? add_messages : add_bursts)(builder, object, part);
    nanoseconds unit =
        timeline_unit(timeline, statistic->in_data_unit ? data : timeline->view->result);
    for (size_t i = 0; i < builder->touched.count; i++) {
        struct tally *cell = &builder->cells[builder->touched.items[i]];
        struct prv_cell filled = {(uint32_t)table->rows.count, builder->touched.items[i],
                                  statistic->value(cell, &builder->row, (double)unit)};
        ARRAY_PUSH(table->cells, filled);
        *cell = (struct tally){0};
    }
    builder->touched.count = 0;
    builder->row = (struct tally){0};
    ARRAY_PUSH(table->rows,
               arena_string(&table->arena, prv_timeline_object(timeline, object).label));
}

static const char *column_label(void *context, uint32_t column)
{
    const struct builder *builder = context;
    const struct axis *axis = &builder->axis;
    struct arena *arena = &builder->table->arena;
    if (builder->settings->statistic->of_messages)
        return arena_string(arena, prv_timeline_object(builder->timeline, column).label);
    double least = column * axis->delta + axis->least;
    if (axis->delta == 1 && axis->least == floor(axis->least))
        return arena_string(
            arena,
            timeline_label(builder->timeline, least, builder->settings->has_short_labels).label);
    bool is_last = least + axis->delta >= axis->most;
    return arena_format(arena, "[%.2f..%.2f%c", least, is_last ? axis->most : least + axis->delta,
                        is_last ? ']' : ')');
}

bool prv_table_compute(struct prv_table *table, const struct prv_timeline *timeline,
                       const struct prv_part *part, struct error *error)
{
    const struct prv_view *view = timeline->view;
    *table = (struct prv_table){0};
    struct builder builder = {
        .timeline = timeline,
        .settings = &view->table,
        .part = {part->from, MIN(part->to, timeline->heading.end), part->ranks},
        .level = view->windows.items[view->result].level,
        .axis = view->table.columns,
        .table = table};
    if (!plan_columns(&builder, error))
        return false;
    builder.cells = NEW(struct tally, builder.column_count);
    for (uint32_t object = 0; object < prv_heading_count(&timeline->heading, builder.level);
         object++)
        if (prv_timeline_picks(timeline, part, object))
            add_row(&builder, object);
    table_arrange(table, &view->table, builder.column_count, column_label, &builder);
    free(builder.cells);
    free(builder.touched.items);
    return timeline_is_sound(timeline, error);
}

void prv_table_free(struct prv_table *table)
{
    free(table->rows.items);
    free(table->columns.items);
    free(table->cells.items);
    arena_free(&table->arena);
}
