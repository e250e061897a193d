/* Every routing under saturation, on one worker and on several. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "networks.h"
#include "replay/network/queue.h"
#include "unit.h"

#define TIGHT                                                                                     \
    "vc_size=1024 cn_vc_size=1024 local_vc_size=1024 global_vc_size=1024 buffer_size=2048"

static const struct routed {
    const char *name;
    const char *settings;
    const char *routings;
    bool shortest; /* they all keep to shortest ways */
} routed[] = {
    {"torus", "dim_length=6x5x2", "static adaptive", true},
    {"mesh", "", "static adaptive", true},
    {"mesh", "dim_length=7x4 gap=2 num_vcs=3", "static adaptive", true},
    {"fattree", "", "static adaptive", true},
    {"fattree", "switch_radix=12 tapering=2 switch_count=12", "static adaptive", true},
    {"fattree", "num_levels=2 switch_radix=8 switch_count=4", "static adaptive", true},
    {"fattree", "num_rails=2 rail_select=adaptive rail_select_limit=2000", "adaptive", true},
    {"slimfly", "", "minimal", true},
    {"slimfly", "", "nonminimal adaptive", false},
    {"slimfly", "sf_type=1 num_rails=2 rail_select=path", "adaptive", false},
    {"slimfly", "sf_type=1 num_rails=3 rail_select=rand", "minimal", false},
    {"dragonfly", "", "minimal", true},
    {"dragonfly", "", "nonminimal adaptive prog-adaptive", false},
    {"dally", "", "minimal", true},
    {"dally", "route_scoring_metric=beta", "non-minimal adaptive prog-adaptive-legacy", false},
    {"custom", "", "minimal", true},
    {"custom", "", "nonminimal adaptive prog-adaptive", false},
    {"plus", "", "minimal", true},
    {"plus", "", "non-minimal-spine non-minimal-leaf prog-adaptive fully-prog-adaptive", false}};

/* Random pairs, and each node to the one a third of the way round. */
static struct transfer *make_storm(const struct network *network, size_t count, uint64_t most)
{
    struct transfer *transfers = NEW(struct transfer, count);
    uint64_t random = 1;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t from = i % network->slots;
        uint64_t ahead = i / network->slots % 2 ? network->slots / 3 : next_random(&random);
        transfers[i] = (struct transfer){.from = from,
                                         .to = (uint32_t)((from + ahead) % network->slots),
                                         .bytes = next_random(&random) % 9 * most / 8};
    }
    return transfers;
}

static void for_each_routing(void (*check)(const struct network *network, bool shortest))
{
    for (const struct routed *one = routed; one < routed + COUNT_OF(routed); one++) {
        char routing[32];
        int used;
        for (const char *at = one->routings; sscanf(at, "%31s%n", routing, &used) == 1;
             at += used) {
            char *settings = memory_format(TIGHT " %s routing=%s", one->settings, routing);
            struct network *network = network_sample(one->name, MODEL_PACKET, settings);
            check(network, one->shortest);
            network_close(network);
            free(settings);
        }
    }
}

static void check_saturated(const struct network *network, bool shortest)
{
    size_t count = (size_t)network->slots * 24;
    struct transfer *transfers = make_storm(network, count, 16 * PACKET);
    struct usage usage;
    network_carry(network, transfers, count, 1, &usage);
    uint64_t packets = 0;
    uint64_t hops = 0;
    for (const struct transfer *one = transfers; one < transfers + count; one++) {
        uint64_t own = one->from == one->to ? 0 : MAX(one->bytes / PACKET, 1);
        packets += own;
        hops += own * (network_distance(network, one->from, one->to) -
                       (strcmp(network->kind, "torus") != 0));
    }
    assert_int_equal(usage.total.packets, packets);
    assert_int_equal(usage.total.bytes, usage.total.sent_bytes);
    if (shortest)
        assert_int_equal(usage.total.hops, hops);
    else if (!strstr(network->kind, "slimfly") || network->routers == 50)
        assert_true(usage.total.hops > hops);
    picoseconds blocked = 0;
    for (uint32_t link = 0; link < network->links; link++)
        blocked += usage.links[link].blocked;
    assert_true(blocked > 0);
    usage_free(&usage);
    free(transfers);
}

static void no_routing_deadlocks_with_the_smallest_buffers(void **state)
{
    (void)state;
    for_each_routing(check_saturated);
}

