/* Answers from the sums of the analysis: values by lane, and the communication matrix. */
#include <stdlib.h>

#include "view/api/routes.h"
#include "view/index/combine.h"

/* By path: whether the request means it. The caller frees it. */
static bool *chosen_paths(struct request *request)
{
    const struct index *index = request->index;
    uint32_t path = request_optional_id(request, "path", index->paths.count);
    uint32_t region = request_optional_id(request, "region", NONE);
    bool below = request_optional_id(request, "below", 2) == 1;
    bool *chosen = NEW(bool, index->paths.count);
    for (uint32_t i = 0; i < index->paths.count; i++) {
        const struct path *item = &index->paths.items[i];
        chosen[i] = (path == NONE && region == NONE) || i == path || item->region == region ||
                    (below && item->parent != NONE && chosen[item->parent]);
    }
    return chosen;
}

void route_values(struct request *request)
{
    struct index *index = request->index;
    uint32_t metric =
        (uint32_t)request_number(request, "metric", 0, (int64_t)index->metrics.count - 1);
    bool *chosen = chosen_paths(request);
    double *sums = NEW(double, index->lanes.count);
    struct buffer *block = &request->climber.block;
    for (size_t i = 0; request_is_fine(request) && i < index->rows.count; i++) {
        const struct value_row *row = &index->rows.items[i];
        if (row->metric != metric || !chosen[row->path])
            continue;
        file_get_packed(&index->file, row->block, block);
        const double *values = (const void *)block->data;
        for (size_t lane = 0; lane < MIN(index->lanes.count, block->size / sizeof *values); lane++)
            sums[lane] = combine(index->metrics.items[metric], sums[lane], values[lane]);
    }
    struct buffer *out = &request->answer.body;
    buffer_print(out, "{\"values\":[");
    for (size_t lane = 0; lane < index->lanes.count; lane++)
        buffer_print(out, "%s%.12g", lane ? "," : "", isfinite(sums[lane]) ? sums[lane] : 0);
    buffer_print(out, "]}");
    free(sums);
    free(chosen);
}

struct matrix {
    bool by_node;
    unsigned merge;
    uint32_t corner[2]; /* the first row and column */
    struct matrix_cell {
        int64_t count;
        uint64_t bytes;
        nanoseconds waiting;
    } * cells;
};

static void add_traffic(const struct matrix *matrix, const struct traffic *pairs, size_t count)
{
    for (const struct traffic *pair = pairs; pair < pairs + count; pair++) {
        const uint32_t *ends = matrix->by_node ? pair->nodes : pair->ranks;
        uint32_t row = (ends[0] >> matrix->merge) - matrix->corner[0];
        uint32_t column = (ends[1] >> matrix->merge) - matrix->corner[1];
        if (ends[0] == NONE || ends[1] == NONE || row >= MATRIX_SIDE || column >= MATRIX_SIDE)
            continue;
        struct matrix_cell *cell = &matrix->cells[row * MATRIX_SIDE + column];
        cell->count += (int64_t)pair->count;
        cell->bytes += pair->bytes;
        cell->waiting += pair->waiting;
    }
}

void route_matrix(struct request *request)
{
    static const char *const ways[] = {"rank", "node"};
    struct index *index = request->index;
    struct matrix matrix = {.by_node = request_choice(request, "by", ways, COUNT_OF(ways))};
    matrix.merge = (unsigned)request_number(request, "merge", 0, MOST_MERGE);
    uint32_t size =
        matrix.by_node ? index_group_count(index, GROUP_BY_NODE) : index->file.head.ranks;
    uint32_t last = ((MAX(size, 1) - 1) >> matrix.merge) / MATRIX_SIDE;
    matrix.corner[0] = MATRIX_SIDE * (uint32_t)request_number(request, "y", 0, last);
    matrix.corner[1] = MATRIX_SIDE * (uint32_t)request_number(request, "x", 0, last);
    if (!request_is_fine(request))
        return;
    matrix.cells = NEW(struct matrix_cell, (size_t)MATRIX_SIDE * MATRIX_SIDE);
    struct buffer *block = &request->climber.block;
    for (size_t i = 0; i < index->traffic.count; i++) {
        const struct traffic_block *pairs = &index->traffic.items[i];
        if (!matrix.by_node &&
            (pairs->last_sender >> matrix.merge < matrix.corner[0] ||
             pairs->first_sender >> matrix.merge >= matrix.corner[0] + MATRIX_SIDE))
            continue;
        file_get_packed(&index->file, pairs->block, block);
        add_traffic(&matrix, (const void *)block->data, block->size / sizeof(struct traffic));
    }
    struct buffer *out = &request->answer.body;
    buffer_print(out, "{\"size\":%u,\"cells\":[", size);
    for (uint32_t i = 0; i < MATRIX_SIDE * MATRIX_SIDE; i++) {
        const struct matrix_cell *cell = &matrix.cells[i];
        int64_t numbers[] = {matrix.corner[0] + i / MATRIX_SIDE,
                             matrix.corner[1] + i % MATRIX_SIDE, cell->count,
                             (int64_t)MIN(cell->bytes, INT64_MAX), cell->waiting};
        if (cell->count || cell->waiting)
            put_numbers(out, numbers, COUNT_OF(numbers));
    }
    buffer_print(out, "]}");
    free(matrix.cells);
}
