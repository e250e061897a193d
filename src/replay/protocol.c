#include "replay/protocol.h"

#include <ctype.h>
#include <stdlib.h>

#include "replay/collectives/algorithms.h"

/* The first are in the order of enum family. */
const char *const protocol_keys[] = {"barrier_algorithm",
                                     "bcast_algorithm",
                                     "reduce_algorithm",
                                     "allreduce_algorithm",
                                     "gather_algorithm",
                                     "scatter_algorithm",
                                     "allgather_algorithm",
                                     "allgatherv_algorithm",
                                     "alltoall_algorithm",
                                     "alltoallv_algorithm",
                                     "reduce_scatter_algorithm",
                                     "scan_algorithm",
                                     "send_overhead",
                                     "recv_overhead",
                                     "message_delay",
                                     "cpu_speed",
                                     NULL};

bool curve_parse(struct curve *curve, const char *text, struct error *error)
{
    *curve = (struct curve){0};
    for (const char *at = text;;) {
        while (isspace((unsigned char)*at))
            at++;
        if (!*at)
            return true;
        char *colon;
        char *end = NULL;
        uint64_t bytes = strtoull(at, &colon, 10);
        double time = *colon == ':' ? strtod(colon + 1, &end) : -1;
        if (!isdigit((unsigned char)*at) || !(time >= 0 && time <= MAX_DELAY_NS) ||
            end == colon + 1 || (*end && !isspace((unsigned char)*end)))
            return FAIL(error, "'%.24s' is not BYTES:NANOSECONDS, as in \"0:900 4096:1500\"", at);
        if (curve->count == CURVE_POINTS)
            return FAIL(error, "it has more than %d points", CURVE_POINTS);
        if (curve->count && bytes <= curve->bytes[curve->count - 1])
            return FAIL(error, "the sizes must rise, but '%.24s' does not", at);
        curve->bytes[curve->count] = bytes;
        curve->times[curve->count++] = bounded_time(time * PS_PER_NS);
        at = end;
    }
}

picoseconds curve_interpolate(const struct curve *curve, uint64_t bytes)
{
    uint32_t above = 0;
    while (above < curve->count && curve->bytes[above] < bytes)
        above++;
    if (above == 0)
        return curve->times[0];
    double size = (double)curve->bytes[above - 1];
    double time = (double)curve->times[above - 1];
    if (above == curve->count)
        return bounded_time(size > 0 ? time * (double)bytes / size : time);
    double share =
        ((double)bytes - size) / (double)(curve->bytes[above] - curve->bytes[above - 1]);
    return bounded_time(time + share * ((double)curve->times[above] - time));
}

static bool parse_speed(double *speed, const char *text, struct error *error)
{
    char *end;
    *speed = strtod(text, &end);
    return (!*end && *speed >= 1e-6 && *speed <= 1e12) ||
           FAIL(error, "'%s' is not a factor above 0; 2 is a processor twice as fast", text);
}

static bool read_key(struct protocol *protocol, unsigned key, const char *text,
                     struct error *error)
{
    struct curve *const curves[] = {&protocol->send_overhead, &protocol->recv_overhead,
                                    &protocol->message_delay};
    if (key < FAMILIES)
        return algorithm_find((enum family)key, text, &protocol->algorithms[key], error);
    if (key - FAMILIES < COUNT_OF(curves))
        return curve_parse(curves[key - FAMILIES], text, error);
    return parse_speed(&protocol->cpu_speed, text, error);
}

bool protocol_read(struct protocol *protocol, const struct network *network, struct error *error)
{
    *protocol = (struct protocol){.costs = network->mpi, .cpu_speed = 1};
    for (unsigned key = 0; protocol_keys[key]; key++) {
        const char *text = network_other_value(network, protocol_keys[key]);
        if (text && !read_key(protocol, key, text, error)) {
            network_blame(network, protocol_keys[key], error);
            return false;
        }
    }
    return true;
}
