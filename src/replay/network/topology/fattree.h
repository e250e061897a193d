/* The shape of a fat-tree. Switches are numbered leaves first, then the middle level, if any, then
 * the top. Each has its links down before those up. */
#pragma once

#include "replay/network/hardware.h"

enum {
    FATTREE_MAX_RADIX = 1024
};

struct fattree {
    uint32_t levels;
    uint32_t leaves;
    uint32_t leaf_nodes;
    uint32_t uplinks;    /* of a leaf */
    uint32_t pod_leaves; /* with two levels, all of them */
    uint32_t first_top;
    uint32_t bundle; /* links from a top switch to each pod, or with two levels to each leaf */
    bool adaptive;
    uint16_t *ports; /* from forwarding tables, by switch and node; or NULL */
};

/* Neighbouring ports of one switch, counted from 0. */
struct port_range {
    uint32_t first;
    uint32_t count;
};

/* The ports by which a switch reaches a node on a shortest way. */
struct port_range fattree_ports(const struct fattree *tree, uint32_t router, uint32_t node);

/* Reads the forwarding tables of `routing_folder`, if there is one and the routing is static. */
MUST_CHECK bool fattree_read_tables(struct hardware *hardware, struct settings *settings);
