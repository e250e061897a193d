/* A tree holds one lane's pieces at every resolution. A leaf has LEAF_PIECES of them. Any other
 * node sums up FAN_OUT nodes, as cells of about a NODE_GRAINS-th of its span and as exact totals
 * by path. So a picture, a sum or a search reads a few nodes, however long the trace and however
 * uneven its density. */
#pragma once

#include "base/memory.h"
#include "view/index/canvas.h"
#include "view/index/file.h"

enum {
    LEAF_PIECES = 256,
    FAN_OUT = 4,
    NODE_GRAINS = 128,
    MOST_HEIGHTS = 17
};

/* It ends where the next of its height begins. */
struct tree_node {
    nanoseconds begin;
    struct block content;
    struct block totals;
};

/* Its nodes are the leaves in their order, then their parents, and so on up to the root. */
struct tree {
    nanoseconds begin;
    nanoseconds end;
    nanoseconds outside_mpi;
    uint32_t first_node;
    uint32_t leaves;
};

struct forest {
    ARRAY(struct tree) trees;
    ARRAY(struct tree_node) nodes;
};

struct total {
    nanoseconds time;
    nanoseconds waiting;
    uint64_t visits;
};

/* Grows trees one after the other, in memory that does not depend on their size. */
struct grower;

/* The trees go to the end of `forest`. */
struct grower *grower_new(struct file_writer *writer, struct forest *forest);
void grower_begin(struct grower *grower, nanoseconds time);
void grower_add(struct grower *grower, const struct piece *piece);

/* Adds a piece that is a visit of `path` from `begin` to `end`, less what is already covered. */
void grower_add_span(struct grower *grower, uint32_t path, nanoseconds begin, nanoseconds end);

void grower_end(struct grower *grower);
void grower_free(struct grower *grower);

/* Moves the trees of `other` to the end of `forest`. */
void forest_join(struct forest *forest, struct forest *other);

/* Whether all trees lie within the nodes, as a forest from a file must be shown to. */
bool forest_is_sound(const struct forest *forest);

void forest_free(struct forest *forest);

/* Reads trees. One thread's; release `block` with buffer_free. */
struct climber {
    struct file_reader *file;
    const struct forest *forest;
    struct buffer block;
};

/* Adds a tree to a canvas, `weight` times, from cells that are at most 2^blur columns wide. */
void tree_paint(struct climber *climber, uint32_t tree, struct canvas *canvas, unsigned blur,
                float weight);

/* About how many pieces and cells that would read. */
size_t tree_paint_cost(const struct forest *forest, uint32_t tree, const struct canvas *canvas,
                       unsigned blur);

struct span {
    nanoseconds begin;
    nanoseconds end;
    uint32_t path;
};

struct spans {
    struct span *items;
    size_t count;
    size_t capacity;
};

/* Appends the stretches of work in one path that overlap an interval. Where many are shorter than
 * 2^shift ns, the main one stands for its neighbours. */
void tree_spans(struct climber *climber, uint32_t tree, nanoseconds from, nanoseconds to,
                unsigned shift, struct spans *spans);

/* Adds the exact totals of an interval to those of the first `paths` paths. */
void tree_sum(struct climber *climber, uint32_t tree, nanoseconds from, nanoseconds to,
              struct total *totals, size_t paths);

enum want {
    WANT_NEVER,
    WANT_ENTRY, /* a piece with which a visit begins */
    WANT_ANY
};

struct quest {
    const uint8_t *wants; /* an enum want by path; NULL for any piece */
    size_t paths;
    bool wants_nothing; /* pieces of STATE_NOTHING */
    bool backward;      /* the last piece that begins at or before `time`; else the first after */
    nanoseconds time;
};

/* False if there is no such piece. */
bool tree_find(struct climber *climber, uint32_t tree, const struct quest *quest,
               struct piece *piece, nanoseconds *begin);
