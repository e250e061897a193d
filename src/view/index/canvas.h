/* A canvas is one row of columns, into which the cells of any number of lanes are mixed. Columns
 * in which no cell begins or ends are all alike, and only the first of such a run is worked out.
 */
#pragma once

#include "base/memory.h"
#include "view/index/piece.h"

/* The inner columns of a long cell. */
struct stroke {
    struct cell cell;
    float part; /* of the cell, for one column */
    uint32_t first;
    uint32_t end;
};

struct canvas {
    nanoseconds begin;
    unsigned shift; /* a column is 2^shift ns */
    uint32_t count;
    struct mix *columns;
    bool *touched;
    ARRAY(struct stroke) strokes;
    /* After canvas_settle: the first column of each run, which alone is valid, and then `count`.
     */
    uint32_t *starts;
    uint32_t runs;
    uint32_t *run_of; /* by column */
};

void canvas_init(struct canvas *canvas, nanoseconds begin, unsigned shift, uint32_t count);

/* For canvas_paint. */
void canvas_paint_across(struct canvas *canvas, const struct cell *cell, nanoseconds at,
                         float weight);

/* Adds a cell `weight` times. It starts `at` after the canvas does, and must overlap it. */
static ALWAYS_INLINE void canvas_paint(struct canvas *canvas, const struct cell *cell,
                                       nanoseconds at, float weight)
{
    nanoseconds column = at >> canvas->shift;
    if (column == (at + cell->duration - 1) >> canvas->shift) {
        mix_add(&canvas->columns[column], cell, weight);
        canvas->touched[column] = true;
    } else {
        canvas_paint_across(canvas, cell, at, weight);
    }
}

/* Ends the painting of a row. */
void canvas_settle(struct canvas *canvas);

/* Makes a settled canvas ready for the next row. */
void canvas_clear(struct canvas *canvas);

void canvas_free(struct canvas *canvas);
