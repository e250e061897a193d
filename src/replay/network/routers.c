/* Routers store and forward chunks. A chunk takes room in the buffer of its next link and channel,
 * which frees its room on the last; without room it waits, and so holds up those behind it. */
#include "replay/network/motion.h"

static uint32_t router_owner(const struct fabric *fabric, uint32_t rail, uint32_t router)
{
    return fabric->router_owners ? fabric->router_owners[rail * fabric->hardware->routers + router]
                                 : fabric->worker->index;
}

picoseconds port_send(struct fabric *fabric, uint64_t key, const struct chunk *chunk,
                      picoseconds ready)
{
    const struct hardware *hardware = fabric->hardware;
    const struct link *link = &hardware->links.items[chunk->link];
    const struct link_class *class = &hardware->classes[link->kind];
    size_t index = port_of(fabric, chunk->rail, chunk->link);
    struct port *port = &fabric->ports[index];
    picoseconds start = MAX(ready, port->free);
    port->free = time_sum(start, wire_time(class, chunk->bytes));
    port->usage.bytes += chunk->bytes;
    port->usage.busy += port->free - start;
    fabric->loads[index]++;
    fabric->used[index * hardware->channels + chunk->channel]++;
    struct occurrence *next = link->kind == LINK_EJECTION
                                  ? schedule_here(fabric, port->free, key, AT_NODE)
                                  : schedule(fabric, router_owner(fabric, chunk->rail, link->to),
                                             time_sum(port->free, class->delay), key, AT_ROUTER);
    next->chunk = *chunk;
    if (link->kind == LINK_INJECTION)
        next->chunk.born = start;
    return start;
}

static void pass_on(struct fabric *fabric, struct occurrence *event, uint32_t link,
                    uint8_t channel)
{
    struct chunk *chunk = &event->chunk;
    const struct link *last = &fabric->hardware->links.items[chunk->link];
    uint32_t owner = last->kind == LINK_INJECTION ? fabric->worker->index
                                                  : router_owner(fabric, chunk->rail, last->from);
    picoseconds time = time_sum(fabric->now, fabric->hardware->classes[last->kind].credit);
    schedule(fabric, owner, time, event->key, AT_CREDIT)->chunk = *chunk;
    chunk->link = link;
    chunk->channel = channel;
    chunk->hops++;
    port_send(fabric, event->key, chunk, fabric->now);
}

void router_forward(struct fabric *fabric, struct occurrence *event)
{
    const struct hardware *hardware = fabric->hardware;
    struct chunk *chunk = &event->chunk;
    uint32_t router = hardware->links.items[chunk->link].to;
    size_t base = port_of(fabric, chunk->rail, 0);
    struct hop hop = {.link = hardware->ejection[chunk->to]};
    if (hop.link < hardware->first_link[router] || hop.link >= hardware->first_link[router + 1]) {
        struct gauges gauges = {&fabric->loads[base], &fabric->used[base * hardware->channels]};
        hop = hardware->topology->route(hardware, &gauges, router, chunk);
    }
    size_t port = base + hop.link;
    size_t lane = port * hardware->channels + hop.channel;
    /* Chunks wait only while there is no room for them, so one that finds room passes nobody. */
    uint32_t room = hardware->classes[hardware->links.items[hop.link].kind].room;
    if (fabric->used[lane] + hop.enters_ring < room) {
        pass_on(fabric, event, hop.link, hop.channel);
        return;
    }
    struct lane *lines = &fabric->lanes[lane];
    line_append(fabric, hop.enters_ring ? &lines->entering : &lines->passing, hold(fabric, event));
    fabric->loads[port]++;
    port_block(fabric, &fabric->ports[port]);
}

void router_credit(struct fabric *fabric, const struct chunk *chunk)
{
    const struct hardware *hardware = fabric->hardware;
    size_t port = port_of(fabric, chunk->rail, chunk->link);
    size_t lane = port * hardware->channels + chunk->channel;
    uint32_t used = --fabric->used[lane];
    if (chunk->link >= hardware->first_link[hardware->routers]) {
        fabric->loads[port]--;
        if (fabric->ports[port].waiting)
            port_unblock(fabric, &fabric->ports[port]);
        uint32_t node = chunk->link - hardware->first_link[hardware->routers];
        interface_serve(fabric, hardware_on_rail(hardware, node, chunk->rail));
        return;
    }
    if (--fabric->loads[port] == used)
        return;
    struct lane *lines = &fabric->lanes[lane];
    struct line *line = &lines->passing;
    if (!line->first && used + 1 < hardware->classes[hardware->links.items[chunk->link].kind].room)
        line = &lines->entering;
    if (!line->first)
        return;
    uint32_t position = line_take(fabric, line);
    fabric->loads[port]--;
    port_unblock(fabric, &fabric->ports[port]);
    pass_on(fabric, &held_at(fabric, position)->event, chunk->link, chunk->channel);
    POOL_RETURN(fabric->held, position);
}
