#include "networks.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "unit.h"

enum {
    GROUPS = 5,
    GROUP_SIZE = 4
};

#define GROUP_KEYS "local_bandwidth=2 global_bandwidth=1 local_vc_size=8192 global_vc_size=8192 "
#define WIRED_KEYS                                                                                \
    GROUP_KEYS "num_groups=5 intra-group-connections=intra inter-group-connections=inter "

static const struct sample {
    const char *name;
    const char *block;
    const char *keys;
} samples[] = {
    {"torus", "repetitions=32 server=1 modelnet_torus=1",
     "modelnet_order=torus dim_length=4,4,2 link_bandwidth=2 buffer_size=8192"},
    {"mesh", "repetitions=16 server=2 modelnet_express_mesh=2 modelnet_express_mesh_router=1",
     "modelnet_order=express_mesh n_dims=2 dim_length=4,4 gap=1 num_cn=2 link_bandwidth=2"},
    {"fattree", "repetitions=8 server=2 modelnet_fattree=2 fattree_switch=3",
     "modelnet_order=fattree num_levels=3 switch_radix=4 switch_count=8 link_bandwidth=2"},
    {"slimfly", "repetitions=50 server=2 modelnet_slimfly=2 modelnet_slimfly_router=1",
     GROUP_KEYS "modelnet_order=slimfly num_routers=5 num_terminals=2 generator_set_X=1,4 "
                "generator_set_X_prime=2,3"},
    {"dragonfly", "repetitions=36 server=2 modelnet_dragonfly=2 modelnet_dragonfly_router=1",
     GROUP_KEYS "modelnet_order=dragonfly num_routers=4"},
    {"dally",
     "repetitions=20 server=2 modelnet_dragonfly_dally=2 modelnet_dragonfly_dally_router=1",
     WIRED_KEYS "modelnet_order=dragonfly_dally num_routers=4"},
    {"custom",
     "repetitions=20 server=2 modelnet_dragonfly_custom=2 modelnet_dragonfly_custom_router=1",
     WIRED_KEYS "modelnet_order=dragonfly_custom num_router_rows=2 num_router_cols=2"},
    {"plus", "repetitions=5 server=8 modelnet_dragonfly_plus=8 modelnet_dragonfly_plus_router=4",
     WIRED_KEYS "modelnet_order=dragonfly_plus num_router_leaf=2 num_router_spine=2"},
    {"simplenet", "repetitions=16 server=1 modelnet_simplenet=1",
     "modelnet_order=simplenet net_startup_ns=1000 net_bw_mbps=1024 modelnet_scheduler=fcfs-full"},
    {"loggp", "repetitions=16 server=1 modelnet_loggp=1",
     "modelnet_order=loggp net_config_file=netgauge modelnet_scheduler=fcfs-full"}};

char *scratch_file(const char *name, const void *data, size_t size)
{
    char *path = scratch_path(name);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(data, 1, size, file), size);
    fclose(file);
    return path;
}

/* The link from a group to the k-th after it starts at its router k - 1, or in plus at the spines
 * in turn. */
static void write_wiring(const char *name)
{
    bool plus = strcmp(name, "plus") == 0;
    struct buffer bytes = {0};
    for (uint32_t from = 0; from < GROUP_SIZE; from++) {
        for (uint32_t to = 0; to < GROUP_SIZE; to++) {
            bool diagonal = strcmp(name, "custom") == 0 && from + to == GROUP_SIZE - 1;
            if (plus ? from / 2 != to / 2 : from != to && !diagonal)
                buffer_put(&bytes, (uint32_t[]){from, to, 0}, (plus ? 2 : 3) * sizeof from);
        }
    }
    free(scratch_file("intra", bytes.data, bytes.size));
    bytes.size = 0;
    for (uint32_t group = 0; group < GROUPS; group++) {
        for (uint32_t k = 1; k < GROUPS; k++) {
            uint32_t back = GROUPS - k;
            uint32_t ends[] = {group * GROUP_SIZE + (plus ? 2 + k % 2 : k - 1),
                               (group + k) % GROUPS * GROUP_SIZE +
                                   (plus ? 2 + back % 2 : back - 1)};
            buffer_put(&bytes, ends, sizeof ends);
        }
    }
    free(scratch_file("inter", bytes.data, bytes.size));
    buffer_free(&bytes);
}

static void print_keys(struct buffer *text, const char *keys)
{
    char key[64];
    char value[64];
    for (int used; sscanf(keys, " %63[^=]=%63s%n", key, value, &used) == 2; keys += used)
        buffer_print(text, "%s=\"%s\";\n", key, value);
}

