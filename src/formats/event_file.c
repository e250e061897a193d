#include "formats/event_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/temporary.h"
#include "model/bridge.h"
#include "model/source.h"

/* A record is its kind, the time since the previous record, and the fields of its kind as varints.
 * A reserved place has a whole struct event instead, so that its size is known beforehand. */
enum {
    RESERVED = EVENT_KINDS,
    MOST_RECORD_BYTES = 1 + 9 * VARINT_MAX_BYTES,
    MOST_UNWRITTEN_BYTES = 4 << 20,
    WINDOW_BYTES = 16 << 10
};

struct extent {
    uint64_t begin;
    uint64_t end;
    bool bridged;
};

struct event_file {
    int descriptor; /* -1 while everything is in `tail` */
    int failure;    /* an errno */
    uint64_t written;
    uint8_t *tail; /* the bytes after `written` */
    size_t tail_size;
    struct extent *extents;
    struct extent *present;
    nanoseconds time;
    nanoseconds origin;
};

static void write_tail(struct event_file *file)
{
    if (file->descriptor < 0 && !file->failure)
        file->descriptor = temporary_open(temporary_folder());
    if (!file->failure && (file->descriptor < 0 || !file_write_at(file->descriptor, file->tail,
                                                                  file->tail_size, file->written)))
        file->failure = errno;
    file->written += file->tail_size;
    file->tail_size = 0;
}

struct event_file *event_file_new(size_t locations)
{
    struct event_file *file = NEW(struct event_file, 1);
    file->descriptor = -1;
    file->tail = memory_resize(NULL, MOST_UNWRITTEN_BYTES, 1);
    file->extents = NEW(struct extent, locations);
    return file;
}

void event_file_begin(struct event_file *file, uint32_t location)
{
    uint64_t size = file->written + file->tail_size;
    file->present = &file->extents[location];
    *file->present = (struct extent){size, size, false};
    file->time = 0;
}

static uint8_t *begin_record(struct event_file *file, uint8_t kind, nanoseconds time)
{
    if (file->tail_size + MOST_RECORD_BYTES > MOST_UNWRITTEN_BYTES)
        write_tail(file);
    uint8_t *at = file->tail + file->tail_size;
    *at++ = kind;
    at = varint_put(at, zigzag(time - file->time));
    file->time = time;
    return at;
}

static void end_record(struct event_file *file, const uint8_t *end)
{
    file->tail_size = (size_t)(end - file->tail);
    file->present->end = file->written + file->tail_size;
}

static bool has_duration(const struct event *event)
{
    return event->kind == EVENT_COLLECTIVE || event->kind == EVENT_OVERHEAD ||
           event->kind == EVENT_GAP || (event->kind == EVENT_LEAVE && event->count > 1);
}

/* `site` and `count` share their places with `comm` and `bytes`. */
static unsigned stored_fields(unsigned kind)
{
    return kind == EVENT_ENTER   ? FIELD_COMM
           : kind == EVENT_LEAVE ? FIELD_COMM | FIELD_BYTES
                                 : event_fields(kind);
}

void event_file_put(struct event_file *file, const struct event *event)
{
    unsigned fields = stored_fields(event->kind);
    uint8_t *at = begin_record(file, event->kind, event->time);
    if (fields & FIELD_OPERATION)
        at = varint_put(at, event->operation);
    if (fields & FIELD_COMM)
        at = varint_put(at, (uint32_t)(event->comm + 1));
    if (fields & FIELD_PEER)
        at = varint_put(at, zigzag(event->peer));
    if (fields & FIELD_TAG)
        at = varint_put(at, zigzag(event->tag));
    if (fields & FIELD_REQUEST)
        at = varint_put(at, event->request);
    if (fields & FIELD_BYTES)
        at = varint_put(at, event->bytes);
    if (fields & FIELD_RECEIVED)
        at = varint_put(at, event->received);
    if (has_duration(event))
        at = varint_put(at, (uint64_t)event->duration);
    end_record(file, at);
}

uint64_t event_file_reserve(struct event_file *file, nanoseconds time)
{
    uint8_t *at = begin_record(file, RESERVED, time);
    memset(at, RESERVED, sizeof(struct event));
    end_record(file, at + sizeof(struct event));
    return file->present->end - sizeof(struct event);
}

void event_file_fill(struct event_file *file, uint64_t place, const struct event *event)
{
    if (place >= file->written)
        memcpy(file->tail + (place - file->written), event, sizeof *event);
    else if (!file->failure && !file_write_at(file->descriptor, event, sizeof *event, place))
        file->failure = errno;
}

void event_file_bridge_gaps(struct event_file *file)
{
    file->present->bridged = true;
}

bool event_file_failed(const struct event_file *file)
{
    return file->failure != 0;
}

struct stream {
    const struct trace *trace;
    const struct event_file *file;
    uint32_t rank;
    struct extent unread; /* what follows `window` */
    struct scanner window;
    uint8_t *storage;
    nanoseconds time;
    struct bridge bridge;
    ARRAY(struct event) queue; /* of a bridged location: ready for the reader, from `taken` on */
    size_t taken;
};

