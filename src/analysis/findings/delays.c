/* Findings about the waiting within a component. Its cost is traced to places and ranks, and then
 * claimed by the first explanation that fits: a slow node, one place's imbalance, and for all the
 * rest a chain, an imbalance that is spread out, or chance. */
#include <stdlib.h>

#include "analysis/findings/inquiry.h"

/* How much longer than usual is slow. */
#define SLOW_FACTOR 1.1
/* A chain's critical path is this much longer than any one rank's work. */
#define CHAIN_FACTOR 1.4
/* The least part of a cost that an explanation has to account for. */
#define EXPLAINED 0.4

struct delays {
    const struct inquiry *inquiry;
    const struct breakdown *breakdown;
    const struct component *component;
    double *useful;   /* by rank, in seconds */
    double *weight;   /* by rank: the part of its delay costs that is still to be explained */
    double *untraced; /* by rank: the same for each second that it is busier than the mean */
    double *rest;     /* by rank: the cost that no finding has claimed */
    double rest_by_message; /* the part of that which shows in sends and receives */
    uint32_t rest_top;      /* its costliest place */
    double rest_top_cost;
};

static size_t member_count(const struct delays *delays)
{
    return delays->component->ranks.count;
}

static uint32_t member(const struct delays *delays, size_t position)
{
    return delays->component->ranks.items[position];
}

static double *delay_costs(const struct delays *delays, uint32_t place)
{
    double *costs = inquiry_values(delays->inquiry, place, QUANTITY_DELAY);
    if (!delays->inquiry->message_waits_counted)
        return costs;
    double *counted = inquiry_values(delays->inquiry, place, QUANTITY_MESSAGE_DELAY);
    for (size_t rank = 0; rank < delays->breakdown->ranks; rank++)
        costs[rank] -= counted[rank];
    free(counted);
    return costs;
}

/* How long each rank is busier at a place than the mean of the component. */
static double *excess_times(const struct delays *delays, uint32_t place)
{
    double *times = inquiry_busy_times(delays->inquiry, place);
    double mean = spread_over(times, delays->component).mean;
    bool counts = delays->breakdown->places.items[place].activity == ACTIVITY_COMPUTATION;
    for (size_t rank = 0; rank < delays->breakdown->ranks; rank++)
        times[rank] = counts ? MAX(times[rank] - mean, 0) : 0;
    return times;
}

/* What each rank's time at a place costs the component, of what is still to be explained. */
static double *place_costs(const struct delays *delays, uint32_t place)
{
    double *costs = delay_costs(delays, place);
    double *excess = excess_times(delays, place);
    for (size_t rank = 0; rank < delays->breakdown->ranks; rank++)
        costs[rank] = costs[rank] * delays->weight[rank] + excess[rank] * delays->untraced[rank];
    free(excess);
    return costs;
}

/* How long the component's ranks wait for each other. Without wait states, that is what the
 * busiest rank's lead must cost the others. */
static double inner_waiting(const struct delays *delays)
{
    const struct inquiry *inquiry = delays->inquiry;
    const struct breakdown *breakdown = delays->breakdown;
    struct spread useful = spread_over(delays->useful, delays->component);
    if (!breakdown_knows(breakdown, QUANTITY_WAITING))
        return (useful.most - useful.mean) * inquiry->size;
    double waiting = breakdown_sum(breakdown, NONE, QUANTITY_WAITING, delays->component);
    if (breakdown->analysis && breakdown->analysis->component_waits) {
        size_t own = inquiry->id * (inquiry->components->list.count + 1);
        waiting = units_seconds(breakdown->analysis->component_waits[own]);
    }
    if (inquiry->message_waits_counted)
        waiting -= breakdown_sum(breakdown, NONE, QUANTITY_MESSAGE_DELAY, delays->component);
    return MAX(waiting, 0);
}

/* Delay costs also hold what other components wait for a rank. Leaves that out, and returns the
 * sum of the rest. */
