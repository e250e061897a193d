#include "analysis/grids/traffic.h"

#include <stdlib.h>

enum {
    MOST_LINKS_A_RANK = 40 /* half of the 80 neighbours in four dimensions */
};

/* Of the traffic that evenly spread messages would leave unexplained, a grid must explain so much.
 */
static const double LEAST_GAIN = 0.75;
/* Of the links along each axis, so many must be used, by more than this part of their mean. */
static const double LEAST_USED = 0.8;
static const double FAINT = 0.05;

static double amount(const struct pair *pair, bool by_bytes)
{
    return pair->sender == pair->receiver ? 0 : (double)(by_bytes ? pair->bytes : pair->count);
}

static int by_weight(const void *one, const void *other)
{
    const struct link *a = one;
    const struct link *b = other;
    if (a->weight != b->weight)
        return COMPARE(b->weight, a->weight);
    return a->low != b->low ? COMPARE(a->low, b->low) : COMPARE(a->high, b->high);
}

bool traffic_gather(struct traffic *traffic, uint32_t ranks, const struct pair *pairs,
                    size_t count, bool by_bytes)
{
    *traffic = (struct traffic){.ranks = ranks};
    size_t most_links = (size_t)MOST_LINKS_A_RANK * ranks;
    double total = 0;
    double heaviest = 0;
    for (size_t i = 0; i < count; i++) {
        total += amount(&pairs[i], by_bytes);
        heaviest = MAX(heaviest, amount(&pairs[i], by_bytes));
    }
    if (total == 0 || 2 * heaviest * (double)most_links < LEAST_GAIN * total)
        return false;
    for (const struct pair *pair = pairs; pair < pairs + count; pair++) {
        const struct pair *back =
            bsearch(&(struct pair){.sender = pair->receiver, .receiver = pair->sender}, pairs,
                    count, sizeof *pairs, pair_order);
        struct link link = {MIN(pair->sender, pair->receiver), MAX(pair->sender, pair->receiver),
                            (amount(pair, by_bytes) + (back ? amount(back, by_bytes) : 0)) /
                                total};
        if (link.weight > 0 && link.high < ranks && (!back || pair->sender == link.low))
            ARRAY_PUSH(traffic->links, link);
    }
    ARRAY_SORT(traffic->links, by_weight);
    traffic->links.count = MIN(traffic->links.count, most_links);
    return traffic->links.count > 0;
}

/* How a link lies on a grid. */
struct step {
    uint32_t axes;  /* along how many it goes one step; NONE if it goes further along any */
    uint32_t axis;  /* the last of them */
    unsigned wraps; /* a bit for each along which it joins the two ends */
};

static struct step step_of(const struct inference *grid, const struct link *link)
{
    const int32_t *from = grid->points + (size_t)link->low * grid->dimension_count;
    const int32_t *to = grid->points + (size_t)link->high * grid->dimension_count;
    struct step step = {from[0] < 0 || to[0] < 0 ? NONE : 0, 0, 0};
    for (uint32_t i = 0; step.axes != NONE && i < grid->dimension_count; i++) {
        uint32_t distance = (uint32_t)abs(from[i] - to[i]);
        if (!distance)
            continue;
        step.axes = distance == 1 || distance == grid->sizes[i] - 1 ? step.axes + 1 : NONE;
        step.axis = i;
        step.wraps |= (unsigned)(distance > 1) << i;
    }
    return step;
}

/* Whether the links along every axis are used. Those that join the ends make it periodic. */
static bool uses_all_axes(const struct traffic *traffic, struct inference *grid, double points)
{
    struct {
        double weight;
        double used[2]; /* inner links, and those between the ends */
    } axes[MOST_INFERRED_DIMENSIONS] = {0};
    for (size_t i = 0; i < traffic->links.count; i++) {
        struct step step = step_of(grid, &traffic->links.items[i]);
        if (step.axes == 1 && !step.wraps)
            axes[step.axis].weight += traffic->links.items[i].weight;
    }
    for (size_t i = 0; i < traffic->links.count; i++) {
        struct step step = step_of(grid, &traffic->links.items[i]);
        double inner = points - points / grid->sizes[step.axis];
        if (step.axes == 1 &&
            traffic->links.items[i].weight > FAINT * axes[step.axis].weight / inner)
            axes[step.axis].used[step.wraps != 0]++;
    }
    for (uint32_t i = 0; i < grid->dimension_count; i++) {
        double lines = points / grid->sizes[i];
        grid->periodic[i] = axes[i].used[1] >= LEAST_USED * lines;
        /* A line in pieces is several grids. */
        if (axes[i].used[0] < (grid->dimension_count > 1 ? LEAST_USED : 1) * (points - lines))
            return false;
    }
    return true;
}

static bool beats_chance(double share, double chance)
{
    return chance < NEARLY_ALL && share - chance >= LEAST_GAIN * (1 - chance);
}

double traffic_judge(const struct traffic *traffic, struct inference *candidate)
{
    double points = 1;
    for (uint32_t i = 0; i < candidate->dimension_count; i++)
        points *= candidate->sizes[i];
    if (!uses_all_axes(traffic, candidate, points))
        return 0;
    /* How many neighbours a point has on average: along the axes, and with the diagonals. */
    double straight = 0;
    double around = 1;
    unsigned open = 0;
    for (uint32_t i = 0; i < candidate->dimension_count; i++) {
        double own = candidate->periodic[i] ? 2 : 2 - 2.0 / candidate->sizes[i];
        straight += own;
        around *= 1 + own;
        open |= (unsigned)!candidate->periodic[i] << i;
    }
    double along = 0;
    candidate->share = 0;
    for (size_t i = 0; i < traffic->links.count; i++) {
        struct step step = step_of(candidate, &traffic->links.items[i]);
        double weight =
            step.axes == NONE || step.wraps & open ? 0 : traffic->links.items[i].weight;
        candidate->share += weight;
        along += step.axes == 1 ? weight : 0;
    }
    bool fits = points <= 3 ? along >= LEAST_GAIN
                            : beats_chance(along, straight / (points - 1)) ||
                                  beats_chance(candidate->share, (around - 1) / (points - 1));
    return fits ? along : 0;
}
