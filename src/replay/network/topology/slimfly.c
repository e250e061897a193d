/* A slim fly: 2 q^2 routers (s, i, j), each at most two links from any other. A chunk takes a new
 * virtual channel with each link, so routes cannot deadlock. */
#include <stdlib.h>

#include "replay/network/hardware.h"

enum {
    MAX_Q = 67
};

enum routing {
    MINIMAL,
    NONMINIMAL,
    ADAPTIVE
};

struct slimfly {
    uint32_t q;
    bool generators[2][MAX_Q]; /* by s and by the difference in j */
    enum routing routing;
};

static bool linked(const struct slimfly *fly, uint32_t one, uint32_t other)
{
    uint32_t q = fly->q;
    uint32_t low = MIN(one, other);
    uint32_t high = MAX(one, other);
    if (low / q == high / q)
        return fly->generators[low >= q * q][high - low];
    return low < q * q && high >= q * q && low % q == ((high / q - q) * (low / q) + high % q) % q;
}

static void read_generators(struct slimfly *fly, struct settings *settings, int s)
{
    const char *key = s ? "generator_set_X_prime" : "generator_set_X";
    uint32_t members[MAX_Q];
    uint32_t count = settings_counts(settings, key, members, fly->q - 1, fly->q - 1);
    for (uint32_t i = 0; i < count; i++)
        fly->generators[s][members[i]] = true;
    uint32_t channels = settings_count(settings, "local_channels", count, 1, MAX_Q);
    if (channels != count)
        settings_refuse(settings, "local_channels", "local_channels is %u, but %s has %u members",
                        channels, key, count);
}

static void read_rails(struct hardware *hardware, struct settings *settings)
{
    static const char *const choices[] = {[RAIL_DEDICATED] = "dedicated",
                                          [RAIL_EMPTIEST] = "congestion",
                                          [RAIL_SHORTEST] = "path",
                                          [RAIL_RANDOM] = "rand",
                                          NULL};
    hardware->mirrored = settings_count(settings, "sf_type", 0, 0, MAX_RAILS) != 0;
    hardware->rails = settings_count(settings, "num_rails", 1, 1, MAX_RAILS);
    if (hardware->rails == 1)
        return;
    if (!hardware->mirrored)
        settings_refuse(settings, "num_rails", "a slim fly with several rails needs sf_type 1");
    hardware->rail_choice = settings_choice(settings, "rail_select", choices);
}

static void wire(struct hardware *hardware, uint32_t router)
{
    const struct slimfly *fly = hardware->shape;
    uint32_t q = fly->q;
    uint32_t i = router / q % q;
    uint32_t j = router % q;
    hardware_attach(hardware, router, router * hardware->router_nodes);
    for (uint32_t other = router - j; other < router - j + q; other++)
        if (linked(fly, router, other))
            hardware_connect(hardware, router, other, LINK_LOCAL);
    for (uint32_t k = 0; k < q; k++) {
        uint32_t other =
            router < q * q ? q * q + k * q + (j + q * q - k * i) % q : k * q + (i * k + j) % q;
        hardware_connect(hardware, router, other, LINK_GLOBAL);
    }
}

static uint32_t first_port(const struct hardware *hardware, uint32_t router)
{
    return hardware->first_link[router] + hardware->router_nodes;
}

static bool check_diameter(struct hardware *hardware, struct settings *settings)
{
    const struct link *links = hardware->links.items;
    uint32_t *reached_by = NEW(uint32_t, hardware->routers);
    for (uint32_t from = 0; from < hardware->routers && !settings->failed; from++) {
        for (uint32_t i = first_port(hardware, from); i < hardware->first_link[from + 1]; i++) {
            uint32_t next = links[i].to;
            reached_by[next] = from + 1;
            for (uint32_t j = first_port(hardware, next); j < hardware->first_link[next + 1]; j++)
                reached_by[links[j].to] = from + 1;
        }
        for (uint32_t to = 0; to < hardware->routers; to++)
            if (reached_by[to] != from + 1)
                settings_refuse(settings, "generator_set_X",
                                "these generator sets make no slim fly: routers %u and %u are "
                                "more than two links apart (num_routers must be a prime)",
                                from, to);
    }
    free(reached_by);
    return !settings->failed;
}