static double weigh_delay_costs(struct delays *delays, double waiting)
{
    const struct analysis *analysis = delays->breakdown->analysis;
    const uint32_t *of_rank = delays->inquiry->components->of_rank;
    double *costs = delay_costs(delays, NONE);
    double *foreign = NEW(double, delays->breakdown->ranks);
    for (size_t i = 0; analysis && i < analysis->waited_for.count; i++) {
        const struct waited_for *wait = &analysis->waited_for.items[i];
        if (of_rank[wait->waiter] != of_rank[wait->cause])
            foreign[wait->cause] += units_seconds(wait->time);
    }
    double traced = 0;
    for (size_t i = 0; i < member_count(delays); i++) {
        uint32_t rank = member(delays, i);
        delays->weight[rank] = costs[rank] > foreign[rank] ? 1 - foreign[rank] / costs[rank] : 0;
        traced += costs[rank] * delays->weight[rank];
    }
    for (size_t i = 0; traced > waiting && i < member_count(delays); i++)
        delays->weight[member(delays, i)] *= waiting / traced;
    free(foreign);
    free(costs);
    return MIN(traced, waiting);
}

/* Some waiting has no delay costs, as at MPI_Finalize or in a profile. It goes to the ranks that
 * compute more than the mean, at the places where they do. */
static void weigh_excess(struct delays *delays, double waiting)
{
    double *excess = NEW(double, delays->breakdown->ranks);
    for (uint32_t place = 0; place < delays->breakdown->places.count; place++) {
        double *times = excess_times(delays, place);
        for (size_t rank = 0; rank < delays->breakdown->ranks; rank++)
            excess[rank] += times[rank];
        free(times);
    }
    double mean = spread_over(delays->useful, delays->component).mean;
    double leads = 0;
    for (size_t i = 0; i < member_count(delays); i++)
        leads += MAX(delays->useful[member(delays, i)] - mean, 0);
    for (size_t i = 0; i < member_count(delays); i++) {
        uint32_t rank = member(delays, i);
        if (delays->useful[rank] > mean && excess[rank] > 0)
            delays->untraced[rank] =
                waiting * (delays->useful[rank] - mean) / leads / excess[rank];
    }
    free(excess);
}

/* The mean over the component's ranks that are not among `some`. */
static double mean_of_others(const struct delays *delays, const double *by_rank,
                             const struct component *some)
{
    double total = spread_over(by_rank, delays->component).total;
    size_t others = member_count(delays) - some->ranks.count;
    return others ? (total - spread_over(by_rank, some).total) / (double)others : 0;
}

static bool has_rank(const struct finding *finding, uint32_t rank)
{
    for (size_t i = 0; i < finding->ranks.count; i++)
        if (finding->ranks.items[i] == rank)
            return true;
    return false;
}

/* Ends the text with where the waiting shows, and adds the advice that goes with its kind. */
static void name_waiting(const struct delays *delays, struct finding *finding, const char *who)
{
    const struct breakdown *breakdown = delays->breakdown;
    const struct analysis *analysis = breakdown->analysis;
    uint32_t place = inquiry_top_place(delays->inquiry, QUANTITY_WAITING);
    double most = 0;
    for (size_t i = 0; analysis && i < analysis->worst_waits.count; i++) {
        const struct worst_wait *wait = &analysis->worst_waits.items[i];
        if (wait->cause_location == NONE ||
            !has_rank(finding, breakdown->definitions->locations.items[wait->cause_location].rank))
            continue;
        double time = breakdown_metric_sum(breakdown, wait->path,
                                           wait_definitions[wait->kind].metric, delays->component);
        if (time > most) {
            most = time;
            finding->worst = wait;
            place = breakdown->place_of_path[wait->path];
        }
    }
    if (place == NONE)
        return;
    buffer_print(&finding->what, " %s in %s.", who, place_title(breakdown, place).text);
    if (2 * breakdown_sum(breakdown, place, QUANTITY_LATE_RECEIVER, delays->component) >
        breakdown_sum(breakdown, place, QUANTITY_WAITING, delays->component))
        buffer_print(&finding->advice, " Sends block until their receive is posted: post it "
                                       "earlier, or use MPI_Isend.");
}

