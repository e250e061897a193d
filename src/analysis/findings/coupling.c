/* Findings about components that wait for one another. */
#include "analysis/findings/inquiry.h"

/* A component that computes less than this, and is sent more than it sends, is a server. */
#define SERVER_EFFICIENCY 0.25

bool inquiry_is_of_server(const struct inquiry *inquiry, double efficiency)
{
    const struct analysis *analysis = inquiry->breakdown->analysis;
    const uint32_t *of_rank = inquiry->components->of_rank;
    if (!analysis || inquiry->components->list.count < 2)
        return false;
    double sent = 0;
    double received = 0;
    for (size_t i = 0; i < analysis->pairs.count; i++) {
        const struct pair *pair = &analysis->pairs.items[i];
        if (of_rank[pair->sender] == of_rank[pair->receiver])
            continue;
        sent += of_rank[pair->sender] == inquiry->id ? (double)pair->bytes : 0;
        received += of_rank[pair->receiver] == inquiry->id ? (double)pair->bytes : 0;
    }
    /* Ranks that were merely picked are judged like any others. */
    size_t programs = 0;
    for (size_t i = 0; i < inquiry->components->list.count; i++)
        programs += inquiry->components->list.items[i].shown;
    return programs > 1 && efficiency < SERVER_EFFICIENCY && sent <= received;
}

/* Where this component's longest wait for another one is. */
static const struct worst_wait *worst_wait_for(const struct inquiry *inquiry, uint32_t other)
{
    const struct analysis *analysis = inquiry->breakdown->analysis;
    const struct location *locations = inquiry->breakdown->definitions->locations.items;
    const uint32_t *of_rank = inquiry->components->of_rank;
    const struct worst_wait *worst = NULL;
    for (size_t i = 0; i < analysis->worst_waits.count; i++) {
        const struct worst_wait *wait = &analysis->worst_waits.items[i];
        if (wait->cause_location != NONE &&
            of_rank[locations[wait->location].rank] == inquiry->id &&
            of_rank[locations[wait->cause_location].rank] == other &&
            (!worst || wait->duration > worst->duration))
            worst = wait;
    }
    return worst;
}

void find_coupling(const struct inquiry *inquiry)
{
    const struct breakdown *breakdown = inquiry->breakdown;
    size_t count = inquiry->components->list.count;
    if (!breakdown->analysis || !breakdown->analysis->component_waits)
        return;
    for (uint32_t id = 0; id < count; id++) {
        const struct component *other = &inquiry->components->list.items[id];
        double cost =
            units_seconds(breakdown->analysis->component_waits[inquiry->id * count + id]);
        struct finding *finding =
            id == inquiry->id ? NULL : inquiry_add(inquiry, FINDING_COUPLING, cost, NONE);
        if (!finding)
            continue;
        finding->worst = worst_wait_for(inquiry, id);
        finding->place = finding->worst ? breakdown->place_of_path[finding->worst->path]
                                        : inquiry_top_place(inquiry, QUANTITY_WAITING);
        finding_blame(finding, inquiry->component);
        buffer_print(&finding->what, " %s for %s (", finding_verb(finding, "waits", "wait"),
                     other->name);
        rank_list_print(&finding->what, other->ranks.items, other->ranks.count, LISTED_RUNS);
        buffer_print(&finding->what, ")");
        if (finding->place != NONE)
            buffer_print(&finding->what, ", longest in %s",
                         place_title(breakdown, finding->place));
        buffer_print(&finding->what, ".");
        if (other->shown)
            buffer_print(&finding->advice,
                         "move ranks from %s to %s, or exchange data without blocking.",
                         inquiry->component->name, other->name);
        else
            buffer_print(&finding->advice, "report on all ranks, to see why the others are late.");
    }
}
