/* A census counts, before an incomplete trace is replayed, what each rank did on each channel. The
 * replay then leaves out what has no partner in the trace, instead of waiting for it.
 *
 * What comes before the first gap of all who take part is paired from the start; what comes after
 * the last gap of all is paired by the running totals (EVENT_TOTAL) if they allow it, and else
 * from the end, if the trace has their ends. */
#pragma once

#include "replay/replay.h"

/* The messages of one sender, receiver, communicator and tag, or the collectives of one
 * communicator. */
struct channel {
    uint64_t key;
    uint64_t end; /* tells a rank's sends from its receives */
    uint32_t parties;
};

/* Tells which running total covers a channel. Collectives have no partner or tag. */
struct series {
    enum request_kind kind;
    uint32_t comm;
    uint32_t partner;
    int32_t tag;
};

struct census;

/* Reads the whole of one job. NULL on failure. */
struct census *census_take(const struct replay_plan *plan, uint32_t job, struct error *error);

void census_free(struct census *census);

/* For the script that is being counted. */
void census_note(struct census *census, const struct channel *channel, struct series series);
/* Each event as it is read, which is before its operation is noted. */
void census_note_event(struct census *census, const struct event *event);
void census_note_gap(struct census *census);

/* Turns a rank's own count on a channel into a number that its partners share; false if there are
 * none. */
bool census_align(const struct census *census, const struct channel *channel, uint32_t rank,
                  uint64_t *number);
