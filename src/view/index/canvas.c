#include "view/index/canvas.h"

#include <stdlib.h>
#include <string.h>

void canvas_init(struct canvas *canvas, nanoseconds begin, unsigned shift, uint32_t count)
{
    *canvas = (struct canvas){.begin = begin,
                              .shift = shift,
                              .count = count,
                              .columns = NEW(struct mix, count),
                              .touched = NEW(bool, count),
                              .starts = NEW(uint32_t, count + 1),
                              .run_of = NEW(uint32_t, count)};
}

void canvas_paint_across(struct canvas *canvas, const struct cell *cell, nanoseconds at,
                         float weight)
{
    unsigned shift = canvas->shift;
    nanoseconds end = MIN(at + cell->duration, (nanoseconds)canvas->count << shift);
    at = MAX(at, 0);
    nanoseconds first = at >> shift;
    nanoseconds last = (end - 1) >> shift;
    weight /= (float)cell->duration;
    canvas->touched[first] = canvas->touched[last] = true;
    mix_add(&canvas->columns[first], cell, weight * (float)(MIN(end, (first + 1) << shift) - at));
    if (last > first)
        mix_add(&canvas->columns[last], cell, weight * (float)(end - (last << shift)));
    if (last > first + 1)
        ARRAY_PUSH(canvas->strokes,
                   (struct stroke){*cell, weight * (float)((nanoseconds)1 << shift),
                                   (uint32_t)first + 1, (uint32_t)last});
}

void canvas_settle(struct canvas *canvas)
{
    uint32_t runs = 0;
    bool after_touched = true;
    for (uint32_t column = 0; column < canvas->count; column++) {
        canvas->starts[runs] = column;
        runs += after_touched | canvas->touched[column];
        canvas->run_of[column] = runs - 1;
        after_touched = canvas->touched[column];
    }
    canvas->starts[runs] = canvas->count;
    canvas->runs = runs;
    for (size_t i = 0; i < canvas->strokes.count; i++) {
        const struct stroke stroke = canvas->strokes.items[i];
        for (uint32_t run = canvas->run_of[stroke.first]; canvas->starts[run] < stroke.end; run++)
            mix_add(&canvas->columns[canvas->starts[run]], &stroke.cell, stroke.part);
    }
}

void canvas_clear(struct canvas *canvas)
{
    if (canvas->runs > canvas->count / 4)
        memset(canvas->columns, 0, canvas->count * sizeof *canvas->columns);
    else
        for (uint32_t run = 0; run < canvas->runs; run++)
            canvas->columns[canvas->starts[run]] = (struct mix){0};
    memset(canvas->touched, 0, canvas->count * sizeof *canvas->touched);
    canvas->strokes.count = 0;
}

void canvas_free(struct canvas *canvas)
{
    free(canvas->columns);
    free(canvas->touched);
    free(canvas->strokes.items);
    free(canvas->starts);
    free(canvas->run_of);
}
