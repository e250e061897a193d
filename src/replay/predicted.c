#include "replay/predicted.h"

#include <stdlib.h>

#include "model/definitions.h"
#include "model/source.h"
#include "replay/anchors.h"
#include "replay/script/feed.h"

struct prediction {
    const struct trace *recorded;
    const struct job_outcome *outcome;
};

/* Recorded times between two anchors are spread evenly between the predicted ones. */
struct warp {
    struct scanner rest;
    struct anchor before;
    struct anchor after;
    bool exhausted; /* no anchor follows `before` */
};

struct stream {
    const struct trace *recorded;
    struct cursor *cursor;
    struct warp warp;
    bool leads;
    bool repeated;
    uint32_t depth;      /* within an MPI call */
    nanoseconds entered; /* the predicted start of the last call */
    nanoseconds time;    /* of the last event */
};

static void warp_step(struct warp *warp)
{
    warp->before = warp->after;
    warp->exhausted = !anchor_take(&warp->rest, &warp->after);
}

static struct warp warp_open(const struct buffer *anchors)
{
    struct warp warp = {.rest = scanner_over(anchors->data, anchors->size)};
    warp_step(&warp);
    warp_step(&warp);
    return warp;
}

static nanoseconds warp_between(const struct warp *warp, nanoseconds time)
{
    if (time <= warp->before.recorded || warp->after.recorded <= warp->before.recorded)
        return warp->before.predicted;
    if (time >= warp->after.recorded)
        return warp->after.predicted;
    double share = (double)(time - warp->before.recorded) /
                   (double)(warp->after.recorded - warp->before.recorded);
    return warp->before.predicted +
           (nanoseconds)(share * (double)(warp->after.predicted - warp->before.predicted) + 0.5);
}

/* Moves on to `time`; with `late`, to the last that happens at that time. The leading thread
 * passes other anchors than points by its events. The others are shown in the first iteration of a
 * loop only. */
static nanoseconds warp_to(struct warp *warp, nanoseconds time, bool late, bool leads)
{
    while (!warp->exhausted && warp->after.recorded < time + late &&
           (!leads || warp->after.kind == ANCHOR_POINT))
        warp_step(warp);
    return warp_between(warp, time);
}

static void warp_skip_points(struct warp *warp)
{
    while (!warp->exhausted && warp->after.kind == ANCHOR_POINT)
        warp_step(warp);
}

/* Passes the start of a call or gap, so that `after` is its end. Returns that start. */
static nanoseconds warp_enter(struct warp *warp)
{
    warp_skip_points(warp);
    warp_step(warp);
    nanoseconds start = warp->before.predicted;
    warp_skip_points(warp);
    return start;
}

static bool starts_something(const struct event *event)
{
    return event->kind == EVENT_ENTER || event->kind == EVENT_SEND ||
           event->kind == EVENT_RECV_POST || event->kind == EVENT_COLLECTIVE_START;
}

static void retime_in_call(struct stream *stream, struct event *event)
{
    struct warp *warp = &stream->warp;
    bool ends = event->kind == EVENT_RECV || event->kind == EVENT_COLLECTIVE ||
                event->kind == EVENT_COLLECTIVE_DONE || event->kind == EVENT_LEAVE;
    bool is_early = starts_something(event) || (!ends && event->time < warp->after.recorded);
    event->time = is_early ? stream->entered : warp->after.predicted;
    event->duration = event->kind == EVENT_COLLECTIVE ? event->time - stream->entered : 0;
    stream->depth += event->kind == EVENT_ENTER;
    if (event->kind == EVENT_LEAVE && --stream->depth == 0)
        warp_step(warp);
}

/* Maps the interval that an event covers along with its time. */
static void retime_outside(struct stream *stream, struct event *event)
{
    struct warp *warp = &stream->warp;
    bool looks_back = event->kind == EVENT_COLLECTIVE || event->kind == EVENT_LEAVE;
    nanoseconds other = looks_back ? event->time - event->duration : event->time + event->duration;
    event->time = warp_to(warp, event->time, !starts_something(event), stream->leads);
    if (event->duration)
        event->duration = llabs(warp_between(warp, other) - event->time);
}

static bool repeat(struct stream *stream, uint32_t region, struct error *error)
{
    warp_step(&stream->warp);
    warp_step(&stream->warp);
    stream->repeated = true;
    if (!cursor_seek(stream->cursor, stream->warp.before.recorded, error))
        return false;
    for (const struct event *event; (event = cursor_peek(stream->cursor)) &&
                                    (event->kind != EVENT_ENTER || event->region != region);)
        cursor_next(stream->cursor);
    return true;
}

