/* What all dragonflies share: groups that are wired alike, with a link between any two.
 *
 * Channels are taken in the order local 0, global 0, local 1, global 1, ..., each link's later
 * than the last's, so no routing can deadlock. */
#pragma once

#include "replay/network/hardware.h"

enum {
    MAX_GROUPS = 4096,
    MAX_GROUP_SIZE = 1024
};

enum group_routing {
    ROUTE_MINIMAL,
    ROUTE_VIA_GROUP,
    ROUTE_VIA_LEAF,
    ROUTE_ADAPTIVE,         /* the first router chooses between minimal and a detour */
    ROUTE_PROGRESSIVE,      /* so does each in the first group, until one takes the detour */
    ROUTE_FULLY_PROGRESSIVE /* and the group on the way may turn to a leaf */
};

struct wire {
    uint32_t from;
    uint32_t to;
};

struct wires {
    struct wire *items; /* in the hardware's arena */
    size_t count;
};

struct groups {
    uint32_t count;
    uint32_t size;   /* routers in each */
    uint32_t leaves; /* how many of them, the first, have nodes */
    enum group_routing routing;
    uint32_t picks;       /* how many ways of each sort an adaptive choice looks at */
    uint32_t threshold;   /* chunks of backlog up to which the way stays minimal */
    uint32_t bias;        /* by which a detour's backlog is multiplied */
    bool weigh_by_length; /* and both by their links */
    bool local_detours;   /* adaptive routes within a group may go by a third router */

    struct wires local; /* of one group */
    struct wires global;
    uint8_t *distances;   /* by two routers of a group */
    uint32_t *first_gate; /* by two groups, with one more */
    uint32_t *gates;      /* the global links, by the groups that they join */
};

/* Gives the hardware a new shape. */
struct groups *groups_new(struct hardware *hardware);

/* Reads `routing` from the choices that all but plus have. */
void groups_read_routing(struct hardware *hardware, struct settings *settings);

/* Works out the hardware's size and channels from the wires, which must be in range. */
MUST_CHECK bool groups_measure(struct hardware *hardware, struct settings *settings);

/* A topology's `wire`, `finish`, `route` and `span`. */
void groups_wire(struct hardware *hardware, uint32_t router);
MUST_CHECK bool groups_index_gates(struct hardware *hardware, struct settings *settings);
struct hop groups_route(const struct hardware *hardware, const struct gauges *gauges,
                        uint32_t router, struct chunk *chunk);
struct span groups_span(const struct hardware *hardware, uint32_t from, uint32_t to);
