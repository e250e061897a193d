#include "replay/network/hardware.h"

#include "base/units.h"

enum {
    MAX_ROOM = 1 << 18 /* each chunk in a buffer takes memory */
};

bool hardware_set_size(struct hardware *hardware, struct settings *settings, const char *key,
                       double routers, double nodes, double links)
{
    if (settings->failed)
        return false;
    links = (links + 2 * nodes) * hardware->rails;
    if (nodes > NETWORK_MAX_SLOTS || routers > NETWORK_MAX_SLOTS || links > MAX_LINKS)
        return settings_refuse(
            settings, key,
            "the network would have %.15g nodes, %.15g routers and %.15g links; "
            "the limits are %d, %d and %d",
            nodes, routers, links, NETWORK_MAX_SLOTS, NETWORK_MAX_SLOTS, MAX_LINKS);
    if (links * hardware->channels > MAX_BUFFERS)
        return settings_refuse(settings, key,
                               "%.0f links with %u virtual channels would have %.0f buffers; the "
                               "limit is %d",
                               links, hardware->channels, links * hardware->channels, MAX_BUFFERS);
    hardware->most_links = (uint32_t)links;
    hardware->routers = (uint32_t)routers;
    hardware->nodes = (uint32_t)nodes;
    return true;
}

void hardware_connect(struct hardware *hardware, uint32_t from, uint32_t to, enum link_kind kind)
{
    ARRAY_PUSH(hardware->links, (struct link){from, to, kind});
}

void hardware_attach(struct hardware *hardware, uint32_t router, uint32_t first)
{
    hardware->home[router] = first;
    for (uint32_t node = first; node < first + hardware->router_nodes; node++) {
        hardware->ejection[node] = (uint32_t)hardware->links.count;
        hardware_connect(hardware, router, node, LINK_EJECTION);
    }
}

bool hardware_wire(struct hardware *hardware, struct settings *settings)
{
    const struct topology *topology = hardware->topology;
    hardware->first_link = ARENA_NEW(&hardware->arena, uint32_t, hardware->routers + 1);
    hardware->ejection = ARENA_NEW(&hardware->arena, uint32_t, hardware->nodes);
    hardware->home = ARENA_NEW(&hardware->arena, uint32_t, hardware->routers);
    for (uint32_t router = 0; router < hardware->routers; router++) {
        hardware->home[router] = NONE;
        topology->wire(hardware, router);
        hardware->first_link[router + 1] = (uint32_t)hardware->links.count;
    }
    for (uint32_t node = 0; node < hardware->nodes; node++) {
        struct link link = {node, hardware_router_of(hardware, node), LINK_INJECTION};
        ARRAY_PUSH(hardware->links, link);
    }
    return !topology->finish || topology->finish(hardware, settings);
}

static picoseconds read_credit(struct settings *settings, enum link_kind kind, double per_byte)
{
    static const char *const keys[] = {[LINK_INJECTION] = "cn_credit_delay",
                                       [LINK_LOCAL] = "local_credit_delay",
                                       [LINK_GLOBAL] = "global_credit_delay"};
    uint64_t size = settings_size(settings, "credit_size", MIN_WIRE_BYTES, 1, MIB);
    double on_wire = per_byte * (double)size / PS_PER_NS;
    if (settings_count(settings, "auto_credit_delay", 0, 0, 1))
        return time_of(on_wire * PS_PER_NS);
    return settings_delay(
        settings, settings_find(settings, keys[kind]) ? keys[kind] : "credit_delay", on_wire);
}

void hardware_read_class(struct hardware *hardware, struct settings *settings, enum link_kind kind,
                         const struct class_keys *keys, picoseconds router_delay)
{
    struct link_class *class = &hardware->classes[kind];
    uint64_t chunk = hardware->chunk_size;
    uint64_t buffer =
        settings_size(settings, keys->buffer_key, MAX(keys->buffer, 2 * chunk), 1, INT64_MAX);
    if (buffer < chunk)
        settings_refuse(settings, keys->buffer_key,
                        "%s is %s, too small for one chunk of %s; raise it or lower chunk_size",
                        keys->buffer_key, units_size(buffer).text, units_size(chunk).text);
    if (buffer / chunk > MAX_ROOM && !settings->failed)
        remarks_add(settings->remarks, false, "%s: %s is taken as %s, the limit of %s chunks",
                    settings->source, keys->buffer_key, units_size(MAX_ROOM * chunk).text,
                    units_count(MAX_ROOM).text);
    class->name = keys->name;
    class->per_byte =
        settings_bandwidth(settings, keys->bandwidth_key, keys->bandwidth, keys->unit);
    class->room = (uint32_t)MIN(buffer / chunk, MAX_ROOM);
    class->delay = router_delay;
    class->credit = read_credit(settings, kind, class->per_byte);
    if (kind == LINK_INJECTION) {
        hardware->classes[LINK_EJECTION] =
            (struct link_class){"ejection", class->per_byte, 0, 0, class->room};
    } else {
        /* A credit passes through part of the router too. This is what lets workers run apart. */
        class->credit = MAX(class->credit, MAX(router_delay / 2, 1));
    }
}

void hardware_read_group_classes(struct hardware *hardware, struct settings *settings,
                                 double router_delay)
{
    static const struct class_keys keys[] = {
        [LINK_INJECTION] = {"injection", "cn_bandwidth", 5.25, GIB_PER_S, "cn_vc_size", 1024},
        [LINK_LOCAL] = {"local", "local_bandwidth", 5.25, GIB_PER_S, "local_vc_size", 1024},
        [LINK_GLOBAL] = {"global", "global_bandwidth", 4.7, GIB_PER_S, "global_vc_size", 2048}};
    picoseconds delay = settings_delay(settings, "router_delay", router_delay);
    for (enum link_kind kind = 0; kind < COUNT_OF(keys); kind++)
        if (keys[kind].name)
            hardware_read_class(hardware, settings, kind, &keys[kind], delay);
}

unsigned hardware_read_routing(struct hardware *hardware, struct settings *settings,
                               const char *const *choices)
{
    unsigned choice = settings_choice(settings, "routing", choices);
    hardware->routing = choices[choice];
    return choice;
}
