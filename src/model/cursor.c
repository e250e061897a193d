#include "model/cursor.h"

#include <stdlib.h>

#include "model/source.h"

struct cursor *cursor_open(const struct trace *trace, uint32_t location, struct error *error)
{
    void *stream = trace->source->stream_open(trace, location, error);
    if (!stream)
        return NULL;
    struct cursor *cursor = NEW(struct cursor, 1);
    cursor->next = cursor->end = cursor->batch;
    cursor->trace = trace;
    cursor->location = location;
    cursor->stream = stream;
    cursor->fresh = true;
    return cursor;
}

bool cursor_refill(struct cursor *cursor)
{
    size_t count = 0;
    struct error error;
    if (cursor->failure)
        return false;
    cursor->fresh = false;
    if (!cursor->trace->source->stream_read(cursor->stream, cursor->batch, CURSOR_BATCH, &count,
                                            &error)) {
        cursor->failure = NEW(struct error, 1);
        *cursor->failure = error;
        count = 0;
    }
    cursor->next = cursor->batch;
    cursor->end = cursor->batch + count;
    return count > 0;
}

static bool is_sound(const struct cursor *cursor, struct error *error)
{
    if (cursor->failure)
        *error = *cursor->failure;
    return !cursor->failure;
}

bool cursor_resume_before(struct cursor *cursor, nanoseconds time, struct error *error)
{
    const struct trace_source *source = cursor->trace->source;
    if (!cursor->fresh) {
        void *stream = source->stream_open(cursor->trace, cursor->location, error);
        if (!stream)
            return false;
        source->stream_close(cursor->stream);
        cursor->stream = stream;
        cursor->next = cursor->end = cursor->batch;
    }
    cursor->fresh = false;
    cursor->open_sites.count = 0;
    if (source->stream_skip)
        source->stream_skip(cursor->stream, time);
    return is_sound(cursor, error);
}

bool cursor_seek(struct cursor *cursor, nanoseconds time, struct error *error)
{
    if (!cursor_resume_before(cursor, time, error))
        return false;
    for (const struct event *event; (event = cursor_peek(cursor)) && event->time < time;) {
        if (event->kind == EVENT_ENTER)
            ARRAY_PUSH(cursor->open_sites, event->site);
        else if (event->kind == EVENT_LEAVE && cursor->open_sites.count)
            cursor->open_sites.count--;
        cursor->next++;
    }
    return is_sound(cursor, error);
}

bool cursor_close(struct cursor *cursor, struct error *error)
{
    if (!cursor)
        return true;
    bool sound = is_sound(cursor, error);
    cursor->trace->source->stream_close(cursor->stream);
    free(cursor->open_sites.items);
    free(cursor->failure);
    free(cursor);
    return sound;
}
