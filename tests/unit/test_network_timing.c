/* Both network models against closed forms, and against TraceR's published times. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "networks.h"
#include "samples.h"
#include "unit.h"

/* A byte's time in ns on the links of network_sample. */
#define NODE (GIB_NS / 4)
#define LOCAL (GIB_NS / 2)
#define GLOBAL GIB_NS
#define TREE 0.5

#define LARGE (256 * PACKET)
#define CLOSE 0.02

static const enum network_model models[] = {MODEL_PACKET, MODEL_LOGGP};

/* With NETWORK_FIGURES in the environment, also prints the error for the benchmarks. */
static void judge(const char *check, const char *name, double value, double expected, double share)
{
    if (getenv("NETWORK_FIGURES"))
        printf("figure\t%s\t%s\t%.3f\n", check, name, 100 * (value / expected - 1));
    assert_near(name, value, expected, share);
}

static double one_message(const struct network *network, uint32_t to, uint64_t bytes,
                          struct usage *usage)
{
    return network_carry(network, &(struct transfer){.to = to, .bytes = bytes}, 1, 1, usage);
}

static void an_idle_hop_costs_its_bytes_and_the_router(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        const char *settings;
        uint32_t to;
        uint32_t hops;
        double per_byte; /* summed over the links */
        double slowest;
    } cases[] = {{"torus", "", 3, 1, LOCAL, LOCAL},
                 {"torus", "", 2 + 4 * 2 + 16, 5, 5 * LOCAL, LOCAL},
                 {"mesh", "", 1, 1, 2 * NODE, NODE},
                 {"mesh", "", 31, 3, 2 * NODE + 2 * LOCAL, LOCAL},
                 {"mesh", "dim_length=8x2 gap=3", 2 * 6, 4, 2 * NODE + 3 * LOCAL, LOCAL},
                 {"fattree", "", 1, 1, 2 * TREE, TREE},
                 {"fattree", "", 2, 3, 4 * TREE, TREE},
                 {"fattree", "routing=static", 15, 5, 6 * TREE, TREE},
                 {"fattree", "num_levels=2 switch_count=4", 7, 3, 4 * TREE, TREE},
                 {"slimfly", "", 2 * 1, 2, 2 * NODE + LOCAL, LOCAL},
                 {"slimfly", "", 2 * 2, 3, 2 * NODE + 2 * LOCAL, LOCAL},
                 {"slimfly", "", 2 * 25, 2, 2 * NODE + GLOBAL, GLOBAL},
                 {"slimfly", "", 2 * 5, 3, 2 * NODE + 2 * GLOBAL, GLOBAL},
                 {"dragonfly", "", 2 * 3, 2, 2 * NODE + LOCAL, LOCAL},
                 {"dragonfly", "", 2 * 16, 2, 2 * NODE + GLOBAL, GLOBAL},
                 {"dragonfly", "", 2 * 5, 4, 2 * NODE + 2 * LOCAL + GLOBAL, GLOBAL},
                 {"dally", "", 2 * 8, 4, 2 * NODE + 2 * LOCAL + GLOBAL, GLOBAL},
                 {"custom", "", 2 * 16, 4, 2 * NODE + 2 * LOCAL + GLOBAL, GLOBAL},
                 {"custom", "", 2 * 19, 6, 2 * NODE + 4 * LOCAL + GLOBAL, GLOBAL},
                 {"plus", "", 8, 4, 2 * NODE + 2 * LOCAL + GLOBAL, GLOBAL}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        __auto_type one = &cases[i / 2];
        struct network *network = network_sample(one->name, models[i % 2], one->settings);
        struct usage usage;
        double latency = one->hops * ROUTER_NS + PACKET * one->per_byte;
        judge("latency", one->name, one_message(network, one->to, PACKET, &usage),
              SEQUENCE_NS + latency, 1e-4);
        assert_int_equal(usage.total.packets, 1);
        assert_int_equal(usage.total.hops, one->hops);
        assert_near("latency", usage.total.latency / PS_PER_NS, latency, 1e-4);
        assert_int_equal(network_distance(network, 0, one->to),
                         one->hops + (strcmp(one->name, "torus") != 0));
        judge("latency", one->name, one_message(network, one->to, LARGE + PACKET, NULL),
              SEQUENCE_NS + latency + LARGE * one->slowest, 1e-4);
        usage_free(&usage);
        network_close(network);
    }
}

