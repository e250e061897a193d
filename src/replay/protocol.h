/* A protocol is how the simulated MPI library behaves: what its calls cost, and which algorithm
 * each collective takes. Its keys stand in the PARAMS of a network's config. */
#pragma once

#include "replay/network/network.h"

/* Collectives that share their algorithms. */
enum family {
    FAMILY_BARRIER,
    FAMILY_BCAST,
    FAMILY_REDUCE,
    FAMILY_ALLREDUCE,
    FAMILY_GATHER,
    FAMILY_SCATTER,
    FAMILY_ALLGATHER,
    FAMILY_ALLGATHERV,
    FAMILY_ALLTOALL,
    FAMILY_ALLTOALLV,
    FAMILY_REDUCE_SCATTER,
    FAMILY_SCAN,
    FAMILIES
};

enum {
    CURVE_POINTS = 40
};

/* A time by message size: straight lines between the points, flat before the first, and in
 * proportion to the size after the last. All zero costs nothing. */
struct curve {
    uint32_t count;
    uint64_t bytes[CURVE_POINTS]; /* rising */
    picoseconds times[CURVE_POINTS];
};

struct protocol {
    struct mpi_costs costs;
    double cpu_speed;           /* divides all computation */
    struct curve send_overhead; /* holds the sender, while the message is already on its way */
    struct curve recv_overhead; /* holds the receiver, once the message is there */
    struct curve message_delay; /* before the message enters the network */
    /* Where messages cost nothing, a collective among all is only a barrier, and P * P messages
     * need not be simulated. */
    bool only_order;
    uint8_t algorithms[FAMILIES]; /* positions among the family's algorithms; 0 is TraceR's */
};

/* For a network_request. The list ends with NULL. */
extern const char *const protocol_keys[];

MUST_CHECK bool protocol_read(struct protocol *protocol, const struct network *network,
                              struct error *error);

/* Reads "BYTES:NANOSECONDS" pairs, with blanks between them. */
MUST_CHECK bool curve_parse(struct curve *curve, const char *text, struct error *error);

picoseconds curve_interpolate(const struct curve *curve, uint64_t bytes);

static inline picoseconds curve_at(const struct curve *curve, uint64_t bytes)
{
    return curve->count ? curve_interpolate(curve, bytes) : 0;
}

/* The nearest time from 0 to 6 days, so that a few such can be added to any clock. */
static inline picoseconds bounded_time(double time)
{
    return time >= 0x1p59 ? (picoseconds)1 << 59 : time > 0 ? (picoseconds)(time + 0.5) : 0;
}
