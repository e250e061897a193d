#include "store/encoder.h"

enum {
    /* The most that an event takes, with a total and a long wait before it, and with polls, which
     * take less, for most of the events that must fit. */
    LONGEST_CODES = 60,
    CODE_MARGIN = 2 * POLL_SITES * 12 + (ENCODER_SURE_EVENTS - 2 * POLL_SITES) * LONGEST_CODES,
    SIZE_MARGIN = (ENCODER_SURE_EVENTS - POLL_SITES) * 2 * VARINT_MAX_BYTES
};

static void point_at_columns(struct encoder *encoder, struct journal *journal)
{
    encoder->journal = journal;
    encoder->interval = journal_intervals(journal);
    encoder->code = journal_codes(journal);
    encoder->size = journal_sizes(journal);
    encoder->interval_limit = encoder->interval + journal->shape.intervals - ENCODER_SURE_EVENTS;
    encoder->code_limit = encoder->code + journal->shape.codes - CODE_MARGIN;
    encoder->size_limit = encoder->size + journal->shape.sizes - SIZE_MARGIN;
    encoder->fill_bias = encoder_position(encoder);
    encoder->series.stamp++;
}

void encoder_attach(struct encoder *encoder, struct journal *journal)
{
    const struct journal *old = encoder->journal;
    ptrdiff_t intervals = old ? encoder->interval - journal_intervals(old) : 0;
    ptrdiff_t codes = old ? encoder->code - journal_codes(old) : 0;
    ptrdiff_t sizes = old ? encoder->size - journal_sizes(old) : 0;
    point_at_columns(encoder, journal);
    encoder->interval += intervals;
    encoder->code += codes;
    encoder->size += sizes;
    if (!old) {
        encoder->time = journal->begin;
        encoder->epoch = 1;
    }
}

static void carry(struct encoder *encoder, unsigned code, uint64_t time,
                  const struct event *pending)
{
    encoder->code =
        encoder_put_fields(encoder, encoder_put_head(encoder, encoder->code, code, time),
                           event_fields(EVENT_PENDING), pending);
}

static void begin_block(struct encoder *encoder)
{
    point_at_columns(encoder, encoder->journal);
    encoder->request = 0;
    encoder->epoch++;
}

static void carry_all(struct encoder *encoder, unsigned code, uint64_t time,
                      const struct event *pending, size_t count, bool more)
{
    const uint8_t *enough = encoder->code + encoder->journal->shape.codes / 4;
    size_t carried = 0;
    while (carried < count && encoder->code < enough)
        carry(encoder, code, time, &pending[carried++]);
    if (more || carried < count)
        carry(encoder, code, time,
              &(struct event){.comm = NONE, .peer = PEER_ANY, .tag = TAG_ANY});
}

void encoder_resume(struct encoder *encoder, uint64_t from, uint64_t to,
                    const struct event *pending, size_t count, bool more)
{
    begin_block(encoder);
    encoder->time = encoder->journal->begin = from;
    *encoder->code++ = 2 * EVENT_GAP;
    *encoder->code++ = GAP_PAUSED;
    encoder->size = varint_put(encoder->size, to - from);
    carry_all(encoder, EVENT_PENDING, to, pending, count, more);
}

void encoder_restart(struct encoder *encoder, const struct event *pending, size_t count, bool more)
{
    begin_block(encoder);
    carry_all(encoder, CODE_CARRY, 0, pending, count, more);
    for (uint32_t i = 0; i < encoder->depth; i++) {
        *encoder->code = 2 * CODE_REOPEN;
        encoder->code = varint_put(encoder->code + 1, encoder->open_sites[i]);
    }
}

void encoder_free(struct encoder *encoder)
{
    series_free(&encoder->series);
}

uint8_t *encoder_put_total(struct encoder *encoder, uint8_t *code, struct series *series,
                           uint32_t tag_hash)
{
    series->noted_in = encoder->epoch;
    *code = 2 * CODE_TOTAL;
    code = varint_put(code + 1, series->count);
    /* This is 0 where all tags so far were the same. */
    return varint_put(code, (uint32_t)(series->tag_sum - (uint32_t)series->count * tag_hash));
}

uint8_t *encoder_put_long_wait(uint8_t *code, uint64_t interval)
{
    *code = 2 * CODE_LONG_WAIT;
    return varint_put(code + 1, interval >> 32);
}

void encoder_put_any(struct encoder *encoder, const struct event *event)
{
    encoder_put(encoder, event->kind, event);
}
