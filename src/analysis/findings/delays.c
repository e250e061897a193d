/* Findings about the waiting within a component. Its cost is traced to places and ranks, and then
 * claimed by the first explanation that fits: a slow node, one place's imbalance, a chain, and for
 * all the rest an imbalance that is spread out, or chance. */
#include <math.h>
#include <stdlib.h>

#include "analysis/findings/blame.h"

/* A chain's critical path is this much longer than any one rank's work. */
#define CHAIN_FACTOR 1.4
/* Or this much at one place, where chance alone could reach the first factor. */
#define LINK_FACTOR 2
/* At least this part of the waiting in a chain, and for each of its links, is for messages. */
#define CHAIN_MESSAGES 0.25
/* The least part of a cost that an explanation has to account for. */
#define EXPLAINED 0.4
/* A rank is late if it causes this part of what the latest causes, or has this part of the lead
 * of those that do. */
#define LATE_COST 0.4
#define LATE_LEAD 0.75
/* A rank is in a chain if it has this part of the most that any has of the critical path. */
#define CHAIN_MEMBER 0.1

/* The cost of several places, for one finding to claim. */
struct rest {
    double *costs; /* by rank */
    uint32_t top;  /* the costliest place */
    double top_cost;
};

/* Ranks that work one after another. Its links are the computations that hold up messages. */
struct chain {
    struct rest rest;
    double *links; /* the time in those; by rank, like the next two */
    /* The time in all of its places, and the part of that on the critical path. */
    double *work;
    double *critical;
};

/* The ranks that bear most of `costs`. Only the very last to arrive is charged for a wait, so this
 * adds those that are nearly as busy in `times`. The caller frees the ranks. */
static struct component find_late_ranks(const struct blame *blame, const double *costs,
                                        const double *times)
{
    struct component charged = inquiry_leaders(blame->inquiry, costs, LATE_COST);
    double theirs = spread_over(times, &charged).mean;
    double lead = theirs - blame_mean_of_others(blame, times, &charged);
    struct component late = {0};
    for (size_t i = 0, next = 0; i < member_count(blame); i++) {
        uint32_t rank = member(blame, i);
        bool is_charged = next < charged.ranks.count && charged.ranks.items[next] == rank;
        next += is_charged;
        if (is_charged || (lead > 0 && times[rank] > theirs - (1 - LATE_LEAD) * lead))
            ARRAY_PUSH(late.ranks, rank);
    }
    free(charged.ranks.items);
    return late;
}

/* What it would cost the others to wait out the lead that `late` have in `times`. */
static double lead_cost(const struct blame *blame, const struct component *late,
                        const double *times)
{
    double lead = spread_over(times, late).mean - blame_mean_of_others(blame, times, late);
    return lead * (double)(member_count(blame) - late->ranks.count);
}

/* Ranks with equal work may do it at different places. A lead at one place is therefore a cause
 * only if it is a lead overall too, or if the others did wait for most of it. */
static bool is_imbalance(const struct blame *blame, const struct component *late,
                         const double *times, double cost, bool in_chain)
{
    double here = lead_cost(blame, late, times);
    return here >= EXPLAINED * cost &&
           (lead_cost(blame, late, blame->useful) >= EXPLAINED * cost ||
            (!in_chain && cost >= here / 2));
}

static void describe_imbalance(const struct blame *blame, struct finding *finding,
                               const struct component *late, const double *times, bool one_place)
{
    const struct place *place = &blame->breakdown->places.items[finding->place];
    finding_blame(finding, late);
    struct label theirs = seconds_label(spread_over(times, late).mean);
    double others = blame_mean_of_others(blame, times, late);
    struct label usual = others > 0 ? seconds_label(others) : (struct label){"no time"};
    const char *title = place_title(blame->breakdown, finding->place);
    if (one_place)
        buffer_print(&finding->what, " %s %s in %s; the others spend %s.",
                     finding_verb(finding, "spends", "each spend"), theirs.text, title,
                     usual.text);
    else
        buffer_print(&finding->what,
                     " %s for %s and the others for %s; the largest part of the gap is in %s.",
                     finding_verb(finding, "computes", "each compute"), theirs.text, usual.text,
                     title);
    if (place->activity == ACTIVITY_FILES)
        buffer_print(&finding->advice,
                     "let more ranks share this I/O, or do it in the background.");
    else
        buffer_print(&finding->advice,
                     "share this work out more evenly, or give %s less else to do.",
                     finding_verb(finding, "that rank", "those ranks"));
    blame_name_waiting(blame, finding, "They wait");
}

static bool is_computation(const struct blame *blame, uint32_t place)
{
    return blame->breakdown->places.items[place].activity == ACTIVITY_COMPUTATION;
}

