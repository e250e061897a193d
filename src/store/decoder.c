#include "store/decoder.h"

#include "store/codes.h"
#include "store/intervals.h"
#include "store/journal.h"

enum {
    /* More than a total and its record can read of zeros, each of which is a whole varint. */
    RECORD_SLACK = 32
};

/* Checked once, so that reading an interval needs no check. */
static bool classes_fit(const uint8_t *classes, size_t count, size_t bit_bytes)
{
    uint32_t bits = 0;
    uint8_t largest = 0;
    for (size_t i = 0; i < count; i++) {
        bits += interval_low_bits(classes[i]);
        largest = MAX(largest, classes[i]);
    }
    return largest < INTERVAL_CLASSES && (bits + 7) / 8 == bit_bytes;
}

bool decoder_load(struct decoder *decoder, const struct block_header *header, const void *payload,
                  bool resuming)
{
    static const uint8_t slack[INTERVAL_SLACK + RECORD_SLACK];
    struct scanner in = scanner_over(payload, header->size);
    struct buffer *columns = &decoder->columns;
    columns->size = 0;
    decoder->codes = scanner_over(NULL, 0);
    bool sound = section_unpack(&in, MAX_CODE_BYTES, columns);
    size_t sizes_at = columns->size;
    sound = sound && section_unpack(&in, MAX_SIZE_BYTES, columns);
    size_t classes_at = columns->size;
    sound = sound && section_unpack(&in, MAX_INTERVALS, columns);
    size_t bits_at = columns->size;
    uint64_t bit_bytes = scanner_varint(&in);
    const uint8_t *bits = scanner_take(&in, bit_bytes);
    if (!sound || !bits ||
        !classes_fit(columns->data + classes_at, bits_at - classes_at, bit_bytes))
        return false;
    buffer_put(columns, bits, bit_bytes);
    buffer_put(columns, slack, sizeof slack);
    if (columns->failed)
        return false;
    *decoder = (struct decoder){
        .codes = scanner_over(columns->data, sizes_at),
        .sizes = scanner_over(columns->data + sizes_at, classes_at - sizes_at),
        .classes = columns->data + classes_at,
        .classes_end = columns->data + bits_at,
        .bits = columns->data + bits_at,
        .time = header->begin,
        .resuming = resuming,
        .wants_totals = decoder->wants_totals || resuming,
        .columns = *columns,
    };
    return true;
}

/* A varint, with no look at the column's end. Zeros follow the last column, so a record cannot
 * run out of the buffer, and whether it has left its own column is checked after it. */
static ALWAYS_INLINE uint64_t take(struct scanner *column)
{
    const uint8_t *at = column->at;
    if (LIKELY(at[0] < 0x80)) {
        column->at++;
        return at[0];
    }
    if (LIKELY(at[1] < 0x80)) {
        column->at += 2;
        return (at[0] & 0x7fU) | (unsigned)at[1] << 7;
    }
    if (at[2] < 0x80) {
        column->at += 3;
        return (at[0] & 0x7fU) | (at[1] & 0x7fU) << 7 | (unsigned)at[2] << 14;
    }
    struct scanner rest = {at, at + VARINT_MAX_BYTES, false};
    uint64_t value = scanner_long_varint(&rest);
    column->at = rest.at;
    column->end = rest.failed ? at : column->end;
    return value;
}

static ALWAYS_INLINE void read_fields(struct decoder *decoder, enum event_kind kind,
                                      struct event *event)
{
    unsigned fields = event_fields(kind);
    event->kind = (uint8_t)kind;
    if (fields & FIELD_OPERATION) {
        event->operation = (uint8_t)take(&decoder->codes);
        decoder->failed |= event->operation >= event_operation_count(kind);
    }
    if (fields & FIELD_COMM)
        event->comm = (uint32_t)take(&decoder->codes) - 1;
    if (fields & FIELD_PEER)
        event->peer = (int32_t)((uint32_t)take(&decoder->codes) + (uint32_t)PEER_ROOT);
    if (fields & FIELD_TAG)
        event->tag = (int32_t)((uint32_t)take(&decoder->codes) + (uint32_t)TAG_ANY);
    uint64_t step = fields & FIELD_REQUEST ? take(&decoder->codes) : 0;
    if (step)
        event->request = decoder->request += (uint64_t)unzigzag(step - 1);
    if (fields & FIELD_BYTES)
        event->bytes = take(&decoder->sizes);
    if (fields & FIELD_RECEIVED)
        event->received = take(&decoder->sizes);
}

static ALWAYS_INLINE nanoseconds read_duration(struct decoder *decoder)
{
    return (nanoseconds)(take(&decoder->sizes) & INT64_MAX);
}

static ALWAYS_INLINE void read_rare_event(struct decoder *decoder, unsigned kind,
                                          struct event *event)
{
    if (kind >= EVENT_KINDS || kind == EVENT_TOTAL) {
        decoder->failed = true;
        return;
    }
    read_fields(decoder, kind, event);
    if (kind == EVENT_OVERHEAD || kind == EVENT_GAP)
        event->duration = read_duration(decoder);
    decoder->wants_totals |= kind == EVENT_GAP;
}

