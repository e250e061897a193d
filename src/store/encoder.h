/* An encoder appends events to a journal. It is the recorder's innermost loop: encoder_put is
 * inlined, and where the kind is a constant only that kind's code is left. Nothing here ends the
 * process. */
#pragma once

#include "store/codes.h"
#include "store/journal.h"
#include "store/series.h"

struct encoder {
    uint32_t *interval; /* the next free place in each column */
    uint8_t *code;
    uint8_t *size;
    const uint32_t *interval_limit; /* past these, the journal is full */
    const uint8_t *code_limit;
    const uint8_t *size_limit;
    uint64_t fill_bias; /* see encoder_commit */
    struct journal *journal;
    uint64_t time;
    uint64_t request;
    uint32_t epoch;
    uint32_t depth;
    struct series_table series;
    uint32_t open_sites[MAX_REGION_DEPTH];
};

/* This many events fit into a journal that is not full. */
enum {
    ENCODER_SURE_EVENTS = 2 * POLL_SITES + 8
};

/* Makes a zeroed encoder write to an empty journal, or a used one to a copy of its journal. */
void encoder_attach(struct encoder *encoder, struct journal *journal);

/* Goes on after journal_reset. `pending` are the thread's receives that are not complete, as
 * EVENT_PENDING; `more` says that the list was cut. */
void encoder_restart(struct encoder *encoder, const struct event *pending, size_t count,
                     bool more);

/* Goes on after journal_reset where the events of an interval were put and then dropped, with a
 * gap for it. No region may be open. The totals of messages and collectives stay valid. */
void encoder_resume(struct encoder *encoder, uint64_t from, uint64_t to,
                    const struct event *pending, size_t count, bool more);

/* The length at which to cut that list. */
enum {
    ENCODER_MOST_PENDING = 2048
};

void encoder_free(struct encoder *encoder);

static ALWAYS_INLINE bool encoder_is_full(const struct encoder *encoder)
{
    return encoder->interval > encoder->interval_limit || encoder->code > encoder->code_limit ||
           encoder->size > encoder->size_limit;
}

/* The journal's fill, plus a constant that depends on where the columns lie. */
static ALWAYS_INLINE uint64_t encoder_position(const struct encoder *encoder)
{
    return ((uintptr_t)encoder->interval << 38) + ((uintptr_t)encoder->size << 20) +
           (uintptr_t)encoder->code;
}

/* Makes the events put so far part of the journal, all at once. */
static ALWAYS_INLINE void encoder_commit(struct encoder *encoder)
{
    encoder->journal->state.last_time = encoder->time;
    JOURNAL_STORE(encoder->journal->fill, encoder_position(encoder) - encoder->fill_bias);
}

/* The parts of encoder_put. */

uint8_t *encoder_put_total(struct encoder *encoder, uint8_t *code, struct series *series,
                           uint32_t tag_hash) COLD;
uint8_t *encoder_put_long_wait(uint8_t *code, uint64_t interval) COLD;

/* Time never goes back: an earlier event takes the time of the one before it. */
static ALWAYS_INLINE uint8_t *encoder_put_head(struct encoder *encoder, uint8_t *code,
                                               unsigned number, uint64_t time)
{
    if (time <= encoder->time) {
        *code = (uint8_t)(2 * number);
        return code + 1;
    }
    uint64_t interval = time - encoder->time;
    encoder->time = time;
    *encoder->interval++ = (uint32_t)interval;
    if (UNLIKELY(interval >> 32))
        code = encoder_put_long_wait(code, interval);
    *code = (uint8_t)(2 * number + 1);
    return code + 1;
}

static ALWAYS_INLINE uint8_t *encoder_count(struct encoder *encoder, uint8_t *code,
                                            enum request_kind kind, const struct event *event)
{
    struct series *series =
        series_find(&encoder->series, series_key(kind, event->comm, event->peer, event->tag));
    if (UNLIKELY(!series))
        return code;
    uint32_t tag_hash = kind == REQUEST_COLLECTIVE ? 0 : event_tag_hash(event->tag);
    if (UNLIKELY(series->noted_in != encoder->epoch))
        code = encoder_put_total(encoder, code, series, tag_hash);
    series->count++;
    series->tag_sum += tag_hash;
    return code;
}

static ALWAYS_INLINE uint64_t encoder_request_step(struct encoder *encoder, uint64_t request)
{
    if (!request)
        return 0;
    uint64_t step = zigzag((int64_t)(request - encoder->request)) + 1;
    encoder->request = request;
    return step;
}

static ALWAYS_INLINE uint8_t *encoder_put_fields(struct encoder *encoder, uint8_t *code,
                                                 unsigned fields, const struct event *event)
{
    if (fields & FIELD_OPERATION)
        *code++ = event->operation;
    if (fields & FIELD_COMM)
        code = varint_put(code, (uint32_t)(event->comm + 1));
    if (fields & FIELD_PEER)
        code = varint_put(code, (uint32_t)event->peer - (uint32_t)PEER_ROOT);
    if (fields & FIELD_TAG)
        code = varint_put(code, (uint32_t)event->tag - (uint32_t)TAG_ANY);
    if (fields & FIELD_REQUEST)
        code = varint_put(code, encoder_request_step(encoder, event->request));
    if (fields & FIELD_BYTES)
        encoder->size = varint_put(encoder->size, event->bytes);
    if (fields & FIELD_RECEIVED)
        encoder->size = varint_put(encoder->size, event->received);
    return code;
}

/* Appends an event, whose times are ticks. `kind` is the event's, apart so that it can be a
 * constant. Regions must nest, at most MAX_REGION_DEPTH deep. */
static ALWAYS_INLINE void encoder_put(struct encoder *encoder, enum event_kind kind,
                                      const struct event *event)
{
    if (kind == EVENT_TOTAL) {
        series_restore(&encoder->series, event);
        return;
    }
    uint8_t *code = encoder->code;
    uint64_t previous_time = encoder->time;
    bool folded = kind == EVENT_LEAVE && event->count != 1;
    if (kind == EVENT_SEND || kind == EVENT_RECV)
        code =
            encoder_count(encoder, code, kind == EVENT_SEND ? REQUEST_SEND : REQUEST_RECV, event);
    if (kind == EVENT_COLLECTIVE || kind == EVENT_COLLECTIVE_START)
        code = encoder_count(encoder, code, REQUEST_COLLECTIVE, event);
    code = encoder_put_head(encoder, code, folded ? CODE_FOLDED_LEAVE : (unsigned)kind,
                            (uint64_t)event->time);
    code = encoder_put_fields(encoder, code, event_fields(kind), event);
    if (kind == EVENT_ENTER) {
        encoder->open_sites[encoder->depth++] = event->site;
        code = varint_put(code, event->site);
    }
    if (kind == EVENT_LEAVE)
        encoder->depth--;
    if (kind == EVENT_COLLECTIVE)
        code = varint_put(code, zigzag((int64_t)((uint64_t)event->time -
                                                 (uint64_t)event->duration - previous_time)));
    if (folded)
        encoder->size = varint_put(encoder->size, event->count);
    if (folded || kind == EVENT_OVERHEAD || kind == EVENT_GAP)
        encoder->size = varint_put(encoder->size, (uint64_t)event->duration);
    if (kind == EVENT_CANCELLED && event->operation == REQUEST_SEND)
        series_take_back(&encoder->series, event);
    if (kind == EVENT_GAP)
        series_forget(&encoder->series);
    encoder->code = code;
}

/* The same, not inlined. */
void encoder_put_any(struct encoder *encoder, const struct event *event);
