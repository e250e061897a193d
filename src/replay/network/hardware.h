/* The hardware of a network as both models see it, and what a topology supplies: links and routes.
 * A topology describes one rail. Further rails are copies, whose links are numbered on from it. */
#pragma once

#include "replay/network/settings.h"
#include "replay/network/usage.h"

#define GB_PER_S 1e9
#define GIB_PER_S 1073741824.0
#define MIB_PER_S 1048576.0

/* Sums of two times stay clear of overflow. */
#define TIME_LIMIT (NEVER / 2)

enum {
    MAX_LINKS = 1 << 25,
    MAX_BUFFERS = 1 << 27, /* links times virtual channels */
    MAX_RAILS = 16,
    MAX_CHANNELS = 64,
    MIN_WIRE_BYTES = 8 /* a shorter chunk holds a link as long as this */
};

enum link_kind {
    LINK_INJECTION, /* from a node to its router */
    LINK_EJECTION,
    LINK_LOCAL,
    LINK_GLOBAL
};

struct link_class {
    const char *name;   /* NULL if there are none */
    double per_byte;    /* picoseconds */
    picoseconds delay;  /* of the router at the far end; it does not hold the link */
    picoseconds credit; /* from a chunk's moving on until its room is known to be free */
    uint32_t room;      /* chunks in the buffer of each virtual channel */
};

struct link {
    uint32_t from; /* routers, but for the node at one end of an injection or ejection link */
    uint32_t to;
    enum link_kind kind;
};

/* The unit that moves: a packet, or a part of one. */
struct chunk {
    uint64_t message; /* its key, or if `near` its place in the worker's list */
    picoseconds born;
    uint32_t dice; /* a hash of its packet's identity */
    uint32_t to;   /* the node, as its rail numbers it */
    uint32_t bytes;
    uint32_t link; /* that it is on, within its rail */
    uint32_t via;  /* these three are the topology's, and start as NONE, NONE and 0 */
    uint32_t gate;
    uint8_t stage;
    uint8_t channel;
    uint8_t rail;
    bool ends_packet : 1;
    bool near : 1; /* sender and receiver are on one worker */
    uint32_t hops; /* routers visited before the present one */
};

/* What a router knows of its own links, in chunks. */
struct gauges {
    const uint32_t *loads; /* by link: accepted and not yet credited, or waiting */
    const uint32_t *used;  /* by link and channel: accepted and not yet credited */
};

struct hop {
    uint32_t link;
    uint8_t channel;
    bool enters_ring; /* it must leave room for one more chunk, and yields to others */
};

/* The links between routers on a shortest route. */
struct span {
    uint32_t local;
    uint32_t global;
};

/* What a packet costs where there is no topology. */
struct flat_cost {
    picoseconds sender; /* how long it holds that end */
    picoseconds latency;
    picoseconds transfer; /* from its first byte's arrival to its last's */
    picoseconds receiver;
};

/* The counts of a config's block that a topology's shape calls for. */
struct block {
    uint32_t repetitions;
    uint32_t nodes;
    uint32_t routers;
    uint32_t interfaces; /* of each node */
};

struct topology {
    const char *name;       /* in modelnet_order; "modelnet_NAME" counts its nodes */
    const char *router_key; /* counts its routers; may be NULL */
    const char *shape_keys; /* those that decide the block's counts, each between blanks */
    uint32_t chunk_size;    /* the default */
    /* Reads its keys, and fills in the block and all of the hardware but its links. */
    bool (*read)(struct hardware *hardware, struct settings *settings, struct block *block);

    /* With routers. `wire` adds the links that leave one, once the counts have passed. */
    void (*wire)(struct hardware *hardware, uint32_t router);
    /* Optional: checks or indexes all links. */
    bool (*finish)(struct hardware *hardware, struct settings *settings);
    /* It is not asked at the router of the chunk's node. */
    struct hop (*route)(const struct hardware *hardware, const struct gauges *gauges,
                        uint32_t router, struct chunk *chunk);
    struct span (*span)(const struct hardware *hardware, uint32_t from, uint32_t to);
    /* Optional: turns a router's number into one within a level, and names that. */
    const char *(*level)(const struct hardware *hardware, uint32_t *router);

    /* Without. */
    struct flat_cost (*cost)(const struct hardware *hardware, uint64_t bytes);
};

extern const struct topology topology_torus, topology_dragonfly, topology_dragonfly_custom,
    topology_dragonfly_dally, topology_dragonfly_plus, topology_fattree, topology_slimfly,
    topology_express_mesh, topology_simplenet, topology_loggp;

enum rail_choice {
    RAIL_DEDICATED, /* that of the sender's injection queue */
    RAIL_EMPTIEST,
    RAIL_SHORTEST,
    RAIL_RANDOM
};