static bool read_keys(struct hardware *hardware, struct settings *settings, struct block *block)
{
    static const char *const routings[] = {"minimal", "nonminimal", "adaptive", "non-minimal",
                                           NULL};
    static const enum routing meanings[] = {MINIMAL, NONMINIMAL, ADAPTIVE, NONMINIMAL};
    struct slimfly *fly = hardware->shape = ARENA_NEW(&hardware->arena, struct slimfly, 1);
    uint32_t q = fly->q = settings_count(settings, "num_routers", REQUIRED, 2, MAX_Q);
    read_generators(fly, settings, 0);
    read_generators(fly, settings, 1);
    if (settings_count(settings, "global_channels", q, 1, MAX_Q) != q)
        settings_refuse(settings, "global_channels", "global_channels must be %u, as num_routers",
                        q);
    read_rails(hardware, settings);
    hardware_read_group_classes(hardware, settings, 0);
    fly->routing = meanings[hardware_read_routing(hardware, settings, routings)];
    hardware->channels = fly->routing == MINIMAL ? 2 : 4;
    if (settings_count(settings, "num_vcs", 4, 1, MAX_CHANNELS) < hardware->channels)
        settings_refuse(settings, "num_vcs",
                        "%s routing needs num_vcs of %u to be free of deadlock", hardware->routing,
                        hardware->channels);
    hardware->router_nodes =
        settings_count(settings, "num_terminals",
                       settings_count(settings, "modelnet_slimfly", 1, 1, NETWORK_MAX_SLOTS), 1,
                       NETWORK_MAX_SLOTS);
    double routers = 2 * q * q;
    if (!hardware_set_size(hardware, settings, "num_terminals", routers,
                           routers * hardware->router_nodes, routers * 2 * q))
        return false;
    hardware->group_nodes = q * hardware->router_nodes;
    *block = (struct block){hardware->routers, hardware->router_nodes, hardware->rails, 1};
    return true;
}

/* The first link of a shortest way. Among several, `dice` chooses. */
static uint32_t towards(const struct hardware *hardware, uint32_t router, uint32_t goal,
                        uint32_t dice)
{
    bool direct = linked(hardware->shape, router, goal);
    uint32_t ways[2 * MAX_Q];
    uint32_t count = 0;
    for (uint32_t i = first_port(hardware, router); i < hardware->first_link[router + 1]; i++) {
        uint32_t next = hardware->links.items[i].to;
        if (direct ? next == goal : linked(hardware->shape, next, goal))
            ways[count++] = i;
    }
    return count ? ways[dice % count] : NONE;
}

static uint32_t links_between(const struct slimfly *fly, uint32_t one, uint32_t other)
{
    return one == other ? 0 : linked(fly, one, other) ? 1 : 2;
}

/* A random router to go by, or NONE if the backlog times the length favours the shortest way. */
static uint32_t choose_detour(const struct hardware *hardware, const struct gauges *gauges,
                              uint32_t router, uint32_t goal, const struct chunk *chunk)
{
    const struct slimfly *fly = hardware->shape;
    uint32_t via = (router + 1 + chunk_draw(chunk, 0, hardware->routers - 1)) % hardware->routers;
    if (fly->routing == NONMINIMAL)
        return via;
    uint64_t direct = gauges->loads[towards(hardware, router, goal, chunk->dice)];
    uint64_t detour = gauges->loads[towards(hardware, router, via, chunk->dice)];
    direct *= links_between(fly, router, goal);
    detour *= links_between(fly, router, via) + links_between(fly, via, goal);
    return detour < direct ? via : NONE;
}

static struct hop route(const struct hardware *hardware, const struct gauges *gauges,
                        uint32_t router, struct chunk *chunk)
{
    const struct slimfly *fly = hardware->shape;
    uint32_t goal = chunk->to / hardware->router_nodes;
    if (!chunk->hops && fly->routing != MINIMAL)
        chunk->via = choose_detour(hardware, gauges, router, goal, chunk);
    if (chunk->via == router)
        chunk->via = NONE;
    return (struct hop){
        towards(hardware, router, chunk->via == NONE ? goal : chunk->via, chunk->dice),
        (uint8_t)chunk->hops, false};
}

static struct span span(const struct hardware *hardware, uint32_t from, uint32_t to)
{
    const struct slimfly *fly = hardware->shape;
    uint32_t links = links_between(fly, from, to);
    uint32_t half = hardware->routers / 2;
    uint32_t global = from / fly->q == to / fly->q ? 0 : (from < half) == (to < half) ? 2 : 1;
    return (struct span){links - global, global};
}

const struct topology topology_slimfly = {.name = "slimfly",
                                          .router_key = "modelnet_slimfly_router",
                                          .shape_keys = " num_routers num_terminals num_rails ",
                                          .chunk_size = 512,
                                          .read = read_keys,
                                          .wire = wire,
                                          .finish = check_diameter,
                                          .route = route,
                                          .span = span};
