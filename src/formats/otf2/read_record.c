/* What all records have: a time, and attributes. */
#include <string.h>

#include "formats/otf2/reader.h"
#include "model/bridge.h"

void read_note_types(struct reader *reader)
{
    CATALOG_EACH (attribute, &reader->catalog, ENTRY_ATTRIBUTE)
        for (uint32_t note = 0; note < NOTE_KINDS; note++) {
            const char *name = catalog_text(&reader->catalog, attribute->name);
            bool named = strcmp(name, otf2_notes[note].name) == 0;
            if (attribute->type == otf2_notes[note].type &&
                (note == NOTE_SOURCE || (named && (reader->ours || note == NOTE_PID))))
                attribute->model = note;
        }
}

nanoseconds read_duration(const struct reader *reader, uint64_t ticks)
{
    uint64_t rate = reader->catalog.ticks_per_second;
    unsigned __int128 time =
        rate == SECOND ? ticks : ((unsigned __int128)ticks * SECOND + rate / 2) / rate;
    return (nanoseconds)MIN(time, LONGEST_TIME);
}

static void set_time(struct reader *reader, uint64_t tick)
{
    uint64_t first = reader->catalog.first_tick;
    nanoseconds time =
        tick >= first ? read_duration(reader, tick - first) : -read_duration(reader, first - tick);
    /* The library refuses to write a time that goes back; rounded clock offsets may, a little. */
    reader->invalid |= reader->transcript.has_time && time < reader->time - MICROSECOND;
    reader->tick = tick;
    reader->time = time;
}

struct reader *read_record(void *data, OTF2_TimeStamp tick, const OTF2_AttributeList *attributes)
{
    struct reader *reader = data;
    if (tick != reader->tick || !reader->transcript.has_time)
        set_time(reader, tick);
    reader->noted = 0;
    uint32_t count = attributes ? OTF2_AttributeList_GetNumberOfElements(attributes) : 0;
    for (uint32_t i = 0; i < count; i++) {
        OTF2_AttributeRef id;
        OTF2_Type type;
        OTF2_AttributeValue value;
        if (OTF2_AttributeList_GetAttributeByIndex(attributes, i, &id, &type, &value))
            continue;
        const struct entry *attribute = catalog_find(&reader->catalog, ENTRY_ATTRIBUTE, id);
        if (attribute && attribute->model != NONE) {
            reader->noted |= 1U << attribute->model;
            reader->notes[attribute->model] = otf2_value_number(type, value);
        }
    }
    return reader;
}

static bool needs_comm(const struct event *event)
{
    return (event_fields(event->kind) & FIELD_COMM) && event->kind != EVENT_RECV_POST &&
           event->kind != EVENT_PENDING && event->kind != EVENT_CANCELLED &&
           event->kind != EVENT_RELEASED;
}

void read_put(struct reader *reader, struct event event)
{
    reader->invalid |= event.comm == NONE && (needs_comm(&event) || event.kind <= EVENT_LEAVE);
    if (reader->invalid)
        return;
    event.time = reader->time;
    struct event total;
    if (reader->noted & 1U << NOTE_TOTAL_COUNT && event_series(&event, &total)) {
        total.count = reader->notes[NOTE_TOTAL_COUNT];
        total.received = read_note(reader, NOTE_TOTAL_TAGS, 0);
        transcript_put(&reader->transcript, total);
    }
    transcript_put(&reader->transcript, event);
}

static uint32_t noted_comm(struct reader *reader)
{
    if (reader->noted & 1U << NOTE_WINDOW)
        return read_comm(reader, ENTRY_WINDOW, (uint32_t)reader->notes[NOTE_WINDOW]);
    if (reader->noted & 1U << NOTE_FILE)
        return read_comm(reader, ENTRY_HANDLE, (uint32_t)reader->notes[NOTE_FILE]);
    return read_comm(reader, ENTRY_COMM, (uint32_t)read_note(reader, NOTE_COMM, NONE));
}

bool read_noted_event(struct reader *reader)
{
    uint64_t kind = read_note(reader, NOTE_EVENT, EVENT_KINDS);
    uint64_t operation = read_note(reader, NOTE_OPERATION, 0);
    if (kind >= EVENT_KINDS || kind <= EVENT_LEAVE || kind == EVENT_GAP || kind == EVENT_COUNTER ||
        operation >= event_operation_count((enum event_kind)kind))
        return false;
    struct event event = {
        .kind = (uint8_t)kind,
        .operation = (uint8_t)operation,
        .comm = event_fields((unsigned)kind) & FIELD_COMM ? noted_comm(reader) : 0,
        .peer = (int32_t)read_note(reader, NOTE_PEER, 0),
        .tag = (int32_t)read_note(reader, NOTE_TAG, 0),
        .request = read_note(reader, NOTE_REQUEST, 0),
        .bytes = read_note(reader, NOTE_BYTES, 0),
        .received = read_note(reader, NOTE_RECEIVED, 0),
        .duration = (nanoseconds)(read_note(reader, NOTE_DURATION, 0) % LONGEST_TIME)};
    nanoseconds earlier = (nanoseconds)(read_note(reader, NOTE_EARLIER, 0) % LONGEST_TIME);
    reader->time -= earlier;
    if (event.comm != NONE || !needs_comm(&event))
        read_put(reader, event);
    reader->time += earlier;
    return true;
}
