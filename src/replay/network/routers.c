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
    port->free =
        time_sum(start, time_of(class->per_byte * (double)wire_bytes(hardware, chunk->bytes)));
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

static void send_credit(struct fabric *fabric, const struct link *link, struct credit credit)
{
    credit.time = time_sum(fabric->now, fabric->hardware->classes[link->kind].credit);
    uint32_t owner = router_owner(fabric, credit.rail, link->from);
    if (owner == fabric->worker->index)
        ARRAY_PUSH(fabric->credits[link->kind - LINK_LOCAL].list, credit);
    else
        schedule(fabric, owner, credit.time, 0, AT_FAR_CREDIT)->credit = credit;
}

static void pass_on(struct fabric *fabric, struct occurrence *event, uint32_t link,
                    uint8_t channel)
{
    struct chunk *chunk = &event->chunk;
    struct credit credit = {0, event->key, chunk->link, chunk->rail, chunk->channel};
    const struct link *last = &fabric->hardware->links.items[chunk->link];
    chunk->link = link;
    chunk->channel = channel;
    chunk->hops++;
    port_send(fabric, event->key, chunk, fabric->now);
    if (last->kind == LINK_INJECTION)
        interface_credit(fabric, credit.rail, credit.link);
    else
        send_credit(fabric, last, credit);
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

void router_credit(struct fabric *fabric, const struct credit *credit)
{
    const struct hardware *hardware = fabric->hardware;
    size_t port = port_of(fabric, credit->rail, credit->link);
    size_t lane = port * hardware->channels + credit->channel;
    uint32_t used = --fabric->used[lane];
    if (--fabric->loads[port] == used)
        return;
    struct lane *lines = &fabric->lanes[lane];
    struct line *line = &lines->passing;
    if (!line->first &&
        used + 1 < hardware->classes[hardware->links.items[credit->link].kind].room)
        line = &lines->entering;
    if (!line->first)
        return;
    uint32_t position = line_take(fabric, line);
    fabric->loads[port]--;
    port_unblock(fabric, &fabric->ports[port]);
    pass_on(fabric, &held_at(fabric, position)->event, credit->link, credit->channel);
    release(fabric, position);
}

/* Whether the credit became an event. */
static ALWAYS_INLINE bool greet(struct fabric *fabric, const struct credit *credit)
{
    size_t port = port_of(fabric, credit->rail, credit->link);
    uint32_t *used = &fabric->used[port * fabric->hardware->channels + credit->channel];
    if (fabric->loads[port] != *used && fabric->ports[port].waiting) {
        schedule_here(fabric, credit->time, credit->key, AT_CREDIT)->credit = *credit;
        return true;
    }
    fabric->loads[port]--;
    --*used;
    fabric->usage.events++;
    return false;
}

void router_greet(struct fabric *fabric, const struct credit *credit)
{
    greet(fabric, credit);
}

static picoseconds first_time(const struct credit_line *line)
{
    return line->first < line->list.count ? line->list.items[line->first].time : NEVER;
}

picoseconds router_next_credit(const struct fabric *fabric)
{
    return MIN(first_time(&fabric->credits[0]), first_time(&fabric->credits[1]));
}

void router_greet_due(struct fabric *fabric, picoseconds limit)
{
    picoseconds next = queue_first_time(fabric->queue);
    picoseconds until = MIN(limit - 1, next);
    for (;;) {
        struct credit_line *line =
            &fabric->credits[first_time(&fabric->credits[1]) < first_time(&fabric->credits[0])];
        if (first_time(line) > until)
            return;
        if (greet(fabric, &line->list.items[line->first]))
            until = first_time(line);
        if (++line->first > line->list.count / 2) {
            line->list.count -= line->first;
            memmove(line->list.items, &line->list.items[line->first],
                    line->list.count * sizeof *line->list.items);
            line->first = 0;
        }
    }
}
