/* Searches for fewer hop-bytes: stencil boxes and bisection give starts, and annealing by swaps
 * improves on the best of those and the given placement. The effort is counted in edges looked at,
 * never in time, so the result is the same on every machine. */
#include <stdlib.h>
#include <string.h>

#include "replay/placement/search.h"

enum {
    MAX_TABLED_ROUTERS = 4096,
    EFFORT_AN_EDGE = 4000,
    MAX_EFFORT = 10000000,
    COOLING_STEPS = 32,
    MAX_STRIDES = 8,
    BISECTIONS = 3,
    MAX_EDGES_BISECTED_AGAIN = 100000
};

struct annealer {
    struct search *search;
    uint32_t *seats;      /* by rank */
    uint32_t *sitters;    /* by seat: a rank or NONE */
    uint32_t *first_seat; /* by node, with one more */
    size_t effort;
};

uint32_t search_distance(struct search *search, uint32_t node, uint32_t other)
{
    const struct network *network = search->network;
    if (node == other || !search->distances)
        return network_distance(network, node, other);
    uint32_t size = network->router_nodes;
    uint8_t *known = &search->distances[node / size * MAX_TABLED_ROUTERS + other / size];
    if (*known)
        return *known;
    uint32_t distance = network_distance(network, node, other);
    *known = distance <= UINT8_MAX ? (uint8_t)distance : 0;
    return distance;
}

static uint64_t bytes_between(const struct traffic *traffic, uint32_t from, uint32_t to)
{
    uint32_t position = map_get(&traffic->by_pair, (uint64_t)from << 32 | to);
    return position == NONE ? 0 : traffic->flows.items[position].bytes;
}

/* Whether this flow stands for its pair of ranks. */
static bool leads(const struct traffic *traffic, const struct flow *flow)
{
    return flow->from < flow->to || !bytes_between(traffic, flow->to, flow->from);
}

static void build_graph(struct search *search, const struct traffic *traffic)
{
    const struct flow *end = traffic->flows.items + traffic->flows.count;
    size_t *first = search->first_edge = NEW(size_t, search->ranks + 1);
    double total = 0;
    for (const struct flow *flow = traffic->flows.items; flow < end; flow++) {
        total += (double)flow->bytes;
        first[flow->from] += leads(traffic, flow);
        first[flow->to] += leads(traffic, flow);
    }
    for (uint32_t rank = 0; rank < search->ranks; rank++)
        first[rank + 1] += first[rank];
    double mean = 2 * total / (double)first[search->ranks];
    search->edges = NEW(struct edge, first[search->ranks]);
    for (const struct flow *flow = traffic->flows.items; flow < end; flow++) {
        if (!leads(traffic, flow))
            continue;
        double bytes = (double)flow->bytes + (double)bytes_between(traffic, flow->to, flow->from);
        search->edges[--first[flow->from]] = (struct edge){flow->to, (float)(bytes / mean)};
        search->edges[--first[flow->to]] = (struct edge){flow->from, (float)(bytes / mean)};
    }
}

static uint32_t node_of(const struct search *search, uint32_t seat)
{
    return (uint32_t)search->seats[seat].key;
}

static double total_cost(struct search *search, const uint32_t *seats)
{
    double cost = 0;
    for (uint32_t rank = 0; rank < search->ranks; rank++)
        for (size_t j = search->first_edge[rank]; j < search->first_edge[rank + 1]; j++)
            cost += (double)search->edges[j].weight *
                    search_distance(search, node_of(search, seats[rank]),
                                    node_of(search, seats[search->edges[j].rank]));
    return cost;
}

/* What it costs to move a rank to a node, whose `partner` takes its place. */
static double move_cost(struct annealer *annealer, uint32_t rank, uint32_t to, uint32_t partner)
{
    struct search *search = annealer->search;
    uint32_t from = node_of(search, annealer->seats[rank]);
    double cost = 0;
    for (size_t j = search->first_edge[rank]; j < search->first_edge[rank + 1]; j++) {
        uint32_t there = node_of(search, annealer->seats[search->edges[j].rank]);
        if (search->edges[j].rank != partner)
            cost += search->edges[j].weight * ((double)search_distance(search, to, there) -
                                               search_distance(search, from, there));
    }
    annealer->effort += search->first_edge[rank + 1] - search->first_edge[rank];
    return cost;
}

