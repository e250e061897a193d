/* Which tiles go into the one-file page. Starting from the tip, it deepens the pyramid in time or
 * in rows, whichever is coarser for a screen, until neither fits. */
#include "view/html/packing.h"

enum {
    SCREEN_COLUMNS = 2048,
    SCREEN_ROWS = 512,
    /* These bound the time, where tiles are so regular that their size does not. */
    MOST_TILES = 4096,
    MOST_TILE_ROWS = 96 * 1024
};

/* Some levels of the pyramid, both ends included. */
struct levels {
    unsigned least_shift, top_shift;
    unsigned least_merge, top_merge;
};

struct pyramid {
    struct packing *packing;
    const struct index *index;
    struct levels whole; /* merges count as for lanes; see merge_of */
    unsigned top_merges[GROUPINGS];
    uint64_t tiles;
    uint64_t rows;
};

static uint32_t rows_at(const struct index *index, enum grouping grouping, unsigned merge)
{
    return ((index_group_count(index, grouping) - 1) >> merge) + 1;
}

/* A grouping is refined along with the lanes, until it has no more to show. */
static unsigned merge_of(const struct pyramid *pyramid, enum grouping grouping, unsigned merge)
{
    unsigned steps = pyramid->whole.top_merge - merge;
    return pyramid->top_merges[grouping] - MIN(steps, pyramid->top_merges[grouping]);
}

/* Without `packs`, it only counts. */
static bool add_level(struct pyramid *pyramid, enum grouping grouping, unsigned merge,
                      unsigned shift, bool packs)
{
    static const char *const routes[] = {"tile", "overlay"};
    const struct file_head *head = &pyramid->index->file.head;
    uint32_t rows = rows_at(pyramid->index, grouping, merge);
    uint32_t high = (rows - 1) / TILE_ROWS + 1;
    long long first = (head->begin >> shift) / TILE_COLUMNS;
    long long last = (head->end >> shift) / TILE_COLUMNS;
    if (!packs) {
        pyramid->tiles += (uint64_t)(last + 1 - first) * high;
        pyramid->rows += (uint64_t)(last + 1 - first) * rows;
        return pyramid->tiles <= MOST_TILES && pyramid->rows <= MOST_TILE_ROWS;
    }
    for (long long x = first; x <= last; x++)
        for (uint32_t i = 0; i < high * COUNT_OF(routes); i++)
            if (!packing_add(pyramid->packing, "%s?group=%s&merge=%u&y=%u&shift=%u&x=%lld",
                             routes[i / high], grouping_names[grouping], merge, i % high, shift,
                             x))
                return false;
    return true;
}

static bool add_levels(struct pyramid *pyramid, struct levels levels, bool packs)
{
    const struct index *index = pyramid->index;
    for (enum grouping grouping = 0; grouping < GROUPINGS; grouping++) {
        if (grouping == GROUP_BY_RANK && index_group_count(index, grouping) == index->lanes.count)
            continue;
        for (unsigned merge = levels.least_merge; merge <= levels.top_merge; merge++) {
            if (pyramid->whole.top_merge - merge > pyramid->top_merges[grouping])
                continue;
            for (unsigned shift = levels.least_shift; shift <= levels.top_shift; shift++)
                if (!add_level(pyramid, grouping, merge_of(pyramid, grouping, merge), shift,
                               packs))
                    return false;
        }
    }
    return true;
}

static bool add_whole_or_nothing(struct pyramid *pyramid, struct levels levels)
{
    struct pyramid before = *pyramid;
    size_t size = pyramid->packing->text.size;
    if (add_levels(pyramid, levels, false) && add_levels(pyramid, levels, true)) {
        pyramid->whole.least_shift = MIN(pyramid->whole.least_shift, levels.least_shift);
        pyramid->whole.least_merge = MIN(pyramid->whole.least_merge, levels.least_merge);
        return true;
    }
    *pyramid = before;
    pyramid->packing->text.size = size;
    return false;
}

static void deepen(struct pyramid *pyramid)
{
    const struct file_head *head = &pyramid->index->file.head;
    for (bool in_time = true, in_rows = true;;) {
        struct levels levels = pyramid->whole;
        in_time = in_time && levels.least_shift;
        in_rows = in_rows && levels.least_merge;
        if (!in_time && !in_rows)
            return;
        double across = (double)((head->end - head->begin) >> levels.least_shift) / SCREEN_COLUMNS;
        double down =
            (double)rows_at(pyramid->index, GROUP_BY_LANE, levels.least_merge) / SCREEN_ROWS;
        if (in_rows && (!in_time || down < across)) {
            levels.top_merge = --levels.least_merge;
            in_rows = add_whole_or_nothing(pyramid, levels);
        } else {
            levels.top_shift = --levels.least_shift;
            in_time = add_whole_or_nothing(pyramid, levels);
        }
    }
}

bool packing_add_timeline(struct packing *packing, struct zoom *zoom)
{
    struct pyramid pyramid = {.packing = packing, .index = packing->viewer->index};
    const struct file_head *head = &pyramid.index->file.head;
    unsigned shift = 0;
    while ((head->end - head->begin) >> shift >= TILE_COLUMNS)
        shift++;
    for (enum grouping grouping = 0; grouping < GROUPINGS; grouping++)
        while (rows_at(pyramid.index, grouping, pyramid.top_merges[grouping]) > TILE_ROWS)
            pyramid.top_merges[grouping]++;
    unsigned merge = pyramid.top_merges[GROUP_BY_LANE];
    pyramid.whole = (struct levels){shift, shift, merge, merge};
    if (!add_whole_or_nothing(&pyramid, pyramid.whole))
        return false;
    deepen(&pyramid);
    *zoom = (struct zoom){.top_shift = shift, .least_shift = pyramid.whole.least_shift};
    for (enum grouping grouping = 0; grouping < GROUPINGS; grouping++)
        zoom->least_merges[grouping] = merge_of(&pyramid, grouping, pyramid.whole.least_merge);
    return true;
}
