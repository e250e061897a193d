#include "model/selection.h"

#include <stdlib.h>
#include <string.h>

#include "model/bridge.h"
#include "model/cursor.h"
#include "model/definitions.h"
#include "model/source.h"

struct view {
    struct trace *whole;
    nanoseconds from;
    nanoseconds to;
};

enum stage {
    BEFORE,
    INSIDE,
    AFTER
};

struct stream {
    const struct view *view;
    struct cursor *cursor; /* NULL once it has nothing more to give */
    enum stage stage;
    bool resumed; /* events were left out before the interval */
    struct bridge bridge;
    ARRAY(struct event) open;  /* the ENTER of each open region, with its real time */
    ARRAY(struct event) queue; /* ready for the reader, from `taken` on */
    size_t taken;
};

static void enqueue(void *context, const struct event *event)
{
    struct stream *stream = context;
    ARRAY_PUSH(stream->queue, *event);
}

static void enqueue_edge(struct stream *stream, nanoseconds time)
{
    enqueue(stream, &(struct event){.kind = EVENT_GAP, .operation = GAP_CUT, .time = time});
}

/* A rank that hangs in a call is in it for longer than its events last. */
static bool reaches_into(const struct view *view, const struct location *location)
{
    nanoseconds end = location->end;
    if (location->last.open_site != NONE)
        end = MAX(end, view->whole->ranks.items[location->rank].news);
    return end >= view->from && location->begin < view->to;
}

static void follow_regions(struct stream *stream, const struct event *event)
{
    if (event->kind == EVENT_ENTER)
        ARRAY_PUSH(stream->open, *event);
    else if (event->kind == EVENT_LEAVE && stream->open.count)
        stream->open.count--;
}

/* Trims the time that an event spans to the interval. */
static struct event clip(const struct stream *stream, struct event event)
{
    const struct view *view = stream->view;
    if (event.kind == EVENT_GAP || event.kind == EVENT_OVERHEAD) {
        nanoseconds end = MIN(event.time + event.duration, view->to);
        event.time = MAX(event.time, view->from);
        event.duration = end - event.time;
    } else if (event.kind == EVENT_COLLECTIVE) {
        event.duration = MIN(event.duration, event.time - view->from);
    } else if (event.kind == EVENT_LEAVE && event.count > 1 && stream->open.count) {
        nanoseconds entered = stream->open.items[stream->open.count - 1].time;
        if (entered < view->from)
            event.duration =
                (nanoseconds)((double)event.duration * (double)(event.time - view->from) /
                              (double)(event.time - entered));
    }
    return event;
}

/* Skips what the format can skip. Having done so, the cursor starts at a later time. */
static bool jump_ahead(struct stream *stream, struct error *error)
{
    const struct event *first = cursor_peek(stream->cursor);
    if (!first || first->time >= stream->view->from)
        return true;
    nanoseconds start = first->time;
    if (!cursor_resume_before(stream->cursor, stream->view->from - 1, error))
        return false;
    first = cursor_peek(stream->cursor);
    stream->resumed = true;
    stream->bridge.lost_count = !first || first->time != start;
    return true;
}

static bool enter_interval(struct stream *stream, struct error *error)
{
    nanoseconds from = stream->view->from;
    stream->stage = INSIDE;
    if (!jump_ahead(stream, error))
        return false;
    if (!stream->resumed)
        return true;
    struct event gap = {0};
    for (const struct event *event; (event = cursor_peek(stream->cursor)) && event->time < from;) {
        follow_regions(stream, event);
        bridge_follow(&stream->bridge, event);
        if (event->kind == EVENT_GAP)
            gap = *event;
        cursor_next(stream->cursor);
    }
    enqueue_edge(stream, from);
    if (gap.time + gap.duration >= from) {
        ARRAY_PUSH(stream->queue, clip(stream, gap));
        return true;
    }
    bridge_cross(&stream->bridge, from, enqueue, stream);
    for (size_t i = 0; i < stream->open.count; i++) {
        enqueue(stream, &stream->open.items[i]);
        stream->queue.items[stream->queue.count - 1].time = from;
    }
    return true;
}

static void leave_interval(struct stream *stream)
{
    while (stream->open.count) {
        struct event leave = stream->open.items[--stream->open.count];
        leave.kind = EVENT_LEAVE;
        leave.time = stream->view->to;
        leave.count = 0;
        enqueue(stream, &leave);
    }
    enqueue_edge(stream, stream->view->to);
}