/* A random seat on a router that has one of the rank's partners, or on a grid on one beside that.
 * NONE if the draw finds none. */
static uint32_t seat_near_partner(struct annealer *annealer, uint32_t rank)
{
    struct search *search = annealer->search;
    const struct network *network = search->network;
    uint32_t partners = (uint32_t)(search->first_edge[rank + 1] - search->first_edge[rank]);
    if (!partners)
        return NONE;
    uint32_t partner =
        search->edges[search->first_edge[rank] + draw_below(&search->random, partners)].rank;
    uint32_t node = node_of(search, annealer->seats[partner]);
    uint32_t first = node - node % network->router_nodes;
    uint32_t way = draw_below(&search->random, 2 * network->side_count + 1);
    uint32_t stride = network->router_nodes;
    for (uint32_t i = 0; i < network->side_count; stride *= network->sides[i++]) {
        uint32_t side = network->sides[i];
        uint32_t at = first / stride % side;
        if (way / 2 == i)
            first += ((at + (way % 2 ? 1 : side - 1)) % side - at) * stride;
    }
    uint32_t seat = annealer->first_seat[first];
    uint32_t count = annealer->first_seat[first + network->router_nodes] - seat;
    return count ? seat + draw_below(&search->random, count) : NONE;
}

static void try_swap(struct annealer *annealer, double heat)
{
    struct search *search = annealer->search;
    uint32_t rank = draw_below(&search->random, search->ranks);
    uint32_t from = annealer->seats[rank];
    uint32_t to = seat_near_partner(annealer, rank);
    annealer->effort++;
    if (to == NONE || node_of(search, to) == node_of(search, from))
        return;
    uint32_t other = annealer->sitters[to];
    double cost = move_cost(annealer, rank, node_of(search, to), other);
    if (other != NONE)
        cost += move_cost(annealer, other, node_of(search, from), rank);
    if (cost > heat * draw_below(&search->random, UINT32_MAX) / UINT32_MAX)
        return;
    annealer->seats[rank] = to;
    annealer->sitters[to] = rank;
    annealer->sitters[from] = other;
    if (other != NONE)
        annealer->seats[other] = from;
}

/* A swap may cost up to `heat`, which falls to nothing. */
static void anneal(struct search *search, uint32_t *seats, double heat)
{
    struct annealer annealer = {search, seats, memory_new_ids(search->seat_count),
                                NEW(uint32_t, search->network->nodes + 1), 0};
    for (uint32_t rank = 0; rank < search->ranks; rank++)
        annealer.sitters[seats[rank]] = rank;
    for (uint32_t seat = 0; seat < search->seat_count; seat++)
        annealer.first_seat[node_of(search, seat) + 1]++;
    for (uint32_t node = 0; node < search->network->nodes; node++)
        annealer.first_seat[node + 1] += annealer.first_seat[node];
    size_t effort = MIN(search->first_edge[search->ranks] * EFFORT_AN_EDGE, MAX_EFFORT);
    for (size_t step = 1; step <= COOLING_STEPS; step++)
        while (annealer.effort < effort * step / COOLING_STEPS)
            try_swap(&annealer, heat * (double)(COOLING_STEPS - step) / COOLING_STEPS);
    free(annealer.sitters);
    free(annealer.first_seat);
}

/* Lists the seats, and sets `seats` to those that the ranks have now. */
static void list_seats(struct search *search, const struct placed_job *job, const uint32_t *spare,
                       uint32_t *seats)
{
    struct map rank_of = {0};
    search->seats = NEW(struct keyed, search->seat_count);
    for (uint32_t i = 0; i < search->seat_count; i++) {
        uint32_t slot = i < job->ranks ? job->slots[i] : spare[i - job->ranks];
        search->seats[i] = (struct keyed){network_node_of(search->network, slot), slot};
        if (i < job->ranks)
            map_put(&rank_of, slot, i);
    }
    keyed_sort(search->seats, search->seat_count);
    for (uint32_t seat = 0; seat < search->seat_count; seat++) {
        uint32_t rank = map_get(&rank_of, search->seats[seat].item);
        if (rank != NONE)
            seats[rank] = seat;
    }
    map_free(&rank_of);
}

