/* A scribe writes one location's events as OTF2 records. An event that has no record becomes notes
 * on the Leave of its call. */
#pragma once

#include "formats/otf2/writer.h"

struct scribe {
    struct writer *writer;
    const struct lookahead *lookahead;
    const struct location *location;
    OTF2_EvtWriter *records;
    OTF2_AttributeList *notes; /* for the next record, which empties the list */
    nanoseconds time;          /* of the last record */
    ARRAY(OTF2_RegionRef) open;
    struct request_table started;
    uint64_t sends;
    struct event total; /* the one before the present event, unless its kind says otherwise */
    /* For the next Leave. An ENTER stands for none. */
    struct event deferred;
    struct event deferred_total;
    uint32_t new_comm;
};

/* Writes a record with the notes that were gathered. */
#define PUT(scribe, record, at, ...)                                                              \
    OTF2_EvtWriter_##record((scribe)->records, (scribe)->notes, scribe_advance((scribe), (at)),   \
                            ##__VA_ARGS__)

/* The time for the next record, which is never earlier than the last. */
OTF2_TimeStamp scribe_advance(struct scribe *scribe, nanoseconds time);

/* These gather notes for the next record. A `total` of any other kind adds none. */
void scribe_note(struct scribe *scribe, enum note note, uint64_t number);
void scribe_note_unless(struct scribe *scribe, enum note which, uint64_t number, uint64_t usual);
void scribe_note_total(struct scribe *scribe, const struct event *total);
void scribe_note_event(struct scribe *scribe, const struct event *event);

/* Keeps an event for the next Leave, which has room for one. Collectives take that room from
 * others, as their order has to hold. */
void scribe_defer(struct scribe *scribe, const struct event *event);

/* Puts the event that is kept on the next record, which is at `time`, unless it is later. */
void scribe_note_deferred(struct scribe *scribe, nanoseconds time);

bool scribe_is_on(const struct scribe *scribe, const struct event *event, enum comm_kind kind);

/* These need an event whose comm is known. In the archive, the ranks of an intercommunicator's
 * second group follow those of its first. */
const struct comm *scribe_comm(const struct scribe *scribe, const struct event *event);
uint32_t scribe_ref(const struct scribe *scribe, const struct event *event);
uint32_t scribe_peer(const struct scribe *scribe, const struct event *event);
bool scribe_names_member(const struct scribe *scribe, const struct event *event);

/* write_transfers.c. */
void scribe_put_one_sided(struct scribe *scribe, const struct event *event);
void scribe_put_file_operation(struct scribe *scribe, const struct event *event);