/* Reads one record. False if it yields no event. */
static ALWAYS_INLINE bool read_record(struct decoder *decoder, struct event *event)
{
    unsigned head = *decoder->codes.at++;
    uint64_t previous_time = decoder->time;
    for (; UNLIKELY(head == 2 * CODE_LONG_WAIT); head = take(&decoder->codes) & 0xff)
        decoder->time += take(&decoder->codes) << 32;
    if (head & 1) {
        if (LIKELY(decoder->classes < decoder->classes_end))
            decoder->time +=
                interval_unpack(*decoder->classes++, decoder->bits, &decoder->bit_position);
        else
            decoder->failed = true;
    }
    *event = (struct event){.time = (nanoseconds)decoder->time};
    switch (head / 2) {
    case EVENT_ENTER:
        event->site = (uint32_t)take(&decoder->codes);
        return true;
    case EVENT_LEAVE:
        event->kind = EVENT_LEAVE;
        event->count = 1;
        return true;
    case EVENT_SEND:
        read_fields(decoder, EVENT_SEND, event);
        return true;
    case EVENT_SEND_DONE:
        read_fields(decoder, EVENT_SEND_DONE, event);
        return true;
    case EVENT_RECV_POST:
        read_fields(decoder, EVENT_RECV_POST, event);
        return true;
    case EVENT_RECV:
        read_fields(decoder, EVENT_RECV, event);
        return true;
    case EVENT_COLLECTIVE:
        read_fields(decoder, EVENT_COLLECTIVE, event);
        previous_time += (uint64_t)unzigzag(take(&decoder->codes));
        event->duration = MAX((nanoseconds)(decoder->time - previous_time), 0);
        return true;
    case CODE_FOLDED_LEAVE:
        event->kind = EVENT_LEAVE;
        event->count = take(&decoder->sizes);
        event->duration = read_duration(decoder);
        return true;
    case CODE_CARRY:
        read_fields(decoder, EVENT_PENDING, event);
        return decoder->resuming;
    case CODE_REOPEN:
        event->site = (uint32_t)take(&decoder->codes);
        return decoder->resuming;
    default:
        read_rare_event(decoder, head / 2, event);
        return true;
    }
}

/* Reads a total and the event that it belongs to. Returns the number of events yielded. */
static COLD size_t read_total(struct decoder *decoder, struct event events[2])
{
    decoder->codes.at++;
    uint64_t count = take(&decoder->codes);
    uint32_t residue = (uint32_t)take(&decoder->codes);
    if (!decoder->wants_totals)
        return 0;
    const struct event *next = &events[1];
    if (decoder->codes.at >= decoder->codes.end || !read_record(decoder, &events[1])) {
        decoder->failed = true;
        return 0;
    }
    bool message = next->kind == EVENT_SEND || next->kind == EVENT_RECV;
    events[0] = (struct event){.kind = EVENT_TOTAL,
                               .operation = REQUEST_COLLECTIVE,
                               .time = next->time,
                               .comm = next->comm,
                               .peer = PEER_NONE,
                               .count = count};
    if (message) {
        events[0].operation = next->kind == EVENT_SEND ? REQUEST_SEND : REQUEST_RECV;
        events[0].peer = next->peer;
        events[0].tag = next->tag;
        events[0].received = residue + (uint32_t)count * event_tag_hash(next->tag);
    }
    decoder->failed |=
        !message && next->kind != EVENT_COLLECTIVE && next->kind != EVENT_COLLECTIVE_START;
    return 2;
}

static ALWAYS_INLINE bool has_failed(const struct decoder *decoder)
{
    return decoder->failed || decoder->codes.at > decoder->codes.end ||
           decoder->sizes.at > decoder->sizes.end;
}

/* Reads records up to the next total. It works on a copy, which can stay in registers. */
static struct event *read_records(struct decoder *decoder, struct event *event,
                                  const struct event *end)
{
    struct decoder copy = *decoder;
    while (event < end && copy.codes.at < copy.codes.end && *copy.codes.at != 2 * CODE_TOTAL) {
        bool yields = read_record(&copy, event);
        if (UNLIKELY(has_failed(&copy))) {
            copy.failed = true;
            break;
        }
        event += yields;
    }
    *decoder = copy;
    return event;
}

size_t decoder_read(struct decoder *decoder, struct event *events, size_t capacity)
{
    size_t count = 0;
    while (count + 2 <= capacity && decoder->codes.at < decoder->codes.end) {
        if (*decoder->codes.at == 2 * CODE_TOTAL) {
            size_t added = read_total(decoder, events + count);
            count += has_failed(decoder) ? 0 : added;
        } else {
            count = (size_t)(read_records(decoder, events + count, events + capacity) - events);
        }
        if (UNLIKELY(has_failed(decoder))) {
            decoder->failed = true;
            decoder->codes.at = decoder->codes.end;
        }
    }
    return count;
}

void decoder_free(struct decoder *decoder)
{
    buffer_free(&decoder->columns);
}
