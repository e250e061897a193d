#include "analysis/findings/inquiry.h"

void inquiry_set_budget(struct inquiry *inquiry, double budget, double efficiency)
{
    inquiry->budget = budget;
    inquiry->least_cost = budget * (efficiency < GOOD_EFFICIENCY ? SHARE_IF_POOR : SHARE_IF_GOOD);
}

struct finding *inquiry_add(const struct inquiry *inquiry, enum finding_kind kind, double cost,
                            uint32_t place)
{
    if (inquiry->budget <= 0 || !(cost >= inquiry->least_cost))
        return NULL;
    struct findings *findings = inquiry->findings;
    ARRAY_PUSH(findings->list, (struct finding){.kind = kind,
                                                .component = inquiry->id,
                                                .cost = cost,
                                                .share = MIN(cost / inquiry->budget, 1),
                                                .bearer = "rank",
                                                .bearers = inquiry->size,
                                                .place = place});
    return &findings->list.items[findings->list.count - 1];
}

double *inquiry_values(const struct inquiry *inquiry, uint32_t place, enum quantity quantity)
{
    double *values = NEW(double, inquiry->breakdown->ranks);
    breakdown_add(inquiry->breakdown, place, quantity, values);
    return values;
}

double *inquiry_busy_times(const struct inquiry *inquiry, uint32_t place)
{
    double *times = inquiry_values(inquiry, place, QUANTITY_WAITING);
    for (size_t rank = 0; rank < inquiry->breakdown->ranks; rank++)
        times[rank] = -times[rank];
    breakdown_add(inquiry->breakdown, place, QUANTITY_TIME, times);
    return times;
}

bool inquiry_hides_waiting(const struct inquiry *inquiry, enum activity activity)
{
    if (activity == ACTIVITY_MESSAGES || activity == ACTIVITY_FILES)
        return !breakdown_knows(inquiry->breakdown, QUANTITY_WAITING);
    return activity_is_mpi(activity) && activity != ACTIVITY_INIT_FINALIZE;
}

uint32_t inquiry_top_place(const struct inquiry *inquiry, enum quantity quantity)
{
    uint32_t top = NONE;
    double most = 0;
    for (uint32_t place = 0; place < inquiry->breakdown->places.count; place++) {
        double value = breakdown_sum(inquiry->breakdown, place, quantity, inquiry->component);
        if (value > most) {
            most = value;
            top = place;
        }
    }
    return top;
}

struct component inquiry_leaders(const struct inquiry *inquiry, const double *by_rank, double part)
{
    struct component leaders = {0};
    double most = spread_over(by_rank, inquiry->component).most;
    for (size_t i = 0; i < inquiry->component->ranks.count; i++)
        if (by_rank[inquiry->component->ranks.items[i]] >= MIN(part * most, most))
            ARRAY_PUSH(leaders.ranks, inquiry->component->ranks.items[i]);
    return leaders;
}

void finding_blame(struct finding *finding, const struct component *ranks)
{
    for (size_t i = 0; i < ranks->ranks.count; i++)
        ARRAY_PUSH(finding->ranks, ranks->ranks.items[i]);
    rank_list_print(&finding->what, finding->ranks.items, finding->ranks.count, LISTED_RUNS);
    if (finding->what.size && finding->what.data[0] == 'r')
        finding->what.data[0] = 'R';
}

const char *finding_verb(const struct finding *finding, const char *one, const char *several)
{
    return finding->ranks.count == 1 ? one : several;
}
