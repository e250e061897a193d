/* Draws a metric over a grid. The last two dimensions are rows and columns, and the others give
 * one plane after another. A grid that is too large is drawn in blocks of points. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/topology/survey.h"

enum {
    MARGIN = 8, /* for a row's number */
    VALUE_WIDTH = 11,
    MOST_VALUE_COLUMNS = (PAGE_WIDTH - MARGIN) / VALUE_WIDTH,
    MOST_VALUE_LINES = 64,
    MOST_COLUMNS = 64,
    MOST_ROWS = 64,
    MOST_LINES = 128,
    MOST_PLANES = 16,
    RULER_STEP = 8 /* characters between the numbers above bars */
};

static const char *const shades[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

struct axis {
    uint32_t dimension;
    uint32_t block; /* points in a cell */
    uint32_t cells;
};

struct canvas {
    const struct survey *survey;
    const struct grid *grid;
    struct axis axes[MOST_DIMENSIONS]; /* those longer than one point, or else the last */
    uint32_t axis_count;
    uint32_t planes;
    uint32_t rows;
    uint32_t columns; /* a single axis is wrapped into rows of these */
    bool with_values;
    double *cells; /* NAN where there is no location */
    double least;
    double most;
};

static struct label label_value(const struct metric *metric, double value)
{
    struct label label;
    if (strcmp(metric->unit, "sec") == 0 && fabs(value) < 1e9)
        return units_time(units_from_seconds(value));
    if (strcmp(metric->unit, "bytes") == 0 && value >= 0 && value < 0x1p60)
        return units_size((uint64_t)value);
    bool whole = value == floor(value) && fabs(value) < 1e8;
    snprintf(label.text, sizeof label.text, whole ? "%.0f" : "%.3g", value);
    return label;
}

static void fit_axis(struct canvas *canvas, uint32_t at, uint32_t most)
{
    struct axis *axis = &canvas->axes[at];
    uint32_t size = canvas->grid->dimensions[axis->dimension].size;
    axis->block = (size - 1) / most + 1;
    axis->cells = (size - 1) / axis->block + 1;
}

static void plan(struct canvas *canvas)
{
    const struct grid *grid = canvas->grid;
    for (uint32_t i = 0; i < grid->dimension_count; i++)
        if (grid->dimensions[i].size > 1 ||
            (!canvas->axis_count && i + 1 == grid->dimension_count))
            canvas->axes[canvas->axis_count++].dimension = i;
    uint32_t last = canvas->axis_count - 1;
    canvas->planes = 1;
    fit_axis(canvas, last, last ? MOST_COLUMNS : MOST_COLUMNS * MOST_ROWS);
    canvas->columns = canvas->axes[last].cells;
    if (last) {
        fit_axis(canvas, last - 1, MOST_ROWS);
        canvas->rows = canvas->axes[last - 1].cells;
    } else {
        bool few = canvas->columns <= MOST_VALUE_COLUMNS * MOST_VALUE_LINES / 2;
        canvas->columns = MIN(canvas->columns, few ? MOST_VALUE_COLUMNS : MOST_COLUMNS);
        canvas->rows = (canvas->axes[0].cells - 1) / canvas->columns + 1;
    }
    for (uint32_t i = 0; i + 1 < last; i++) {
        fit_axis(canvas, i, MIN(MOST_PLANES, MOST_LINES / canvas->rows) / canvas->planes);
        canvas->planes *= canvas->axes[i].cells;
    }
    canvas->with_values =
        canvas->columns <= MOST_VALUE_COLUMNS && canvas->rows * canvas->planes <= MOST_VALUE_LINES;
}

static void paint(struct canvas *canvas, const struct point_value *points, size_t count)
{
    size_t cells = (size_t)canvas->planes * canvas->rows * canvas->columns;
    canvas->cells = NEW(double, cells);
    for (size_t i = 0; i < cells; i++)
        canvas->cells[i] = NAN;
    for (size_t i = 0; i < count; i++) {
        size_t cell = 0;
        for (const struct axis *axis = canvas->axes; axis < canvas->axes + canvas->axis_count;
             axis++)
            cell = cell * axis->cells + (uint32_t)points[i].point[axis->dimension] / axis->block;
        canvas->cells[cell] = fmax(canvas->cells[cell], points[i].value);
    }
}

static const char *shade_of(const struct canvas *canvas, double value)
{
    const size_t levels = COUNT_OF(shades);
    if (isnan(value))
        return "·";
    if (canvas->most == canvas->least)
        return shades[value == 0 ? 0 : levels / 2];
    double level = (value - canvas->least) / (canvas->most - canvas->least) * (double)levels;
    return shades[level >= 0 && level < (double)levels ? (size_t)level : levels - 1];
}

static const char *axis_name(const struct canvas *canvas, uint32_t at)
{
    const char *name = canvas->grid->dimensions[canvas->axes[at].dimension].name;
    return name[0] ? name : "dimension";
}

/* One line of the page, whatever its length. */
static void put_line(struct page *page, struct buffer *line)
{
    buffer_put(&page->text, line->data, line->size);
    page_skip_line(page);
    line->size = 0;
}

static void draw_plane(const struct canvas *canvas, const double *cells, struct page *page)
{
    const struct axis *across = &canvas->axes[canvas->axis_count - 1];
    bool wrapped = canvas->axis_count == 1;
    int width = canvas->with_values ? VALUE_WIDTH : canvas->columns * 2 <= MOST_COLUMNS ? 2 : 1;
    uint32_t every = canvas->with_values ? 1 : RULER_STEP / (uint32_t)width;
    struct buffer line = {0};
    buffer_print(&line, "%*s", MARGIN, "");
    for (uint32_t column = 0; column < canvas->columns; column += every)
        buffer_print(&line, "%-*u", width * (int)every, column * across->block);
    put_line(page, &line);
    for (uint32_t row = 0; row < canvas->rows; row++) {
        buffer_print(&line, "%*u  ", MARGIN - 2,
                     wrapped ? row * canvas->columns * across->block : row * across[-1].block);
        for (uint32_t column = 0; column < canvas->columns; column++) {
            if (wrapped && row * canvas->columns + column >= across->cells)
                break;
            double value = cells[row * canvas->columns + column];
            buffer_print(&line, "%s", shade_of(canvas, value));
            if (canvas->with_values)
                buffer_print(&line, " %-*s", width - 2,
                             isnan(value) ? "" : label_value(canvas->survey->metric, value).text);
            else if (width == 2)
                buffer_print(&line, "%s", shade_of(canvas, value));
        }
        put_line(page, &line);
    }
    buffer_free(&line);
}

static void title_plane(const struct canvas *canvas, uint32_t plane, struct page *page)
{
    struct buffer title = {0};
    uint32_t below = canvas->planes;
    for (uint32_t i = 0; i + 2 < canvas->axis_count; i++) {
        const struct axis *axis = &canvas->axes[i];
        below /= axis->cells;
        buffer_print(&title, "%s%s %s %u", i ? ", " : "", axis_name(canvas, i),
                     axis->block > 1 ? "from" : "=", plane / below % axis->cells * axis->block);
    }
    page_skip_line(page);
    if (title.size)
        page_say(page, "  ", "%s", buffer_text(&title));
    buffer_free(&title);
}

static void tell_extreme(const struct canvas *canvas, const char *lead, const char *shade,
                         const struct point_value *extreme, struct page *page)
{
    const struct study *study = canvas->survey->study;
    uint32_t rank = study->definitions->locations.items[extreme->location].rank;
    struct buffer point = {0};
    for (uint32_t i = 0; i < canvas->grid->dimension_count; i++)
        buffer_print(&point, "%s%d", i ? "," : "", extreme->point[i]);
    page_say(page, "  ", "%s %s %s at (%s), with rank %u on %s", shade, lead,
             label_value(canvas->survey->metric, extreme->value).text, buffer_text(&point), rank,
             study_host(study, rank));
    buffer_free(&point);
}

static void introduce(const struct canvas *canvas, struct page *page)
{
    const struct survey *survey = canvas->survey;
    uint32_t last = canvas->axis_count - 1;
    double block = 1;
    for (uint32_t i = 0; i <= last; i++)
        block *= canvas->axes[i].block;
    page_skip_line(page);
    page_say(page, "", "%s (%s)%s%s over %s: %s%s%s across", survey->metric->title,
             survey->metric->name, survey->region ? " in " : "",
             survey->region ? survey->region : "", canvas->grid->name,
             last ? axis_name(canvas, last - 1) : "", last ? " down, " : "",
             axis_name(canvas, last));
    if (block > 1)
        page_say(page, "", "A cell shows the greatest of %.15g points.", block);
}

void survey_draw(const struct survey *survey, struct page *page)
{
    struct canvas canvas = {.survey = survey, .grid = survey->shown};
    size_t count;
    struct point_value *points = survey_points(survey, canvas.grid, &count);
    const struct point_value *least = points;
    const struct point_value *most = points;
    double sum = 0;
    for (const struct point_value *point = points; point < points + count; point++) {
        least = point->value < least->value ? point : least;
        most = point->value > most->value ? point : most;
        sum += point->value;
    }
    plan(&canvas);
    introduce(&canvas, page);
    if (count) {
        canvas.least = least->value;
        canvas.most = most->value;
        paint(&canvas, points, count);
        for (uint32_t plane = 0; plane < canvas.planes; plane++) {
            title_plane(&canvas, plane, page);
            draw_plane(&canvas, canvas.cells + (size_t)plane * canvas.rows * canvas.columns, page);
        }
        page_skip_line(page);
        tell_extreme(&canvas, "most ", shade_of(&canvas, most->value), most, page);
        tell_extreme(&canvas, "least", shade_of(&canvas, least->value), least, page);
        page_say(page, "    ", "mean %s", label_value(survey->metric, sum / (double)count).text);
    } else {
        page_say(page, "", "None of these ranks is on it.");
    }
    free(canvas.cells);
    free(points);
}
