/* What the parts of the OTF2 reader share. */
#pragma once

#include "formats/otf2/catalog.h"
#include "formats/transcript.h"
#include "model/requests.h"
#include "store/limits.h"

/* Where times saturate, so that an export of the archive can still be read. */
#define LONGEST_TIME (LATEST_TIME - 1)

struct reader {
    struct trace *trace;
    struct catalog catalog;
    bool ours;                    /* ranktrace wrote the archive */
    const struct entry **origins; /* for each of the trace's locations, the archive's */
    const struct entry *worlds[UINT8_MAX + 1]; /* by paradigm: what its groups' members index */
    struct dictionary regions;                 /* by what describes them */
    struct dictionary sites;
    struct map private_comms; /* of one rank only: by kind, place in the catalog, and rank */

    /* The location that is being read. */
    struct transcript transcript;
    uint32_t rank;
    uint64_t tick;
    nanoseconds time; /* of `tick` */
    nanoseconds collective_begin;
    uint32_t noted; /* a bit for each of `notes` that the present record has */
    uint64_t notes[NOTE_KINDS];
    struct threading {
        struct map team_uses; /* by communicator */
        bool has_forked;      /* and its team has not begun yet */
        nanoseconds fork_time;
        uint64_t task; /* that was switched to since the last Enter, or 0 */
    } threading;
    bool invalid; /* a record cannot be right */
    /* Its rank's. The note of a collective is its place in the event file. */
    struct request_table requests;
    struct request_table early_collectives; /* completed on a thread before the one that began */
};

/* read_system.c: adds the nodes, ranks and locations. */
MUST_CHECK bool read_system(struct reader *reader, struct error *error);

/* Replaces what was inferred about the ranks with what our own archives state. */
void read_rank_properties(struct reader *reader);

/* read_program.c: the site for a region, entered from a source location, a caller and an address,
 * each of which may be undefined. NONE if there is no such region. */
uint32_t read_site(struct reader *reader, OTF2_RegionRef region, OTF2_SourceCodeLocationRef source,
                   OTF2_StringRef caller, OTF2_StringRef address);

/* read_groups.c: adds MPI's communicators and the topologies. */
MUST_CHECK bool read_groups(struct reader *reader, struct error *error);

/* The present rank's comm for an ENTRY_COMM, ENTRY_WINDOW or ENTRY_HANDLE. NONE if that does not
 * exist, or is one that the model leaves out. */
uint32_t read_comm(struct reader *reader, enum entry_kind kind, uint32_t id);

/* A record's peer or root on the archive's communicator `id`, as the model counts it. */
int32_t read_peer(const struct reader *reader, OTF2_CommRef id, uint32_t peer);

/* read_record.c: finds the attributes that are notes. */
void read_note_types(struct reader *reader);

/* At most LONGEST_TIME. */
nanoseconds read_duration(const struct reader *reader, uint64_t ticks);

/* Takes a record's time and notes. */
struct reader *read_record(void *reader, OTF2_TimeStamp tick,
                           const OTF2_AttributeList *attributes);

static inline uint64_t read_note(const struct reader *reader, enum note note, uint64_t otherwise)
{
    return reader->noted & 1U << note ? reader->notes[note] : otherwise;
}

/* Stores an event at the record's time, after the total that the notes may give for it. */
void read_put(struct reader *reader, struct event event);

/* Stores the event that the notes hold. False if they hold none. */
bool read_noted_event(struct reader *reader);

/* read_events.c: callbacks that take a struct reader and feed its transcript. */
OTF2_EvtReaderCallbacks *read_event_callbacks(void);

/* read_transfers.c: adds those for windows and files. */
void read_transfer_callbacks(OTF2_EvtReaderCallbacks *callbacks);

/* read_threads.c: adds those for teams and tasks. */
void read_thread_callbacks(OTF2_EvtReaderCallbacks *callbacks);

/* After the first ENTER since a switch of tasks: says which task runs, if the site is one's. */
void read_task_run(struct reader *reader, uint32_t site);

/* The parameters that every callback begins with, its first step, and its last. */
#define RECORD                                                                                    \
    __attribute__((unused)) OTF2_LocationRef location, OTF2_TimeStamp tick,                       \
        __attribute__((unused)) uint64_t position, void *data, OTF2_AttributeList *attributes
#define READ_RECORD() read_record(data, tick, attributes)

static inline OTF2_CallbackCode read_done(const struct reader *reader)
{
    return reader->invalid ? OTF2_CALLBACK_INTERRUPT : OTF2_CALLBACK_SUCCESS;
}

#define ON_RECORD(record, function)                                                               \
    OTF2_EvtReaderCallbacks_Set##record##Callback(callbacks, function)
