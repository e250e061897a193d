/* What the OTF2 reader and writer agree on: how the model's terms map to OTF2's, and the
 * attributes and properties that carry what OTF2 has no record for. docs/formats.md lists them. */
#pragma once

#include <otf2/otf2.h>

#include "model/trace.h"

/* A note is an attribute of a record. */
enum note {
    NOTE_SOURCE, /* these three: the call site, on an Enter */
    NOTE_CALLER,
    NOTE_ADDRESS,
    NOTE_COUNT, /* these three: on a Leave that does not end exactly one visit */
    NOTE_INSIDE,
    NOTE_STILL_OPEN,
    NOTE_NEW_COMM, /* on a Leave */
    NOTE_GAP_CAUSE,
    NOTE_RELEASED,    /* the request was freed, not completed or cancelled */
    NOTE_TOTAL_COUNT, /* these two: the EVENT_TOTAL that precedes the record's event */
    NOTE_TOTAL_TAGS,
    NOTE_EVENT, /* the rest: a whole event of that kind */
    NOTE_OPERATION,
    NOTE_COMM,
    NOTE_WINDOW,
    NOTE_FILE,
    NOTE_PEER,
    NOTE_TAG,
    NOTE_REQUEST,
    NOTE_BYTES,
    NOTE_RECEIVED,
    NOTE_DURATION,
    NOTE_EARLIER,
    NOTE_PID, /* Score-P's, on ProgramBegin */
    NOTE_KINDS
};

extern const struct note_type {
    const char *name;
    const char *description;
    OTF2_Type type;
} otf2_notes[NOTE_KINDS];

/* The numbers in a struct rank, as properties of its location group. */
enum rank_number {
    RANK_NUMBER_PID,
    RANK_NUMBER_FINALIZED,
    RANK_NUMBER_UNSELECTED,
    RANK_NUMBER_LIMIT,
    RANK_NUMBER_LIMIT_TIME,
    RANK_NUMBER_NEWS,
    RANK_NUMBER_FATE, /* last, as nothing more is taken for a rank that is missing */
    RANK_NUMBERS
};

extern const char *const otf2_rank_numbers[RANK_NUMBERS];

#define OTF2_OUR_PREFIX "ranktrace:" /* before the name of a struct property */
#define OTF2_CLOCK_UNCERTAINTY "ranktrace:clock_uncertainty_ns"
#define OTF2_OUR_CLOCKS_CORRECTED "RANKTRACE::CLOCKS_CORRECTED" /* all our archives have it */
#define OTF2_OUR_DAMAGED "RANKTRACE::DAMAGED"

/* The Python bindings of OTF2 3.0 cannot read its intercommunicators. We write one as a
 * communicator of both groups, whose name is this and the size of the first. */
#define OTF2_TWO_GROUPS "intercommunicator, first group of "

/* False where OTF2's consumers know no such operation. */
bool otf2_from_collective(enum collective collective, OTF2_CollectiveOp *operation);
bool otf2_to_collective(OTF2_CollectiveOp operation, enum collective *collective);

OTF2_Paradigm otf2_from_paradigm(enum paradigm paradigm);
enum paradigm otf2_to_paradigm(OTF2_Paradigm paradigm);

OTF2_RegionRole otf2_from_role(enum role role);
enum role otf2_to_role(OTF2_RegionRole role);

/* Keeps the library off standard error, and forgets its earlier complaints. */
void otf2_listen(void);

/* The first complaint since then, which names the cause; NULL if there was none. */
const char *otf2_complaint(void);
