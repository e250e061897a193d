#include "analysis/clocks/corrected.h"

#include <stdlib.h>

#include "model/definitions.h"
#include "model/source.h"

struct view {
    struct trace *raw;
    struct clock_line *lines;
    struct stairs *stairs;
};

/* One rank's correction. */
struct timing {
    struct clock_line line;
    struct stairs stairs;
};

struct stream {
    const struct trace_source *source;
    void *raw;
    struct timing timing;
};

static struct timing timing_of(const struct view *view, uint32_t rank)
{
    return (struct timing){view->lines ? view->lines[rank] : (struct clock_line){0},
                           view->stairs ? view->stairs[rank] : (struct stairs){0}};
}

/* A time of 0 in the definitions may mean none, and does not turn negative. */
static inline nanoseconds correct(const struct timing *timing, nanoseconds time)
{
    return stairs_apply(&timing->stairs, time_clamp(line_apply(&timing->line, time_clamp(time))));
}

static nanoseconds correct_duration(const struct timing *timing, const struct event *event)
{
    nanoseconds time = event->time;
    nanoseconds duration = time_clamp(event->duration);
    if (event->kind == EVENT_COLLECTIVE)
        return correct(timing, time) - correct(timing, time - duration);
    if (event->kind != EVENT_LEAVE)
        return correct(timing, time + duration) - correct(timing, time);
    /* The time inside folded polls lies anywhere in their span, and must still fit into it. */
    nanoseconds fading = timing->stairs.count ? duration / FADE + 1 : 0;
    nanoseconds slowing = timing->line.drift < 0;
    nanoseconds stretch = (nanoseconds)(timing->line.drift * (double)duration);
    return MAX(duration + stretch - fading - slowing, 0);
}

static void *stream_open(const struct trace *trace, uint32_t location, struct error *error)
{
    const struct view *view = trace->source_state;
    void *raw = view->raw->source->stream_open(view->raw, location, error);
    if (!raw)
        return NULL;
    struct stream *stream = NEW(struct stream, 1);
    *stream = (struct stream){view->raw->source, raw,
                              timing_of(view, trace->locations.items[location].rank)};
    return stream;
}

static bool stream_read(void *state, struct event *events, size_t capacity, size_t *count,
                        struct error *error)
{
    struct stream *stream = state;
    if (!stream->source->stream_read(stream->raw, events, capacity, count, error))
        return false;
    for (struct event *event = events; event < events + *count; event++) {
        if (event->duration)
            event->duration = correct_duration(&stream->timing, event);
        event->time = correct(&stream->timing, event->time);
    }
    return true;
}

static void stream_skip(void *state, nanoseconds time)
{
    struct stream *stream = state;
    /* The last raw time that comes out before `time`. */
    nanoseconds low = 0;
    for (nanoseconds step = LATEST_TIME; step; step /= 2)
        if (correct(&stream->timing, low + step) < time)
            low += step;
    if (stream->source->stream_skip)
        stream->source->stream_skip(stream->raw, low);
}

static void stream_close(void *state)
{
    struct stream *stream = state;
    stream->source->stream_close(stream->raw);
    free(stream);
}

static void view_close(void *state)
{
    struct view *view = state;
    for (size_t rank = 0; view->stairs && rank < view->raw->ranks.count; rank++)
        stairs_free(&view->stairs[rank]);
    free(view->stairs);
    free(view->lines);
    trace_close(view->raw);
    free(view);
}

static void correct_definitions(struct trace *trace)
{
    const struct view *view = trace->source_state;
    trace->duration = 0;
    for (uint32_t id = 0; id < trace->ranks.count; id++) {
        const struct rank *raw = &view->raw->ranks.items[id];
        struct timing timing = timing_of(view, id);
        trace->ranks.items[id].news = correct(&timing, raw->news);
        trace->ranks.items[id].limit_time = correct(&timing, raw->limit_time);
    }
    for (uint32_t id = 0; id < trace->locations.count; id++) {
        const struct location *raw = &view->raw->locations.items[id];
        struct location *location = &trace->locations.items[id];
        struct timing timing = timing_of(view, raw->rank);
        location->begin = correct(&timing, raw->begin);
        location->end = correct(&timing, raw->end);
        location->last.since = correct(&timing, raw->last.since);
        location->last.last_poll = correct(&timing, raw->last.last_poll);
        trace->duration = MAX(trace->duration, location->end);
    }
}

struct trace *corrected_open(struct trace *raw, struct clock_line *lines, struct stairs *stairs)
{
    static const struct trace_source source = {stream_open, stream_read, stream_skip, stream_close,
                                               view_close};
    struct view *view = NEW(struct view, 1);
    *view = (struct view){raw, lines, stairs};
    struct trace *trace = definitions_copy(raw);
    trace->source = &source;
    trace->source_state = view;
    correct_definitions(trace);
    return trace;
}
