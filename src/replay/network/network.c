#include "replay/network/network.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "replay/network/fabric.h"
#include "replay/network/hardware.h"

enum {
    MAX_QUEUES = 256, /* of one kind, at a node */
    MAX_QUEUES_IN_ALL = 1 << 26
};

static const struct topology *const topologies[] = {&topology_torus,
                                                    &topology_dragonfly,
                                                    &topology_dragonfly_custom,
                                                    &topology_dragonfly_dally,
                                                    &topology_dragonfly_plus,
                                                    &topology_fattree,
                                                    &topology_slimfly,
                                                    &topology_express_mesh,
                                                    &topology_simplenet,
                                                    &topology_loggp};

/* The key that counts a block's nodes. */
static struct label node_key(const struct topology *topology)
{
    struct label key;
    snprintf(key.text, sizeof key.text, "modelnet_%s", topology->name);
    return key;
}

static const struct topology *find_topology(struct settings *settings)
{
    const char *order = settings_text(settings, "modelnet_order", NULL);
    const char *names[COUNT_OF(topologies)];
    char *first = arena_copy(&settings->strings, order, strcspn(order, ","));
    for (size_t i = 0; i < COUNT_OF(topologies); i++) {
        names[i] = topologies[i]->name;
        if (strcmp(names[i], first) != 0)
            continue;
        if (!settings->preset && !settings_find(settings, node_key(topologies[i]).text))
            settings_refuse(settings, "modelnet_order",
                            "modelnet_order names %s, but LPGROUPS has no %s", first,
                            node_key(topologies[i]).text);
        return topologies[i];
    }
    settings_refuse(settings, "modelnet_order",
                    "the network '%s' is not supported; the nearest one that is, is '%s'", first,
                    text_nearest(first, names, COUNT_OF(names)));
    return NULL;
}

static void read_interface(struct hardware *hardware, struct settings *settings)
{
    enum {
        FCFS,
        ROUND_ROBIN,
        FCFS_FULL,
        PRIORITY
    };
    static const char *const schedulers[] = {"fcfs", "round-robin", "fcfs-full", "priority", NULL};
    unsigned scheduler = settings_choice(settings, "modelnet_scheduler", schedulers);
    /* All of MPI's messages have one priority. */
    if (scheduler == PRIORITY)
        scheduler = settings_choice(settings, "prio-sched-sub-sched", schedulers);
    uint64_t packet = settings_size(settings, "packet_size", 512, 1, 1024 * GIB);
    uint64_t chunk = settings_size(settings, "chunk_size", hardware->topology->chunk_size, 1, GIB);
    hardware->packet_size = scheduler == FCFS_FULL ? UINT64_MAX : packet;
    hardware->chunk_size = (uint32_t)MIN(chunk, hardware->packet_size);
    uint64_t empty = MAX(hardware->empty_is_chunk ? hardware->chunk_size : 0, MIN_WIRE_BYTES);
    hardware->empty_size =
        (uint32_t)settings_size(settings, "empty_message_size", empty, MIN_WIRE_BYTES, GIB);
    hardware->round_robin = scheduler == ROUND_ROBIN;
    hardware->sequence_delay = settings_delay(settings, "nic_seq_delay", 10);
    hardware->injection_queues =
        settings_count(settings, "num_injection_queues", 1, 1, MAX_QUEUES);
    const char *copies =
        settings_find(settings, "node_copy_bandwidth") ? "node_copy_bandwidth" : "cn_bandwidth";
    hardware->copy_per_byte = settings_bandwidth(settings, copies, 20, GB_PER_S);
    hardware->copy_limit = settings_size(settings, "node_eager_limit", 16000, 0, INT64_MAX);
    hardware->copy_queues = settings_count(settings, "node_copy_queues", 1, 1, MAX_QUEUES);
}

static struct mpi_costs read_costs(struct settings *settings)
{
    struct mpi_costs costs;
    costs.soft_delay = settings_delay(settings, "soft_delay", 100);
    costs.nic_delay = settings_delay(settings, "nic_delay", 400);
    costs.rdma_delay = settings_delay(settings, "rdma_delay", 1000);
    costs.eager_limit = settings_size(settings, "eager_limit", 8192, 0, INT64_MAX);
    costs.copy_per_byte = settings_real(settings, "copy_per_byte", 0, 0, 1e6) * PS_PER_NS;
    return costs;
}

/* Whether the block's counts follow the shape, rather than having to agree with it. */
static bool reshaped(const struct settings *settings, const struct topology *topology)
{
    for (size_t i = 0; i < settings->list.count; i++) {
        char word[64];
        snprintf(word, sizeof word, " %s ", settings->list.items[i].key);
        if (settings->list.items[i].origin == FROM_USER && strstr(topology->shape_keys, word))
            return true;
    }
    return settings->preset;
}

