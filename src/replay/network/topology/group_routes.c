/* Routing in dragonflies. A chunk's `gate` is the global link that it is heading for, and `via` a
 * router of the group that it visits on the way. */
#include "replay/network/topology/groups.h"

enum stage {
    STAGE_UNDECIDED, /* in its first group, and minimal so far */
    STAGE_TO_GROUP,  /* bound for the group of `via` */
    STAGE_TO_ROUTER, /* bound for `via` itself */
    STAGE_TO_GOAL
};

struct view {
    const struct hardware *hardware;
    const struct groups *groups;
    const struct gauges *gauges;
    uint32_t router;
    const struct chunk *chunk;
};

/* A way out of the present group. */
struct way {
    uint32_t via;
    uint32_t gate;
    uint64_t score; /* lower is better */
};

/* Between two routers of one group. */
static uint32_t distance(const struct groups *groups, uint32_t from, uint32_t to)
{
    return groups->distances[from % groups->size * groups->size + to % groups->size];
}

/* The local links on the way over a gate. With NONE for `to`, only those before it. */
static uint32_t length_over(const struct hardware *hardware, uint32_t gate, uint32_t from,
                            uint32_t to)
{
    const struct link *link = &hardware->links.items[gate];
    return distance(hardware->shape, from, link->from) +
           (to == NONE ? 0 : distance(hardware->shape, link->to, to));
}

/* One of the gates to a group that make the way shortest, chosen by `dice`. */
static uint32_t nearest_gate(const struct hardware *hardware, uint32_t from, uint32_t group,
                             uint32_t to, uint32_t dice)
{
    const struct groups *groups = hardware->shape;
    const uint32_t *first = &groups->first_gate[from / groups->size * groups->count + group];
    uint32_t best = groups->gates[first[0]];
    uint64_t least = UINT64_MAX;
    for (uint32_t i = first[0]; first[1] - first[0] > 1 && i < first[1]; i++) {
        uint64_t rank = (uint64_t)length_over(hardware, groups->gates[i], from, to) << 32 |
                        hash_mix((uint64_t)dice << 32 | i) >> 32;
        best = rank < least ? groups->gates[i] : best;
        least = MIN(least, rank);
    }
    return best;
}

/* A link that leads closer to a router of this group: a random one, of the least loaded if the
 * routing adapts. */
static uint32_t step_towards(const struct view *view, uint32_t to)
{
    const struct hardware *hardware = view->hardware;
    uint32_t apart = distance(view->groups, view->router, to);
    uint32_t best = NONE;
    uint64_t least = UINT64_MAX;
    for (uint32_t i = hardware->first_link[view->router];
         i < hardware->first_link[view->router + 1]; i++) {
        const struct link *link = &hardware->links.items[i];
        if (link->kind != LINK_LOCAL ||
            (apart == 1 ? link->to != to : distance(view->groups, link->to, to) >= apart))
            continue;
        uint64_t load = view->groups->routing >= ROUTE_ADAPTIVE ? view->gauges->loads[i] : 0;
        uint64_t rank = load << 32 | chunk_draw(view->chunk, i, UINT32_MAX);
        best = rank < least ? i : best;
        least = MIN(least, rank);
    }
    return best;
}

static uint32_t step_to_gate(const struct view *view, uint32_t gate)
{
    uint32_t keeper = view->hardware->links.items[gate].from;
    return keeper == view->router ? gate : step_towards(view, keeper);
}

/* A random leaf of a group that is neither the present one nor the goal's. */
static uint32_t random_via(const struct view *view, uint32_t goal, uint32_t salt)
{
    const struct groups *groups = view->groups;
    uint32_t low = MIN(view->router, goal) / groups->size;
    uint32_t high = MAX(view->router, goal) / groups->size;
    uint32_t draw = chunk_draw(view->chunk, salt, (groups->count - 2) * groups->leaves);
    uint32_t group = draw / groups->leaves;
    group += group >= low;
    group += group >= high;
    return group * groups->size + draw % groups->leaves;
}

/* The best of a few random ways that are minimal, or of a few detours. */
static struct way best_way(const struct view *view, uint32_t goal, bool detour)
{
    const struct groups *groups = view->groups;
    struct way best = {NONE, NONE, UINT64_MAX};
    for (uint32_t pick = 0; pick < groups->picks; pick++) {
        uint32_t salt = view->chunk->hops * groups->picks + pick;
        uint32_t via = detour ? random_via(view, goal, salt) : goal;
        uint32_t gate = nearest_gate(view->hardware, view->router, via / groups->size,
                                     detour ? NONE : goal, view->chunk->dice + pick);
        uint64_t score = view->gauges->loads[step_to_gate(view, gate)];
        if (groups->weigh_by_length) {
            uint32_t landing = view->hardware->links.items[gate].to;
            struct span rest = groups_span(view->hardware, landing, goal);
            score *= length_over(view->hardware, gate, view->router, NONE) + 1 + rest.local +
                     rest.global;
        }
        if (score < best.score)
            best = (struct way){via, gate, score};
    }
    return best;
}

