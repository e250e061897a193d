/* Streams a location: its blocks in order, a gap wherever one is missing, and at the end what its
 * state says was going on. */
#include <stdlib.h>

#include "model/rtrace/reader.h"
#include "store/codes.h"
#include "store/decoder.h"

struct stream {
    const struct reader *reader;
    const struct strand *strand;
    const struct timeline *timeline;
    struct segment segment;
    struct decoder decoder;
    size_t next_block;
    uint32_t expected; /* the sequence number that follows without a gap */
    bool broken;       /* events were lost or skipped since the last one yielded */
    bool skipped;
    bool finished;
    uint64_t ticks;   /* of the last event */
    nanoseconds time; /* the same, in the trace's time */
    nanoseconds end;
    ARRAY(uint32_t) open_sites;
    ARRAY(struct event) queue; /* made here rather than decoded, and not yet translated */
    size_t queue_at;
};

static void *stream_open(const struct trace *trace, uint32_t location, struct error *error)
{
    (void)error;
    struct stream *stream = NEW(struct stream, 1);
    stream->reader = trace->source_state;
    stream->strand = &stream->reader->strands.items[location];
    stream->finished =
        !stream->strand->stored || !stream->reader->with_events || stream->strand->has_no_events;
    stream->ticks = stream->strand->first_time;
    stream->time = trace->locations.items[location].begin;
    stream->end = trace->locations.items[location].end;
    if (!stream->finished)
        stream->timeline = &stream->reader->timelines.items[stream->strand->process->node];
    return stream;
}

static void queue_gap(struct stream *stream, uint64_t until, enum gap_cause cause)
{
    for (size_t i = 0; i < stream->open_sites.count; i++)
        ARRAY_PUSH(stream->queue,
                   (struct event){.kind = EVENT_LEAVE, .time = (nanoseconds)stream->ticks});
    ARRAY_PUSH(stream->queue,
               (struct event){.kind = EVENT_GAP,
                              .operation = (uint8_t)cause,
                              .time = (nanoseconds)stream->ticks,
                              .duration = until > stream->ticks
                                              ? (nanoseconds)((until - stream->ticks) & INT64_MAX)
                                              : 0});
}

static enum gap_cause cause_of_loss(const struct stream *stream)
{
    return stream->strand->overwrites ? GAP_OVERWRITTEN : GAP_DAMAGE;
}

static void queue_ending(struct stream *stream)
{
    const struct strand *strand = stream->strand;
    bool lost = stream->broken || stream->expected < strand->blocks;
    if (lost || strand->counts_only)
        queue_gap(stream, strand->last_time, lost ? cause_of_loss(stream) : GAP_PAUSED);
    for (uint32_t i = 0; strand->polls && !strand->counts_only && i < strand->polls->site_count;
         i++) {
        struct event enter;
        struct event leave;
        poll_run_events(strand->polls, i, &enter, &leave);
        ARRAY_PUSH(stream->queue, enter);
        ARRAY_PUSH(stream->queue, leave);
    }
    /* In a copy of a trace, the open call's ENTER is among the events already. */
    bool entered = !stream->queue.count && stream->open_sites.count &&
                   stream->open_sites.items[stream->open_sites.count - 1] ==
                       reader_site(stream->reader, strand->process, strand->open_site);
    if (strand->open_site != NONE && !entered)
        ARRAY_PUSH(stream->queue, (struct event){.kind = EVENT_ENTER,
                                                 .site = strand->open_site,
                                                 .time = (nanoseconds)strand->open_time});
    stream->finished = true;
}

/* Loads the next block that can be read, and queues a gap before it if one is needed. */
static void advance(struct stream *stream)
{
    const struct stored_stream *stored = stream->strand->stored;
    struct buffer storage = {0};
    stream->broken |= stream->decoder.failed;
    stream->decoder.failed = false;
    bool loaded = false;
    while (!loaded && stream->next_block < stored->blocks.count) {
        const struct stored_block *block = &stored->blocks.items[stream->next_block++];
        const struct block_header *header =
            inventory_fetch(&stream->reader->inventory, block, &storage);
        stream->broken |= block->sequence != stream->expected;
        stream->expected = block->sequence + 1;
        loaded = header && decoder_load(&stream->decoder, header, header + 1,
                                        stream->broken || stream->skipped);
        if (loaded && stream->broken)
            queue_gap(stream, block->begin, cause_of_loss(stream));
        stream->broken = !loaded;
    }
    stream->skipped = false;
    buffer_free(&storage);
    if (!loaded) {
        decoder_free(&stream->decoder);
        queue_ending(stream);
    }
}

static ALWAYS_INLINE nanoseconds time_of(struct stream *stream, uint64_t ticks)
{
    nanoseconds time = timeline_time(stream->timeline, &stream->segment, ticks);
    return MIN(time, stream->end);
}