static bool holds_up_messages(const struct blame *blame, uint32_t place)
{
    return breakdown_sum(blame->breakdown, place, QUANTITY_MESSAGE_DELAY, blame->component) >
           CHAIN_MESSAGES *
               breakdown_sum(blame->breakdown, place, QUANTITY_DELAY, blame->component);
}

/* The last rank of a chain sends nothing, so its turn is a place of its own, at which it seems to
 * lead. It is known by being about what that rank lacks in the links. */
static bool ends_chain(const struct blame *blame, const struct chain *chain, const double *times)
{
    struct component last = inquiry_leaders(blame->inquiry, times, LATE_LEAD);
    double here = lead_cost(blame, &last, times);
    double lack = -lead_cost(blame, &last, chain->links);
    free(last.ranks.items);
    return lack > 0 && fabs(here - lack) < EXPLAINED * MAX(here, lack);
}

static void add_to_rest(const struct blame *blame, struct rest *rest, uint32_t place,
                        const double *costs)
{
    double cost = spread_over(costs, blame->component).total;
    for (size_t i = 0; cost > 0 && i < member_count(blame); i++)
        rest->costs[member(blame, i)] += costs[member(blame, i)];
    if (cost > rest->top_cost) {
        rest->top = place;
        rest->top_cost = cost;
    }
}

/* Reports one place's imbalance, or leaves its cost to the chain, if any, or to the rest. */
static void examine_place(const struct blame *blame, uint32_t place, struct chain *chain,
                          struct rest *rest)
{
    enum activity activity = blame->breakdown->places.items[place].activity;
    double *costs = blame_costs(blame, place);
    double cost = spread_over(costs, blame->component).total;
    double *times = inquiry_busy_times(blame->inquiry, place);
    struct component late = find_late_ranks(blame, costs, times);
    bool in_chain = chain && (holds_up_messages(blame, place) || ends_chain(blame, chain, times));
    struct finding *finding = NULL;
    if ((activity == ACTIVITY_COMPUTATION || activity == ACTIVITY_FILES) &&
        is_imbalance(blame, &late, times, cost, in_chain))
        finding = inquiry_add(blame->inquiry, FINDING_IMBALANCE, cost, place);
    if (finding)
        describe_imbalance(blame, finding, &late, times, true);
    else
        add_to_rest(blame, in_chain ? &chain->rest : rest, place, costs);
    if (in_chain && !finding && activity == ACTIVITY_COMPUTATION) {
        breakdown_add(blame->breakdown, place, QUANTITY_TIME, chain->work);
        breakdown_add(blame->breakdown, place, QUANTITY_CRITICAL, chain->critical);
    }
    free(late.ranks.items);
    free(times);
    free(costs);
}

/* The computation that holds up messages the most. A chain always has some. */
static uint32_t top_link(const struct blame *blame)
{
    uint32_t top = NONE;
    double most = 0;
    for (uint32_t place = 0; place < blame->breakdown->places.count; place++) {
        double time =
            breakdown_sum(blame->breakdown, place, QUANTITY_MESSAGE_DELAY, blame->component);
        if (is_computation(blame, place) && (top == NONE || time > most)) {
            most = time;
            top = place;
        }
    }
    return top;
}

static bool is_chain(const struct blame *blame)
{
    const struct inquiry *inquiry = blame->inquiry;
    double *delays = inquiry_values(inquiry, NONE, QUANTITY_MESSAGE_DELAY);
    double path = 0;
    for (uint32_t place = 0; place < blame->breakdown->places.count; place++)
        if (is_computation(blame, place))
            path += breakdown_sum(blame->breakdown, place, QUANTITY_CRITICAL, blame->component);
    double busiest = spread_over(blame->useful, blame->component).most;
    double by_message = 0;
    for (size_t i = 0; i < member_count(blame); i++)
        by_message += delays[member(blame, i)] * blame->weight[member(blame, i)];
    free(delays);
    return path > CHAIN_FACTOR * busiest && by_message > CHAIN_MESSAGES * inquiry->waiting &&
           !inquiry->message_waits_counted;
}

/* A chain that is a small part of the work hardly lengthens the whole critical path. */
static bool is_chain_at(const struct blame *blame, uint32_t place)
{
    const struct breakdown *breakdown = blame->breakdown;
    if (!is_computation(blame, place) || blame->inquiry->message_waits_counted ||
        breakdown_sum(breakdown, place, QUANTITY_MESSAGE_DELAY, blame->component) <
            CHAIN_MESSAGES * blame->inquiry->least_cost ||
        !holds_up_messages(blame, place))
        return false;
    double *times = inquiry_values(blame->inquiry, place, QUANTITY_TIME);
    double busiest = spread_over(times, blame->component).most;
    free(times);
    return breakdown_sum(breakdown, place, QUANTITY_CRITICAL, blame->component) >
           LINK_FACTOR * busiest;
}

