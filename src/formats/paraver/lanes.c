#include "formats/paraver/lanes.h"

#include <stdlib.h>
#include <string.h>

enum {
    TAILS_BYTES = 2 << 20, /* of all lanes together, while the next two allow */
    LEAST_CHUNK_BYTES = 2 << 10,
    MOST_CHUNK_BYTES = 16 << 10,
    FIRST_TAIL_BYTES = 128,
    BATCH_ROWS = 16,
    MOST_SHIFTS_A_ROW = 16
};

struct lane_chunk {
    struct extent extent;
    int64_t earliest;
    uint32_t number;
    bool is_tail;
};

void lanes_open(struct lanes *lanes, size_t count, unsigned width)
{
    size_t share = TAILS_BYTES / MAX(count, 1);
    *lanes = (struct lanes){.items = NEW(struct lane, count),
                            .count = count,
                            .width = width,
                            .chunk_bytes = MAX(LEAST_CHUNK_BYTES, MIN(share, MOST_CHUNK_BYTES))};
    spill_open(&lanes->spill, NULL);
}

void lanes_make_room(struct lanes *lanes, struct lane *lane)
{
    struct buffer *tail = &lane->tail;
    if (tail->capacity < lanes->chunk_bytes) {
        tail->capacity = MIN(MAX(4 * tail->capacity, FIRST_TAIL_BYTES), lanes->chunk_bytes);
        tail->data = memory_resize(tail->data, tail->capacity, 1);
    }
    if (tail->capacity - tail->size < LANE_MOST_ROW_BYTES) {
        struct lane_chunk chunk = {spill_put(&lanes->spill, tail), lane->earliest,
                                   (uint32_t)lane->chunks.count, false};
        ARRAY_PUSH(lane->chunks, chunk);
    }
    if (!tail->size) {
        lane->time = 0;
        lane->earliest = INT64_MAX;
    }
}

static int by_earliest(const void *one, const void *other)
{
    const struct lane_chunk *a = one;
    const struct lane_chunk *b = other;
    return a->earliest != b->earliest ? COMPARE(a->earliest, b->earliest)
                                      : COMPARE(a->number, b->number);
}

bool lanes_finish(struct lanes *lanes, struct error *error)
{
    for (size_t i = 0; i < lanes->count; i++) {
        struct lane *lane = &lanes->items[i];
        struct lane_chunk last = {
            .earliest = lane->earliest, .number = (uint32_t)lane->chunks.count, .is_tail = true};
        if (lane->tail.size)
            ARRAY_PUSH(lane->chunks, last);
        if (lane->unsorted)
            ARRAY_SORT(lane->chunks, by_earliest);
    }
    return lanes_are_sound(lanes, error);
}

bool lanes_are_sound(const struct lanes *lanes, struct error *error)
{
    return spill_is_sound(&lanes->spill, error);
}

void lanes_close(struct lanes *lanes)
{
    if (!lanes->items)
        return;
    for (size_t i = 0; i < lanes->count; i++) {
        buffer_free(&lanes->items[i].tail);
        free(lanes->items[i].chunks.items);
    }
    free(lanes->items);
    spill_close(&lanes->spill);
    *lanes = (struct lanes){0};
}

struct lane_reader lane_read(struct lanes *lanes, size_t index)
{
    return (struct lane_reader){.lanes = lanes, .lane = &lanes->items[index]};
}

static const struct lane_chunk *next_chunk(const struct lane_reader *reader)
{
    const struct lane *lane = reader->lane;
    return reader->chunk < lane->chunks.count ? &lane->chunks.items[reader->chunk] : NULL;
}

static void load_chunk(struct lane_reader *reader)
{
    const struct lane_chunk *chunk = next_chunk(reader);
    const struct buffer *bytes = chunk->is_tail ? &reader->lane->tail : &reader->bytes;
    if (!chunk->is_tail)
        spill_get(&reader->lanes->spill, chunk->extent, &reader->bytes);
    reader->unread = scanner_over(bytes->data, bytes->size);
    reader->time = 0;
    reader->chunk++;
}

/* Chunks hold whole rows that this process wrote, so their end needs no watching. */
static ALWAYS_INLINE int64_t take_number(const uint8_t **at)
{
    uint64_t byte = *(*at)++;
    uint64_t value = byte & 0x7f;
    for (unsigned shift = 7; byte >= 0x80; shift += 7) {
        byte = *(*at)++;
        value |= (byte & 0x7f) << shift;
    }
    return unzigzag(value);
}

