#include "model/rtrace/timeline.h"

/* A pair is good to some tens of nanoseconds, so lines this long have rates good to 10^-8. */
#define KNOT_SPACING (4 * SECOND)

static int by_ticks(const void *left, const void *right)
{
    const struct clock_pair *a = left;
    const struct clock_pair *b = right;
    return a->ticks != b->ticks ? COMPARE(a->ticks, b->ticks) : COMPARE(a->wall, b->wall);
}

void timeline_fit(struct timeline *timeline)
{
    ARRAY_SORT(timeline->knots, by_ticks);
    struct clock_pair *knots = timeline->knots.items;
    size_t count = timeline->knots.count;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (knots[i].wall <= 0)
            continue;
        bool advances =
            kept && knots[i].ticks > knots[kept - 1].ticks && knots[i].wall > knots[kept - 1].wall;
        bool spaced = advances && knots[i].wall - knots[kept - 1].wall >= KNOT_SPACING &&
                      knots[count - 1].wall >= knots[i].wall &&
                      knots[count - 1].wall - knots[i].wall >= KNOT_SPACING;
        if (!kept || spaced || (advances && i == count - 1))
            knots[kept++] = knots[i];
    }
    timeline->knots.count = kept;
}

struct segment timeline_segment(const struct timeline *timeline, uint64_t ticks)
{
    const struct clock_pair *knots = timeline->knots.items;
    size_t count = timeline->knots.count;
    struct segment segment = {.length = UINT64_MAX, .rate = (int64_t)1 << SEGMENT_FRACTION};
    if (!count)
        return segment;
    size_t low = 0;
    for (size_t high = count - 1; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (knots[middle].ticks <= ticks)
            low = middle;
        else
            high = middle;
    }
    segment.anchor = knots[low].ticks;
    segment.time = (nanoseconds)((uint64_t)knots[low].wall - (uint64_t)timeline->origin);
    if (count == 1)
        return segment;
    __int128 rate = ((__int128)(knots[low + 1].wall - knots[low].wall) << SEGMENT_FRACTION) /
                    (knots[low + 1].ticks - knots[low].ticks);
    segment.rate = (int64_t)MIN(rate, INT64_MAX);
    segment.from = low ? knots[low].ticks : 0;
    segment.length = (low + 2 < count ? knots[low + 1].ticks : UINT64_MAX) - segment.from;
    return segment;
}
