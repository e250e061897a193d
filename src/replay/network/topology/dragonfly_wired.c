/* The dragonflies whose links are listed in two binary files: custom (a group is a grid), dally (a
 * complete graph) and plus (leaves and spines). */
#include <string.h>

#include "base/file.h"
#include "replay/network/topology/groups.h"

enum {
    /* Enough for a link between each two routers of a group, and each two groups. */
    MAX_LOCAL_BYTES = 16 << 20,
    MAX_GLOBAL_BYTES = 128 << 20,
    ROUTER_DELAY_NS = 100,
    MAX_PICKS = 64
};

/* A file of 32-bit integers, `fields` for each directed link, the first two being its ends. */
struct wiring {
    const char *key;
    size_t fields;
    bool global;
};

static bool parse_wires(struct hardware *hardware, const struct wiring *wiring,
                        const struct buffer *bytes, struct error *error)
{
    struct groups *groups = hardware->shape;
    struct wires *wires = wiring->global ? &groups->global : &groups->local;
    size_t record = wiring->fields * sizeof(uint32_t);
    uint32_t routers = groups->size * (wiring->global ? groups->count : 1);
    if (bytes->size % record)
        return FAIL(error, "its %zu bytes are not whole records of %zu", bytes->size, record);
    wires->items = ARENA_NEW(&hardware->arena, struct wire, bytes->size / record);
    for (size_t at = 0; at < bytes->size; at += record) {
        struct wire wire;
        memcpy(&wire, bytes->data + at, sizeof wire);
        if (wire.from >= routers || wire.to >= routers)
            return FAIL(error, "the link at byte %zu joins routers %d and %d, but %s has %u", at,
                        (int32_t)wire.from, (int32_t)wire.to,
                        wiring->global ? "the network" : "a group", routers);
        if (wiring->global && wire.from / groups->size == wire.to / groups->size)
            return FAIL(error, "the link at byte %zu stays in group %u; check the size of a group",
                        at, wire.from / groups->size);
        wires->items[wires->count++] = wire;
    }
    return true;
}

static bool read_wires(struct hardware *hardware, struct settings *settings,
                       const struct wiring *wiring)
{
    char path[PATH_MAX];
    if (!settings_path(settings, wiring->key, path))
        return false;
    struct buffer bytes = {0};
    struct error *error = settings->error;
    bool fine = file_load_or_explain(path, wiring->global ? MAX_GLOBAL_BYTES : MAX_LOCAL_BYTES,
                                     &bytes, error) &&
                (parse_wires(hardware, wiring, &bytes, error) || FAIL_BECAUSE(error, "%s", path));
    buffer_free(&bytes);
    return fine || settings_blame(settings, wiring->key);
}

/* The files decide the global links; the key only says how many a router should have at most. */
static bool check_global_links(const struct wires *wires, struct settings *settings,
                               const char *key)
{
    uint32_t claimed = settings_count(settings, key, MAX_LINKS, 0, MAX_LINKS);
    uint32_t most = 0;
    uint32_t count = 0;
    for (size_t i = 0; i < wires->count; i++) {
        count = i && wires->items[i].from == wires->items[i - 1].from ? count + 1 : 1;
        most = MAX(most, count);
    }
    return most <= claimed ||
           settings_refuse(settings, key,
                           "%s is %u, but inter-group-connections gives a router %u", key, claimed,
                           most);
}

/* Each of these gives the time of a full chunk in place of a bandwidth. */
static void read_chunk_times(struct hardware *hardware, struct settings *settings)
{
    static const char *const keys[LINK_CLASSES] = {"cn_delay", "cn_delay", "local_delay",
                                                   "global_delay"};
    for (size_t kind = 0; kind < LINK_CLASSES; kind++)
        if (settings_find(settings, keys[kind]))
            hardware->classes[kind].per_byte =
                (double)settings_delay(settings, keys[kind], 0) / hardware->chunk_size;
}

static void read_threshold(struct hardware *hardware, struct settings *settings,
                           uint64_t otherwise)
{
    struct groups *groups = hardware->shape;
    uint64_t bytes = settings_size(settings, "adaptive_threshold", otherwise, 0, UINT32_MAX);
    groups->threshold = (uint32_t)(bytes / hardware->chunk_size);
}

/* alpha is a port's backlog, beta that times the links to go, and delta doubles a detour's. */
static void read_scoring(struct hardware *hardware, struct settings *settings, const char *usual)
{
    static const char *const metrics[] = {"alpha", "beta", "delta", NULL};
    struct groups *groups = hardware->shape;
    settings_offer(settings, "route_scoring_metric", "%s", usual);
    const char *metric = metrics[settings_choice(settings, "route_scoring_metric", metrics)];
    groups->weigh_by_length = strcmp(metric, "beta") == 0;
    groups->bias = strcmp(metric, "delta") == 0 ? 2 : 1;
    groups->picks = settings_count(settings, "global_k_picks", 2, 1, MAX_PICKS);
    read_threshold(hardware, settings, 0);
}

