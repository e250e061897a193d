/* A placement gives each rank of each job a slot of a network. */
#pragma once

#include "base/map.h"
#include "replay/network/network.h"

/* The bytes that the ranks of a job send each other. All zero is none. */
struct traffic {
    ARRAY(struct flow {
        uint32_t from;
        uint32_t to;
        uint64_t bytes;
    })
    flows;
    struct map by_pair;
};

void traffic_add(struct traffic *traffic, uint32_t from, uint32_t to, uint64_t bytes);
void traffic_free(struct traffic *traffic);

struct placed_job {
    uint32_t ranks;
    const struct traffic *traffic; /* may be NULL unless placement_needs_traffic */
    uint32_t *slots;               /* by rank; filled in by the calls below */
};

/* The caller owns `jobs`, and sets `ranks` and `traffic` in each. */
struct placement {
    struct placed_job *jobs;
    uint32_t job_count;
};

/* For --help: the schemes and their options, a line each. */
extern const char placement_help[];

bool placement_needs_traffic(const char *scheme);

/* `scheme` is NAME[,OPTION=VALUE...], as in "random-node,seed=7,alloc=random", or a map file.
 * Refuses more ranks than slots. */
MUST_CHECK bool placement_make(struct placement *placement, const struct network *network,
                               const char *scheme, struct error *error);

/* Reads TraceR's global map and, unless NULL, the map of each job, which must agree with it. */
MUST_CHECK bool placement_read(struct placement *placement, const struct network *network,
                               const char *global_map, const char *const *job_maps,
                               struct error *error);

/* Releases the slots. */
void placement_free(struct placement *placement);

/* The sum over all flows of bytes times network_distance. */
double placement_hop_bytes(const struct placement *placement, const struct network *network);

enum placement_format {
    PLACEMENT_GLOBAL_MAP, /* of all jobs; the others are of one */
    PLACEMENT_JOB_MAP,
    PLACEMENT_SLURM,  /* for SLURM_HOSTFILE and --distribution=arbitrary */
    PLACEMENT_OPENMPI /* for --rankfile */
};

/* Appends a file's contents. `hosts` names all nodes, or else the used ones in rising order. With
 * NULL, Open MPI gets names relative to the allocation (localhost for a single node), and Slurm
 * node0, node1, ... by the network's numbers. */
MUST_CHECK bool placement_format(const struct placement *placement, const struct network *network,
                                 enum placement_format format, uint32_t job,
                                 const char *const *hosts, size_t host_count,
                                 struct buffer *contents, struct error *error);