static void without_a_topology_only_the_ends_count(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        const char *settings;
        uint64_t bytes;
        double time;
    } cases[] = {{"simplenet", "", 4096, 1000 + 4096 * GIB_NS},
                 {"simplenet", "modelnet_scheduler=fcfs", 4096, 4 * 1000 + 4096 * GIB_NS},
                 {"loggp", "", 0, 2000},
                 {"loggp", "", 999, 2000 + 998 * 2},
                 {"loggp", "", 1000, 3000 + 999},
                 {"loggp", "", 50000, 3000 + 49999},
                 {"loggp", "modelnet_scheduler=fcfs", 2048, 1000 + 1023 + 3000 + 1023}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        __auto_type one = &cases[i / 2];
        struct network *network = network_sample(one->name, models[i % 2], one->settings);
        judge("latency", one->name, one_message(network, 1, one->bytes, NULL),
              SEQUENCE_NS + one->time, 1e-4);
        network_close(network);
    }
}

static void an_incast_runs_at_the_speed_of_the_last_link(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        const char *settings;
        double per_byte; /* of all that is sent */
    } cases[] = {{"mesh", "cn_bandwidth=0.25", 4 * GIB_NS},
                 {"fattree", "", TREE},
                 {"fattree", "num_rails=2 rail_select=adaptive", TREE / 2},
                 {"slimfly", "cn_bandwidth=0.25", 4 * GIB_NS},
                 {"dragonfly", "cn_bandwidth=0.25", 4 * GIB_NS},
                 {"dally", "cn_bandwidth=0.25", 4 * GIB_NS},
                 {"custom", "cn_bandwidth=0.25", 4 * GIB_NS},
                 {"plus", "cn_bandwidth=0.25", 4 * GIB_NS},
                 {"simplenet", "", GIB_NS},
                 {"loggp", "", 1}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        __auto_type one = &cases[i / 2];
        struct network *network = network_sample(one->name, models[i % 2], one->settings);
        struct transfer transfers[15];
        for (uint32_t j = 0; j < COUNT_OF(transfers); j++)
            transfers[j] = (struct transfer){.from = network->nodes - 1 - j, .bytes = LARGE};
        judge("incast", one->name, network_carry(network, transfers, COUNT_OF(transfers), 1, NULL),
              15.0 * LARGE * one->per_byte, CLOSE);
        network_close(network);
    }
}

/* A node has four links, but going dimension by dimension, 20 of the 24 others come in by two. */
static void an_incast_on_a_torus_shares_the_links_of_its_last_dimension(void **state)
{
    (void)state;
    struct network *network = network_sample("torus", MODEL_PACKET, "dim_length=5x5");
    struct transfer transfers[24];
    for (uint32_t j = 0; j < COUNT_OF(transfers); j++)
        transfers[j] = (struct transfer){.from = j + 1, .bytes = LARGE};
    judge("incast", "torus", network_carry(network, transfers, COUNT_OF(transfers), 1, NULL),
          20.0 * LARGE * LOCAL / 2, CLOSE);
    network_close(network);
}