static bool read_wiring(struct hardware *hardware, struct settings *settings, size_t local_fields,
                        const char *global_key)
{
    struct groups *groups = hardware->shape;
    const struct wiring inside = {"intra-group-connections", local_fields, false};
    const struct wiring between = {"inter-group-connections", 2, true};
    groups->count = settings_count(settings, "num_groups", REQUIRED, 1, MAX_GROUPS);
    read_chunk_times(hardware, settings);
    return read_wires(hardware, settings, &inside) && read_wires(hardware, settings, &between) &&
           groups_measure(hardware, settings) &&
           check_global_links(&groups->global, settings, global_key);
}

/* Custom and dally have nodes on every router. */
static bool read_direct(struct hardware *hardware, struct settings *settings, uint32_t size,
                        struct block *block)
{
    struct groups *groups = hardware->shape;
    groups->size = groups->leaves = size;
    groups_read_routing(hardware, settings);
    hardware->router_nodes = block->nodes =
        settings_count(settings, "num_cns_per_router", MAX(size / 2, 1), 1, NETWORK_MAX_SLOTS);
    bool fine = read_wiring(hardware, settings, 3, "num_global_channels");
    block->repetitions = hardware->routers;
    return fine;
}

static bool read_custom(struct hardware *hardware, struct settings *settings, struct block *block)
{
    struct groups *groups = groups_new(hardware);
    hardware_read_group_classes(hardware, settings, ROUTER_DELAY_NS);
    uint64_t buffer = (uint64_t)hardware->classes[LINK_LOCAL].room * hardware->chunk_size;
    read_threshold(hardware, settings, buffer / 8);
    groups->bias = 1 + settings_count(settings, "minimal-bias", 0, 0, 1);
    groups->picks = 2;
    groups->local_detours = true;
    uint32_t columns = settings_count(settings, "num_router_cols", 16, 1, MAX_GROUP_SIZE);
    uint32_t rows = settings_count(settings, "num_router_rows", 6, 1, MAX_GROUP_SIZE);
    if (rows * columns > MAX_GROUP_SIZE)
        return settings_refuse(settings, "num_router_cols", "a group may have at most %d routers",
                               MAX_GROUP_SIZE);
    return read_direct(hardware, settings, rows * columns, block);
}

static bool read_dally(struct hardware *hardware, struct settings *settings, struct block *block)
{
    groups_new(hardware);
    hardware_read_group_classes(hardware, settings, ROUTER_DELAY_NS);
    read_scoring(hardware, settings, "delta");
    return read_direct(hardware, settings,
                       settings_count(settings, "num_routers", REQUIRED, 1, MAX_GROUP_SIZE),
                       block);
}

static bool read_plus(struct hardware *hardware, struct settings *settings, struct block *block)
{
    static const char *const names[] = {"minimal",  "non-minimal-spine", "non-minimal-leaf",
                                        "adaptive", "prog-adaptive",     "fully-prog-adaptive",
                                        NULL};
    struct groups *groups = groups_new(hardware);
    hardware_read_group_classes(hardware, settings, ROUTER_DELAY_NS);
    read_scoring(hardware, settings, "alpha");
    groups->routing = hardware_read_routing(hardware, settings, names);
    groups->leaves = settings_count(settings, "num_router_leaf", REQUIRED, 1, MAX_GROUP_SIZE / 2);
    groups->size = groups->leaves +
                   settings_count(settings, "num_router_spine", REQUIRED, 1, MAX_GROUP_SIZE / 2);
    hardware->router_nodes =
        settings_count(settings, "num_cns_per_router", 4, 1, NETWORK_MAX_SLOTS);
    bool fine = read_wiring(hardware, settings, 2, "num_global_connections");
    *block = (struct block){groups->count, hardware->group_nodes, groups->size, 1};
    return fine;
}

const struct topology topology_dragonfly_custom = {
    .name = "dragonfly_custom",
    .router_key = "modelnet_dragonfly_custom_router",
    .shape_keys = " num_groups num_router_rows num_router_cols num_cns_per_router ",
    .chunk_size = 512,
    .read = read_custom,
    .wire = groups_wire,
    .finish = groups_index_gates,
    .route = groups_route,
    .span = groups_span};

const struct topology topology_dragonfly_dally = {
    .name = "dragonfly_dally",
    .router_key = "modelnet_dragonfly_dally_router",
    .shape_keys = " num_groups num_routers num_cns_per_router ",
    .chunk_size = 512,
    .read = read_dally,
    .wire = groups_wire,
    .finish = groups_index_gates,
    .route = groups_route,
    .span = groups_span};

const struct topology topology_dragonfly_plus = {
    .name = "dragonfly_plus",
    .router_key = "modelnet_dragonfly_plus_router",
    .shape_keys = " num_groups num_router_leaf num_router_spine num_cns_per_router ",
    .chunk_size = 512,
    .read = read_plus,
    .wire = groups_wire,
    .finish = groups_index_gates,
    .route = groups_route,
    .span = groups_span};
