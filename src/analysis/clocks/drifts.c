/* Estimates how fast clocks run against each other, pair by pair along a tree of the pairs that
 * tell it best. */
#include <math.h>
#include <stdlib.h>

#include "analysis/clocks/fit.h"

/* No working clock is off by more; a larger slope comes from two messages that are close in time.
 */
#define LARGEST_DRIFT 0.1
/* A drift is believed only if it widens the corridor by this part of its own effect. */
#define SCEPTICISM 0.01

struct estimate {
    uint32_t pair;
    double slope; /* what clocks[1] gains on clocks[0] in a unit of time */
    double doubt;
};

static double edge_slope(const struct traffic *pair, unsigned side, uint32_t edge)
{
    const struct corner *corners = &pair->hulls[side].corners[edge];
    double slope = (double)(corners[1].delay - corners[0].delay) /
                   (double)(corners[1].time - corners[0].time);
    return side ? -slope : slope;
}

/* The shortest round trip, once a drift is taken out. */
static double corridor(const struct traffic *pair, double slope)
{
    double width = 0;
    for (unsigned side = 0; side < 2; side++) {
        double least = INFINITY;
        for (uint32_t i = 0; i < pair->hulls[side].count; i++) {
            const struct corner *corner = &pair->hulls[side].corners[i];
            least = fmin(least,
                         (double)corner->delay - (side ? -slope : slope) * (double)corner->time);
        }
        width += least;
    }
    return width;
}

/* The slope that leaves the widest corridor, which is that of an edge of either hull. */
static void estimate_two_way(const struct traffic *pair, double overlap, struct estimate *estimate)
{
    double best = corridor(pair, 0);
    for (unsigned side = 0; side < 2; side++) {
        for (uint32_t edge = 0; edge + 1 < pair->hulls[side].count; edge++) {
            double slope = edge_slope(pair, side, edge);
            double merit = corridor(pair, slope) - SCEPTICISM * overlap * fabs(slope);
            if (fabs(slope) < LARGEST_DRIFT && merit > best) {
                best = merit;
                estimate->slope = slope;
            }
        }
    }
    estimate->doubt = fmin(fabs(corridor(pair, estimate->slope)) / overlap, 1);
}

/* The slope that the quickest messages keep for longest. It is wrong if the receiver falls ever
 * further behind, so any two-way estimate comes first. */
static void estimate_one_way(const struct traffic *pair, struct estimate *estimate)
{
    nanoseconds longest = 0;
    for (unsigned side = 0; side < 2; side++) {
        const struct corner *corners = pair->hulls[side].corners;
        for (uint32_t edge = 0; edge + 1 < pair->hulls[side].count; edge++) {
            nanoseconds length = corners[edge + 1].time - corners[edge].time;
            if (length > longest && fabs(edge_slope(pair, side, edge)) < LARGEST_DRIFT) {
                longest = length;
                estimate->slope = edge_slope(pair, side, edge);
            }
        }
    }
    estimate->doubt = 2 + 1 / (double)(longest + 1);
}

static struct estimate estimate_pair(const struct survey *survey, uint32_t id)
{
    const struct traffic *pair = &survey->bounds.pairs.items[id];
    const struct hull *hulls = pair->hulls;
    struct estimate estimate = {.pair = id};
    nanoseconds overlap = 0;
    if (hulls[0].count && hulls[1].count)
        overlap = MIN(hulls[0].corners[hulls[0].count - 1].time,
                      hulls[1].corners[hulls[1].count - 1].time) -
                  MAX(hulls[0].corners[0].time, hulls[1].corners[0].time);
    if (overlap > 0)
        estimate_two_way(pair, (double)overlap, &estimate);
    else
        estimate_one_way(pair, &estimate);
    return estimate;
}

static int surest_first(const void *left, const void *right)
{
    const struct estimate *a = left;
    const struct estimate *b = right;
    return a->doubt != b->doubt ? COMPARE(a->doubt, b->doubt) : COMPARE(a->pair, b->pair);
}

static int ascending(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

/* Clocks whose speeds are known against each other form a tree. */
struct branch {
    uint32_t parent;
    uint32_t size;
    double speed; /* against the parent's */
};

/* Returns the root of a clock's tree, and the clock's speed against it. */
static uint32_t find_root(const struct branch *branches, uint32_t clock, double *speed)
{
    for (*speed = 1; branches[clock].parent != clock; clock = branches[clock].parent)
        *speed *= branches[clock].speed;
    return clock;
}

static void join(struct branch *branches, const struct traffic *pair, double slope)
{
    double speeds[2];
    uint32_t roots[2] = {find_root(branches, pair->clocks[0], &speeds[0]),
                         find_root(branches, pair->clocks[1], &speeds[1])};
    if (roots[0] == roots[1])
        return;
    double ratio = (1 + slope) * speeds[0] / speeds[1];
    unsigned lesser = branches[roots[1]].size <= branches[roots[0]].size;
    branches[roots[lesser]].parent = roots[!lesser];
    branches[roots[lesser]].speed = lesser ? ratio : 1 / ratio;
    branches[roots[!lesser]].size += branches[roots[lesser]].size;
}

void fit_drifts(const struct survey *survey, struct clock_line *lines)
{
    uint32_t clocks = survey->clock_count;
    struct estimate *estimates = NEW(struct estimate, survey->bounds.pairs.count);
    for (uint32_t id = 0; id < survey->bounds.pairs.count; id++)
        estimates[id] = estimate_pair(survey, id);
    memory_sort(estimates, survey->bounds.pairs.count, sizeof *estimates, surest_first);
    struct branch *branches = NEW(struct branch, clocks);
    for (uint32_t clock = 0; clock < clocks; clock++)
        branches[clock] = (struct branch){clock, 1, 1};
    for (size_t i = 0; i < survey->bounds.pairs.count; i++)
        join(branches, &survey->bounds.pairs.items[estimates[i].pair], estimates[i].slope);
    double *speeds = NEW(double, clocks);
    for (uint32_t clock = 0; clock < clocks; clock++)
        find_root(branches, clock, &speeds[clock]);
    memory_sort(speeds, clocks, sizeof *speeds, ascending);
    for (uint32_t clock = 0; clock < clocks; clock++) {
        double speed;
        find_root(branches, clock, &speed);
        double drift = speeds[(clocks - 1) / 2] / speed - 1;
        lines[clock].drift =
            survey->pairs_of[clock].count && fabs(drift) < LARGEST_DRIFT ? drift : 0;
    }
    free(speeds);
    free(branches);
    free(estimates);
}