static void decide(const struct view *view, struct chunk *chunk, uint32_t goal)
{
    const struct groups *groups = view->groups;
    if (groups->routing == ROUTE_MINIMAL || groups->count < 3) {
        chunk->stage = STAGE_TO_GOAL;
    } else if (groups->routing < ROUTE_ADAPTIVE) {
        chunk->via = random_via(view, goal, 0);
        chunk->stage = groups->routing == ROUTE_VIA_LEAF ? STAGE_TO_ROUTER : STAGE_TO_GROUP;
    } else {
        struct way way = best_way(view, goal, false);
        chunk->stage = groups->routing == ROUTE_ADAPTIVE ? STAGE_TO_GOAL : STAGE_UNDECIDED;
        chunk->gate = way.gate;
        if (view->gauges->loads[step_to_gate(view, way.gate)] <= groups->threshold)
            return;
        struct way detour = best_way(view, goal, true);
        if (detour.score * groups->bias < way.score) {
            chunk->stage = STAGE_TO_GROUP;
            chunk->via = detour.via;
            chunk->gate = detour.gate;
        }
    }
}

/* In the group on the way: whether to go down to a leaf, from where other gates are as near. */
static bool prefers_leaf(const struct view *view, uint32_t goal)
{
    const struct groups *groups = view->groups;
    if (groups->routing != ROUTE_FULLY_PROGRESSIVE || view->router == view->chunk->via)
        return false;
    uint64_t down = view->gauges->loads[step_towards(view, view->chunk->via)];
    return best_way(view, goal, false).score > MAX(groups->threshold, down * groups->bias);
}

/* For a goal in the chunk's first group: a random router to go by, or NONE. */
static uint32_t local_detour(const struct view *view, uint32_t goal)
{
    const struct groups *groups = view->groups;
    const uint32_t *loads = view->gauges->loads;
    uint32_t own = view->router % groups->size;
    uint32_t via = view->router - own +
                   (own + 1 + chunk_draw(view->chunk, 0, groups->size - 1)) % groups->size;
    uint32_t direct = loads[step_towards(view, goal)];
    return direct > groups->threshold &&
                   (uint64_t)loads[step_towards(view, via)] * groups->bias < direct
               ? via
               : NONE;
}

static uint32_t step_in_last_group(const struct view *view, struct chunk *chunk, uint32_t goal)
{
    if (!chunk->hops && view->groups->local_detours && view->groups->routing >= ROUTE_ADAPTIVE) {
        chunk->via = local_detour(view, goal);
        chunk->stage = chunk->via == NONE ? STAGE_TO_GOAL : STAGE_TO_ROUTER;
    }
    if (chunk->via == view->router)
        chunk->stage = STAGE_TO_GOAL;
    return step_towards(view, chunk->stage == STAGE_TO_ROUTER ? chunk->via : goal);
}

static uint32_t next_link(const struct view *view, struct chunk *chunk)
{
    const struct groups *groups = view->groups;
    uint32_t group = view->router / groups->size;
    uint32_t goal = hardware_router_of(view->hardware, chunk->to);
    if (goal / groups->size == group)
        return step_in_last_group(view, chunk, goal);
    if (chunk->stage == STAGE_UNDECIDED)
        decide(view, chunk, goal);
    if (chunk->stage == STAGE_TO_GROUP && chunk->via / groups->size == group)
        chunk->stage = prefers_leaf(view, goal) ? STAGE_TO_ROUTER : STAGE_TO_GOAL;
    if (chunk->stage == STAGE_TO_ROUTER && chunk->via == view->router)
        chunk->stage = STAGE_TO_GOAL;
    bool detour = chunk->stage == STAGE_TO_GROUP || chunk->stage == STAGE_TO_ROUTER;
    uint32_t aim = detour ? chunk->via : goal;
    if (aim / groups->size == group)
        return step_towards(view, aim);
    if (chunk->gate == NONE)
        chunk->gate = nearest_gate(view->hardware, view->router, aim / groups->size,
                                   detour ? NONE : goal, chunk->dice);
    return step_to_gate(view, chunk->gate);
}

struct hop groups_route(const struct hardware *hardware, const struct gauges *gauges,
                        uint32_t router, struct chunk *chunk)
{
    struct view view = {hardware, hardware->shape, gauges, router, chunk};
    uint32_t link = next_link(&view, chunk);
    enum link_kind last = hardware->links.items[chunk->link].kind;
    enum link_kind next = hardware->links.items[link].kind;
    if (next == LINK_GLOBAL)
        chunk->gate = NONE;
    return (struct hop){link, (uint8_t)(chunk->channel + (next <= last)), false};
}

struct span groups_span(const struct hardware *hardware, uint32_t from, uint32_t to)
{
    const struct groups *groups = hardware->shape;
    if (from / groups->size == to / groups->size)
        return (struct span){distance(groups, from, to), 0};
    uint32_t gate = nearest_gate(hardware, from, to / groups->size, to, 0);
    return (struct span){length_over(hardware, gate, from, to), 1};
}