static void *stream_open(const struct trace *trace, uint32_t location, struct error *error)
{
    (void)error;
    const struct event_file *file = trace->source_state;
    struct stream *stream = NEW(struct stream, 1);
    stream->trace = trace;
    stream->file = file;
    stream->rank = trace->locations.items[location].rank;
    stream->unread = file->extents[location];
    stream->time = -file->origin;
    size_t size = stream->unread.end - stream->unread.begin;
    if (file->descriptor < 0) {
        stream->window = scanner_over(file->tail + stream->unread.begin, size);
        stream->unread.begin = stream->unread.end;
    } else {
        stream->storage = memory_resize(NULL, MIN(size, WINDOW_BYTES), 1);
        stream->window = scanner_over(stream->storage, 0);
    }
    return stream;
}

static bool move_window(struct stream *stream, struct error *error)
{
    uint64_t begin = stream->unread.begin - scanner_left(&stream->window);
    size_t size = MIN(stream->unread.end - begin, WINDOW_BYTES);
    if (file_read_at(stream->file->descriptor, stream->storage, size, begin) != (ssize_t)size)
        return FAIL_SYSTEM(error, "cannot read the temporary copy of %s", stream->trace->path);
    stream->window = scanner_over(stream->storage, size);
    stream->unread.begin = begin + size;
    return true;
}

static void decode_fields(struct scanner *window, struct event *event)
{
    unsigned fields = stored_fields(event->kind);
    if (fields & FIELD_OPERATION)
        event->operation = (uint8_t)scanner_varint(window);
    if (fields & FIELD_COMM)
        event->comm = (uint32_t)scanner_varint(window) - 1;
    if (fields & FIELD_PEER)
        event->peer = (int32_t)scanner_signed(window);
    if (fields & FIELD_TAG)
        event->tag = (int32_t)scanner_signed(window);
    if (fields & FIELD_REQUEST)
        event->request = scanner_varint(window);
    if (fields & FIELD_BYTES)
        event->bytes = scanner_varint(window);
    if (fields & FIELD_RECEIVED)
        event->received = scanner_varint(window);
    if (has_duration(event))
        event->duration = (nanoseconds)scanner_varint(window);
}

/* False for a place that was never filled. */
static bool decode(struct stream *stream, struct event *event)
{
    *event = (struct event){.kind = (uint8_t)scanner_varint(&stream->window)};
    stream->time += scanner_signed(&stream->window);
    if (event->kind == RESERVED)
        memcpy(event, scanner_take(&stream->window, sizeof *event), sizeof *event);
    else
        decode_fields(&stream->window, event);
    if (event->kind == RESERVED)
        return false;
    event->time = MAX(stream->time, 0);
    if (event->kind == EVENT_ENTER || event->kind == EVENT_LEAVE)
        event->region = stream->trace->sites.items[event->site].region;
    else if (event_fields(event->kind) & FIELD_PEER)
        event->partner = event->comm == NONE
                             ? NONE
                             : comm_partner(&stream->trace->comms.items[event->comm], stream->rank,
                                            event->peer);
    return true;
}

static bool read_stored(struct stream *stream, struct event *events, size_t capacity,
                        size_t *count, struct error *error)
{
    for (*count = 0; *count < capacity;) {
        if (scanner_left(&stream->window) < MOST_RECORD_BYTES &&
            stream->unread.begin < stream->unread.end && !move_window(stream, error))
            return false;
        if (!scanner_left(&stream->window))
            break;
        *count += decode(stream, &events[*count]);
    }
    return true;
}

static void enqueue(void *context, const struct event *event)
{
    struct stream *stream = context;
    ARRAY_PUSH(stream->queue, *event);
}

static void enqueue_bridged(struct stream *stream, const struct event *event)
{
    struct event total;
    if (bridge_total(&stream->bridge, event, &total))
        enqueue(stream, &total);
    enqueue(stream, event);
    if (event->kind == EVENT_GAP)
        bridge_cross(&stream->bridge, event->time + event->duration, enqueue, stream);
    else
        bridge_follow(&stream->bridge, event);
}

static bool stream_read(void *state, struct event *events, size_t capacity, size_t *count,
                        struct error *error)
{
    struct stream *stream = state;
    if (!stream->unread.bridged)
        return read_stored(stream, events, capacity, count, error);
    if (stream->taken == stream->queue.count) {
        stream->taken = stream->queue.count = 0;
        if (!read_stored(stream, events, capacity, count, error))
            return false;
        for (size_t i = 0; i < *count; i++)
            enqueue_bridged(stream, &events[i]);
    }
    for (*count = 0; *count < capacity && stream->taken < stream->queue.count;)
        events[(*count)++] = stream->queue.items[stream->taken++];
    return true;
}

static void stream_close(void *state)
{
    struct stream *stream = state;
    bridge_free(&stream->bridge);
    free(stream->queue.items);
    free(stream->storage);
    free(stream);
}

static void file_close(void *state)
{
    struct event_file *file = state;
    if (file->descriptor >= 0)
        close(file->descriptor);
    free(file->tail);
    free(file->extents);
    free(file);
}

bool event_file_attach(struct event_file *file, struct trace *trace, nanoseconds origin,
                       struct error *error)
{
    static const struct trace_source source = {stream_open, stream_read, NULL, stream_close,
                                               file_close};
    trace->source = &source;
    trace->source_state = file;
    file->origin = origin;
    if (file->written)
        write_tail(file);
    file->tail = memory_resize(file->tail, file->tail_size, 1);
    return !file->failure ||
           FAIL(error,
                "cannot write a temporary file in %s: %s; set TMPDIR to a folder that has room",
                temporary_folder(), strerror(file->failure));
}