struct hardware {
    const struct topology *topology;
    void *shape; /* the topology's own, in `arena` */
    struct arena arena;
    struct settings settings;
    const char *routing;
    const char *graph_path;

    uint64_t packet_size; /* UINT64_MAX if messages are not cut into packets */
    uint32_t chunk_size;
    bool empty_is_chunk; /* unless the config says otherwise */
    uint32_t empty_size; /* what a message without data takes on a link */
    bool round_robin;
    picoseconds sequence_delay;
    uint32_t injection_queues;
    double pace_per_byte; /* picoseconds that a byte holds its injection queue */
    double copy_per_byte; /* picoseconds, within a node */
    uint64_t copy_limit;  /* smaller copies do not queue */
    uint32_t copy_queues;

    uint32_t rails;
    enum rail_choice rail_choice;
    uint64_t rail_limit; /* smaller messages keep to their dedicated rail */
    bool mirrored;       /* odd rails have the nodes in reverse order */

    uint32_t nodes;
    uint32_t routers;
    uint32_t most_links; /* on all rails; known before they are wired */
    uint32_t router_nodes;
    uint32_t group_nodes;
    const uint32_t *sides;
    uint32_t side_count;
    uint32_t channels;
    bool node_is_router;
    picoseconds min_latency; /* without routers */
    struct link_class classes[LINK_CLASSES];
    ARRAY(struct link) links; /* those of each router in turn, then the injection links */
    uint32_t *first_link;     /* by router, with one more for the first injection link */
    uint32_t *ejection;       /* by node */
    uint32_t *home; /* by router: a node with which it is best simulated, or NONE for any */
};

/* For a topology's `read`, after `rails` and `channels`: sets the counts of one rail. `links` is
 * an upper bound on those between routers. Refuses, blaming `key`, what is too large. */
MUST_CHECK bool hardware_set_size(struct hardware *hardware, struct settings *settings,
                                  const char *key, double routers, double nodes, double links);

/* Has the topology add all links. */
MUST_CHECK bool hardware_wire(struct hardware *hardware, struct settings *settings);

/* These two are for a topology's `wire`. */
void hardware_connect(struct hardware *hardware, uint32_t from, uint32_t to, enum link_kind kind);
/* Hangs `router_nodes` nodes from `first` on off a router. */
void hardware_attach(struct hardware *hardware, uint32_t router, uint32_t first);

/* How a config describes a class of links. */
struct class_keys {
    const char *name;
    const char *bandwidth_key;
    double bandwidth;
    double unit;
    const char *buffer_key;
    uint64_t buffer;
};

/* LINK_INJECTION stands for both directions of a node's link. */
void hardware_read_class(struct hardware *hardware, struct settings *settings, enum link_kind kind,
                         const struct class_keys *keys, picoseconds router_delay);

/* The three classes that the dragonflies and the slim fly have in common. */
void hardware_read_group_classes(struct hardware *hardware, struct settings *settings,
                                 double router_delay);

/* Reads `routing`, as settings_choice. */
unsigned hardware_read_routing(struct hardware *hardware, struct settings *settings,
                               const char *const *choices);

/* Sets a preset's keys; false if there is none of that name. `settings` may be NULL. */
bool preset_apply(const char *name, struct settings *settings, uint32_t ranks);

static inline picoseconds time_sum(picoseconds time, picoseconds more)
{
    return MIN(time + more, TIME_LIMIT);
}

static inline picoseconds time_of(double time)
{
    return time < (double)TIME_LIMIT ? (picoseconds)(time + 0.5) : TIME_LIMIT;
}

static inline uint64_t wire_bytes(const struct hardware *hardware, uint64_t bytes)
{
    return bytes ? MAX(bytes, MIN_WIRE_BYTES) : hardware->empty_size;
}

/* By its number among those of all rails. */
static inline const struct link *hardware_link(const struct hardware *hardware, uint32_t link)
{
    return &hardware->links.items[link % hardware->links.count];
}

/* A torus has links to its nodes only in the model. */
static inline bool hardware_has_kind(const struct hardware *hardware, enum link_kind kind)
{
    return hardware->classes[kind].name && (kind >= LINK_LOCAL || !hardware->node_is_router);
}

static inline uint32_t hardware_router_of(const struct hardware *hardware, uint32_t node)
{
    return hardware->links.items[hardware->ejection[node]].from;
}

/* Turns a node's number into its number on a rail, and back. */
static inline uint32_t hardware_on_rail(const struct hardware *hardware, uint32_t node,
                                        uint32_t rail)
{
    return hardware->mirrored && rail % 2 ? hardware->nodes - 1 - node : node;
}

/* A number below `count` that depends only on the chunk's packet and on `salt`. */
static inline uint32_t chunk_draw(const struct chunk *chunk, uint32_t salt, uint32_t count)
{
    return (uint32_t)((hash_mix((uint64_t)salt << 32 | chunk->dice) >> 32) * count >> 32);
}
