/* Pictures of the timeline. */
#include <endian.h>

#include "view/api/layers.h"
#include "view/api/routes.h"
#include "view/index/course.h"

enum {
    MOST_SHIFT = 54,
    MOST_BLUR = 2,
    /* The cells and columns that a tile may cost, at about 15 ns each. */
    TILE_BUDGET = 80 * 1024,
    MOST_PROBES = 16,
    STRIP_BUDGET = 1024 * 1024,
    LEAST_SAMPLE = 2,
    NO_PATH = 0xffffff,
    RUN_WORDS = 3
};

/* How the rows of a picture are painted within its budget. */
struct plan {
    unsigned blur;
    uint32_t sample; /* the most lanes of a row that are read */
};

bool tile_parse(struct request *request, struct tile *tile)
{
    enum grouping grouping = request_choice(request, "group", grouping_names, GROUPINGS);
    tile->starts = request->index->starts[grouping].items;
    tile->group_count = index_group_count(request->index, grouping);
    tile->merge = (unsigned)request_number(request, "merge", 0, MOST_MERGE);
    tile->shift = (unsigned)request_number(request, "shift", 0, MOST_SHIFT);
    uint32_t rows = ((tile->group_count - 1) >> tile->merge) + 1;
    nanoseconds width = (nanoseconds)TILE_COLUMNS << tile->shift;
    tile->first_row =
        TILE_ROWS * (uint32_t)request_number(request, "y", 0, (rows - 1) / TILE_ROWS);
    tile->end_row = MIN(tile->first_row + TILE_ROWS, rows);
    nanoseconds begin = width * request_number(request, "x", 0, LATEST_ASKED / width);
    tile->area = (struct area){tile_row_start(tile, tile->first_row),
                               tile_row_start(tile, tile->end_row), begin, begin + width};
    return request_is_fine(request);
}

static struct plan plan_rows(const struct forest *forest, const struct canvas *canvas,
                             const struct area *area, uint32_t rows, size_t budget)
{
    uint32_t lanes = area->end_lane - area->first_lane;
    uint32_t probes = MIN(lanes, MOST_PROBES);
    struct plan plan = {0, UINT32_MAX};
    for (; lanes > rows; plan.blur++) {
        size_t cost = 0;
        for (uint32_t i = 0; i < probes; i++)
            cost += tree_paint_cost(forest,
                                    area->first_lane + (uint32_t)((uint64_t)i * lanes / probes),
                                    canvas, plan.blur);
        if (cost * lanes / probes <= budget)
            break;
        if (plan.blur == MOST_BLUR) {
            plan.sample = (uint32_t)MAX(LEAST_SAMPLE, budget * probes / cost / rows);
            break;
        }
    }
    return plan;
}

/* The lane whose time outside MPI is furthest from the mean. */
static uint32_t oddest_lane(const struct forest *forest, uint32_t first, uint32_t end)
{
    const struct tree *trees = forest->trees.items;
    double mean = 0;
    for (uint32_t lane = first; lane < end; lane++)
        mean += (double)trees[lane].outside_mpi / (end - first);
    uint32_t oddest = first;
    for (uint32_t lane = first; lane < end; lane++)
        if (fabs((double)trees[lane].outside_mpi - mean) >
            fabs((double)trees[oddest].outside_mpi - mean))
            oddest = lane;
    return oddest;
}

static void paint_row(struct climber *climber, struct canvas *canvas, struct plan plan,
                      uint32_t first, uint32_t end)
{
    float weight = 1 / (float)(end - first);
    if (end - first <= plan.sample) {
        for (uint32_t lane = first; lane < end; lane++)
            tree_paint(climber, lane, canvas, plan.blur, weight);
        return;
    }
    /* The oddest stands for itself, and one lane of each equal part of the others for that part.
     * Which one is a hash, or else every row of a hybrid job would show the same thread. */
    uint32_t oddest = oddest_lane(climber->forest, first, end);
    tree_paint(climber, oddest, canvas, plan.blur, weight);
    uint64_t others = end - first - 1;
    for (uint32_t part = 0, parts = plan.sample - 1; part < parts; part++) {
        uint32_t from = (uint32_t)(others * part / parts);
        uint32_t size = (uint32_t)(others * (part + 1) / parts) - from;
        uint32_t lane = first + from + (uint32_t)(hash_mix(first + from) % MAX(size, 1));
        tree_paint(climber, lane + (lane >= oddest), canvas, plan.blur, weight * (float)size);
    }
}

