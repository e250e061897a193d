/* An index holds all that the viewer shows of an input, so that neither the input nor its analysis
 * is needed again. build.h makes one. Only its directories are kept in memory. */
#pragma once

#include "view/index/arrows.h"
#include "view/index/tree.h"

/* A thread that is shown. Lanes are in the order of node, rank and thread. */
struct lane {
    uint32_t location;
    uint32_t rank;
    uint32_t thread;
    uint32_t node;
};

enum path_use {
    USE_WORK,
    USE_MPI,
    USE_OVERHEAD,
    USE_IDLE /* OpenMP's waiting */
};

struct path {
    uint32_t parent;
    uint32_t region;
    uint32_t use;
};

/* The values of one metric and path, as a double for each lane. */
struct value_row {
    uint32_t metric;
    uint32_t path;
    double total;
    struct block block;
};

/* What one rank sent to another. A node is NONE if its rank is not shown. */
struct traffic {
    uint32_t ranks[2]; /* the sender's, then the receiver's */
    uint32_t nodes[2];
    uint64_t count;
    uint64_t bytes;
    nanoseconds waiting;
};

struct traffic_block {
    uint32_t first_sender;
    uint32_t last_sender;
    struct block block;
};

enum mark_reason {
    MARK_LONG,
    MARK_WAIT,
    MARK_RARE,
    MARK_GAP,
    MARK_REASONS
};

/* An event that should be seen at any zoom. */
struct mark {
    nanoseconds begin;
    nanoseconds duration;
    uint32_t lane;
    uint32_t path;
    float score; /* among marks of a like reason */
    uint32_t reason;
};

enum grouping {
    GROUP_BY_LANE,
    GROUP_BY_RANK,
    GROUP_BY_NODE,
    GROUPINGS
};

/* As requests name them. */
extern const char *const grouping_names[GROUPINGS];

struct index {
    struct file_reader file;
    ARRAY(struct lane) lanes;
    ARRAY(struct path) paths;
    ARRAY(uint32_t) metrics;      /* the enum metric_combine of each */
    ARRAY(struct value_row) rows; /* by metric, then path; none is all zeros */
    ARRAY(struct traffic_block) traffic;
    /* With a timeline, a tree for each lane, and then one for the critical path, whose paths are
     * lanes. */
    struct forest forest;
    ARRAY(struct mark) marks; /* by lane */
    struct quiver *messages;
    struct quiver *tasks;
    /* The first lane of each lane, rank or node, and then the number of lanes. */
    ARRAY(uint32_t) starts[GROUPINGS];
};

/* Takes over `file`. NULL if it is not a sound index. */
struct index *index_open(int file);

/* Accepts NULL. */
void index_close(struct index *index);

static inline bool index_has_timeline(const struct index *index)
{
    return index->forest.trees.count > 0;
}

static inline uint32_t index_group_count(const struct index *index, enum grouping grouping)
{
    return (uint32_t)index->starts[grouping].count - 1;
}

static inline uint32_t index_critical_tree(const struct index *index)
{
    return (uint32_t)index->lanes.count;
}
