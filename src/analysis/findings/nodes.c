/* Finds nodes whose ranks are all slow, at whatever they do. */
#include <stdlib.h>

#include "analysis/findings/blame.h"

/* How much longer than usual is slow. */
#define SLOW_FACTOR 1.1
/* A place is major if it takes this part of the computation. */
#define MAJOR_PLACE 0.1

static int ascending(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

/* Whether `ranks` are slow at each major place, and at no fewer than `least` of those.
 * Sets `top` to the place where they lose the most. */
static bool is_slow_everywhere(const struct blame *blame, const struct component *ranks,
                               size_t least, uint32_t *top)
{
    double useful = spread_over(blame->useful, blame->component).mean;
    double largest_lag = 0;
    size_t slow = 0;
    size_t major = 0;
    for (uint32_t place = 0; place < blame->breakdown->places.count; place++) {
        if (blame->breakdown->places.items[place].activity != ACTIVITY_COMPUTATION)
            continue;
        double *times = inquiry_busy_times(blame->inquiry, place);
        double usual = blame_mean_of_others(blame, times, ranks);
        double theirs = spread_over(times, ranks).mean;
        free(times);
        if (MAX(usual, theirs) < MAJOR_PLACE * useful)
            continue;
        major++;
        slow += usual > 0 && theirs > usual * (1 + SLOW_FACTOR) / 2;
        if (theirs - usual > largest_lag) {
            largest_lag = theirs - usual;
            *top = place;
        }
    }
    return slow == major && slow >= least;
}

/* Collects the ranks of the nodes on which even the quickest rank is slower than those of the
 * median node. Returns the number of such nodes. */
static size_t collect_slow_nodes(const struct blame *blame, struct component *slow)
{
    const struct trace *definitions = blame->breakdown->definitions;
    struct component *nodes = NEW(struct component, definitions->nodes.count);
    for (size_t i = 0; i < member_count(blame); i++)
        ARRAY_PUSH(nodes[definitions->ranks.items[member(blame, i)].node].ranks, member(blame, i));
    double *means = NEW(double, definitions->nodes.count + 1);
    size_t used = 0;
    for (size_t node = 0; node < definitions->nodes.count; node++)
        if (nodes[node].ranks.count)
            means[used++] = spread_over(blame->useful, &nodes[node]).mean;
    memory_sort(means, used, sizeof *means, ascending);
    double limit = SLOW_FACTOR * means[used ? (used - 1) / 2 : 0];
    size_t count = 0;
    for (size_t node = 0; node < definitions->nodes.count; node++) {
        nodes[node].shown = spread_over(blame->useful, &nodes[node]).least > limit;
        count += nodes[node].shown;
        free(nodes[node].ranks.items);
    }
    for (size_t i = 0; i < member_count(blame); i++) {
        uint32_t node = definitions->ranks.items[member(blame, i)].node;
        if (nodes[node].shown)
            ARRAY_PUSH(slow->ranks, member(blame, i));
    }
    free(means);
    free(nodes);
    return count;
}

void find_slow_nodes(struct blame *blame)
{
    const struct trace *definitions = blame->breakdown->definitions;
    struct component slow = {0};
    size_t nodes = collect_slow_nodes(blame, &slow);
    uint32_t top = NONE;
    double cost = 0;
    /* A rank that is alone on its node, and slow at one place only, may just have more to do. */
    if (slow.ranks.count &&
        is_slow_everywhere(blame, &slow, slow.ranks.count > nodes ? 1 : 2, &top))
        for (uint32_t place = 0; place < blame->breakdown->places.count; place++) {
            double *costs = blame_costs(blame, place);
            cost += spread_over(costs, &slow).total;
            free(costs);
        }
    struct finding *finding =
        top == NONE ? NULL : inquiry_add(blame->inquiry, FINDING_SLOW_NODE, cost, top);
    if (finding) {
        const char *host =
            definitions->nodes.items[definitions->ranks.items[slow.ranks.items[0]].node].name;
        finding_blame(finding, &slow);
        buffer_print(&finding->what, ", on node %s", host);
        if (nodes > 1)
            buffer_print(&finding->what, " and %zu more", nodes - 1);
        buffer_print(&finding->what, ", %s for %s against %s elsewhere; most of the lag is in %s.",
                     finding_verb(finding, "computes", "compute"),
                     seconds_label(spread_over(blame->useful, &slow).mean).text,
                     seconds_label(blame_mean_of_others(blame, blame->useful, &slow)).text,
                     place_title(blame->breakdown, top));
        buffer_print(&finding->advice,
                     "run without %s, and check it for other jobs, throttling and bad binding.",
                     host);
        blame_name_waiting(blame, finding, "The others wait");
        for (size_t i = 0; i < slow.ranks.count; i++)
            blame->weight[slow.ranks.items[i]] = blame->untraced[slow.ranks.items[i]] = 0;
    }
    free(slow.ranks.items);
}