static void check_count(struct settings *settings, const struct topology *topology,
                        const char *key, uint32_t needed)
{
    const struct setting *setting = settings_find(settings, key);
    if (reshaped(settings, topology) && !(setting && setting->origin == FROM_USER))
        return;
    uint32_t given = settings_count(settings, key, REQUIRED, 1, NETWORK_MAX_SLOTS);
    if (given != needed)
        settings_refuse(settings, key,
                        "%s is %u, but this %s needs %u; change it, or what decides it:%.*s", key,
                        given, topology->name, needed, (int)strlen(topology->shape_keys) - 1,
                        topology->shape_keys);
}

/* A config may cut the same nodes and routers into more blocks, such as a group into its routers.
 */
static void follow_finer_blocks(struct settings *settings, const struct topology *topology,
                                struct block *block)
{
    uint32_t given = settings_count(settings, "repetitions", 1, 1, NETWORK_MAX_SLOTS);
    uint32_t parts = given / block->repetitions;
    if (parts < 2 || given % block->repetitions || block->nodes % parts ||
        block->routers % parts ||
        settings_count(settings, node_key(topology).text, 0, 1, NETWORK_MAX_SLOTS) !=
            block->nodes / parts)
        return;
    block->repetitions = given;
    block->nodes /= parts;
    block->routers /= parts;
}

static void read_block(struct network *network, struct settings *settings,
                       const struct block *block)
{
    const struct topology *topology = network->hardware->topology;
    struct label key = node_key(topology);
    check_count(settings, topology, "repetitions", block->repetitions);
    check_count(settings, topology, key.text, block->nodes * block->interfaces);
    if (topology->router_key)
        check_count(settings, topology, topology->router_key, block->routers);

    uint64_t slots =
        settings_count(settings, "server", settings->preset ? (int64_t)block->nodes : REQUIRED, 1,
                       NETWORK_MAX_SLOTS);
    uint32_t were = settings_count(settings, key.text, block->nodes, 1, NETWORK_MAX_SLOTS);
    const struct setting *server = settings_find(settings, "server");
    if (server && server->origin == FROM_FILE && were != block->nodes * block->interfaces)
        slots = MAX(slots * block->interfaces / were, 1) * block->nodes;
    bool by_node = settings_find(settings, "ranks_per_node");
    if (by_node)
        slots = (uint64_t)block->nodes *
                settings_count(settings, "ranks_per_node", 1, 1, NETWORK_MAX_SLOTS);
    if (slots * block->repetitions > NETWORK_MAX_SLOTS)
        settings_refuse(settings, by_node ? "ranks_per_node" : "server",
                        "the network would have %s slots; the limit is %d",
                        units_count(slots * block->repetitions).text, NETWORK_MAX_SLOTS);
    network->block_slots = (uint32_t)slots;
    network->block_nodes = block->nodes;
    network->slots = network->block_slots * block->repetitions;
}

static void check_queues(const struct hardware *hardware, struct settings *settings,
                         const char *key, uint32_t queues)
{
    if ((uint64_t)hardware->nodes * queues > MAX_QUEUES_IN_ALL)
        settings_refuse(settings, key,
                        "%s is %u on each of %u nodes, but the limit for all together is %d", key,
                        queues, hardware->nodes, MAX_QUEUES_IN_ALL);
}

static void check_memory(const struct network *network, struct settings *settings)
{
    uint64_t needed = fabric_size(network);
    if (needed > memory_limit())
        settings_refuse(settings, "repetitions",
                        "a network of %s nodes needs about %s, but this process can have only %s; "
                        "choose a smaller one",
                        units_count(network->hardware->nodes).text, units_size(needed).text,
                        units_size(memory_limit()).text);
}

static void warn_of_idle_rails(const struct network *network, struct settings *settings)
{
    const struct hardware *hardware = network->hardware;
    uint32_t used = MIN(hardware->injection_queues, network->block_slots);
    if (hardware->rail_choice == RAIL_DEDICATED && used < hardware->rails)
        remarks_add(settings->remarks, true,
                    "%s: only %u of %u rails can be used, as each send queue keeps to one; raise "
                    "num_injection_queues, or change rail_select",
                    settings->source, used, hardware->rails);
}