/* Each node of one side sends to each of the other, in turns that start with its counterpart. */
static void traffic_across_a_cut_runs_at_the_speed_of_its_links(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        const char *settings;
        uint32_t side;  /* nodes */
        uint32_t other; /* the first of the other side */
        uint32_t links;
        double per_byte;
    } cases[] = {
        {"torus", "dim_length=4x2", 4, 4, 4, LOCAL},
        {"torus", "dim_length=2x4 routing=adaptive", 4, 4, 4, LOCAL},
        {"mesh", "num_cn=4 cn_bandwidth=16", 32, 32, 16, LOCAL},
        {"fattree", "routing=static", 8, 8, 8, TREE},
        {"fattree", "", 8, 8, 8, TREE},
        {"fattree", "switch_radix=6 tapering=2 switch_count=6", 12, 12, 6, TREE},
        {"fattree", "num_levels=2 switch_radix=8 tapering=3 switch_count=4", 12, 12, 4, TREE},
        {"slimfly", "num_terminals=1 cn_bandwidth=64 local_bandwidth=64", 25, 25, 125, GLOBAL},
        {"dragonfly", "local_bandwidth=16 cn_bandwidth=16", 32, 32, 16, GLOBAL},
        {"dally", "local_bandwidth=16", 16, 16, 4, GLOBAL},
        {"custom", "local_bandwidth=16", 16, 16, 4, GLOBAL},
        {"plus", "local_bandwidth=16", 16, 16, 4, GLOBAL},
        {"simplenet", "net_startup_ns=0", 8, 8, 8, GIB_NS},
        {"loggp", "", 8, 8, 8, (1000 + 1023.0) / PACKET}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        __auto_type one = &cases[i];
        struct network *network = network_sample(one->name, MODEL_PACKET, one->settings);
        size_t count = (size_t)MAX(1024 / one->side, 32) * one->side * one->side;
        struct transfer *transfers = NEW(struct transfer, count);
        for (uint32_t j = 0; j < count; j++)
            transfers[j] = (struct transfer){.from = j % one->side,
                                             .to = one->other + (j + j / one->side) % one->side,
                                             .bytes = PACKET};
        judge("bisection", one->name, network_carry(network, transfers, count, 1, NULL),
              (double)count * PACKET * one->per_byte / one->links, CLOSE);
        free(transfers);
        network_close(network);
    }
}

/* With room for one chunk, the next leaves when the last one's credit is back. */
static void a_small_buffer_makes_a_link_wait_for_credits(void **state)
{
    (void)state;
    struct network *network =
        network_sample("dragonfly", MODEL_PACKET, "local_vc_size=1024 local_credit_delay=300");
    struct usage usage;
    double round = PACKET * LOCAL + ROUTER_NS + 300;
    double time = one_message(network, 2, LARGE, &usage);
    assert_near("time", time, 256 * round, CLOSE);

    uint32_t hottest[8];
    char name[LINK_NAME_SIZE];
    assert_int_equal(usage_hottest(&usage, network, hottest, COUNT_OF(hottest)), 3);
    network_link_name(network, hottest[0], name);
    assert_string_equal(name, "router 0 -> router 1");
    assert_int_equal(usage.links[hottest[0]].bytes, LARGE);
    assert_near("blocked", (double)usage.links[hottest[0]].blocked / PS_PER_NS, time, CLOSE);
    struct link_class_usage classes[LINK_CLASSES];
    assert_int_equal(usage_by_class(&usage, network, (picoseconds)time * PS_PER_NS, classes), 4);
    assert_string_equal(classes[2].name, "local");
    assert_int_equal(classes[2].links, 36 * 3);
    assert_int_equal(classes[2].used, 1);
    assert_near("use", classes[2].max, PACKET * LOCAL / round, CLOSE);
    usage_free(&usage);
    network_close(network);
}

static void the_scheduler_decides_which_message_ends_first(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        const char *settings;
        double first; /* as a share of the second's time */
    } cases[] = {{"fattree", "", 0.5},
                 {"fattree", "modelnet_scheduler=round-robin", 1},
                 {"fattree", "modelnet_scheduler=priority prio-sched-sub-sched=round-robin", 1},
                 {"simplenet", "modelnet_scheduler=round-robin", 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct network *network = network_sample(cases[i].name, MODEL_DEFAULT, cases[i].settings);
        struct transfer both[] = {{.to = 1, .bytes = LARGE}, {.to = 2, .bytes = LARGE}};
        network_carry(network, both, 2, 1, NULL);
        assert_near(cases[i].settings, both[0].arrived / both[1].arrived, cases[i].first, CLOSE);
        network_close(network);
    }
}

