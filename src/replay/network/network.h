/* A network describes a machine: places for ranks, the wires between them and what they cost. It
 * does not change once open, so threads may share it. fabric.h sends messages over one. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "replay/network/remarks.h"

/* Simulated time, of which 64 bits hold 106 days. */
typedef int64_t picoseconds;

#define PS_PER_NS 1000
#define PS_PER_SECOND 1e12
#define NEVER INT64_MAX
#define MAX_DELAY_NS 1e12 /* that a config may give */

enum {
    NETWORK_MAX_SLOTS = 1 << 24
};

enum network_model {
    MODEL_DEFAULT, /* packet if there is a topology, else loggp */
    MODEL_LOGGP,   /* only the two ends of a message contend */
    MODEL_PACKET   /* finite buffers, credits and virtual channels */
};

/* What the MPI library costs. The network applies none of these. */
struct mpi_costs {
    picoseconds soft_delay;
    picoseconds nic_delay;
    picoseconds rdma_delay;
    uint64_t eager_limit; /* bytes, inclusive */
    double copy_per_byte; /* picoseconds */
};

struct network {
    const char *source;       /* the file or the preset */
    const char *kind;         /* "fattree", "dragonfly_dally", "simplenet", "ideal", ... */
    const char *routing;      /* "" without a topology */
    enum network_model model; /* never MODEL_DEFAULT */
    struct mpi_costs mpi;
    bool dump_topo;      /* the file asks for network_write_graph in place of a replay */
    uint64_t piece_size; /* the packet model moves messages in parts this large; else 0 */

    uint32_t slots; /* places for one rank each */
    uint32_t nodes;
    uint32_t routers; /* 0 without a topology */
    uint32_t links;   /* each direction counts, and so do the links of nodes */
    /* A block is a repetition of the config. Its slots are dealt round-robin over its nodes. */
    uint32_t block_slots;
    uint32_t block_nodes;
    uint32_t router_nodes; /* consecutive nodes that share a router; 1 without a topology */
    uint32_t group_nodes;  /* the same for a group, a pod or a plane; `nodes` if there are none */

    /* Of a torus or mesh: its routers along each dimension, the first fastest. Else none. */
    const uint32_t *sides;
    uint32_t side_count;

    struct hardware *hardware; /* private to network/ */
};

struct network_request {
    const char *source; /* a config file, or a preset: ideal, fattree, dragonfly, torus */
    uint32_t ranks;     /* presets are sized for this many; files are not checked against it */
    enum network_model model;
    const char *const *settings; /* "KEY=VALUE", each replacing or adding a key of the config */
    size_t setting_count;
    bool empty_is_chunk;           /* empty_message_size defaults to chunk_size, as in TraceR */
    const char *const *other_keys; /* further keys of PARAMS, ending with NULL; may be NULL */
};

/* NULL on failure. Warnings and notes are added to `remarks` either way. */
MUST_CHECK struct network *network_open(const struct network_request *request,
                                        struct remarks *remarks, struct error *error);
void network_close(struct network *network);

/* The value of one of the request's other keys, or NULL. */
const char *network_other_value(const struct network *network, const char *key);

/* Whether the key was given, and has been read. */
bool network_uses_key(const struct network *network, const char *key);

/* Puts the key, and where it was given, in front of the error. */
void network_blame(const struct network *network, const char *key, struct error *error);

bool network_is_preset(const char *source);

/* Whether one value of this key has commas in it (dim_length), so that they mean no sweep. Such a
 * value may also be written 4x4x8. */
bool network_key_is_list(const char *key);

static inline uint32_t network_node_of(const struct network *network, uint32_t slot)
{
    uint32_t block = slot / network->block_slots;
    return block * network->block_nodes + slot % network->block_slots % network->block_nodes;
}

static inline uint32_t network_core_of(const struct network *network, uint32_t slot)
{
    return slot % network->block_slots / network->block_nodes;
}

/* The links on a shortest route between two nodes, their own included; 0 within a node. */
uint32_t network_distance(const struct network *network, uint32_t from, uint32_t to);

/* Where the config wants the graph: its dot_file with ".dot". */
const char *network_graph_path(const struct network *network);

/* Appends nodes, routers and links in Graphviz's language. */
void network_write_graph(const struct network *network, struct buffer *text);