static void check_parallel(const struct network *network, bool shortest)
{
    (void)shortest;
    size_t count = (size_t)network->slots * 2;
    struct transfer *alone = make_storm(network, count, 2 * PACKET);
    struct transfer *shared = make_storm(network, count, 2 * PACKET);
    struct usage usages[2];
    network_carry(network, alone, count, 1, &usages[0]);
    network_carry(network, shared, count, 3, &usages[1]);
    assert_memory_equal(alone, shared, count * sizeof *alone);
    assert_int_equal(usages[0].events, usages[1].events);
    assert_memory_equal(usages[0].nodes, usages[1].nodes, network->nodes * sizeof *usages->nodes);
    if (usages[0].links)
        assert_memory_equal(usages[0].links, usages[1].links,
                            network->links * sizeof *usages->links);
    usage_free(&usages[0]);
    usage_free(&usages[1]);
    free(alone);
    free(shared);
}

static void workers_give_the_sequential_result(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"torus", TIGHT " routing=adaptive ranks_per_node=2"},
        {"mesh", TIGHT " routing=adaptive router_delay=0"},
        {"fattree", TIGHT " num_rails=2 num_injection_queues=2 modelnet_scheduler=round-robin"},
        {"slimfly", TIGHT " sf_type=1 num_rails=2 rail_select=congestion routing=adaptive"},
        {"dragonfly", TIGHT " routing=prog-adaptive chunk_size=300"},
        {"plus", TIGHT " routing=fully-prog-adaptive"},
        {"simplenet", "modelnet_scheduler=fcfs"},
        {"simplenet", "net_startup_ns=0"},
        {"loggp", ""}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        struct network *network =
            network_sample(cases[i / 2][0], i % 2 ? MODEL_LOGGP : MODEL_PACKET, cases[i / 2][1]);
        check_parallel(network, false);
        network_close(network);
    }
}

static double shift_time(const char *name, const char *settings, uint32_t senders, uint32_t shift)
{
    struct network *network = network_sample(name, MODEL_PACKET, settings);
    struct transfer transfers[8];
    for (uint32_t i = 0; i < senders; i++)
        transfers[i] = (struct transfer){.from = i, .to = i + shift, .bytes = 128 * PACKET};
    double time = network_carry(network, transfers, senders, 1, NULL);
    network_close(network);
    return time;
}

/* Each static route has all the traffic on one link, while other ways lie idle. */
static void adaptive_routing_goes_round_a_hot_link(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        const char *adaptive;
        uint32_t senders;
        uint32_t shift;
    } cases[] = {
        {"torus", "routing=adaptive", 1, 5},      {"mesh", "routing=adaptive", 2, 10},
        {"slimfly", "routing=adaptive", 2, 50},   {"dragonfly", "routing=adaptive", 8, 8},
        {"dally", "routing=prog-adaptive", 8, 8}, {"custom", "routing=adaptive", 8, 8},
        {"custom", "routing=adaptive", 2, 2},     {"plus", "routing=prog-adaptive", 8, 8}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        __auto_type one = &cases[i];
        double fixed = shift_time(one->name, "", one->senders, one->shift);
        double adapted = shift_time(one->name, one->adaptive, one->senders, one->shift);
        if (adapted > 0.7 * fixed)
            fail_msg("%s: %.0f ns against %.0f", one->name, adapted, fixed);
    }
}

static void the_queue_orders_by_time_and_key_at_every_scale(void **state)
{
    (void)state;
    struct queue *queue = queue_new();
    struct occurrence last = {0};
    uint64_t random = 7;
    uint64_t added = 0;
    uint64_t taken = 0;
    do {
        for (int i = 0; added < 100000 && i < (taken ? 2 : 5000); i++) {
            uint64_t bits = next_random(&random) % 50;
            picoseconds time = last.time + (picoseconds)(next_random(&random) % (1ULL << bits));
            uint64_t key = time == last.time ? last.key + 1 : next_random(&random) >> 1;
            queue_add(queue, time, key)->chunk.message = key ^ (uint64_t)time;
            added++;
        }
        struct occurrence event;
        picoseconds first = queue_first_time(queue);
        assert_false(queue_take(queue, first, &event));
        assert_true(queue_take(queue, first + 1, &event));
        assert_true(event.time > last.time || (event.time == last.time && event.key >= last.key));
        assert_int_equal(event.chunk.message, event.key ^ (uint64_t)first);
        last = event;
    } while (++taken < added);
    assert_int_equal(queue_first_time(queue), NEVER);
    queue_free(queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_routing_deadlocks_with_the_smallest_buffers),
        cmocka_unit_test(workers_give_the_sequential_result),
        cmocka_unit_test(adaptive_routing_goes_round_a_hot_link),
        cmocka_unit_test(the_queue_orders_by_time_and_key_at_every_scale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
