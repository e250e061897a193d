#include "analysis/clocks/hull.h"

#include <string.h>

#include "base/memory.h"

/* Whether the middle one of three points lies below the line through the others. */
static bool is_corner(struct corner left, struct corner middle, struct corner right)
{
    return (__int128)(middle.delay - left.delay) * (right.time - left.time) <
           (__int128)(right.delay - left.delay) * (middle.time - left.time);
}

void hull_add(struct hull *hull, struct corner point)
{
    struct corner *corners = hull->corners;
    /* The point takes the place of the corners from `first` up to `end`. */
    size_t first = hull->count;
    while (first && corners[first - 1].time >= point.time)
        first--;
    size_t end = first;
    if (end < hull->count && corners[end].time == point.time) {
        if (corners[end++].delay <= point.delay)
            return;
    } else if (first && end < hull->count && !is_corner(corners[first - 1], point, corners[end])) {
        return;
    }
    while (first >= 2 && !is_corner(corners[first - 2], corners[first - 1], point))
        first--;
    while (end + 1 < hull->count && !is_corner(point, corners[end], corners[end + 1]))
        end++;
    corners = hull->corners =
        memory_make_room(corners, hull->count, &hull->capacity, sizeof point);
    if (end < hull->count)
        memmove(&corners[first + 1], &corners[end], (hull->count - end) * sizeof point);
    corners[first] = point;
    hull->count += 1 - (end - first);
}
