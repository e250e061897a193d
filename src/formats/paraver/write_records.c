/* A state's line needs its end, and a message's needs its receive, long before either is read. So
 * the records go through lanes, which are then merged by time. */
#include <endian.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/workers.h"
#include "formats/paraver/lanes.h"
#include "formats/paraver/write_parts.h"

enum {
    TEXT_BYTES = 1 << 20,
    MOST_PIECE_BYTES = 512, /* between two checks for room, with what is copied in excess */
    OBJECT_BYTES = 40,
    EIGHT_DIGITS = 100000000
};

enum {
    LANE_STATES,
    LANE_EVENTS,
    LANE_MESSAGES,
    LANE_KINDS
};

/* The fields of a message, whose time is its physical send. */
enum {
    SINCE_LOGICAL_SEND,
    RECEIVER,
    TO_LOGICAL_RECEIVE,
    TO_PHYSICAL_RECEIVE,
    BYTES,
    TAG,
    MESSAGE_FIELDS
};

/* Text that is copied whole, as that is quicker than copying `size` bytes. */
struct piece {
    char text[OBJECT_BYTES];
    size_t size;
};

struct track {
    struct lane_reader lanes[LANE_KINDS];
    struct piece object; /* ":cpu:1:task:thread" */
};

struct turn {
    nanoseconds time;
    struct track *track;
};

struct merger {
    struct lanes lanes[LANE_KINDS];
    struct track *tracks;
    struct turn *heap;
    size_t count;
    char *text;
    struct worker *worker; /* the one that makes the text */
    nanoseconds end;
    struct progress *progress;
    /* The writing worker's. */
    _Alignas(64) int file;
    uint64_t offset;
    atomic_int failure; /* an errno */
};

static void keep_state(void *context, uint32_t thread, nanoseconds begin, nanoseconds end,
                       int64_t state)
{
    struct merger *merger = context;
    LANES_PUT(&merger->lanes[LANE_STATES], thread, begin, end - begin, state);
}

static void keep_event(void *context, uint32_t thread, nanoseconds time, int64_t type,
                       int64_t value)
{
    struct merger *merger = context;
    LANES_PUT(&merger->lanes[LANE_EVENTS], thread, time, type, value);
}

static void keep_message(void *context, const struct prv_message *message)
{
    struct merger *merger = context;
    nanoseconds time = message->physical_send;
    LANES_PUT(&merger->lanes[LANE_MESSAGES], message->sender, time, time - message->logical_send,
              message->receiver, message->logical_receive - time, message->physical_receive - time,
              message->bytes, message->tag);
}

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

/* Hands the text over. False once there is no more. */
static bool exchange(struct merger *merger, struct worker *worker)
{
    worker_exchange(worker);
    const struct buffer *text = &worker->in[0];
    if (worker->index + 1 < worker->count)
        return true;
    if (!merger->failure && !file_write_at(merger->file, text->data, text->size, merger->offset))
        merger->failure = errno;
    merger->offset += text->size;
    return text->size > 0;
}

static char *new_text(struct merger *merger)
{
    struct buffer *out = &merger->worker->out[merger->worker->count - 1];
    return merger->text = buffer_must_reserve(out, TEXT_BYTES + MOST_PIECE_BYTES);
}

static COLD char *flush(struct merger *merger, const char *end)
{
    merger->worker->out[merger->worker->count - 1].size = (size_t)(end - merger->text);
    exchange(merger, merger->worker);
    progress_show(merger->progress, "writing",
                  (double)merger->heap[0].time / (double)MAX(merger->end, 1));
    return new_text(merger);
}

static ALWAYS_INLINE char *make_room(struct merger *merger, char *at)
{
    return LIKELY(at < merger->text + TEXT_BYTES) ? at : flush(merger, at);
}

