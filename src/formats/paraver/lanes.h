/* Lanes keep any number of rows of integers, a few bytes each, and give each lane's rows back by
 * time. Rows of one time stay in the order in which they were put. What exceeds a few megabytes
 * lies in a nameless file in $TMPDIR. */
#pragma once

#include "analysis/spill.h"
#include "base/memory.h"

enum {
    LANE_MOST_FIELDS = 6,
    LANE_MOST_ROW_BYTES = (1 + LANE_MOST_FIELDS) * VARINT_MAX_BYTES
};

struct lane_row {
    int64_t time;
    uint64_t order; /* its place among the lane's rows as they were put, if that is not sorted */
    int64_t field[LANE_MOST_FIELDS];
};

/* The fields are here only so that putting and stepping can be inlined. */
struct lane {
    struct buffer tail;
    int64_t time;     /* of the latest row; 0 at the start of `tail` */
    int64_t earliest; /* in `tail` */
    int64_t latest;
    bool unsorted;
    ARRAY(struct lane_chunk) chunks;
};

struct lanes {
    struct lane *items;
    size_t count;
    unsigned width;
    size_t chunk_bytes;
    struct spill spill;
};

/* Each row has `width` fields beside its time. */
void lanes_open(struct lanes *lanes, size_t count, unsigned width);

/* For lanes_put. */
void lanes_make_room(struct lanes *lanes, struct lane *lane);

/* `time` is not negative. Small fields take the least room. */
static ALWAYS_INLINE void lanes_put(struct lanes *lanes, size_t index, int64_t time,
                                    const int64_t *fields, unsigned width)
{
    struct lane *lane = &lanes->items[index];
    if (UNLIKELY(lane->tail.capacity - lane->tail.size < LANE_MOST_ROW_BYTES))
        lanes_make_room(lanes, lane);
    uint8_t *at = varint_put(lane->tail.data + lane->tail.size, zigzag(time - lane->time));
    for (unsigned i = 0; i < width; i++)
        at = varint_put(at, zigzag(fields[i]));
    lane->tail.size = (size_t)(at - lane->tail.data);
    lane->unsorted |= time < lane->latest;
    lane->latest = MAX(lane->latest, time);
    lane->earliest = MIN(lane->earliest, time);
    lane->time = time;
}

#define LANES_PUT(lanes, index, time, ...)                                                        \
    lanes_put(lanes, index, time, (const int64_t[]){__VA_ARGS__},                                 \
              COUNT_OF(((const int64_t[]){__VA_ARGS__})))

/* Ends the putting. False if the temporary file could not be written. */
MUST_CHECK bool lanes_finish(struct lanes *lanes, struct error *error);

/* Accepts lanes that are all zero. */
void lanes_close(struct lanes *lanes);

/* Readers are independent, and different threads may use different ones. One of a lane that is far
 * out of order holds as many rows as that takes. */
struct lane_reader {
    const struct lane_row *next;
    const struct lane_row *end;
    struct lanes *lanes;
    const struct lane *lane;
    size_t chunk;
    struct buffer bytes;
    struct scanner unread;
    int64_t time;
    ARRAY(struct lane_row) rows;
};

struct lane_reader lane_read(struct lanes *lanes, size_t index);

/* For lane_peek. */
bool lane_refill(struct lane_reader *reader);

/* The next row, or NULL at the end and after a failure, which lanes_are_sound then tells. It is
 * valid until the next peek; `reader->next++` steps past it. */
static inline const struct lane_row *lane_peek(struct lane_reader *reader)
{
    return LIKELY(reader->next != reader->end) || lane_refill(reader) ? reader->next : NULL;
}

/* The time of the next row, or INT64_MAX. */
static inline int64_t lane_time(struct lane_reader *reader)
{
    const struct lane_row *row = lane_peek(reader);
    return row ? row->time : INT64_MAX;
}

void lane_reader_close(struct lane_reader *reader);

MUST_CHECK bool lanes_are_sound(const struct lanes *lanes, struct error *error);