static bool build(struct network *network, struct settings *settings, enum network_model model)
{
    struct hardware *hardware = network->hardware;
    const struct topology *topology = hardware->topology = find_topology(settings);
    if (settings->failed || !topology)
        return false;
    read_interface(hardware, settings);
    network->mpi = read_costs(settings);
    network->dump_topo = settings_count(settings, "dump_topo", 0, 0, 1);
    hardware->graph_path = arena_format(&hardware->arena, "%s.dot",
                                        settings_text(settings, "dot_file", topology->name));
    struct block block = {.routers = 1, .interfaces = 1};
    if (settings->failed || !topology->read(hardware, settings, &block) || settings->failed)
        return false;
    follow_finer_blocks(settings, topology, &block);
    read_block(network, settings, &block);
    check_queues(hardware, settings, "num_injection_queues", hardware->injection_queues);
    check_queues(hardware, settings, "node_copy_queues", hardware->copy_queues);
    bool needs_packets = topology->route || hardware->round_robin;
    network->model = model != MODEL_DEFAULT ? model : needs_packets ? MODEL_PACKET : MODEL_LOGGP;
    check_memory(network, settings);
    /* Up to here, no memory has been taken in proportion to what the config claims. */
    if (settings->failed || (topology->wire && !hardware_wire(hardware, settings)))
        return false;
    warn_of_idle_rails(network, settings);

    bool ideal = settings->preset && strcmp(settings->source, "ideal") == 0;
    network->kind = ideal ? "ideal" : topology->name;
    network->routing = hardware->routing;
    network->piece_size = network->model != MODEL_PACKET ? 0
                          : topology->route              ? hardware->chunk_size
                                                         : MIN(hardware->packet_size, UINT32_MAX);
    network->nodes = hardware->nodes;
    network->routers = hardware->routers * hardware->rails;
    network->links = (uint32_t)hardware->links.count * hardware->rails;
    network->sides = hardware->sides;
    network->side_count = hardware->side_count;
    network->router_nodes = hardware->router_nodes;
    network->group_nodes = hardware->group_nodes ? hardware->group_nodes : hardware->nodes;
    return true;
}

static bool load(struct settings *settings)
{
    if (access(settings->source, F_OK) != 0)
        return FAIL(settings->error,
                    "the network '%s' is neither a file nor a preset (ideal, fattree, dragonfly, "
                    "torus)",
                    settings->source);
    struct text text;
    if (!text_load(&text, settings->source, CONFIG_MAX_BYTES, settings->error))
        return false;
    struct config config = {0};
    bool fine = config_parse(&config, &text, settings->source, settings->error);
    if (fine)
        settings_take_config(settings, &config);
    config_free(&config);
    text_free(&text);
    return fine && !settings->failed;
}

struct network *network_open(const struct network_request *request, struct remarks *remarks,
                             struct error *error)
{
    struct network *network = NEW(struct network, 1);
    struct hardware *hardware = network->hardware = NEW(struct hardware, 1);
    *hardware = (struct hardware){.routing = "", .rails = 1, .channels = 1, .router_nodes = 1};
    network->source = arena_string(&hardware->arena, request->source);
    hardware->empty_is_chunk = request->empty_is_chunk;
    struct settings *settings = &hardware->settings;
    *settings = (struct settings){.source = network->source,
                                  .preset = network_is_preset(request->source),
                                  .other_keys = request->other_keys,
                                  .remarks = remarks,
                                  .error = error};
    if (settings->preset || load(settings)) {
        for (size_t i = 0; i < request->setting_count; i++)
            settings_change(settings, request->settings[i]);
        preset_apply(request->source, settings, MAX(request->ranks, 1));
        if (build(network, settings, request->model)) {
            settings_warn_unused(settings);
            return network;
        }
    }
    network_close(network);
    return NULL;
}

const char *network_other_value(const struct network *network, const char *key)
{
    const struct setting *setting = settings_peek(&network->hardware->settings, key);
    return setting ? setting->value : NULL;
}

bool network_uses_key(const struct network *network, const char *key)
{
    const struct setting *setting = settings_peek(&network->hardware->settings, key);
    return setting && setting->used;
}

void network_blame(const struct network *network, const char *key, struct error *error)
{
    error_prefix(error, "%s", key);
    settings_locate(&network->hardware->settings, key, error);
}

void network_close(struct network *network)
{
    if (!network)
        return;
    free(network->hardware->links.items);
    settings_free(&network->hardware->settings);
    arena_free(&network->hardware->arena);
    free(network->hardware);
    free(network);
}

bool network_is_preset(const char *source)
{
    return preset_apply(source, NULL, 0);
}

bool network_key_is_list(const char *key)
{
    static const char *const lists[] = {"dim_length", "generator_set_X", "generator_set_X_prime",
                                        "modelnet_order", "qos_bandwidth"};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (strcmp(lists[i], key) == 0)
            return true;
    return false;
}

uint32_t network_distance(const struct network *network, uint32_t from, uint32_t to)
{
    const struct hardware *hardware = network->hardware;
    if (from == to || !hardware->routers)
        return from != to;
    struct span span = hardware->topology->span(hardware, hardware_router_of(hardware, from),
                                                hardware_router_of(hardware, to));
    return span.local + span.global + (hardware->node_is_router ? 0 : 2);
}

const char *network_graph_path(const struct network *network)
{
    return network->hardware->graph_path;
}