static void explain_chain(const struct blame *blame, const struct chain *chain)
{
    double cost = spread_over(chain->rest.costs, blame->component).total;
    struct finding *finding = inquiry_add(blame->inquiry, FINDING_CHAIN, cost, top_link(blame));
    if (!finding)
        return;
    struct component ranks = inquiry_leaders(blame->inquiry, chain->critical, CHAIN_MEMBER);
    bool by_senders =
        breakdown_sum(blame->breakdown, NONE, QUANTITY_LATE_RECEIVER, blame->component) >
        breakdown_sum(blame->breakdown, NONE, QUANTITY_LATE_SENDER, blame->component);
    finding_blame(finding, &ranks);
    buffer_print(&finding->what,
                 " work one after another in %s, each waiting for %s. That takes %s, "
                 "though no rank computes there for more than %s.",
                 place_title(blame->breakdown, finding->place),
                 by_senders ? "its message to be received" : "a message",
                 seconds_label(spread_over(chain->critical, blame->component).total).text,
                 seconds_label(spread_over(chain->work, blame->component).most).text);
    buffer_print(&finding->advice, "%s",
                 by_senders ? "post the receives before computing, or send with MPI_Isend."
                            : "send before computing, pipeline the work in smaller pieces, or "
                              "use a collective such as MPI_Scan.");
    blame_name_waiting(blame, finding, "They wait");
    free(ranks.ranks.items);
}

static void describe_jitter(const struct blame *blame, struct finding *finding,
                            const struct component *late)
{
    finding_blame(finding, late);
    buffer_print(&finding->what, " %s %s up now and then, most of all in %s.",
                 finding_verb(finding, "holds", "hold"),
                 late->ranks.count == member_count(blame) ? "each other" : "the others",
                 place_title(blame->breakdown, finding->place));
    buffer_print(
        &finding->advice, "%s",
        blame->inquiry->crowded
            ? CROWDED_ADVICE
            : "bind ranks to cores, even out the work of each step, or synchronise less.");
    blame_name_waiting(blame, finding, "They wait");
}

static void explain_rest(const struct blame *blame, const struct rest *rest)
{
    double cost = spread_over(rest->costs, blame->component).total;
    struct finding *finding = inquiry_add(blame->inquiry, FINDING_JITTER, cost, rest->top);
    if (!finding)
        return;
    struct component late = find_late_ranks(blame, rest->costs, blame->useful);
    if (lead_cost(blame, &late, blame->useful) >= EXPLAINED * cost) {
        finding->kind = FINDING_IMBALANCE;
        describe_imbalance(blame, finding, &late, blame->useful, false);
    } else {
        describe_jitter(blame, finding, &late);
    }
    free(late.ranks.items);
}

/* NULL if the ranks do not work one after another. */
static struct chain *chain_new(const struct blame *blame)
{
    bool found = is_chain(blame);
    for (uint32_t place = 0; !found && place < blame->breakdown->places.count; place++)
        found = is_chain_at(blame, place);
    if (!found)
        return NULL;
    size_t ranks = blame->breakdown->ranks;
    struct chain *chain = NEW(struct chain, 1);
    *chain = (struct chain){.rest = {.costs = NEW(double, ranks), .top = NONE},
                            .links = NEW(double, ranks),
                            .work = NEW(double, ranks),
                            .critical = NEW(double, ranks)};
    for (uint32_t place = 0; place < blame->breakdown->places.count; place++)
        if (is_computation(blame, place) && holds_up_messages(blame, place))
            breakdown_add(blame->breakdown, place, QUANTITY_TIME, chain->links);
    return chain;
}

static void chain_free(struct chain *chain)
{
    free(chain->rest.costs);
    free(chain->links);
    free(chain->work);
    free(chain->critical);
    free(chain);
}

void find_delays(const struct inquiry *inquiry)
{
    struct blame blame;
    if (blame_init(&blame, inquiry)) {
        struct rest rest = {.costs = NEW(double, inquiry->breakdown->ranks), .top = NONE};
        struct chain *chain = chain_new(&blame);
        find_slow_nodes(&blame);
        for (uint32_t place = 0; place < inquiry->breakdown->places.count; place++)
            examine_place(&blame, place, chain, &rest);
        if (chain) {
            explain_chain(&blame, chain);
            chain_free(chain);
        }
        explain_rest(&blame, &rest);
        free(rest.costs);
    }
    blame_free(&blame);
}
