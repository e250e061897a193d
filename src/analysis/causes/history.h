/* A history says what a location did between two of its synchronisations. It holds the pieces of
 * the present window, and of the past only a running sum for each partner's latest mark. */
#pragma once

#include "analysis/match/match.h"
#include "analysis/places.h"

/* How far a location has come. Waits that yield no delay costs are not counted. */
struct position {
    uint32_t piece;
    uint32_t waits;
    uint64_t waited; /* nanoseconds, modulo 2^64: only differences matter */
};

/* A call in which the location waited, or synchronised with others. */
struct mark {
    struct call call;
    nanoseconds completion;
    uint32_t partner; /* a communicator if `joins`; else a rank, or NONE for nobody */
    bool joins;
    uint8_t kind;
    nanoseconds wait;
    uint32_t cause_location;
    nanoseconds cause_enter;
    /* The history sets the rest. */
    uint32_t number;     /* of its wait */
    nanoseconds resumed; /* when the last wait before the call ended */
    struct position before, after;
    nanoseconds *sums; /* by slot, up to `after`, once its window is past */
};

struct history {
    ARRAY(struct piece {
        nanoseconds end;
        nanoseconds time; /* without waiting */
        uint32_t slot;
    })
    pieces;
    ARRAY(struct mark) marks;
    size_t old_marks;
    uint32_t slot_count;
    nanoseconds *sums; /* by slot, up to the first piece */
    struct position now;
    nanoseconds resumed;
};

/* Times by slot. Those that are not listed are zero. */
struct interval {
    nanoseconds *times;
    uint32_t *slots;
    uint32_t count;
    struct position from;
};

void history_init(struct history *history, uint32_t slot_count, nanoseconds begin);

void history_add_pieces(struct history *history, nanoseconds begin, const uint8_t *pieces,
                        size_t size);

/* Places the window's marks, which the caller has appended in the order of time. */
void history_place_marks(struct history *history);

/* The first mark of this window that was entered at `time`, or NULL. */
const struct mark *history_find(const struct history *history, nanoseconds time);

/* What lies between the last synchronisation with `partner` and the call of `mark`. The caller
 * must set the listed times to zero again; some may be below zero, which counts as zero. */
void history_interval(const struct history *history, const struct mark *mark, uint32_t partner,
                      struct places *places, struct interval *interval);

/* Ends a window. `seen` is scratch space. */
void history_advance(struct history *history, nanoseconds horizon, struct places *places,
                     struct map *seen);

void history_free(struct history *history);
