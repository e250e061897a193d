/* A scheme with its options, and the steps that placement_make takes with it. */
#pragma once

#include "replay/placement/placement.h"

/* In which order a job's nodes are filled. */
enum node_order {
    ORDER_RISING,
    ORDER_OVER_ROUTERS,        /* successive nodes on successive routers */
    ORDER_OVER_GROUPS,         /* in successive groups */
    ORDER_ROUTERS_OVER_GROUPS, /* a router is filled, then one in the next group */
    ORDER_RANDOM_NODES,
    ORDER_RANDOM_ROUTERS
};

/* Which ranks go where on those nodes. */
enum layout {
    LAYOUT_BY_SLOT,
    LAYOUT_PACKED,
    LAYOUT_SHUFFLED,
    LAYOUT_STENCIL,
    LAYOUT_OPTIMIZED
};

enum allocation {
    ALLOCATE_BY_SCHEME, /* jobs follow each other in the node order of the whole network */
    ALLOCATE_CONTIGUOUS,
    ALLOCATE_RANDOM,
    ALLOCATE_CLUSTERED
};

/* What jobs do not share. */
enum allocation_unit {
    UNIT_NODE,
    UNIT_ROUTER,
    UNIT_GROUP
};

/* Sides, x first. All zero if not given. */
struct box {
    uint32_t sides[3];
};

struct scheme {
    enum node_order order;
    enum layout layout;
    enum allocation allocation;
    enum allocation_unit unit;
    bool whole_nodes; /* an option asks for nodes to be allocated, rather than slots */
    uint64_t seed;
    uint32_t cores; /* the most ranks on a node */
    uint32_t nodes; /* the most nodes used on a router */
    struct box grid;
    struct box node_box;
    struct box router_box;
};

/* Whether the text starts with the name of a scheme. */
bool scheme_is_named(const char *text);
MUST_CHECK bool scheme_parse(struct scheme *scheme, const char *text, struct error *error);

/* To sort things by a key. */
struct keyed {
    uint64_t key;
    uint32_t item;
};

void keyed_sort(struct keyed *items, size_t count);

/* Fills `order` with the ranks box by box, and sets the ranks of a node. `cores` holds the most
 * that fit, and `nodes` is how many share a router. */
MUST_CHECK bool stencil_order(const struct scheme *scheme, uint32_t ranks, uint32_t nodes,
                              uint32_t *cores, struct keyed *order, struct error *error);

/* Reads a global map, a single job's map, or a text with a slot for each rank. */
MUST_CHECK bool map_file_read(struct placement *placement, const struct network *network,
                              const char *path, struct error *error);

/* Moves a job's ranks among its slots and `spare` ones, never to more hop-bytes. */
void optimize_job(struct placed_job *job, const struct network *network, const uint32_t *spare,
                  uint32_t spare_count, uint64_t seed);

/* Refuses more ranks than slots, and else gives each job its array of slots, all NONE. */
MUST_CHECK bool placement_prepare(struct placement *placement, const struct network *network,
                                  struct error *error);

/* The next of a repeatable sequence of numbers below `count`. */
static inline uint32_t draw_below(uint64_t *state, uint32_t count)
{
    *state += HASH_MULTIPLIER;
    return (uint32_t)((hash_mix(*state) >> 32) * count >> 32);
}
