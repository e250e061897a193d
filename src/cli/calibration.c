#include "cli/calibration.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "replay/protocol.h"

enum {
    NOISE = 3,    /* how many times longer than a larger size one may take */
    NODES = 65536 /* they cost next to nothing, so the file suits any trace */
};

_Static_assert((int)GAUGE_SIZES <= (int)CURVE_POINTS, "each size is a point of a curve");

/* An exchange that takes this much longer than one way shows that sending and receiving share the
 * processor. */
#define SHARED_PROCESSOR 1.1

/* Reads the numbers after the next `word`; returns where they end, or NULL. */
static const char *numbers_after(const char *text, const char *word, double *numbers, size_t count)
{
    const char *at = strstr(text, word);
    at = at ? at + strlen(word) : NULL;
    for (size_t i = 0; at && i < count; i++) {
        char *end;
        numbers[i] = strtod(at, &end);
        at = end > at && numbers[i] >= 0 && numbers[i] < MAX_DELAY_NS ? end : NULL;
    }
    return at;
}

bool calibration_parse(struct calibration *calibration, const char *output)
{
    double numbers[1 + GAUGE_MEASURES];
    *calibration = (struct calibration){0};
    if (!numbers_after(output, GAUGE_RANKS, numbers, 2))
        return false;
    calibration->ranks = (unsigned)MIN(numbers[0], INT32_MAX);
    calibration->between_nodes = numbers[1] > 0;
    if (!numbers_after(output, GAUGE_EAGER, numbers, 1))
        return false;
    calibration->eager_limit = (uint64_t)numbers[0];
    for (const char *at = output;
         calibration->count < GAUGE_SIZES &&
         (at = numbers_after(at, GAUGE_SIZE, numbers, COUNT_OF(numbers)));) {
        struct gauged_size *size = &calibration->sizes[calibration->count++];
        size->bytes = (uint64_t)numbers[0];
        memcpy(size->times, numbers + 1, sizeof size->times);
        if (calibration->count > 1 && size->bytes <= size[-1].bytes)
            return false;
    }
    return calibration->count > 1 && strstr(output, GAUGE_END);
}

bool calibration_is_noisy(const struct calibration *calibration)
{
    for (size_t i = 1; i < calibration->count; i++)
        if (calibration->sizes[i - 1].times[GAUGE_ONE_WAY] >
            NOISE * calibration->sizes[i].times[GAUGE_ONE_WAY])
            return true;
    return false;
}

enum part {
    PART_SEND,
    PART_RECEIVE,
    PART_FLIGHT, /* from the start of the send until the receiver's part can begin */
    PARTS
};

/* In the model one way takes flight + receive, and an exchange max(send, flight) + receive. Above
 * the eager limit both also take the flight of the receiver's word, `handshake`. */
static void divide(const struct gauged_size *size, double handshake, double parts[PARTS])
{
    double one_way = MAX(size->times[GAUGE_ONE_WAY] - handshake, 0);
    double exchange = MAX(size->times[GAUGE_EXCHANGE] - handshake, 0);
    double receive = exchange - MIN(MAX(size->times[GAUGE_SEND] - handshake, 0), exchange);
    bool shares = exchange > SHARED_PROCESSOR * one_way;
    if (!shares)
        receive = MIN(receive, size->times[GAUGE_RECEIVE]);
    parts[PART_RECEIVE] = MIN(receive, one_way);
    parts[PART_FLIGHT] = one_way - parts[PART_RECEIVE];
    parts[PART_SEND] = exchange - parts[PART_RECEIVE];
    if (!shares)
        parts[PART_SEND] = MIN(parts[PART_SEND], size->times[GAUGE_SEND]);
}

static void put_curve(struct buffer *config, const char *key,
                      const struct calibration *calibration, double parts[][PARTS], enum part part)
{
    buffer_print(config, "   %s=\"", key);
    for (size_t i = 0; i < calibration->count; i++)
        buffer_print(config, "%s%" PRIu64 ":%.0f", i ? " " : "", calibration->sizes[i].bytes,
                     parts[i][part]);
    buffer_print(config, "\";\n");
}

/* Gives the wire as much of each flight as one start-up and one bandwidth can account for. */
static void put_wire(struct buffer *config, const struct calibration *calibration,
                     double parts[][PARTS])
{
    double startup = parts[0][PART_SEND];
    for (size_t i = 0; i < calibration->count; i++)
        startup = MIN(startup, parts[i][PART_FLIGHT] / 2);
    double bytes_per_ns = 1e-6;
    for (size_t i = 0; i < calibration->count; i++)
        bytes_per_ns = MAX(bytes_per_ns, (double)calibration->sizes[i].bytes /
                                             MAX(parts[i][PART_FLIGHT] - startup, 1));
    for (size_t i = 0; i < calibration->count; i++) {
        double wire = startup + (double)calibration->sizes[i].bytes / bytes_per_ns;
        parts[i][PART_FLIGHT] = MAX(parts[i][PART_FLIGHT] - wire, 0);
    }
    buffer_print(config,
                 "   modelnet_order=(\"simplenet\");\n   modelnet_scheduler=\"fcfs-full\";\n"
                 "   net_startup_ns=\"%.1f\";\n   net_bw_mbps=\"%.3f\";\n\n",
                 startup, bytes_per_ns * (double)SECOND / (double)MIB);
}

void calibration_write(const struct calibration *calibration, struct buffer *config)
{
    double parts[GAUGE_SIZES][PARTS] = {{0}};
    buffer_print(config, "# Measured by 'ranktrace calibrate' between two ranks on %s.\n",
                 calibration->between_nodes ? "different nodes" : "one node");
    buffer_print(config, "#%10s %12s %12s\n", "bytes", "one way, ns", "exchange, ns");
    for (size_t i = 0; i < calibration->count; i++) {
        const struct gauged_size *size = &calibration->sizes[i];
        buffer_print(config, "#%10" PRIu64 " %12.0f %12.0f\n", size->bytes,
                     size->times[GAUGE_ONE_WAY], size->times[GAUGE_EXCHANGE]);
        bool is_large = i && size->bytes > calibration->eager_limit;
        divide(size, is_large ? parts[0][PART_FLIGHT] : 0, parts[i]);
    }
    buffer_print(config,
                 "LPGROUPS\n{\n   MODELNET_GRP\n   {\n      repetitions=\"%d\";\n"
                 "      server=\"1\";\n      modelnet_simplenet=\"1\";\n   }\n}\nPARAMS\n{\n",
                 NODES);
    put_wire(config, calibration, parts);
    buffer_print(config, "   # BYTES:NANOSECONDS. These three stand for the fixed costs below.\n");
    put_curve(config, "send_overhead", calibration, parts, PART_SEND);
    put_curve(config, "recv_overhead", calibration, parts, PART_RECEIVE);
    put_curve(config, "message_delay", calibration, parts, PART_FLIGHT);
    buffer_print(config,
                 "   soft_delay=\"0\";\n   nic_delay=\"0\";\n   nic_seq_delay=\"0\";\n"
                 "   rdma_delay=\"0\";\n   eager_limit=\"%" PRIu64 "\";\n\n"
                 "   # Not measured: what Open MPI and MPICH commonly choose.\n"
                 "   barrier_algorithm=\"recursive-doubling\";\n"
                 "   allreduce_algorithm=\"recursive-doubling\";\n"
                 "   bcast_algorithm=\"binomial\";\n   reduce_algorithm=\"binomial\";\n}\n",
                 calibration->eager_limit);
}
