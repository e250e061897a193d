#include "replay/script/feed.h"

#include <stdlib.h>

/* The requests that blocking calls get here. No trace's own are this large. */
#define MADE_UP_REQUESTS ((uint64_t)0xfeed << 48)

enum {
    LONGEST_CALL = 1 << 16 /* events; a call that is never left must not take all memory */
};

struct strand {
    struct cursor *cursor;
    ARRAY(struct event) queue; /* one call, or one event outside any */
    size_t at;
    uint64_t index;
};

struct blend {
    const struct trace *trace;
    ARRAY(struct strand) strands; /* the leader first */
    ARRAY(struct event) endings;
};

static uint64_t mpi_calls(const struct trace *trace, const struct location *location)
{
    if (location->kind != LOCATION_THREAD)
        return 0;
    uint64_t calls = 0;
    for (uint32_t i = 0; i < location->total_count; i++) {
        uint32_t region = trace->sites.items[location->totals[i].site].region;
        if (trace->regions.items[region].paradigm == PARADIGM_MPI)
            calls += location->totals[i].calls;
    }
    return calls ? calls : location->last.last_site != NONE;
}

uint32_t feed_leader(const struct trace *trace, uint32_t rank)
{
    const struct rank *process = &trace->ranks.items[rank];
    const struct location *locations = trace->locations.items;
    uint32_t leader = process->first_location;
    for (uint32_t i = 1; i < process->location_count; i++)
        if (mpi_calls(trace, &locations[process->first_location + i]) >
            mpi_calls(trace, &locations[leader]))
            leader = process->first_location + i;
    return leader;
}

bool feed_open(struct feed *feed, const struct trace *trace, uint32_t rank, struct error *error)
{
    const struct rank *process = &trace->ranks.items[rank];
    uint32_t leader = feed_leader(trace, rank);
    *feed = (struct feed){.cursor = cursor_open(trace, leader, error)};
    for (uint32_t i = 0; feed->cursor && i < process->location_count; i++) {
        uint32_t location = process->first_location + i;
        if (location == leader || !mpi_calls(trace, &trace->locations.items[location]))
            continue;
        if (!feed->blend) {
            feed->blend = NEW(struct blend, 1);
            feed->blend->trace = trace;
            ARRAY_PUSH(feed->blend->strands, (struct strand){.cursor = feed->cursor});
        }
        struct cursor *cursor = cursor_open(trace, location, error);
        if (!cursor)
            return false;
        ARRAY_PUSH(feed->blend->strands, (struct strand){.cursor = cursor, .index = i + 1});
    }
    return feed->cursor != NULL;
}

static bool communicates(const struct event *event)
{
    switch (event->kind) {
    case EVENT_SEND:
    case EVENT_SEND_DONE:
    case EVENT_RECV_POST:
    case EVENT_RECV:
    case EVENT_CANCELLED:
    case EVENT_RELEASED:
    case EVENT_COLLECTIVE:
    case EVENT_COLLECTIVE_START:
    case EVENT_COLLECTIVE_DONE:
        return true;
    default:
        return false;
    }
}

/* Queues what begins with the call, and keeps the rest for its end. */
static void split(struct blend *blend, struct strand *strand, struct event event,
                  nanoseconds entered)
{
    bool starts = event.kind == EVENT_SEND || event.kind == EVENT_RECV_POST ||
                  event.kind == EVENT_COLLECTIVE_START;
    struct event start = event;
    start.time = entered;
    if (event.request) {
        if (starts)
            ARRAY_PUSH(strand->queue, start);
        else
            ARRAY_PUSH(blend->endings, event);
        return;
    }
    start.request = event.request =
        MADE_UP_REQUESTS + (strand->index << 24) + blend->endings.count;
    if (event.kind == EVENT_SEND) {
        event.kind = EVENT_SEND_DONE;
    } else if (event.kind == EVENT_RECV) {
        start.kind = EVENT_RECV_POST;
    } else if (event.kind == EVENT_COLLECTIVE) {
        start.kind = EVENT_COLLECTIVE_START;
        event.kind = EVENT_COLLECTIVE_DONE;
    }
    ARRAY_PUSH(strand->queue, start);
    ARRAY_PUSH(blend->endings, event);
}

static void read_call(struct blend *blend, struct strand *strand, bool leads)
{
    struct event last = {0};
    nanoseconds entered = 0;
    size_t depth = 0;
    size_t count = 0;
    blend->endings.count = 0;
    for (const struct event *event; (event = cursor_next(strand->cursor));) {
        last = *event;
        entered = depth ? entered : last.time;
        if (last.kind == EVENT_ENTER)
            depth += depth || blend->trace->regions.items[last.region].paradigm == PARADIGM_MPI;
        else if (last.kind == EVENT_LEAVE && depth)
            depth--;
        if (communicates(&last))
            split(blend, strand, last, entered);
        else if (leads && last.kind == EVENT_ENTER && !count)
            ARRAY_PUSH(strand->queue, last);
        else if (leads && last.kind != EVENT_PROBE)
            ARRAY_PUSH(blend->endings, last);
        if (!depth || ++count == LONGEST_CALL)
            break;
    }
    for (size_t i = 0; i < blend->endings.count; i++) {
        blend->endings.items[i].time = last.time;
        ARRAY_PUSH(strand->queue, blend->endings.items[i]);
    }
}

const struct event *blend_next(struct blend *blend)
{
    struct strand *earliest = NULL;
    for (size_t i = 0; i < blend->strands.count; i++) {
        struct strand *strand = &blend->strands.items[i];
        while (strand->at == strand->queue.count && cursor_peek(strand->cursor)) {
            strand->at = strand->queue.count = 0;
            read_call(blend, strand, i == 0);
        }
        if (strand->at < strand->queue.count &&
            (!earliest ||
             strand->queue.items[strand->at].time < earliest->queue.items[earliest->at].time))
            earliest = strand;
    }
    return earliest ? &earliest->queue.items[earliest->at++] : NULL;
}

bool feed_seek(struct feed *feed, nanoseconds time, struct error *error)
{
    if (!feed->blend)
        return cursor_seek(feed->cursor, time, error);
    for (size_t i = 0; i < feed->blend->strands.count; i++) {
        struct strand *strand = &feed->blend->strands.items[i];
        strand->at = strand->queue.count = 0;
        if (!cursor_seek(strand->cursor, time, error))
            return false;
    }
    return true;
}

bool feed_close(struct feed *feed, struct error *error)
{
    bool sound = cursor_close(feed->cursor, error);
    struct blend *blend = feed->blend;
    for (size_t i = 0; blend && i < blend->strands.count; i++) {
        sound &= i == 0 || cursor_close(blend->strands.items[i].cursor, error);
        free(blend->strands.items[i].queue.items);
    }
    if (blend) {
        free(blend->strands.items);
        free(blend->endings.items);
    }
    free(blend);
    *feed = (struct feed){0};
    return sound;
}
