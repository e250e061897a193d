/* No topology: a start-up time and a bandwidth. */
#include "replay/network/topology/flat.h"

struct simplenet {
    picoseconds startup;
    double per_byte;
};

static bool read_keys(struct hardware *hardware, struct settings *settings, struct block *block)
{
    struct simplenet *net = hardware->shape = ARENA_NEW(&hardware->arena, struct simplenet, 1);
    net->startup = hardware->min_latency = settings_delay(settings, "net_startup_ns", REQUIRED);
    net->per_byte = settings_bandwidth(settings, "net_bw_mbps", REQUIRED, MIB_PER_S);
    return flat_count_nodes(hardware, settings, "modelnet_simplenet", block);
}

static struct flat_cost cost(const struct hardware *hardware, uint64_t bytes)
{
    const struct simplenet *net = hardware->shape;
    picoseconds transfer = time_of(net->per_byte * (double)bytes);
    return (struct flat_cost){time_sum(net->startup, transfer), net->startup, transfer, transfer};
}

const struct topology topology_simplenet = {
    .name = "simplenet", .shape_keys = "", .chunk_size = 512, .read = read_keys, .cost = cost};
