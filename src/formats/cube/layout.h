/* What the parts of the .cubex writer share: how the file numbers things. It numbers each kind
 * from 0 in the order of its tags. */
#pragma once

#include "analysis/grids.h"

/* The nodes of a tree in preorder. */
struct tree_order {
    struct tree_step {
        uint32_t id;     /* in the profile */
        uint32_t closes; /* how many elements end after this one begins, itself included */
    } * steps;
    uint32_t count;
};

enum stored_type {
    STORED_DOUBLE,
    STORED_UNSIGNED,
    STORED_SIGNED
};

/* After the profile's metrics, each of the program's counters has these. They are not known by
 * call path, so their one row is the root's. */
enum counter_metric {
    COUNTER_SUM,
    COUNTER_SAMPLES,
    COUNTER_METRICS
};

struct layout {
    const struct profile *profile;
    const struct trace *definitions;
    struct tree_order metrics;
    struct tree_order paths;
    /* 1 if a root without values is put above the call paths, else 0. Readers such as Extra-P's
     * need exactly one. */
    uint32_t added_roots;
    enum stored_type *types;   /* by the profile's metric */
    ARRAY(uint32_t) ranks;     /* those to write, node by node */
    ARRAY(uint32_t) locations; /* the profile's, by the file's id */
    uint32_t *location_ids;    /* the reverse, with NONE for those left out */
};

/* write_anchor.c */
void layout_describe(const struct layout *layout, const struct grids *grids, struct buffer *xml);