static int ascending(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

/* Whether `ranks` are slow at each place that takes a tenth of the computation, and at no fewer
 * than `least` of those. Sets `top` to the place where they lose the most. */
static bool is_slow_everywhere(const struct delays *delays, const struct component *ranks,
                               size_t least, uint32_t *top)
{
    double useful = spread_over(delays->useful, delays->component).mean;
    double largest_lag = 0;
    size_t slow = 0;
    size_t major = 0;
    for (uint32_t place = 0; place < delays->breakdown->places.count; place++) {
        if (delays->breakdown->places.items[place].activity != ACTIVITY_COMPUTATION)
            continue;
        double *times = inquiry_busy_times(delays->inquiry, place);
        double usual = mean_of_others(delays, times, ranks);
        double theirs = spread_over(times, ranks).mean;
        free(times);
        if (MAX(usual, theirs) < useful / 10)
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
static size_t collect_slow_nodes(const struct delays *delays, struct component *slow)
{
    const struct trace *definitions = delays->breakdown->definitions;
    struct component *nodes = NEW(struct component, definitions->nodes.count);
    for (size_t i = 0; i < member_count(delays); i++)
        if (definitions->ranks.items[member(delays, i)].node != NONE)
            ARRAY_PUSH(nodes[definitions->ranks.items[member(delays, i)].node].ranks,
                       member(delays, i));
    double *means = NEW(double, definitions->nodes.count + 1);
    size_t used = 0;
    for (size_t node = 0; node < definitions->nodes.count; node++)
        if (nodes[node].ranks.count)
            means[used++] = spread_over(delays->useful, &nodes[node]).mean;
    memory_sort(means, used, sizeof *means, ascending);
    double limit = SLOW_FACTOR * means[used ? (used - 1) / 2 : 0];
    size_t count = 0;
    for (size_t node = 0; node < definitions->nodes.count; node++) {
        nodes[node].shown = spread_over(delays->useful, &nodes[node]).least > limit;
        count += nodes[node].shown;
        free(nodes[node].ranks.items);
    }
    for (size_t i = 0; i < member_count(delays); i++) {
        uint32_t node = definitions->ranks.items[member(delays, i)].node;
        if (node != NONE && nodes[node].shown)
            ARRAY_PUSH(slow->ranks, member(delays, i));
    }
    free(means);
    free(nodes);
    return count;
}

static void find_slow_nodes(struct delays *delays)
{
    const struct trace *definitions = delays->breakdown->definitions;
    struct component slow = {0};
    size_t nodes = collect_slow_nodes(delays, &slow);
    uint32_t top = NONE;
    double cost = 0;
    /* A rank that is alone on its node, and slow at one place only, may just have more to do. */
    if (slow.ranks.count &&
        is_slow_everywhere(delays, &slow, slow.ranks.count > nodes ? 1 : 2, &top))
        for (uint32_t place = 0; place < delays->breakdown->places.count; place++) {
            double *costs = place_costs(delays, place);
            cost += spread_over(costs, &slow).total;
            free(costs);
        }
    struct finding *finding =
        top == NONE ? NULL : inquiry_add(delays->inquiry, FINDING_SLOW_NODE, cost, top);
    if (finding) {
        const char *host =
            definitions->nodes.items[definitions->ranks.items[slow.ranks.items[0]].node].name;
        finding_blame(finding, &slow);
        buffer_print(&finding->what, ", all there %s on %s", finding_verb(finding, "is", "are"),
                     host);
        if (nodes > 1)
            buffer_print(&finding->what, " and %zu more node%s", nodes - 1, nodes > 2 ? "s" : "");
        buffer_print(&finding->what, ", %s for %s against %s elsewhere; most of the lag is in %s.",
                     finding_verb(finding, "computes", "compute"),
                     seconds_label(spread_over(delays->useful, &slow).mean).text,
                     seconds_label(mean_of_others(delays, delays->useful, &slow)).text,
                     place_title(delays->breakdown, top).text);
        buffer_print(&finding->advice,
                     "run without %s, and check it for other jobs, throttling and bad binding.",
                     host);
        name_waiting(delays, finding, "The others wait");
        for (size_t i = 0; i < slow.ranks.count; i++)
            delays->weight[slow.ranks.items[i]] = delays->untraced[slow.ranks.items[i]] = 0;
    }
    free(slow.ranks.items);
}

/* Whether `cost` comes from some ranks being busier than the others, in `times` and overall. */
static bool is_imbalance(const struct delays *delays, const struct component *late,
                         const double *times, double cost, bool computation)
{
    double lead = spread_over(times, late).mean - mean_of_others(delays, times, late);
    if (computation)
        lead = MIN(lead, spread_over(delays->useful, late).mean -
                             mean_of_others(delays, delays->useful, late));
    return lead * (double)(member_count(delays) - late->ranks.count) >= EXPLAINED * cost;
}

static void describe_imbalance(const struct delays *delays, struct finding *finding,
                               const struct component *late, const double *times, bool one_place)
{
    const struct place *place = &delays->breakdown->places.items[finding->place];
    finding_blame(finding, late);
    buffer_print(&finding->what, " %s %s, the others %s, %s %s.",
                 one_place ? finding_verb(finding, "spends", "each spend")
                           : finding_verb(finding, "computes for", "each compute for"),
                 seconds_label(spread_over(times, late).mean).text,
                 seconds_label(mean_of_others(delays, times, late)).text,
                 one_place ? "in" : "over several places, above all",
                 place_title(delays->breakdown, finding->place).text);
    if (place->activity == ACTIVITY_FILES)
        buffer_print(&finding->advice,
                     "let more ranks share this I/O, or do it in the background.");
    else
        buffer_print(&finding->advice,
                     "share this work out more evenly, or give %s less else to do.",
                     finding_verb(finding, "that rank", "those ranks"));
    name_waiting(delays, finding, "They wait");
}

/* Reports one place's imbalance, or leaves its cost to the rest. */
static void examine_place(struct delays *delays, uint32_t place)
{
    enum activity activity = delays->breakdown->places.items[place].activity;
    double *costs = place_costs(delays, place);
    double cost = spread_over(costs, delays->component).total;
    double *times = inquiry_busy_times(delays->inquiry, place);
    struct component late = inquiry_leaders(delays->inquiry, costs, 0.4);
    struct finding *finding = NULL;
    if ((activity == ACTIVITY_COMPUTATION || activity == ACTIVITY_FILES) &&
        is_imbalance(delays, &late, times, cost, activity == ACTIVITY_COMPUTATION))
        finding = inquiry_add(delays->inquiry, FINDING_IMBALANCE, cost, place);
    if (finding) {
        describe_imbalance(delays, finding, &late, times, true);
    } else if (cost > 0) {
        double *by_message = inquiry_values(delays->inquiry, place, QUANTITY_MESSAGE_DELAY);
        for (size_t i = 0; i < member_count(delays); i++) {
            uint32_t rank = member(delays, i);
            delays->rest[rank] += costs[rank];
            delays->rest_by_message += by_message[rank] * delays->weight[rank];
        }
        free(by_message);
        if (cost > delays->rest_top_cost) {
            delays->rest_top = place;
            delays->rest_top_cost = cost;
        }
    }
    free(late.ranks.items);
    free(times);
    free(costs);
}

/* The computation on the critical path, on the component's ranks. */
static double *critical_computation(const struct delays *delays)
{
    double *times = NEW(double, delays->breakdown->ranks);
    for (uint32_t place = 0; place < delays->breakdown->places.count; place++)
        if (delays->breakdown->places.items[place].activity == ACTIVITY_COMPUTATION)
            breakdown_add(delays->breakdown, place, QUANTITY_CRITICAL, times);
    return times;
}

static void describe_chain(const struct delays *delays, struct finding *finding,
                           const double *critical)
{
    struct component links = inquiry_leaders(delays->inquiry, critical, 0.1);
    finding_blame(finding, &links);
    buffer_print(&finding->what,
                 " work one after another, each waiting for a message, in %s. That takes %s, "
                 "though no rank computes for more than %s.",
                 place_title(delays->breakdown, finding->place).text,
                 seconds_label(spread_over(critical, delays->component).total).text,
                 seconds_label(spread_over(delays->useful, delays->component).most).text);
    buffer_print(&finding->advice, "send before computing, pipeline the work in smaller pieces, "
                                   "or use a collective such as MPI_Scan.");
    name_waiting(delays, finding, "Most waiting is");
    free(links.ranks.items);
}

static void describe_jitter(const struct delays *delays, struct finding *finding,
                            const struct component *late)
{
    finding_blame(finding, late);
    buffer_print(&finding->what, " %s the others up now and then, most often coming from %s.",
                 finding_verb(finding, "holds", "hold"),
                 place_title(delays->breakdown, finding->place).text);
    buffer_print(
        &finding->advice, "%s",
        delays->inquiry->crowded
            ? CROWDED_ADVICE
            : "bind ranks to cores, even out the work of each step, or synchronise less.");
    name_waiting(delays, finding, "Most waiting is");
}

static void explain_rest(const struct delays *delays)
{
    double cost = spread_over(delays->rest, delays->component).total;
    struct finding *finding = inquiry_add(delays->inquiry, FINDING_JITTER, cost, delays->rest_top);
    if (!finding)
        return;
    double *critical = critical_computation(delays);
    struct component late = inquiry_leaders(delays->inquiry, delays->rest, 0.4);
    double path = spread_over(critical, delays->component).total;
    double busiest = spread_over(delays->useful, delays->component).most;
    if (path > CHAIN_FACTOR * busiest &&
        (path - busiest) * delays->inquiry->size > EXPLAINED * cost &&
        delays->rest_by_message > cost / 4 && !delays->inquiry->message_waits_counted) {
        finding->kind = FINDING_CHAIN;
        describe_chain(delays, finding, critical);
    } else if (is_imbalance(delays, &late, delays->useful, cost, true)) {
        finding->kind = FINDING_IMBALANCE;
        describe_imbalance(delays, finding, &late, delays->useful, false);
    } else {
        describe_jitter(delays, finding, &late);
    }
    free(late.ranks.items);
    free(critical);
}

void find_delays(const struct inquiry *inquiry)
{
    size_t ranks = inquiry->breakdown->ranks;
    struct delays delays = {.inquiry = inquiry,
                            .breakdown = inquiry->breakdown,
                            .component = inquiry->component,
                            .useful = NEW(double, ranks),
                            .weight = NEW(double, ranks),
                            .untraced = NEW(double, ranks),
                            .rest = NEW(double, ranks),
                            .rest_top = NONE};
    for (size_t rank = 0; rank < ranks; rank++)
        delays.useful[rank] = units_seconds(inquiry->breakdown->useful[rank]);
    double waiting = inner_waiting(&delays);
    if (waiting >= inquiry->least_cost) {
        weigh_excess(&delays, waiting - weigh_delay_costs(&delays, waiting));
        find_slow_nodes(&delays);
        for (uint32_t place = 0; place < inquiry->breakdown->places.count; place++)
            examine_place(&delays, place);
        explain_rest(&delays);
    }
    free(delays.useful);
    free(delays.weight);
    free(delays.untraced);
    free(delays.rest);
}