static void large_copies_within_a_node_queue_by_core(void **state)
{
    (void)state;
    struct network *network =
        network_sample("torus", MODEL_PACKET, "ranks_per_node=4 node_copy_queues=2");
    struct transfer copies[] = {{.from = 0, .to = 3, .bytes = 16000},
                                {.from = 1, .to = 3, .bytes = 16000},
                                {.from = 2, .to = 3, .bytes = 16000},
                                {.from = 1, .to = 3, .bytes = 15996}};
    const double times[] = {4000, 8000, 4000, 3999};
    network_carry(network, copies, COUNT_OF(copies), 1, NULL);
    for (size_t i = 0; i < COUNT_OF(copies); i++)
        assert_near("copy", copies[i].arrived, times[i], 0);
    network_close(network);
}

/* A blocking send whose receive is posted at once, by TraceR's rules for the two protocols. */
static double send_time(const struct network *network, uint32_t to, uint64_t bytes)
{
    const struct mpi_costs *mpi = &network->mpi;
    double data = one_message(network, to, bytes, NULL);
    if (bytes <= mpi->eager_limit)
        return data + 2 *
                          ((double)(mpi->soft_delay + mpi->nic_delay) +
                           mpi->copy_per_byte * (double)bytes) /
                          PS_PER_NS;
    return one_message(network, to, 16, NULL) + data +
           (double)(2 * mpi->nic_delay + mpi->rdma_delay + mpi->soft_delay) / PS_PER_NS;
}

static void one_message_takes_as_long_as_in_tracer(void **state)
{
    (void)state;
    static const uint64_t sizes[] = {8, 4096, 1 << 20};
    static const struct {
        const char *file;
        const char *settings;
        uint32_t to;
        double times[3];
    } cases[] = {{"tracer/conf/torus.conf", "", 1, {1210, 1462, 45702}},
                 {"tracer/conf/fattree.conf", "", 1, {1376, 2144, 91164}},
                 {"tracer/conf/fattree.conf", "", 8, {1498, 2954, 92787}},
                 {"tracer/conf/fattree.conf", "", 32, {1622, 3765, 94411}},
                 {"tracer/conf/dfly.conf", "routing=minimal", 1, {1365, 1764, 43512}},
                 {"tracer/conf/dfly.conf", "routing=minimal", 4, {1418, 2542, 189154}},
                 {"tracer/conf/dfly.conf", "routing=minimal", 36, {1524, 4184, 214037}},
                 {"tracer/conf/hypreX_expressMesh.conf", "", 1, {1378, 2097, 85124}},
                 {"tracer/conf/hypreX_expressMesh.conf", "", 25, {1443, 2802, 86545}},
                 {"tracer/conf/torus.conf",
                  "modelnet_order=simplenet modelnet_simplenet=1 server=1 net_startup_ns=1000 "
                  "net_bw_mbps=10000 modelnet_scheduler=fcfs-full",
                  1,
                  {2313, 2784, 104214}}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        __auto_type one = &cases[i / 2];
        char path[PATH_MAX];
        struct error error;
        sample_path(path, one->file);
        struct network *network = network_try(path, 0, models[i % 2], one->settings, NULL, &error);
        assert_non_null(network);
        for (size_t j = 0; j < COUNT_OF(sizes); j++)
            judge("tracer", network->kind, send_time(network, one->to, sizes[j]), one->times[j],
                  0.03);
        network_close(network);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_idle_hop_costs_its_bytes_and_the_router),
        cmocka_unit_test(without_a_topology_only_the_ends_count),
        cmocka_unit_test(an_incast_runs_at_the_speed_of_the_last_link),
        cmocka_unit_test(an_incast_on_a_torus_shares_the_links_of_its_last_dimension),
        cmocka_unit_test(traffic_across_a_cut_runs_at_the_speed_of_its_links),
        cmocka_unit_test(a_small_buffer_makes_a_link_wait_for_credits),
        cmocka_unit_test(the_scheduler_decides_which_message_ends_first),
        cmocka_unit_test(large_copies_within_a_node_queue_by_core),
        cmocka_unit_test(one_message_takes_as_long_as_in_tracer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