struct network *network_try(const char *source, uint32_t ranks, enum network_model model,
                            const char *settings, struct remarks *remarks, struct error *error)
{
    char *copy = memory_format("%s", settings);
    const char *words[32];
    struct network_request request = {
        .source = source, .ranks = ranks, .model = model, .settings = words};
    for (char *rest = copy, *word; (word = strsep(&rest, " "));)
        if (*word)
            words[request.setting_count++] = word;
    struct remarks ignored = {0};
    struct network *network = network_open(&request, remarks ? remarks : &ignored, error);
    remarks_free(&ignored);
    free(copy);
    return network;
}

struct network *network_sample(const char *name, enum network_model model, const char *settings)
{
    static const char table[] = "# size n 3*PRTT L o_s o_r g G lsqu\n"
                                "1 10 0 0 0 2 9 9 -nan -nan -nan\n"
                                "1000 10 0 0 0 2 9 9 1 0.002 -nan\n"
                                "2000 10 0 0 0 3 9 9 1 0.001 0\n";
    const struct sample *sample = samples;
    while (strcmp(sample->name, name) != 0)
        sample++;
    write_wiring(name);
    free(scratch_file("netgauge", table, strlen(table)));
    struct buffer text = {0};
    buffer_print(&text, "LPGROUPS { MODELNET_GRP {\n");
    print_keys(&text, sample->block);
    buffer_print(&text, "} }\nPARAMS {\n");
    print_keys(&text, "packet_size=1024 chunk_size=1024 router_delay=50 cn_bandwidth=4");
    print_keys(&text, sample->keys);
    buffer_print(&text, "}\n");
    char *path = scratch_file(name, text.data, text.size);
    struct error error;
    struct network *network = network_try(path, 0, model, settings, NULL, &error);
    if (!network)
        fail_msg("%s", error.message);
    buffer_free(&text);
    free(path);
    return network;
}

struct carriage {
    const struct network *network;
    struct transfer *transfers;
    size_t count;
    struct fabric_plan plan;
    struct usage usage;
};

static bool next_signal(struct fabric *fabric, struct worker *worker, struct signal *signal)
{
    while (!fabric_next(fabric, signal)) {
        fabric_close_window(fabric);
        worker_exchange(worker);
        if (!fabric_open_window(fabric))
            return false;
    }
    return true;
}

static bool carry(struct worker *worker, void *context, struct error *error)
{
    struct carriage *carriage = context;
    struct fabric *fabric = fabric_open(carriage->network, &carriage->plan, worker);
    for (size_t i = 0; i < carriage->count; i++) {
        const struct transfer *transfer = &carriage->transfers[i];
        if (fabric_owner(fabric, transfer->from) == worker->index)
            fabric_send(fabric, transfer->from, transfer->to, llround(transfer->start * PS_PER_NS),
                        transfer->bytes, &(struct envelope){{i}}, true);
    }
    bool fine = true;
    for (struct signal signal; next_signal(fabric, worker, &signal);) {
        struct transfer *transfer = &carriage->transfers[signal.envelope.words[0]];
        bool left = signal.kind == SIGNAL_LEFT;
        double *time = left ? &transfer->left : &transfer->arrived;
        if (*time >= 0 || signal.slot != (left ? transfer->from : transfer->to))
            fine = FAIL(error, "a signal came twice or at the wrong slot");
        *time = (double)signal.time / PS_PER_NS;
    }
    struct usage usage;
    fabric_finish(fabric, worker->index ? &usage : &carriage->usage);
    if (worker->index)
        usage_free(&usage);
    fabric_close(fabric);
    return fine;
}

double network_carry(const struct network *network, struct transfer *transfers, size_t count,
                     uint32_t workers, struct usage *usage)
{
    uint32_t *slots = NEW(uint32_t, network->slots);
    for (uint32_t slot = 0; slot < network->slots; slot++)
        slots[slot] = slot;
    for (size_t i = 0; i < count; i++)
        transfers[i].left = transfers[i].arrived = -1;
    struct carriage carriage = {network,
                                transfers,
                                count,
                                {.end = NEVER, .slots = slots, .slot_count = network->slots},
                                {0}};
    struct error error;
    if (!workers_run(workers, NULL, carry, &carriage, &error))
        fail_msg("%s", error.message);
    double last = 0;
    for (size_t i = 0; i < count; i++) {
        if (transfers[i].left < 0 || transfers[i].arrived < transfers[i].left)
            fail_msg("%s with %s routing lost transfer %zu", network->kind, network->routing, i);
        last = MAX(last, transfers[i].arrived);
    }
    if (usage)
        *usage = carriage.usage;
    else
        usage_free(&carriage.usage);
    free(slots);
    return last;
}

void assert_near(const char *what, double value, double expected, double share)
{
    if (!(fabs(value - expected) <= share * expected))
        fail_msg("%s: %.3f is not within %g%% of %.3f", what, value, 100 * share, expected);
}
