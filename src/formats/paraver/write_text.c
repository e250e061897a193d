#include "formats/paraver/write_text.h"

#include <endian.h>
#include <stdio.h>
#include <string.h>

#include "formats/paraver/extrae.h"

enum {
    MOST_PIECE_BYTES = 384, /* between two checks for room, with what is copied in excess */
    EIGHT_DIGITS = 100000000
};

struct scribe {
    struct track *track;
    const struct piece *objects;
    const struct piece *object;
    size_t enough;
    nanoseconds time;
    struct piece stamp;
    char *limit;
};

/* The eight digits of a number, a byte each, the first in the lowest. Each step halves all parts
 * at once, dividing by a multiplication. */
static ALWAYS_INLINE uint64_t split_digits(uint64_t number)
{
    uint64_t parts = number / 10000 | number % 10000 << 32;
    uint64_t highs = (parts * 10486 >> 20) & 0x0000007f0000007fU;
    parts = highs | (parts - 100 * highs) << 16;
    highs = (parts * 103 >> 10) & 0x000f000f000f000fU;
    return highs | (parts - 10 * highs) << 8;
}

static ALWAYS_INLINE char *put_digits(char *at, uint64_t digits, unsigned count)
{
    uint64_t text = htole64(digits + 0x3030303030303030U);
    memcpy(at, &text, sizeof text);
    return at + count;
}

static ALWAYS_INLINE char *put_leading(char *at, uint64_t number)
{
    if (number < 10)
        return put_digits(at, number, 1);
    uint64_t digits = split_digits(number);
    unsigned zeros = (unsigned)__builtin_ctzll(digits) / 8;
    return put_digits(at, digits >> 8 * zeros, 8 - zeros);
}

/* Writes ":NUMBER". */
static ALWAYS_INLINE char *put_number(char *at, int64_t signed_number)
{
    *at++ = ':';
    uint64_t number = (uint64_t)signed_number;
    if (number < EIGHT_DIGITS)
        return put_leading(at, number);
    if (UNLIKELY(number >= (uint64_t)EIGHT_DIGITS * EIGHT_DIGITS))
        return at + sprintf(at, "%lld", (long long)signed_number);
    at = put_leading(at, number / EIGHT_DIGITS);
    return put_digits(at, split_digits(number % EIGHT_DIGITS), 8);
}

static ALWAYS_INLINE char *put_piece(char *at, const struct piece *piece)
{
    memcpy(at, piece->text, sizeof piece->text);
    return at + piece->size;
}

static ALWAYS_INLINE size_t used(const struct scribe *scribe, const char *at)
{
    return (size_t)(at - (const char *)scribe->track->passages.data);
}

static COLD char *grow(struct scribe *scribe, size_t size)
{
    struct buffer *text = &scribe->track->passages;
    size_t wanted = MAX(size, scribe->enough) + 2 * (size_t)MOST_PIECE_BYTES;
    if (text->capacity < wanted) {
        text->capacity = wanted;
        text->data = memory_resize(text->data, wanted, 1);
    }
    scribe->limit = (char *)text->data + text->capacity - MOST_PIECE_BYTES;
    return (char *)text->data + size;
}

static ALWAYS_INLINE char *make_room(struct scribe *scribe, char *at)
{
    return LIKELY(at < scribe->limit) ? at : grow(scribe, used(scribe, at));
}

static ALWAYS_INLINE bool is_due(const struct scribe *scribe, struct lane_reader *lane,
                                 const char *at)
{
    return lane_time(lane) == scribe->time && used(scribe, at) < scribe->enough;
}

static ALWAYS_INLINE char *begin_line(struct scribe *scribe, char *at, char kind)
{
    at = make_room(scribe, at);
    *at++ = kind;
    return put_piece(at, scribe->object);
}

