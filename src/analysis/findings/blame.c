#include "analysis/findings/blame.h"

#include <stdlib.h>
#include <string.h>

/* The least part of a cost that must show at a place to name it as where ranks wait. */
#define DIRECT_SHARE 0.4

/* Time in MPI is often only where a delay from elsewhere was last seen. It is believed as a cause
 * as far as it lies on the critical path, where it can hold up every other rank. */
static double *delay_costs(const struct blame *blame, uint32_t place)
{
    const struct inquiry *inquiry = blame->inquiry;
    double *costs = inquiry_values(inquiry, place, QUANTITY_DELAY);
    double *counted = inquiry_values(inquiry, place, QUANTITY_MESSAGE_DELAY);
    double *critical = inquiry_values(inquiry, place, QUANTITY_CRITICAL);
    bool doubtful = activity_is_mpi(blame->breakdown->places.items[place].activity) &&
                    breakdown_knows(blame->breakdown, QUANTITY_CRITICAL);
    for (size_t rank = 0; rank < blame->breakdown->ranks; rank++) {
        costs[rank] -= inquiry->message_waits_counted ? counted[rank] : 0;
        if (doubtful)
            costs[rank] = MIN(costs[rank], critical[rank] * inquiry->size);
    }
    free(critical);
    free(counted);
    return costs;
}

/* Each rank's sum of some values over all places. */
static double *sum_places(const struct blame *blame,
                          double *(*values_at)(const struct blame *blame, uint32_t place))
{
    double *sums = NEW(double, blame->breakdown->ranks);
    for (uint32_t place = 0; place < blame->breakdown->places.count; place++) {
        double *values = values_at(blame, place);
        for (size_t rank = 0; rank < blame->breakdown->ranks; rank++)
            sums[rank] += values[rank];
        free(values);
    }
    return sums;
}

/* How long each rank is busier at a place than the mean of the component. */
static double *excess_times(const struct blame *blame, uint32_t place)
{
    double *times = inquiry_busy_times(blame->inquiry, place);
    double mean = spread_over(times, blame->component).mean;
    bool counts = blame->breakdown->places.items[place].activity == ACTIVITY_COMPUTATION;
    for (size_t rank = 0; rank < blame->breakdown->ranks; rank++)
        times[rank] = counts ? MAX(times[rank] - mean, 0) : 0;
    return times;
}

double *blame_costs(const struct blame *blame, uint32_t place)
{
    double *costs = delay_costs(blame, place);
    double *excess = excess_times(blame, place);
    for (size_t rank = 0; rank < blame->breakdown->ranks; rank++)
        costs[rank] = costs[rank] * blame->weight[rank] + excess[rank] * blame->untraced[rank];
    free(excess);
    return costs;
}

/* Delay costs also hold what other components wait for a rank. Leaves that out, and returns the
 * sum of the rest. */
static double weigh_delay_costs(struct blame *blame, double waiting)
{
    const struct analysis *analysis = blame->breakdown->analysis;
    const uint32_t *of_rank = blame->inquiry->components->of_rank;
    double *costs = sum_places(blame, delay_costs);
    double *foreign = NEW(double, blame->breakdown->ranks);
    for (size_t i = 0; analysis && i < analysis->waited_for.count; i++) {
        const struct waited_for *wait = &analysis->waited_for.items[i];
        if (of_rank[wait->waiter] != of_rank[wait->cause])
            foreign[wait->cause] += units_seconds(wait->time);
    }
    double traced = 0;
    for (size_t i = 0; i < member_count(blame); i++) {
        uint32_t rank = member(blame, i);
        blame->weight[rank] = costs[rank] > foreign[rank] ? 1 - foreign[rank] / costs[rank] : 0;
        traced += costs[rank] * blame->weight[rank];
    }
    for (size_t i = 0; traced > waiting && i < member_count(blame); i++)
        blame->weight[member(blame, i)] *= waiting / traced;
    free(foreign);
    free(costs);
    return MIN(traced, waiting);
}

/* Some waiting has no delay costs, as at MPI_Finalize or in a profile. It goes to the ranks that
 * compute more than the mean, at the places where they do. */
static void weigh_excess(struct blame *blame, double waiting)
{
    double *excess = sum_places(blame, excess_times);
    double mean = spread_over(blame->useful, blame->component).mean;
    double leads = 0;
    for (size_t i = 0; i < member_count(blame); i++)
        leads += MAX(blame->useful[member(blame, i)] - mean, 0);
    for (size_t i = 0; i < member_count(blame); i++) {
        uint32_t rank = member(blame, i);
        if (blame->useful[rank] > mean && excess[rank] > 0)
            blame->untraced[rank] = waiting * (blame->useful[rank] - mean) / leads / excess[rank];
    }
    free(excess);
}

