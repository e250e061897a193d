/* Protobuf's wire format, and the few fields of Perfetto's perfetto_trace.proto that we write. */
#pragma once

#include "base/bytes.h"
#include "base/memory.h"

enum proto_field {
    TRACE_PACKET = 1,

    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE_ID = 10,
    PACKET_TRACK_EVENT = 11,
    PACKET_INTERNED_DATA = 12,
    PACKET_SEQUENCE_FLAGS = 13,
    PACKET_TRACK_DESCRIPTOR = 60,

    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PARENT_UUID = 5,
    TRACK_COUNTER = 8,
    TRACK_CHILD_ORDERING = 11,
    TRACK_SIBLING_ORDER_RANK = 12,
    COUNTER_UNIT_NAME = 6,

    MARK_CATEGORY_IID = 3, /* these are TrackEvent's */
    MARK_ANNOTATION = 4,
    MARK_TYPE = 9,
    MARK_NAME_IID = 10,
    MARK_TRACK_UUID = 11,
    MARK_SOURCE_LOCATION_IID = 34,
    MARK_DOUBLE_COUNTER_VALUE = 44,
    MARK_FLOW_ID = 47,
    MARK_TERMINATING_FLOW_ID = 48,

    ANNOTATION_NAME_IID = 1,
    ANNOTATION_UINT = 3,
    ANNOTATION_INT = 4,
    ANNOTATION_STRING = 6,

    INTERNED_CATEGORY = 1,
    INTERNED_EVENT_NAME = 2,
    INTERNED_ANNOTATION_NAME = 3,
    INTERNED_SOURCE_LOCATION = 4,
    INTERNED_IID = 1,
    INTERNED_TEXT = 2, /* the name, or a source location's file */
    SOURCE_FUNCTION = 3,
    SOURCE_LINE = 4
};

enum mark_type {
    MARK_BEGIN = 1,
    MARK_END = 2,
    MARK_INSTANT = 3,
    MARK_COUNTER = 4
};

enum {
    SEQUENCE_STATE_CLEARED = 1,
    SEQUENCE_NEEDS_STATE = 2,
    ORDERING_EXPLICIT = 3
};

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2
};

static ALWAYS_INLINE void proto_pair(struct buffer *out, enum proto_field field,
                                     enum wire_type type, uint64_t value)
{
    const size_t most = 2 * (size_t)VARINT_MAX_BYTES;
    if (UNLIKELY(out->capacity - out->size < most))
        buffer_must_reserve(out, most);
    uint8_t *at = varint_put(out->data + out->size, (uint64_t)field << 3 | type);
    if (type != WIRE_FIXED64)
        at = varint_put(at, value);
    for (unsigned shift = 0; type == WIRE_FIXED64 && shift < 64; shift += 8)
        *at++ = (uint8_t)(value >> shift);
    out->size = (size_t)(at - out->data);
}

static ALWAYS_INLINE void proto_number(struct buffer *out, enum proto_field field, uint64_t value)
{
    proto_pair(out, field, WIRE_VARINT, value);
}

/* Any bytes, as valid UTF-8. */
void proto_text(struct buffer *out, enum proto_field field, const char *text);

/* A nested message is what is written between these two. */
static ALWAYS_INLINE size_t proto_begin(struct buffer *out, enum proto_field field)
{
    proto_pair(out, field, WIRE_BYTES, 0);
    return out->size;
}

void proto_end(struct buffer *out, size_t begin);