/* Seats by rank. */
struct contest {
    uint32_t *best;
    uint32_t *trial;
    double least;
};

static void judge_trial(struct search *search, struct contest *contest)
{
    double cost = total_cost(search, contest->trial);
    if (cost < contest->least * (1 - 1e-6)) {
        contest->least = cost;
        memcpy(contest->best, contest->trial, search->ranks * sizeof *contest->best);
    }
}

/* If the ranks form a grid, the lengths of a row and of a plane are among rank 0's partners. */
static uint32_t guess_strides(const struct search *search, uint32_t strides[MAX_STRIDES])
{
    uint32_t count = 0;
    strides[count++] = search->ranks;
    for (size_t j = search->first_edge[0]; j < search->first_edge[1] && count < MAX_STRIDES; j++)
        if (search->edges[j].rank > 1 && search->ranks % search->edges[j].rank == 0)
            strides[count++] = search->edges[j].rank;
    return count;
}

static void try_stencils(struct search *search, struct contest *contest)
{
    uint32_t strides[MAX_STRIDES];
    uint32_t count = guess_strides(search, strides);
    uint32_t node_seats = 1;
    while (node_seats < search->seat_count && node_of(search, node_seats) == node_of(search, 0))
        node_seats++;
    struct keyed *order = NEW(struct keyed, search->ranks);
    for (uint32_t i = 0; i < count * count; i++) {
        uint32_t row = strides[i % count];
        uint32_t plane = strides[i / count];
        uint32_t cores = node_seats;
        struct scheme scheme = {.grid = {{row, plane / row, search->ranks / plane}}};
        struct error ignored;
        if (plane % row || !stencil_order(&scheme, search->ranks, search->network->router_nodes,
                                          &cores, order, &ignored))
            continue;
        for (uint32_t seat = 0; seat < search->ranks; seat++)
            contest->trial[order[seat].item] = seat;
        judge_trial(search, contest);
    }
    free(order);
}

static void compete(struct search *search, struct contest *contest)
{
    /* In links crossed by a mean edge. */
    static const double heats[] = {12, 3};
    contest->least = total_cost(search, contest->best);
    try_stencils(search, contest);
    bool small = search->first_edge[search->ranks] <= MAX_EDGES_BISECTED_AGAIN;
    for (int i = 0; i < (small ? BISECTIONS : 1); i++) {
        search_bisect(search, contest->trial);
        judge_trial(search, contest);
    }
    for (size_t i = 0; i < COUNT_OF(heats); i++) {
        memcpy(contest->trial, contest->best, search->ranks * sizeof *contest->trial);
        anneal(search, contest->trial, heats[i]);
        judge_trial(search, contest);
    }
}

void optimize_job(struct placed_job *job, const struct network *network, const uint32_t *spare,
                  uint32_t spare_count, uint64_t seed)
{
    if (!job->traffic || !job->traffic->flows.count)
        return;
    struct search search = {network, job->ranks, .seat_count = job->ranks + spare_count,
                            .random = seed};
    if (network->nodes / network->router_nodes <= MAX_TABLED_ROUTERS)
        search.distances = NEW(uint8_t, MAX_TABLED_ROUTERS * MAX_TABLED_ROUTERS);
    struct contest contest = {NEW(uint32_t, job->ranks), NEW(uint32_t, job->ranks), 0};
    build_graph(&search, job->traffic);
    list_seats(&search, job, spare, contest.best);
    compete(&search, &contest);
    for (uint32_t rank = 0; rank < job->ranks; rank++)
        job->slots[rank] = search.seats[contest.best[rank]].item;
    free(contest.best);
    free(contest.trial);
    free(search.distances);
    free(search.seats);
    free(search.edges);
    free(search.first_edge);
}
