/* Networks that need no file. Each is the smallest of its kind that holds the ranks, given the
 * keys that the user has set. */
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "replay/network/topology/fattree.h"
#include "replay/network/topology/grid.h"

enum {
    LEAST_BUFFER = 65536,
    LEAST_BUFFERED_PACKETS = 4,
    LEAST_RADIX = 8,
    MAX_TAPER = 64
};

struct preset_key {
    const char *key;
    const char *value;
};

static const struct preset_key ideal_keys[] = {{"modelnet_order", "simplenet"},
                                               {"modelnet_scheduler", "fcfs-full"},
                                               {"net_startup_ns", "0"},
                                               {"net_bw_mbps", "1e15"},
                                               {"cn_bandwidth", "1e15"},
                                               {"nic_seq_delay", "0"},
                                               {"soft_delay", "0"},
                                               {"nic_delay", "0"},
                                               {"rdma_delay", "0"},
                                               {"eager_limit", "1024T"},
                                               {NULL, NULL}};

/* A cluster with links of about 100 Gbit/s. */
static const struct preset_key cluster_keys[] = {
    {"packet_size", "4096"},    {"router_delay", "100"},         {"routing", "adaptive"},
    {"link_bandwidth", "12.5"}, {"soft_delay", "100"},           {"nic_delay", "400"},
    {"rdma_delay", "1000"},     {"eager_limit", "65536"},        {"copy_per_byte", "0.01"},
    {"node_copy_queues", "4"},  {"node_copy_bandwidth", "12.5"}, {NULL, NULL}};

static uint32_t divide_up(uint32_t count, uint32_t by)
{
    return (count + by - 1) / by;
}

static void size_ideal(struct settings *settings, uint32_t nodes)
{
    settings_offer(settings, "repetitions", "%u", nodes);
}

static void offer_cluster(struct settings *settings, const char *name)
{
    static const char *const buffers[] = {"vc_size", "cn_vc_size", "local_vc_size",
                                          "global_vc_size", "buffer_size"};
    static const char *const bandwidths[] = {"cn_bandwidth", "local_bandwidth",
                                             "global_bandwidth"};
    const char *bandwidth = settings_text(settings, "link_bandwidth", NULL);
    /* It is checked here, so that a mistake in it is not blamed on the keys that follow it. */
    settings_bandwidth(settings, "link_bandwidth", REQUIRED, GB_PER_S);
    for (size_t i = 0; i < COUNT_OF(bandwidths); i++)
        settings_offer(settings, bandwidths[i], "%s", bandwidth);
    unsigned long long packet = settings_size(settings, "packet_size", 0, 1, GIB);
    settings_offer(settings, "modelnet_order", "%s", name);
    settings_offer(settings, "chunk_size", "%llu", packet);
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        settings_offer(settings, buffers[i], "%llu",
                       MAX(LEAST_BUFFER, LEAST_BUFFERED_PACKETS * packet));
}

static void size_fattree(struct settings *settings, uint32_t nodes)
{
    /* A single rank can fill all rails. */
    uint32_t rails = settings_count(settings, "num_rails", 1, 1, MAX_RAILS);
    if (rails > 1) {
        double link = settings_real(settings, "link_bandwidth", REQUIRED, MIN_BANDWIDTH,
                                    MAX_BANDWIDTH / MAX_RAILS);
        settings_offer(settings, "cn_bandwidth", "%.17g", rails * link);
        settings_offer(settings, "rail_select", "adaptive");
        settings_offer(settings, "rail_select_limit", "0");
    }
    offer_cluster(settings, "fattree");
    uint32_t taper = settings_count(settings, "tapering", 1, 1, MAX_TAPER);
    uint32_t levels = settings_count(settings, "num_levels", 3, 2, 3);
    uint32_t step = taper % 2 ? taper + 1 : 2 * (taper + 1);
    uint32_t radix = divide_up(LEAST_RADIX, step) * step;
    while (pow(radix, levels) * taper / (taper + 1) / (levels - 1) < nodes)
        radix += step;
    radix = settings_count(settings, "switch_radix", radix, 2, FATTREE_MAX_RADIX);
    uint32_t leaves = divide_up(nodes, MAX(radix * taper / (taper + 1), 1));
    settings_offer(settings, "num_levels", "%u", levels);
    settings_offer(settings, "switch_radix", "%u", radix);
    settings_offer(settings, "switch_count", "%u", divide_up(leaves, radix / 2) * (radix / 2));
}

static void size_dragonfly(struct settings *settings, uint32_t nodes)
{
    offer_cluster(settings, "dragonfly");
    uint64_t routers = 4;
    while ((routers * routers / 2 + 1) * routers * routers / 2 < nodes)
        routers += 2;
    settings_offer(settings, "num_routers", "%u", (unsigned)routers);
}

/* As near to a cube as holds the nodes; an exact fit wins if no side is over twice the cube's. */
static void size_torus(struct settings *settings, uint32_t nodes)
{
    offer_cluster(settings, "torus");
    if (settings_find(settings, "dim_length"))
        return;
    struct buffer lengths = {0};
    for (uint32_t left = settings_count(settings, "n_dims", 3, 1, GRID_MAX_DIMENSIONS); left;
         left--) {
        uint32_t side = (uint32_t)ceil(pow(nodes, 1.0 / left) - 1e-9);
        uint32_t exact = side;
        while (exact < 2 * side && nodes % exact)
            exact++;
        side = nodes % exact ? side : exact;
        buffer_print(&lengths, "%u%s", side, left > 1 ? "," : "");
        nodes = divide_up(nodes, side);
    }
    settings_offer(settings, "dim_length", "%s", buffer_text(&lengths));
    buffer_free(&lengths);
}

static const struct preset {
    const char *name;
    const struct preset_key *keys;
    void (*size)(struct settings *settings, uint32_t nodes);
} presets[] = {{"ideal", ideal_keys, size_ideal},
               {"fattree", cluster_keys, size_fattree},
               {"dragonfly", cluster_keys, size_dragonfly},
               {"torus", cluster_keys, size_torus}};

bool preset_apply(const char *name, struct settings *settings, uint32_t ranks)
{
    for (const struct preset *preset = presets; preset < presets + COUNT_OF(presets); preset++) {
        if (strcmp(preset->name, name) != 0)
            continue;
        if (!settings)
            return true;
        for (const struct preset_key *key = preset->keys; key->key; key++)
            settings_offer(settings, key->key, "%s", key->value);
        uint32_t cores = settings_count(settings, "ranks_per_node", 1, 1, NETWORK_MAX_SLOTS);
        preset->size(settings, divide_up(MIN(ranks, NETWORK_MAX_SLOTS), cores));
        return true;
    }
    return false;
}