/* Queues the next event, or the closing edge. */
static bool step(struct stream *stream, struct error *error)
{
    const struct event *event = cursor_next(stream->cursor);
    if (!event || event->time >= stream->view->to) {
        if (stream->view->whole->locations.items[stream->cursor->location].end >= stream->view->to)
            leave_interval(stream);
        struct cursor *cursor = stream->cursor;
        stream->cursor = NULL;
        stream->stage = AFTER;
        return cursor_close(cursor, error);
    }
    struct event total;
    if (stream->resumed) {
        if (bridge_total(&stream->bridge, event, &total))
            enqueue(stream, &total);
        if (event->kind == EVENT_TOTAL || event->kind == EVENT_GAP ||
            event->kind == EVENT_CANCELLED)
            bridge_follow(&stream->bridge, event);
    }
    ARRAY_PUSH(stream->queue, clip(stream, *event));
    follow_regions(stream, event);
    return true;
}

static void *stream_open(const struct trace *trace, uint32_t id, struct error *error)
{
    const struct view *view = trace->source_state;
    const struct location *location = &view->whole->locations.items[id];
    struct stream *stream = NEW(struct stream, 1);
    stream->view = view;
    if (trace->ranks.items[location->rank].unselected || !reaches_into(view, location)) {
        stream->stage = AFTER;
        enqueue_edge(stream, trace->locations.items[id].begin);
        return stream;
    }
    stream->cursor = cursor_open(view->whole, id, error);
    if (stream->cursor)
        return stream;
    free(stream);
    return NULL;
}

static bool stream_read(void *state, struct event *events, size_t capacity, size_t *count,
                        struct error *error)
{
    struct stream *stream = state;
    if (stream->taken == stream->queue.count) {
        stream->taken = stream->queue.count = 0;
        if (stream->stage == BEFORE && !enter_interval(stream, error))
            return false;
        while (stream->stage == INSIDE && stream->queue.count < capacity)
            if (!step(stream, error))
                return false;
    }
    *count = MIN(capacity, stream->queue.count - stream->taken);
    if (*count)
        memcpy(events, stream->queue.items + stream->taken, *count * sizeof *events);
    stream->taken += *count;
    return true;
}

static void stream_close(void *state)
{
    struct stream *stream = state;
    struct error error;
    /* A failure this far ahead lost no event that was asked for. */
    bool sound = cursor_close(stream->cursor, &error);
    (void)sound;
    bridge_free(&stream->bridge);
    free(stream->open.items);
    free(stream->queue.items);
    free(stream);
}

static void view_close(void *state)
{
    struct view *view = state;
    trace_close(view->whole);
    free(view);
}

static const struct trace_source source = {stream_open, stream_read, NULL, stream_close,
                                           view_close};

static void narrow_location(const struct view *view, struct location *location, bool unselected)
{
    bool empty = unselected || !reaches_into(view, location);
    bool ends_early = empty || location->end >= view->to;
    if (ends_early)
        location->last = (struct last_state){.open_site = NONE, .last_site = NONE};
    if (ends_early || location->begin < view->from) {
        location->total_count = location->counter_count = 0;
        location->paused = 0;
        location->messages = (struct message_totals){0};
    }
    location->begin = empty ? view->from : MAX(location->begin, view->from);
    location->end = empty ? view->from : MAX(MIN(location->end, view->to), view->from);
}

struct trace *selection_open(struct trace *whole, const struct selection *selection)
{
    struct view *view = NEW(struct view, 1);
    *view = (struct view){whole, selection->from,
                          selection->to < whole->duration ? selection->to : INT64_MAX};
    struct trace *trace = definitions_copy(whole);
    trace->duration = 0;
    trace->source = &source;
    trace->source_state = view;
    for (uint32_t rank = 0; rank < trace->ranks.count; rank++)
        trace->ranks.items[rank].unselected |= !rank_set_has(&selection->ranks, rank);
    for (size_t i = 0; i < trace->locations.count; i++) {
        struct location *location = &trace->locations.items[i];
        narrow_location(view, location, trace->ranks.items[location->rank].unselected);
        trace->duration = MAX(trace->duration, location->end);
    }
    return trace;
}

const struct trace *selection_whole(const struct trace *trace, nanoseconds *from, nanoseconds *to)
{
    const struct view *view = trace->source == &source ? trace->source_state : NULL;
    *from = view ? view->from : 0;
    *to = view ? view->to : INT64_MAX;
    return view ? view->whole : trace;
}
