#include "store/decoder.h"

#include "store/codes.h"
#include "store/intervals.h"
#include "store/journal.h"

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
    static const uint8_t slack[INTERVAL_SLACK];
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

static ALWAYS_INLINE void read_fields(struct decoder *decoder, enum event_kind kind,
                                      struct event *event)
{
    unsigned fields = event_fields(kind);
    event->kind = (uint8_t)kind;
    if (fields & FIELD_OPERATION) {
        event->operation = (uint8_t)scanner_varint(&decoder->codes);
        decoder->failed |= event->operation >= event_operation_count(kind);
    }
    if (fields & FIELD_COMM)
        event->comm = (uint32_t)scanner_varint(&decoder->codes) - 1;
    if (fields & FIELD_PEER)
        event->peer = (int32_t)((uint32_t)scanner_varint(&decoder->codes) + (uint32_t)PEER_ROOT);
    if (fields & FIELD_TAG)
        event->tag = (int32_t)((uint32_t)scanner_varint(&decoder->codes) + (uint32_t)TAG_ANY);
    uint64_t step = fields & FIELD_REQUEST ? scanner_varint(&decoder->codes) : 0;
    if (step)
        event->request = decoder->request += (uint64_t)unzigzag(step - 1);
    if (fields & FIELD_BYTES)
        event->bytes = scanner_varint(&decoder->sizes);
    if (fields & FIELD_RECEIVED)
        event->received = scanner_varint(&decoder->sizes);
}

static nanoseconds read_duration(struct decoder *decoder)
{
    return (nanoseconds)(scanner_varint(&decoder->sizes) & INT64_MAX);
}

static void read_rare_event(struct decoder *decoder, unsigned kind, struct event *event)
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
    for (; UNLIKELY(head == 2 * CODE_LONG_WAIT); head = scanner_varint(&decoder->codes) & 0xff)
        decoder->time += scanner_varint(&decoder->codes) << 32;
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
        event->site = (uint32_t)scanner_varint(&decoder->codes);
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
        previous_time += (uint64_t)scanner_signed(&decoder->codes);
        event->duration = MAX((nanoseconds)(decoder->time - previous_time), 0);
        return true;
    case CODE_FOLDED_LEAVE:
        event->kind = EVENT_LEAVE;
        event->count = scanner_varint(&decoder->sizes);
        event->duration = read_duration(decoder);
        return true;
    case CODE_CARRY:
        read_fields(decoder, EVENT_PENDING, event);
        return decoder->resuming;
    case CODE_REOPEN:
        event->site = (uint32_t)scanner_varint(&decoder->codes);
        return decoder->resuming;
    default:
        read_rare_event(decoder, head / 2, event);
        return true;
    }
}

/* Reads a total and the event that it belongs to. Returns the number of events yielded. */
static size_t read_total(struct decoder *decoder, struct event events[2])
{
    decoder->codes.at++;
    uint64_t count = scanner_varint(&decoder->codes);
    uint32_t residue = (uint32_t)scanner_varint(&decoder->codes);
    if (!decoder->wants_totals)
        return 0;
    const struct event *next = &events[1];
    if (!scanner_left(&decoder->codes) || !read_record(decoder, &events[1])) {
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

size_t decoder_read(struct decoder *decoder, struct event *events, size_t capacity)
{
    size_t count = 0;
    while (count + 2 <= capacity && decoder->codes.at < decoder->codes.end) {
        size_t added = UNLIKELY(*decoder->codes.at == 2 * CODE_TOTAL)
                           ? read_total(decoder, events + count)
                           : read_record(decoder, events + count);
        if (UNLIKELY(decoder->failed | decoder->codes.failed | decoder->sizes.failed)) {
            decoder->failed = true;
            decoder->codes.at = decoder->codes.end;
            break;
        }
        count += added;
    }
    return count;
}

void decoder_free(struct decoder *decoder)
{
    buffer_free(&decoder->columns);
}