bool blame_init(struct blame *blame, const struct inquiry *inquiry)
{
    size_t ranks = inquiry->breakdown->ranks;
    *blame = (struct blame){.inquiry = inquiry,
                            .breakdown = inquiry->breakdown,
                            .component = inquiry->component,
                            .useful = NEW(double, ranks),
                            .weight = NEW(double, ranks),
                            .untraced = NEW(double, ranks)};
    for (size_t rank = 0; rank < ranks; rank++)
        blame->useful[rank] = units_seconds(inquiry->breakdown->useful[rank]);
    double waiting = inquiry->waiting;
    if (!(waiting >= inquiry->least_cost))
        return false;
    weigh_excess(blame, waiting - weigh_delay_costs(blame, waiting));
    return true;
}

void blame_free(struct blame *blame)
{
    free(blame->useful);
    free(blame->weight);
    free(blame->untraced);
}

double blame_mean_of_others(const struct blame *blame, const double *by_rank,
                            const struct component *some)
{
    double total = spread_over(by_rank, blame->component).total;
    size_t others = member_count(blame) - some->ranks.count;
    return others ? (total - spread_over(by_rank, some).total) / (double)others : 0;
}

/* The waiting at a place that no earlier finding has named. */
static double unnamed_waiting(const struct blame *blame, uint32_t place)
{
    const struct findings *findings = blame->inquiry->findings;
    double waiting = breakdown_sum(blame->breakdown, place, QUANTITY_WAITING, blame->component);
    for (size_t i = 0; i < findings->list.count; i++) {
        const struct finding *finding = &findings->list.items[i];
        if (finding->component == blame->inquiry->id && finding->worst &&
            blame->breakdown->place_of_path[finding->worst->path] == place)
            waiting -= finding->cost;
    }
    return waiting;
}

/* How much longer than `late` the other ranks wait at a place. */
static double waiting_of_others(const struct blame *blame, uint32_t place,
                                const struct component *late)
{
    enum activity activity = blame->breakdown->places.items[place].activity;
    bool hides = inquiry_hides_waiting(blame->inquiry, activity);
    double *waiting =
        inquiry_values(blame->inquiry, place, hides ? QUANTITY_TIME : QUANTITY_WAITING);
    double excess = blame_mean_of_others(blame, waiting, late) - spread_over(waiting, late).mean;
    free(waiting);
    return excess;
}

/* Whether the longest wait at a place was for the call that follows the finding's computation. */
static bool waits_for_its_end(const struct blame *blame, uint32_t place,
                              const struct finding *finding)
{
    const struct breakdown *breakdown = blame->breakdown;
    const struct analysis *analysis = breakdown->analysis;
    struct site_label source = place_source(breakdown, finding->place);
    if (!analysis || !source.text[0] ||
        breakdown->places.items[finding->place].kind != PATH_COMPUTATION)
        return false;
    for (size_t i = 0; i < analysis->worst_waits.count; i++) {
        const struct worst_wait *wait = &analysis->worst_waits.items[i];
        if (breakdown->place_of_path[wait->path] == place && wait->cause_path != NONE &&
            !strcmp(place_source(breakdown, breakdown->place_of_path[wait->cause_path]).text,
                    source.text))
            return true;
    }
    return false;
}

/* A place that waits for the finding's own computation goes before one that only waits longer. */
static uint32_t find_waiting_place(const struct blame *blame, const struct finding *finding)
{
    struct component late = {.ranks = {finding->ranks.items, finding->ranks.count, 0}};
    bool mutual = finding->kind == FINDING_JITTER || finding->kind == FINDING_CHAIN;
    uint32_t top = NONE;
    double most = 0;
    bool top_is_direct = false;
    for (uint32_t place = 0; place < blame->breakdown->places.count; place++) {
        double waiting =
            mutual ? unnamed_waiting(blame, place) : waiting_of_others(blame, place, &late);
        bool direct = !mutual && waiting * blame->inquiry->size > DIRECT_SHARE * finding->cost &&
                      waits_for_its_end(blame, place, finding);
        if (direct == top_is_direct ? waiting > most : direct) {
            top_is_direct = direct;
            most = waiting;
            top = place;
        }
    }
    return top;
}

void blame_name_waiting(const struct blame *blame, struct finding *finding, const char *who)
{
    const struct breakdown *breakdown = blame->breakdown;
    const struct analysis *analysis = breakdown->analysis;
    uint32_t place = find_waiting_place(blame, finding);
    if (place == NONE)
        return;
    for (size_t i = 0; analysis && i < analysis->worst_waits.count; i++) {
        const struct worst_wait *wait = &analysis->worst_waits.items[i];
        if (breakdown->place_of_path[wait->path] == place &&
            (!finding->worst || wait->duration > finding->worst->duration))
            finding->worst = wait;
    }
    buffer_print(&finding->what, " %s in %s.", who, place_title(breakdown, place));
    if (finding->kind != FINDING_IMBALANCE && finding->kind != FINDING_CHAIN &&
        !blame->inquiry->crowded &&
        2 * breakdown_sum(breakdown, place, QUANTITY_LATE_RECEIVER, blame->component) >
            breakdown_sum(breakdown, place, QUANTITY_WAITING, blame->component))
        buffer_print(&finding->advice, " These sends block until their receive is posted, which "
                                       "MPI_Isend would not.");
}