/* Appends up to BATCH_ROWS rows of the loaded chunk. */
static void decode_batch(struct lane_reader *reader)
{
    if (reader->rows.capacity - reader->rows.count < BATCH_ROWS) {
        reader->rows.capacity = 2 * reader->rows.count + BATCH_ROWS;
        reader->rows.items =
            memory_resize(reader->rows.items, reader->rows.capacity, sizeof(struct lane_row));
    }
    const uint8_t *at = reader->unread.at;
    const uint8_t *end = reader->unread.end;
    unsigned width = reader->lanes->width;
    int64_t time = reader->time;
    struct lane_row *row = reader->rows.items + reader->rows.count;
    for (const struct lane_row *full = row + BATCH_ROWS; row < full && at < end; row++) {
        row->time = time += take_number(&at);
        for (unsigned i = 0; i < width; i++)
            row->field[i] = take_number(&at);
    }
    reader->unread.at = at;
    reader->time = time;
    reader->rows.count = (size_t)(row - reader->rows.items);
}

static size_t refill_sorted(struct lane_reader *reader)
{
    reader->rows.count = 0;
    if (reader->unread.at == reader->unread.end && next_chunk(reader))
        load_chunk(reader);
    if (reader->unread.at != reader->unread.end)
        decode_batch(reader);
    return reader->rows.count;
}

static ALWAYS_INLINE bool precedes(const struct lane_row *a, const struct lane_row *b)
{
    return a->time < b->time || (a->time == b->time && a->order < b->order);
}

static int by_time(const void *one, const void *other)
{
    return precedes(other, one) - precedes(one, other);
}

/* Rows are nearly in order as a rule, which suits an insertion sort. */
static void sort_rows(struct lane_row *rows, size_t count)
{
    size_t shifts = 0;
    for (size_t i = 1; i < count; i++) {
        if (!precedes(&rows[i], &rows[i - 1]))
            continue;
        struct lane_row moved = rows[i];
        size_t at = i;
        for (; at && precedes(&moved, &rows[at - 1]); at--)
            rows[at] = rows[at - 1];
        rows[at] = moved;
        shifts += i - at;
        if (shifts > MOST_SHIFTS_A_ROW * count) {
            memory_sort(rows, count, sizeof *rows, by_time);
            return;
        }
    }
}

static uint64_t first_order(const struct lane_chunk *chunk)
{
    return (uint64_t)chunk->number * MOST_CHUNK_BYTES;
}

static void append_chunk(struct lane_reader *reader)
{
    uint64_t order = first_order(next_chunk(reader));
    size_t first = reader->rows.count;
    for (load_chunk(reader); reader->unread.at != reader->unread.end;)
        decode_batch(reader);
    for (size_t i = first; i < reader->rows.count; i++)
        reader->rows.items[i].order = order++;
}

/* Rows are ready once no later chunk can hold an earlier one. Taking as many new rows as were left
 * over keeps the cost of sorting in proportion. */
static size_t refill_unsorted(struct lane_reader *reader)
{
    size_t given = reader->end ? (size_t)(reader->end - reader->rows.items) : 0;
    reader->rows.count -= given;
    if (given)
        memmove(reader->rows.items, reader->end, reader->rows.count * sizeof *reader->end);
    for (;;) {
        size_t left = reader->rows.count;
        while (next_chunk(reader) && reader->rows.count <= 2 * left)
            append_chunk(reader);
        sort_rows(reader->rows.items, reader->rows.count);
        const struct lane_chunk *chunk = next_chunk(reader);
        size_t ready = reader->rows.count;
        if (!chunk)
            return ready;
        const struct lane_row bound = {.time = chunk->earliest, .order = first_order(chunk)};
        while (ready && !precedes(&reader->rows.items[ready - 1], &bound))
            ready--;
        if (ready)
            return ready;
    }
}

bool lane_refill(struct lane_reader *reader)
{
    size_t ready = reader->lane->unsorted ? refill_unsorted(reader) : refill_sorted(reader);
    reader->next = reader->rows.items;
    reader->end = ready ? reader->next + ready : reader->next;
    return ready > 0;
}

void lane_reader_close(struct lane_reader *reader)
{
    buffer_free(&reader->bytes);
    free(reader->rows.items);
}
