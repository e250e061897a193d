/* A timeline turns one node's ticks into the trace's time: straight lines between clock pairs. */
#pragma once

#include "base/memory.h"
#include "store/clock.h"

struct timeline {
    ARRAY(struct clock_pair) knots;
    int64_t origin; /* the wall time that is time 0 */
};

/* One line of it. All zero holds no ticks. */
struct segment {
    uint64_t from;
    uint64_t length;
    uint64_t anchor;  /* ticks */
    nanoseconds time; /* at the anchor */
    int64_t rate;     /* nanoseconds a tick, in units of 2^-SEGMENT_FRACTION */
};

enum {
    SEGMENT_FRACTION = 48
};

/* Turns the pairs that were put into `knots` into knots. */
void timeline_fit(struct timeline *timeline);

struct segment timeline_segment(const struct timeline *timeline, uint64_t ticks);

static inline nanoseconds segment_span(const struct segment *segment, int64_t ticks)
{
    return (nanoseconds)((__int128)ticks * segment->rate >> SEGMENT_FRACTION);
}

/* `segment` is a cache. */
static inline nanoseconds timeline_time(const struct timeline *timeline, struct segment *segment,
                                        uint64_t ticks)
{
    if (UNLIKELY(ticks - segment->from >= segment->length))
        *segment = timeline_segment(timeline, ticks);
    nanoseconds span = segment_span(segment, (int64_t)(ticks - segment->anchor));
    return (nanoseconds)((uint64_t)segment->time + (uint64_t)span);
}
