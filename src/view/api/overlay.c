/* What is drawn over a tile: arrows, the critical path, and marks. */
#include <stdlib.h>

#include "view/api/routes.h"

enum {
    MOST_ARROWS = 256,
    /* Of marks, there are so many of each sort, and for rare regions so many of each path. */
    MOST_MARKS = 20,
    MOST_RARE_ALIKE = 4,
    /* A long piece is marked only if it has this part of the score of the tile's longest. */
    LEAST_SCORE_PART = 8,
    VISIBLE_COLUMNS = 2
};

static void put_critical_path(struct request *request, const struct tile *tile)
{
    struct buffer *out = &request->answer.body;
    nanoseconds column = (nanoseconds)1 << tile->shift;
    struct spans spans = {0};
    tree_spans(&request->climber, index_critical_tree(request->index), tile->area.begin,
               tile->area.end, tile->shift, &spans);
    buffer_print(out, ",\"critical\":[");
    for (const struct span *span = spans.items; span < spans.items + spans.count; span++) {
        bool has_middle =
            (span->begin + column / 2) >> tile->shift != (span->end + column / 2) >> tile->shift;
        if (spans.count <= TILE_COLUMNS || has_middle)
            put_numbers(out, (int64_t[]){span->path, span->begin, span->end}, 3);
    }
    buffer_print(out, "]");
    free(spans.items);
}

/* Marks of one sort have scores that compare. */
static unsigned sort_of(const struct mark *mark)
{
    return mark->reason == MARK_WAIT ? MARK_LONG : mark->reason % MARK_REASONS;
}

/* The best marks of one sort, the best first. */
struct podium {
    const struct mark *marks[MOST_MARKS];
    size_t count;
};

static void podium_offer(struct podium *podium, const struct mark *mark)
{
    if (podium->count == MOST_MARKS && mark->score <= podium->marks[MOST_MARKS - 1]->score)
        return;
    size_t alike = 0;
    for (size_t i = 0; mark->reason == MARK_RARE && i < podium->count; i++)
        alike += podium->marks[i]->path == mark->path;
    if (alike == MOST_RARE_ALIKE)
        return;
    podium->count = MIN(podium->count + 1, MOST_MARKS);
    size_t at = podium->count - 1;
    for (; at && podium->marks[at - 1]->score < mark->score; at--)
        podium->marks[at] = podium->marks[at - 1];
    podium->marks[at] = mark;
}

static size_t first_mark_of(const struct index *index, uint32_t lane)
{
    size_t low = 0;
    for (size_t high = index->marks.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (index->marks.items[middle].lane < lane)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void put_marks(struct request *request, const struct tile *tile)
{
    static const char *const reasons[MARK_REASONS] = {"long", "wait", "rare", "gap"};
    const struct index *index = request->index;
    const struct area *area = &tile->area;
    bool merges = area->end_lane - area->first_lane > tile->end_row - tile->first_row;
    struct podium podiums[MARK_REASONS] = {0};
    for (size_t i = first_mark_of(index, area->first_lane);
         i < index->marks.count && index->marks.items[i].lane < area->end_lane; i++) {
        const struct mark *mark = &index->marks.items[i];
        if (mark->begin < area->end && mark->begin + mark->duration > area->begin &&
            (merges || mark->duration >> tile->shift < VISIBLE_COLUMNS))
            podium_offer(&podiums[sort_of(mark)], mark);
    }
    struct buffer *out = &request->answer.body;
    const char *separator = "";
    buffer_print(out, ",\"marks\":[");
    for (const struct podium *podium = podiums; podium < podiums + MARK_REASONS; podium++) {
        for (size_t i = 0; i < podium->count; i++, separator = ",") {
            const struct mark *mark = podium->marks[i];
            if (sort_of(mark) == MARK_LONG &&
                mark->score * LEAST_SCORE_PART < podium->marks[0]->score)
                break;
            buffer_print(out, "%s[%u,%lld,%lld,%lld,\"%s\"]", separator, mark->lane,
                         (long long)mark->begin, (long long)mark->begin + mark->duration,
                         (long long)id_or_minus(mark->path), reasons[mark->reason % MARK_REASONS]);
        }
    }
    buffer_print(out, "]");
}

void route_overlay(struct request *request)
{
    struct index *index = request->index;
    struct buffer *out = &request->answer.body;
    struct tile tile;
    if (!tile_parse(request, &tile))
        return;
    buffer_print(out, "{");
    put_arrows(out, "messages", "message_count",
               arrows_pick(index->messages, &tile.area, false, MOST_ARROWS));
    buffer_print(out, ",");
    put_arrows(out, "tasks", "task_count",
               arrows_pick(index->tasks, &tile.area, false, MOST_ARROWS));
    put_critical_path(request, &tile);
    put_marks(request, &tile);
    buffer_print(out, "}");
}
