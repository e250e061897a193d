/* Arrows are messages, or dependences between tasks. They are kept in sheaves of neighbours in
 * time and lanes. A sheaf's summary says whether it is worth reading, and stands in for it where
 * too many are. */
#pragma once

#include "base/memory.h"
#include "view/index/file.h"

/* A lane is NONE if it is not shown. */
struct arrow {
    uint32_t from;
    uint32_t to;
    nanoseconds sent;
    nanoseconds received;
    uint64_t bytes;
    nanoseconds waiting;
};

enum {
    SHEAF_ARROWS = 1024,
    SHEAF_BEST = 2,
    BAND_WORDS = 4
};

struct sheaf {
    nanoseconds begin; /* of all ends */
    nanoseconds end;
    uint64_t bands[BAND_WORDS]; /* a bit for each of so many equal bands of lanes with an end */
    uint32_t first_to;
    uint32_t last_to;
    uint64_t count;
    uint64_t bytes;
    struct block block;
    struct arrow best[SHEAF_BEST]; /* of each part of it */
};

struct sheaves {
    struct sheaf *items;
    size_t count;
    size_t capacity;
};

/* One thread's. Set the first two fields, and leave the rest zero. */
struct binder {
    struct file_writer *writer;
    uint32_t lanes;
    struct sheaves sheaves;
    ARRAY(struct arrow) pending;
    struct buffer bytes;
};

/* Ignores an arrow with no end in any lane. */
void binder_add(struct binder *binder, const struct arrow *arrow);

/* Moves all its sheaves to the end of `sheaves`. */
void binder_finish(struct binder *binder, struct sheaves *sheaves);

void binder_free(struct binder *binder);

/* Some lanes during an interval, whose end is outside. */
struct area {
    uint32_t first_lane;
    uint32_t end_lane;
    nanoseconds begin;
    nanoseconds end;
};

/* The arrows of one section of an index. Threads may use it at the same time. */
struct quiver;

struct quiver *quiver_open(struct file_reader *file, enum section section, uint32_t lanes);

/* Accepts NULL. */
void quiver_close(struct quiver *quiver);

struct picked_arrows {
    ARRAY(struct arrow) list;
    uint64_t count; /* of all that could have been picked; an estimate if they are very many */
};

/* The `most` weightiest of the arrows that overlap the area's time and have an end in its lanes.
 * With `ends_only`, that end must lie in its time, which is taken for a call: it may receive at
 * its very end, but not at its start. Release `list.items` with free(). */
struct picked_arrows arrows_pick(const struct quiver *quiver, const struct area *area,
                                 bool ends_only, size_t most);

/* Counts the arrows that arrive in the area. */
void arrows_count(const struct quiver *quiver, const struct area *area, uint64_t *count,
                  uint64_t *bytes);
