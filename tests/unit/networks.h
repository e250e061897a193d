/* Small networks of every kind, and messages sent over them without MPI's costs. */
#pragma once

#include "replay/network/fabric.h"

/* In the networks of network_sample a packet has this size, and these are the times in ns. */
#define PACKET 1024
#define ROUTER_NS 50.0
#define SEQUENCE_NS 10.0
#define GIB_NS (1e9 / (1 << 30)) /* a byte at 1 GiB/s */

/* Writes a file into the scratch folder; the caller frees the path. */
char *scratch_file(const char *name, const void *data, size_t size);

/* Opens a file or preset with blank-separated KEY=VALUE settings; NULL and the error if that
 * fails. */
struct network *network_try(const char *source, uint32_t ranks, enum network_model model,
                            const char *settings, struct remarks *remarks, struct error *error);

/* One slot a node. Node links have a bandwidth of 4, local ones 2 and global ones 1; where there
 * is one link_bandwidth it is 2.
 *
 *     torus      4x4x2                  mesh      HyperX 4x4, 2 nodes a router
 *     fattree    radix 4, 8 leaves      slimfly   q = 5, 2 nodes a router
 *     dragonfly  a = 4                  dally     5 groups of 4 routers with 2 nodes
 *     custom     5 groups of 2x2 routers with 2 nodes
 *     plus       5 groups of 2 spines and 2 leaves with 4 nodes
 *     simplenet  16 nodes, 1000 ns and 1024 MiB/s
 *     loggp      16 nodes; below 1000 bytes L = 2 us, g = 1 us, G = 2 ns, then 3 us, 1 us, 1 ns */
struct network *network_sample(const char *name, enum network_model model, const char *settings);

struct transfer {
    uint32_t from;
    uint32_t to;
    uint64_t bytes;
    double start; /* these are ns */
    double left;
    double arrived;
};

/* Fails the test unless each transfer leaves and arrives once. Returns the last arrival. `usage`
 * may be NULL. */
double network_carry(const struct network *network, struct transfer *transfers, size_t count,
                     uint32_t workers, struct usage *usage);

/* Fails the test unless `value` is within a share of `expected`. */
void assert_near(const char *what, double value, double expected, double share);
