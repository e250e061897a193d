/* A stencil is the codes of a call with one event in it, made once and copied each time the call
 * recurs. It gives the same bytes as three calls of encoder_put, for a fraction of the work. */
#pragma once

#include <string.h>

#include "store/encoder.h"

/* The ENTER of a site below 2^21, in the same way. */
struct enter_stencil {
    uint8_t codes[4];
    uint32_t length;
};

struct enter_stencil enter_stencil_make(uint32_t site);

/* Whether an event at this time needs nothing but an interval. */
static ALWAYS_INLINE bool encoder_is_near(const struct encoder *encoder, uint64_t time)
{
    return (time - encoder->time) >> 32 == 0;
}

static ALWAYS_INLINE void encoder_commit_codes(struct encoder *encoder, uint64_t length,
                                               uint64_t time)
{
    struct journal *journal = encoder->journal;
    encoder->code += length;
    *encoder->interval++ = (uint32_t)(time - encoder->time);
    journal->state.last_time = encoder->time = time;
    JOURNAL_STORE(journal->fill, journal->fill + journal_fill(1, 0, 0) + length);
}

/* These put and commit an event that is near, when all before it are committed. */
static ALWAYS_INLINE void encoder_commit_enter(struct encoder *encoder, uint32_t site,
                                               struct enter_stencil stencil, uint64_t time)
{
    encoder->open_sites[encoder->depth++] = site;
    memcpy(encoder->code, stencil.codes, sizeof stencil.codes);
    encoder_commit_codes(encoder, stencil.length, time);
}

static ALWAYS_INLINE void encoder_commit_leave(struct encoder *encoder, uint64_t time)
{
    encoder->depth--;
    *encoder->code = 2 * EVENT_LEAVE + 1;
    encoder_commit_codes(encoder, 1, time);
}

struct stencil {
    uint8_t codes[24]; /* up to the event's last number: its request, or a collective's lead */
    uint32_t length;
    uint32_t tag_hash;
    struct series *series; /* NULL if the event is in none */
};

/* Whether an event has the time of its call's ENTER rather than of its LEAVE. */
static ALWAYS_INLINE bool event_is_at_entry(enum event_kind kind)
{
    return kind == EVENT_SEND || kind == EVENT_RECV_POST || kind == EVENT_COLLECTIVE_START ||
           kind == EVENT_NULL_PEER;
}

/* For SEND, SEND_DONE, RECV_POST, RECV and COLLECTIVE. The stencil holds as long as the stamp of
 * the encoder's series stays the same. False if the event needs the long way for now. */
MUST_CHECK bool stencil_make(struct stencil *stencil, struct encoder *encoder, uint32_t site,
                             const struct event *event);

/* Whether a call with these times can be put through a stencil. */
static ALWAYS_INLINE bool stencil_fits(const struct encoder *encoder, uint64_t entered,
                                       uint64_t left)
{
    return ((entered - encoder->time) | (left - entered)) >> 32 == 0;
}

/* Appends the call. Of `event`, only request, bytes and received count. */
static ALWAYS_INLINE void stencil_put(struct encoder *encoder, const struct stencil *stencil,
                                      enum event_kind kind, uint64_t entered, uint64_t left,
                                      struct event event)
{
    uint32_t *interval = encoder->interval;
    uint8_t *code = encoder->code;
    uint8_t *size = encoder->size;
    interval[0] = (uint32_t)(entered - encoder->time);
    interval[1] = (uint32_t)(left - entered);
    encoder->time = left;
    if (kind == EVENT_SEND || kind == EVENT_RECV || kind == EVENT_COLLECTIVE)
        stencil->series->count++;
    if (kind == EVENT_SEND || kind == EVENT_RECV)
        stencil->series->tag_sum += stencil->tag_hash;
    memcpy(code, stencil->codes, sizeof stencil->codes);
    code = varint_put(code + stencil->length, encoder_request_step(encoder, event.request));
    *code = (uint8_t)(2 * EVENT_LEAVE + event_is_at_entry(kind));
    if (event_fields(kind) & FIELD_BYTES)
        size = varint_put(size, event.bytes);
    if (event_fields(kind) & FIELD_RECEIVED)
        size = varint_put(size, event.received);
    encoder->interval = interval + 2;
    encoder->code = code + 1;
    encoder->size = size;
}