static ALWAYS_INLINE char *put_states(struct scribe *scribe, char *at)
{
    struct lane_reader *lane = &scribe->track->lanes[LANE_STATES];
    for (; is_due(scribe, lane, at); lane->next++) {
        at = put_piece(begin_line(scribe, at, '1'), &scribe->stamp);
        at = put_number(put_number(at, scribe->time + lane->next->field[0]), lane->next->field[1]);
        *at++ = '\n';
    }
    return at;
}

static ALWAYS_INLINE bool marks_region(int64_t type)
{
    return extrae_is_mpi_type(type) || type == TYPE_FUNCTION || type == TYPE_TASK ||
           type == TYPE_RUNTIME;
}

/* Each entry and exit gets a line, since some tools read a line as a set of types. */
static ALWAYS_INLINE char *put_events(struct scribe *scribe, char *at)
{
    struct lane_reader *lane = &scribe->track->lanes[LANE_EVENTS];
    while (is_due(scribe, lane, at)) {
        at = put_piece(begin_line(scribe, at, '2'), &scribe->stamp);
        do {
            at = make_room(scribe, at);
            at = put_number(put_number(at, lane->next->field[0]), lane->next->field[1]);
            lane->next++;
        } while (lane_time(lane) == scribe->time && !marks_region(lane->next->field[0]));
        *at++ = '\n';
    }
    return at;
}

static COLD char *put_lone_end(char *at, const int64_t *field)
{
    at = put_number(put_number(at, TYPE_LONE_BYTES), field[BYTES]);
    at = put_number(put_number(at, TYPE_LONE_TAG), field[TAG]);
    at = put_number(put_number(at, TYPE_LONE_LATER), field[TO_PHYSICAL_RECEIVE]);
    at = put_number(at, field[RECEIVER] == LONE_SEND ? TYPE_LONE_SEND : TYPE_LONE_RECEIVE);
    at = put_number(at, field[LONE_PARTNER]);
    *at++ = '\n';
    return at;
}

static ALWAYS_INLINE char *put_messages(struct scribe *scribe, char *at)
{
    struct lane_reader *lane = &scribe->track->lanes[LANE_MESSAGES];
    for (; is_due(scribe, lane, at); lane->next++) {
        const int64_t *field = lane->next->field;
        if (UNLIKELY(field[RECEIVER] < 0)) {
            at = put_lone_end(put_piece(begin_line(scribe, at, '2'), &scribe->stamp), field);
            continue;
        }
        at = put_number(begin_line(scribe, at, '3'), scribe->time - field[SINCE_LOGICAL_SEND]);
        at = put_piece(put_piece(at, &scribe->stamp), &scribe->objects[field[RECEIVER]]);
        at = put_number(at, scribe->time + field[TO_LOGICAL_RECEIVE]);
        at = put_number(at, scribe->time + field[TO_PHYSICAL_RECEIVE]);
        at = put_number(put_number(at, field[BYTES]), field[TAG]);
        *at++ = '\n';
    }
    return at;
}

static ALWAYS_INLINE nanoseconds next_time(struct track *track)
{
    nanoseconds time = INT64_MAX;
    for (unsigned kind = 0; kind < LANE_KINDS; kind++) {
        nanoseconds next = lane_time(&track->lanes[kind]);
        time = MIN(time, next);
    }
    return time;
}

void track_render(struct track *track, const struct piece *objects, uint32_t thread, size_t bytes)
{
    struct scribe scribe = {
        .track = track, .objects = objects, .object = &objects[thread], .enough = bytes};
    char *at = grow(&scribe, 0);
    for (struct passage passage = {.size = 1}; passage.size;) {
        at = make_room(&scribe, at);
        size_t start = used(&scribe, at);
        at += sizeof passage;
        scribe.time = next_time(track);
        if (scribe.time != INT64_MAX) {
            scribe.stamp.size =
                (size_t)(put_number(scribe.stamp.text, scribe.time) - scribe.stamp.text);
            at = put_messages(&scribe, put_events(&scribe, put_states(&scribe, at)));
        }
        passage = (struct passage){scribe.time, used(&scribe, at) - start - sizeof passage};
        memcpy(track->passages.data + start, &passage, sizeof passage);
    }
}