static void translate_duration(struct stream *stream, struct event *event, uint64_t ticks)
{
    uint64_t duration = (uint64_t)event->duration;
    if (event->kind == EVENT_COLLECTIVE) {
        nanoseconds begin = time_of(stream, ticks - MIN(duration, ticks));
        event->duration = event->time - MAX(begin, 0);
    } else if (event->kind == EVENT_LEAVE) {
        event->duration = MIN(segment_span(&stream->segment, event->duration), event->time);
    } else {
        nanoseconds end = time_of(stream, ticks + duration);
        event->duration = MAX(end, 0) - event->time;
    }
    event->duration = MAX(event->duration, 0);
}

/* Gives an event the trace's ids and time. False if it cannot be where it is. */
static ALWAYS_INLINE bool translate(struct stream *stream, const struct reader *reader,
                                    const struct process *process, struct event *event)
{
    uint64_t ticks = (uint64_t)event->time;
    if (ticks != stream->ticks) {
        nanoseconds time = time_of(stream, ticks);
        stream->ticks = ticks;
        stream->time = MAX(stream->time, time);
    }
    event->time = stream->time;
    if (UNLIKELY(event->duration))
        translate_duration(stream, event, ticks);
    if (event->kind == EVENT_ENTER) {
        event->site = reader_event_site(reader, process, event->site);
        ARRAY_PUSH(stream->open_sites, event->site);
    } else if (event->kind == EVENT_LEAVE) {
        if (UNLIKELY(!stream->open_sites.count))
            return false;
        event->site = stream->open_sites.items[--stream->open_sites.count];
    } else if (event_fields(event->kind) & FIELD_COMM) {
        reader_address(process, event);
        /* Only a receive that is not yet matched may lack its communicator. */
        return event->comm != NONE || event->kind == EVENT_RECV_POST ||
               event->kind == EVENT_PENDING || event->kind == EVENT_CANCELLED ||
               event->kind == EVENT_RELEASED;
    } else if (UNLIKELY(event->kind == EVENT_COUNTER)) {
        event->tag = (int32_t)map_get(&process->counters, (uint32_t)event->tag);
        return event->tag >= 0;
    } else {
        return true;
    }
    if (UNLIKELY(event->site == SITE_FILTERED))
        return false;
    event->region = reader->trace->sites.items[event->site].region;
    return true;
}

/* Returns the number of events that are kept. */
static size_t translate_all(struct stream *restrict stream, struct event *restrict events,
                            size_t count)
{
    const struct reader *reader = stream->reader;
    const struct process *process = stream->strand->process;
    struct event *kept = events;
    for (struct event *event = events; event < events + count; event++) {
        if (UNLIKELY(!translate(stream, reader, process, event)))
            continue;
        if (UNLIKELY(kept != event))
            *kept = *event;
        kept++;
    }
    return (size_t)(kept - events);
}

static size_t take_queued(struct stream *stream, struct event *events, size_t capacity)
{
    size_t count = 0;
    while (count < capacity && stream->queue_at < stream->queue.count)
        events[count++] = stream->queue.items[stream->queue_at++];
    if (stream->queue_at == stream->queue.count)
        stream->queue_at = stream->queue.count = 0;
    return count;
}

static bool stream_read(void *opaque, struct event *events, size_t capacity, size_t *count,
                        struct error *error)
{
    struct stream *stream = opaque;
    size_t kept = 0;
    while (!kept && (!stream->finished || stream->queue.count)) {
        size_t raw = stream->queue.count ? take_queued(stream, events, capacity)
                                         : decoder_read(&stream->decoder, events, capacity);
        if (!raw)
            advance(stream);
        kept = translate_all(stream, events, raw);
        /* The open call lies on top of what a block can hold. */
        if (UNLIKELY(stream->open_sites.count > MAX_REGION_DEPTH + 1))
            return FAIL(error, "cannot read %s: rank %u nests regions deeper than the limit of %d",
                        stream->reader->trace->path, stream->strand->process->rank,
                        MAX_REGION_DEPTH);
    }
    *count = kept;
    return true;
}

static void stream_skip(void *opaque, nanoseconds time)
{
    struct stream *stream = opaque;
    if (stream->finished)
        return;
    const struct stored_stream *stored = stream->strand->stored;
    /* A block begins at the time of the last event before it, so that must be too early too. */
    size_t low = 0;
    for (size_t high = stored->blocks.count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (time_of(stream, stored->blocks.items[middle].begin) < time)
            low = middle;
        else
            high = middle;
    }
    if (!low)
        return;
    stream->next_block = low;
    stream->expected = stored->blocks.items[low].sequence;
    stream->ticks = stored->blocks.items[low].begin;
    stream->time = MAX(stream->time, time_of(stream, stream->ticks));
    stream->skipped = true;
}

static void stream_close(void *opaque)
{
    struct stream *stream = opaque;
    decoder_free(&stream->decoder);
    free(stream->open_sites.items);
    free(stream->queue.items);
    free(stream);
}

const struct trace_source rtrace_source = {stream_open, stream_read, stream_skip, stream_close,
                                           reader_free};