static ALWAYS_INLINE char *put_states(struct merger *merger, char *at, struct track *track,
                                      nanoseconds time, const struct piece *stamp)
{
    struct lane_reader *lane = &track->lanes[LANE_STATES];
    for (; lane_time(lane) == time; lane->next++) {
        at = make_room(merger, at);
        *at++ = '1';
        at = put_piece(put_piece(at, &track->object), stamp);
        at = put_number(put_number(at, time + lane->next->field[0]), lane->next->field[1]);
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
static ALWAYS_INLINE char *put_events(struct merger *merger, char *at, struct track *track,
                                      nanoseconds time, const struct piece *stamp)
{
    struct lane_reader *lane = &track->lanes[LANE_EVENTS];
    while (lane_time(lane) == time) {
        at = make_room(merger, at);
        *at++ = '2';
        at = put_piece(put_piece(at, &track->object), stamp);
        do {
            at = make_room(merger, at);
            at = put_number(put_number(at, lane->next->field[0]), lane->next->field[1]);
            lane->next++;
        } while (lane_time(lane) == time && !marks_region(lane->next->field[0]));
        *at++ = '\n';
    }
    return at;
}

static ALWAYS_INLINE char *put_messages(struct merger *merger, char *at, struct track *track,
                                        nanoseconds time, const struct piece *stamp)
{
    struct lane_reader *lane = &track->lanes[LANE_MESSAGES];
    for (; lane_time(lane) == time; lane->next++) {
        const int64_t *field = lane->next->field;
        at = make_room(merger, at);
        *at++ = '3';
        at = put_number(put_piece(at, &track->object), time - field[SINCE_LOGICAL_SEND]);
        at = put_piece(put_piece(at, stamp), &merger->tracks[field[RECEIVER]].object);
        at = put_number(at, time + field[TO_LOGICAL_RECEIVE]);
        at = put_number(at, time + field[TO_PHYSICAL_RECEIVE]);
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

/* The heap has one entry more than `count`, which is never due. */
static ALWAYS_INLINE void sift_down(struct merger *merger, size_t at, struct turn turn)
{
    struct turn *heap = merger->heap;
    for (size_t child; (child = 2 * at + 1) < merger->count; at = child) {
        child += heap[child + 1].time < heap[child].time;
        if (heap[child].time >= turn.time)
            break;
        heap[at] = heap[child];
    }
    heap[at] = turn;
}

static void open_tracks(struct merger *merger, const struct trace *trace, const uint32_t *cpus)
{
    merger->tracks = NEW(struct track, merger->count);
    merger->heap = NEW(struct turn, merger->count + 1);
    merger->heap[merger->count].time = INT64_MAX;
    for (size_t i = merger->count; i-- > 0;) {
        const struct location *location = &trace->locations.items[i];
        struct track *track = &merger->tracks[i];
        for (unsigned kind = 0; kind < LANE_KINDS; kind++)
            track->lanes[kind] = lane_read(&merger->lanes[kind], i);
        track->object.size = (size_t)snprintf(track->object.text, OBJECT_BYTES, ":%u:1:%u:%u",
                                              cpus[i], location->rank + 1, location->thread + 1);
        sift_down(merger, i, (struct turn){next_time(track), track});
    }
}

static void merge(struct merger *merger)
{
    char *at = new_text(merger);
    struct piece stamp = {0};
    while (merger->heap[0].time != INT64_MAX && !merger->failure) {
        struct turn turn = merger->heap[0];
        stamp.size = (size_t)(put_number(stamp.text, turn.time) - stamp.text);
        at = put_states(merger, at, turn.track, turn.time, &stamp);
        at = put_events(merger, at, turn.track, turn.time, &stamp);
        at = put_messages(merger, at, turn.track, turn.time, &stamp);
        sift_down(merger, 0, (struct turn){next_time(turn.track), turn.track});
    }
    if (at > merger->text)
        at = flush(merger, at);
    flush(merger, at);
}

/* The first worker makes the text while the last writes it. */
static bool work(struct worker *worker, void *context, struct error *error)
{
    struct merger *merger = context;
    if (worker->index == 0) {
        merger->worker = worker;
        merge(merger);
    }
    while (worker->index && exchange(merger, worker))
        continue;
    return !merger->failure || FAIL(error, "%s", strerror(merger->failure));
}

bool write_records(const struct translation *translation, const uint32_t *cpus, int file,
                   uint64_t offset, struct progress *progress, struct error *error)
{
    struct merger merger = {.count = translation->trace->locations.count,
                            .end = translation->heading.end,
                            .progress = progress,
                            .file = file,
                            .offset = offset};
    for (unsigned kind = 0; kind < LANE_KINDS; kind++)
        lanes_open(&merger.lanes[kind], merger.count, kind == LANE_MESSAGES ? MESSAGE_FIELDS : 2);
    struct prv_sink sink = {&merger, keep_state, keep_event, keep_message};
    bool fine = translation_run(translation, &sink, progress, error);
    for (unsigned kind = 0; fine && kind < LANE_KINDS; kind++)
        fine = lanes_finish(&merger.lanes[kind], error);
    if (fine) {
        open_tracks(&merger, translation->trace, cpus);
        fine = workers_run(2, NULL, work, &merger, error);
    }
    for (unsigned kind = 0; kind < LANE_KINDS; kind++) {
        fine = fine && lanes_are_sound(&merger.lanes[kind], error);
        for (size_t i = 0; merger.tracks && i < merger.count; i++)
            lane_reader_close(&merger.tracks[i].lanes[kind]);
        lanes_close(&merger.lanes[kind]);
    }
    free(merger.tracks);
    free(merger.heap);

    return fine;
}