static bool retime(struct stream *stream, struct event *event, struct error *error)
{
    struct warp *warp = &stream->warp;
    const struct region *region = event->kind == EVENT_ENTER || event->kind == EVENT_LEAVE
                                      ? &stream->recorded->regions.items[event->region]
                                      : NULL;
    if (stream->depth) {
        retime_in_call(stream, event);
    } else if (stream->leads && event->kind == EVENT_ENTER && region->paradigm == PARADIGM_MPI) {
        stream->depth = 1;
        stream->entered = event->time = warp_enter(warp);
    } else if (stream->leads && event->kind == EVENT_GAP) {
        event->time = warp_enter(warp);
        event->duration = warp->after.predicted - event->time;
        warp_step(warp);
    } else {
        if (stream->leads && event->kind == EVENT_LEAVE)
            warp_to(warp, event->time, true, true);
        bool repeats = stream->leads && warp->after.kind == ANCHOR_REPEAT &&
                       event->kind == EVENT_LEAVE && event->count &&
                       event->time >= warp->after.recorded && region_is_loop(region);
        retime_outside(stream, event);
        if (repeats && !repeat(stream, event->region, error))
            return false;
    }
    stream->time = event->time = MAX(event->time, stream->time);
    return true;
}

static bool stream_read(void *opaque, struct event *events, size_t capacity, size_t *count,
                        struct error *error)
{
    struct stream *stream = opaque;
    *count = 0;
    /* Anchors stop short where the replay was told to end. */
    while (*count < capacity && stream->cursor &&
           !(stream->warp.exhausted && stream->warp.before.kind != ANCHOR_END)) {
        const struct event *event = cursor_next(stream->cursor);
        if (!event) {
            struct cursor *cursor = stream->cursor;
            stream->cursor = NULL;
            return cursor_close(cursor, error);
        }
        if (stream->repeated && (event->kind == EVENT_TOTAL || event->kind == EVENT_PENDING))
            continue;
        events[*count] = *event;
        if (!retime(stream, &events[(*count)++], error))
            return false;
    }
    return true;
}

static void *stream_open(const struct trace *trace, uint32_t location, struct error *error)
{
    const struct prediction *prediction = trace->source_state;
    uint32_t rank = trace->locations.items[location].rank;
    struct cursor *cursor = cursor_open(prediction->recorded, location, error);
    if (!cursor)
        return NULL;
    struct stream *stream = NEW(struct stream, 1);
    *stream = (struct stream){.recorded = prediction->recorded,
                              .cursor = cursor,
                              .warp = warp_open(&prediction->outcome->anchors[rank]),
                              .leads = location == feed_leader(prediction->recorded, rank)};
    return stream;
}

static void stream_close(void *opaque)
{
    struct stream *stream = opaque;
    struct error unread; /* it lies past what the caller has taken */
    bool sound = cursor_close(stream->cursor, &unread);
    (void)sound;
    free(stream);
}

static const struct trace_source source = {stream_open, stream_read, NULL, stream_close, free};

static void move_to_nodes(struct trace *trace, const struct network *network,
                          const uint32_t *slots)
{
    struct map ids = {0};
    trace->nodes.count = 0;
    for (size_t rank = 0; rank < trace->ranks.count; rank++) {
        uint32_t node = network_node_of(network, slots[rank]);
        if (map_get(&ids, node) == NONE) {
            map_put(&ids, node, (uint32_t)trace->nodes.count);
            ARRAY_PUSH(trace->nodes,
                       (struct node){arena_format(&trace->arena, "node%u", node), 0});
        }
        trace->ranks.items[rank].node = map_get(&ids, node);
    }
    map_free(&ids);
}

static void retime_location(struct trace *trace, uint32_t id, const struct prediction *prediction)
{
    struct location *location = &trace->locations.items[id];
    struct warp warp = warp_open(&prediction->outcome->anchors[location->rank]);
    nanoseconds finish = prediction->outcome->finishes[location->rank] / PS_PER_NS;
    bool leads = id == feed_leader(prediction->recorded, location->rank);
    location->begin =
        leads ? warp.before.predicted : warp_to(&warp, location->begin, false, false);
    location->end = leads ? finish : warp_to(&warp, location->end, true, false);
    location->last = (struct last_state){.open_site = location->last.open_site,
                                         .last_site = location->last.last_site,
                                         .since = location->end,
                                         .cpu_percent = -1};
    /* They would count the recorded times, and a loop only once. */
    location->total_count = location->collective_count = 0;
    location->messages = (struct message_totals){0};
}

struct trace *predicted_open(const struct replay_plan *plan, const struct outcome *outcome,
                             uint32_t job)
{
    struct prediction *prediction = NEW(struct prediction, 1);
    *prediction = (struct prediction){plan->jobs[job].trace, &outcome->jobs[job]};
    struct trace *trace = definitions_copy(prediction->recorded);
    trace->source = &source;
    trace->source_state = prediction;
    trace->duration = prediction->outcome->time / PS_PER_NS;
    trace->clocks_corrected = true;
    move_to_nodes(trace, plan->network, plan->jobs[job].slots);
    for (uint32_t id = 0; id < trace->locations.count; id++)
        retime_location(trace, id, prediction);
    for (size_t id = 0; id < trace->ranks.count; id++) {
        struct rank *rank = &trace->ranks.items[id];
        rank->limit_time = rank->news = prediction->outcome->finishes[id] / PS_PER_NS;
        if (outcome->cut_short && prediction->outcome->finishes[id] == plan->end) {
            rank->finalized = false;
            rank->limit = LIMIT_STOPPED;
        }
    }
    return trace;
}
