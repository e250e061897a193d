#include "formats/otf2/scribe.h"

OTF2_TimeStamp scribe_advance(struct scribe *scribe, nanoseconds time)
{
    scribe->time = MAX(scribe->time, time);
    return (OTF2_TimeStamp)scribe->time;
}

void scribe_note(struct scribe *scribe, enum note note, uint64_t number)
{
    OTF2_Type type = otf2_notes[note].type;
    OTF2_AttributeValue value = {.uint64 = number};
    if (type != OTF2_TYPE_UINT64 && type != OTF2_TYPE_INT64)
        value = (OTF2_AttributeValue){.uint32 = (uint32_t)number};
    OTF2_AttributeList_AddAttribute(scribe->notes, note, type, value);
}

void scribe_note_unless(struct scribe *scribe, enum note which, uint64_t number, uint64_t usual)
{
    if (number != usual)
        scribe_note(scribe, which, number);
}

void scribe_note_total(struct scribe *scribe, const struct event *total)
{
    if (total->kind != EVENT_TOTAL)
        return;
    scribe_note(scribe, NOTE_TOTAL_COUNT, total->count);
    scribe_note_unless(scribe, NOTE_TOTAL_TAGS, total->received, 0);
}

const struct comm *scribe_comm(const struct scribe *scribe, const struct event *event)
{
    return &scribe->writer->trace->comms.items[event->comm];
}

bool scribe_is_on(const struct scribe *scribe, const struct event *event, enum comm_kind kind)
{
    return event->comm != NONE && scribe_comm(scribe, event)->kind == kind;
}

uint32_t scribe_ref(const struct scribe *scribe, const struct event *event)
{
    return scribe->writer->comms[event->comm].own;
}

uint32_t scribe_peer(const struct scribe *scribe, const struct event *event)
{
    const struct comm *comm = scribe_comm(scribe, event);
    for (uint32_t i = 0; comm->second_size && i < comm->size; i++)
        if (comm->members[i] == scribe->location->rank)
            return comm->size + (uint32_t)event->peer;
    return (uint32_t)event->peer;
}

bool scribe_names_member(const struct scribe *scribe, const struct event *event)
{
    const struct comm *comm = scribe_comm(scribe, event);
    return event->peer >= 0 && scribe_peer(scribe, event) < comm->size + comm->second_size;
}

void scribe_note_event(struct scribe *scribe, const struct event *event)
{
    static const enum note comm_notes[] = {
        [COMM_COMMUNICATOR] = NOTE_COMM, [COMM_WINDOW] = NOTE_WINDOW, [COMM_FILE] = NOTE_FILE};
    scribe_note(scribe, NOTE_EVENT, event->kind);
    scribe_note_unless(scribe, NOTE_OPERATION, event->operation, 0);
    if (event_fields(event->kind) & FIELD_COMM && event->comm != NONE)
        scribe_note(scribe, comm_notes[scribe_comm(scribe, event)->kind],
                    scribe_ref(scribe, event));
    scribe_note_unless(scribe, NOTE_PEER, (uint64_t)event->peer, 0);
    scribe_note_unless(scribe, NOTE_TAG, (uint64_t)event->tag, 0);
    scribe_note_unless(scribe, NOTE_REQUEST, event->request, 0);
    scribe_note_unless(scribe, NOTE_BYTES, event->bytes, 0);
    scribe_note_unless(scribe, NOTE_RECEIVED, event->received, 0);
    scribe_note_unless(scribe, NOTE_DURATION, (uint64_t)event->duration, 0);
}

void scribe_defer(struct scribe *scribe, const struct event *event)
{
    bool collective = event->kind == EVENT_COLLECTIVE || event->kind == EVENT_COLLECTIVE_START;
    if (scribe->open.count && (collective || scribe->deferred.kind == EVENT_ENTER)) {
        scribe->deferred = *event;
        scribe->deferred_total = scribe->total;
    }
}

void scribe_note_deferred(struct scribe *scribe, nanoseconds time)
{
    if (scribe->deferred.kind == EVENT_ENTER || scribe->deferred.time > time)
        return;
    scribe_note_unless(scribe, NOTE_EARLIER, (uint64_t)(time - scribe->deferred.time), 0);
    scribe_note_total(scribe, &scribe->deferred_total);
    scribe_note_event(scribe, &scribe->deferred);
    scribe->deferred.kind = EVENT_ENTER;
}
