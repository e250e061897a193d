/* An algorithm lists, one step at a time, what one member of a collective sends and receives. It
 * knows no times, and keeps no list, so that P members need memory in proportion to P. */
#pragma once

#include "model/trace.h"
#include "replay/protocol.h"

/* One member's view of one collective call. */
struct gathering {
    const struct comm *comm;
    const struct topology *grid; /* for the neighbour collectives */
    uint64_t block;              /* the bytes for one partner */
    uint32_t size;               /* this and `me` count places; the root has place 0 */
    uint32_t me;
    uint32_t root;  /* its index among the communicator's members */
    uint32_t first; /* under a root of an intercommunicator, the index of place 1; else NONE */
    bool uneven;    /* members may differ in `block`, so no decision may rest on it */
};

/* How a step is timed; docs/replay.md gives the costs. */
enum step_style {
    STEP_DOWN,     /* a send towards the leaves of a tree */
    STEP_UP,       /* a send towards the root */
    STEP_DEAL,     /* a send of a scatter */
    STEP_POST,     /* a send that does not wait until it has left */
    STEP_RECEIVE,  /* of a message from one of the four above */
    STEP_EXCHANGE, /* a send and a receive together, with a handshake above the eager limit */
    STEP_PAUSE,    /* between two halves of an algorithm */
    STEP_SKIP
};

/* `to` and `from` are places, or NONE. */
struct step {
    enum step_style style;
    uint32_t to;
    uint32_t from;
    uint32_t round; /* with the phase and the two places, it identifies the message */
    uint64_t bytes;
};

/* Gives step `index` of a phase; false after the last. */
typedef bool phase_steps(const struct gathering *gathering, uint32_t index, struct step *step);

enum {
    MAX_PHASES = 4
};

struct algorithm {
    const char *name;
    phase_steps *phases[MAX_PHASES];
};

/* A position in an algorithm. */
struct walk {
    const struct algorithm *algorithm;
    uint32_t phase;
    uint32_t index;
};

MUST_CHECK bool algorithm_find(enum family family, const char *name, uint8_t *position,
                               struct error *error);

/* The start of what `gathering` does in this operation. */
struct walk walk_begin(const struct protocol *protocol, enum collective operation,
                       const struct gathering *gathering);

/* The next step that is not STEP_SKIP; false at the end. */
bool walk_next(struct walk *walk, const struct gathering *gathering, struct step *step);