static void put_runs(struct buffer *out, const struct canvas *canvas)
{
    const uint32_t one_column = 1U << 24;
    nanoseconds width = (nanoseconds)1 << canvas->shift;
    uint32_t *start = buffer_must_reserve(out, sizeof *start * RUN_WORDS * canvas->count);
    uint32_t *at = start;
    for (uint32_t run = 0; run < canvas->runs; run++) {
        uint32_t column = canvas->starts[run];
        uint32_t columns = canvas->starts[run + 1] - column;
        struct cell cell = mix_result(&canvas->columns[column], width);
        uint8_t shares[BUSY_STATES];
        shares_of(cell.times, (float)width, shares);
        at[0] = MIN(cell.work, NO_PATH);
        at[1] = MIN(cell.call, NO_PATH) | (uint32_t)cell.burst << 24;
        at[2] = shares[STATE_WORK] | (uint32_t)shares[STATE_MPI] << 8 |
                (uint32_t)shares[STATE_WAIT] << 16 | (uint32_t)cell.kind << 24;
        uint32_t *last = at > start ? at - RUN_WORDS : NULL;
        if (last && last[0] % one_column == at[0] && last[1] == at[1] && last[2] == at[2]) {
            last[0] += columns * one_column;
        } else {
            at[0] += (columns - 1) * one_column;
            at += RUN_WORDS;
        }
    }
    for (uint32_t *word = start; word < at; word++)
        *word = htole32(*word);
    out->size += (size_t)(at - start) * sizeof *start;
}

static void paint_tile(struct request *request, const struct tile *tile, struct climber *climber)
{
    struct canvas canvas;
    canvas_init(&canvas, tile->area.begin, tile->shift, TILE_COLUMNS);
    struct plan plan = plan_rows(climber->forest, &canvas, &tile->area,
                                 tile->end_row - tile->first_row, TILE_BUDGET);
    for (uint32_t row = tile->first_row; row < tile->end_row; row++) {
        paint_row(climber, &canvas, plan, tile_row_start(tile, row),
                  tile_row_start(tile, row + 1));
        canvas_settle(&canvas);
        put_runs(&request->answer.body, &canvas);
        canvas_clear(&canvas);
    }
    canvas_free(&canvas);
    request->answer.type = "application/octet-stream";
}

void route_tile(struct request *request)
{
    struct tile tile;
    uint32_t id = request_optional_id(request, "layer", LAYER_IDS);
    if (!tile_parse(request, &tile))
        return;
    struct climber climber = {0};
    if (id == NONE) {
        paint_tile(request, &tile, &request->climber);
    } else if (layers_hold(request->viewer->layers, id, &climber)) {
        paint_tile(request, &tile, &climber);
        layers_release(request->viewer->layers, &climber);
    } else {
        request_fail(request, HTTP_NOT_FOUND, "that Paraver view is not loaded; load it again");
    }
}

void route_strip(struct request *request)
{
    static const char *const keys[BUSY_STATES] = {"work", "mpi", "waiting"};
    const struct file_head *head = &request->index->file.head;
    struct area area = {0, (uint32_t)request->index->lanes.count, head->begin, head->end};
    nanoseconds last = MAX(area.end - area.begin - 1, 0);
    unsigned shift = 0;
    while (last >> shift >= COURSE_COLUMNS)
        shift++;
    struct canvas canvas;
    canvas_init(&canvas, area.begin, shift, (uint32_t)(last >> shift) + 1);
    paint_row(&request->climber, &canvas,
              plan_rows(&request->index->forest, &canvas, &area, 1, STRIP_BUDGET), 0,
              area.end_lane);
    canvas_settle(&canvas);
    json_int_t width = (json_int_t)1 << canvas.shift;
    json_t *strip = json_pack("{sIsI}", "begin_ns", (json_int_t)area.begin, "column_ns", width);
    for (unsigned state = 0; state < BUSY_STATES; state++) {
        json_t *shares = json_array();
        for (uint32_t column = 0; column < canvas.count; column++) {
            const struct mix *mix = &canvas.columns[canvas.starts[canvas.run_of[column]]];
            double share = (double)mix->times[state] / (double)width;
            json_array_append_new(shares, json_number(MIN(round(share * 1e4) / 1e4, 1)));
        }
        json_put(strip, keys[state], shares);
    }
    put_json(&request->answer.body, strip);
    canvas_free(&canvas);
}
