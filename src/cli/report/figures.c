#include "cli/report/figures.h"

#include <stdlib.h>
#include <string.h>

enum {
    SORTING_SLACK = 4 /* a list is sorted and cut when it is this many times too long */
};

static int longest_first(const void *left, const void *right)
{
    const struct row *a = left;
    const struct row *b = right;
    return a->time.total != b->time.total ? COMPARE(b->time.total, a->time.total)
                                          : COMPARE(a->id, b->id);
}

static int costliest_first(const void *left, const void *right)
{
    const struct cause *a = left;
    const struct cause *b = right;
    if (a->cost != b->cost)
        return COMPARE(b->cost, a->cost);
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->place, b->place);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct pair *a = left;
    const struct pair *b = right;
    if (a->bytes != b->bytes)
        return COMPARE(b->bytes, a->bytes);
    if (a->count != b->count)
        return COMPARE(b->count, a->count);
    return a->sender != b->sender ? COMPARE(a->sender, b->sender)
                                  : COMPARE(a->receiver, b->receiver);
}

/* Adds one place to a row, whose time by rank gathers in `times`. */
static void add_place(const struct study *study, uint32_t id, struct row *row, double *times)
{
    const struct breakdown *breakdown = &study->breakdown;
    const struct component *shown = &study->components.shown;
    row->activity = breakdown->places.items[id].activity;
    row->is_call = breakdown->places.items[id].kind == PATH_CALL;
    row->calls += whole_number(breakdown_sum(breakdown, id, QUANTITY_CALLS, shown));
    row->waiting += breakdown_sum(breakdown, id, QUANTITY_WAITING, shown);
    row->critical += breakdown_sum(breakdown, id, QUANTITY_CRITICAL, shown);
    row->critical_imbalance += breakdown_sum(breakdown, id, QUANTITY_CRITICAL_IMBALANCE, shown);
    breakdown_add(breakdown, id, QUANTITY_TIME, times);
}

/* Ends a row and clears `times`. False if nothing happened in it. */
static bool finish_row(const struct study *study, struct row *row, double *times)
{
    row->time = spread_over(times, &study->components.shown);
    memset(times, 0, study->breakdown.ranks * sizeof *times);
    return row->calls || row->time.total != 0;
}

static void collect_places(struct figures *figures, double *times)
{
    const struct study *study = figures->study;
    for (uint32_t id = 0; id < study->breakdown.places.count; id++) {
        struct row row = {.id = id};
        add_place(study, id, &row, times);
        if (!finish_row(study, &row, times))
            continue;
        ARRAY_PUSH(figures->places, row);
        figures->time += row.time.total;
        figures->waiting += row.waiting;
        figures->activities[row.activity] += row.time.total - row.waiting;
        if (row.is_call)
            breakdown_add(&study->breakdown, id, QUANTITY_CALLS, figures->rank_calls);
        if (activity_is_mpi(row.activity))
            breakdown_add(&study->breakdown, id, QUANTITY_TIME, figures->rank_mpi);
    }
    ARRAY_SORT(figures->places, longest_first);
}

/* For each region, the first one with its name. */
static uint32_t *unite_regions(const struct trace *definitions)
{
    struct dictionary names = {0};
    uint32_t *first = NEW(uint32_t, definitions->regions.count);
    for (uint32_t id = 0; id < definitions->regions.count; id++) {
        const char *name = definitions->regions.items[id].name;
        uint32_t *known = dictionary_at(&names, name, strlen(name));
        first[id] = *known = MIN(*known, id);
    }
    dictionary_free(&names);
    return first;
}

/* A path's time counts once for each region on it, however often that recurs. */
static double *inclusive_times(const struct study *study, const uint32_t *first)
{
    const struct profile *profile = study->profile;
    uint32_t metric = profile_metric(profile, METRIC_TIME);
    double *times = NEW(double, study->definitions->regions.count);
    uint32_t *counted = NEW(uint32_t, study->definitions->regions.count);
    for (uint32_t id = 0; id < profile->paths.count; id++) {
        double time =
            breakdown_metric_sum(&study->breakdown, id, metric, &study->components.shown);
        for (uint32_t path = id; path != NONE; path = profile->paths.items[path].parent) {
            uint32_t region = first[profile->paths.items[path].region];
            times[region] += counted[region] == id + 1 ? 0 : time;
            counted[region] = id + 1;
        }
    }
    free(counted);
    return times;
}

static void collect_regions(struct figures *figures, double *times)
{
    const struct study *study = figures->study;
    const struct breakdown *breakdown = &study->breakdown;
    uint32_t *first = unite_regions(study->definitions);
    double *inclusive = inclusive_times(study, first);
    /* Each region's places form a list; these count from 1. */
    uint32_t *head = NEW(uint32_t, study->definitions->regions.count);
    uint32_t *next = NEW(uint32_t, breakdown->places.count);
    for (uint32_t id = 0; id < breakdown->places.count; id++) {
        uint32_t region = first[breakdown->places.items[id].region];
        next[id] = head[region];
        head[region] = id + 1;
    }
    for (uint32_t region = 0; region < study->definitions->regions.count; region++) {
        struct row row = {.id = region, .inclusive = inclusive[region]};
        for (uint32_t place = head[region]; place; place = next[place - 1])
            add_place(study, place - 1, &row, times);
        if (head[region] && (finish_row(study, &row, times) || row.inclusive > 0))
            ARRAY_PUSH(figures->regions, row);
    }
    ARRAY_SORT(figures->regions, longest_first);
    free(next);
    free(head);
    free(inclusive);
    free(first);
}

static void collect_causes(struct figures *figures, double *costs, size_t most)
{
    const struct study *study = figures->study;
    const struct component *shown = &study->components.shown;
    for (uint32_t place = 0; place < study->breakdown.places.count; place++) {
        breakdown_add(&study->breakdown, place, QUANTITY_DELAY, costs);
        for (size_t i = 0; i < shown->ranks.count; i++) {
            uint32_t rank = shown->ranks.items[i];
            if (costs[rank] > 0)
                ARRAY_PUSH(figures->causes, (struct cause){rank, place, costs[rank]});
        }
        memset(costs, 0, study->breakdown.ranks * sizeof *costs);
        if (figures->causes.count / SORTING_SLACK > most ||
            place + 1 == study->breakdown.places.count) {
            ARRAY_SORT(figures->causes, costliest_first);
            figures->causes.count = MIN(figures->causes.count, most);
        }
    }
}

static void collect_pairs(struct figures *figures, size_t most)
{
    const struct study *study = figures->study;
    for (size_t i = 0; i < study->analysis->pairs.count; i++) {
        const struct pair *pair = &study->analysis->pairs.items[i];
        if (rank_set_has(&study->picked, pair->sender) ||
            rank_set_has(&study->picked, pair->receiver))
            ARRAY_PUSH(figures->pairs, *pair);
        if (figures->pairs.count / SORTING_SLACK > most || i + 1 == study->analysis->pairs.count) {
            ARRAY_SORT(figures->pairs, heaviest_first);
            figures->pairs.count = MIN(figures->pairs.count, most);
        }
    }
}

static void count_messages(struct figures *figures)
{
    const struct study *study = figures->study;
    const struct breakdown *breakdown = &study->breakdown;
    const struct component *shown = &study->components.shown;
    struct message_counts *counts = &figures->messages;
    if (study->analysis)
        *counts = study->analysis->messages;
    if (study->analysis && !study->picked.has)
        return;
    counts->sent = whole_number(breakdown_sum(breakdown, NONE, QUANTITY_SENDS, shown));
    counts->received = whole_number(breakdown_sum(breakdown, NONE, QUANTITY_RECEIVES, shown));
    counts->bytes = whole_number(breakdown_sum(breakdown, NONE, QUANTITY_SENT_BYTES, shown));
    if (study->analysis)
        counts->matched = counts->received - MIN(counts->unmatched_receives, counts->received);
}

/* The ideal run can be neither longer than the real one nor shorter than its computation. */
static void split_communication(struct figures *figures)
{
    const struct efficiency *efficiency = &figures->efficiency;
    nanoseconds real = efficiency->end - efficiency->begin;
    if (!figures->study->ideal || real <= 0 || efficiency->communication <= 0)
        return;
    double share = (double)figures->study->ideal / (double)real;
    figures->transfer = MAX(MIN(share, 1), efficiency->communication);
    figures->serialisation = efficiency->communication / figures->transfer;
}

void figures_collect(struct figures *figures, const struct study *study, size_t most)
{
    const struct breakdown *breakdown = &study->breakdown;
    const struct component *shown = &study->components.shown;
    *figures = (struct figures){.study = study,
                                .efficiency = breakdown_efficiency(breakdown, shown),
                                .uses_mpi = breakdown_uses_mpi(breakdown),
                                .most_listed = most,
                                .threads = thread_use_measure(breakdown, shown),
                                .rank_calls = NEW(double, breakdown->ranks),
                                .rank_mpi = NEW(double, breakdown->ranks),
                                .rank_waiting = NEW(double, breakdown->ranks)};
    double *by_rank = NEW(double, breakdown->ranks);
    collect_places(figures, by_rank);
    collect_regions(figures, by_rank);
    collect_causes(figures, by_rank, most);
    free(by_rank);
    count_messages(figures);
    split_communication(figures);
    breakdown_add(breakdown, NONE, QUANTITY_WAITING, figures->rank_waiting);
    for (unsigned kind = 0; kind < WAIT_KINDS; kind++)
        figures->waits[kind] = breakdown_metric_sum(
            breakdown, NONE, profile_metric(study->profile, wait_definitions[kind].metric), shown);
    figures->critical_path =
        profile_total(study->profile, profile_metric(study->profile, METRIC_CRITICAL_PATH));
    if (study->analysis)
        collect_pairs(figures, most);
}

void figures_free(struct figures *figures)
{
    free(figures->regions.items);
    free(figures->places.items);
    free(figures->causes.items);
    free(figures->pairs.items);
    free(figures->rank_calls);
    free(figures->rank_mpi);
    free(figures->rank_waiting);
}

uint32_t rank_open_site(const struct trace *definitions, uint32_t id)
{
    const struct rank *rank = &definitions->ranks.items[id];
    uint32_t site = NONE;
    for (uint32_t thread = 0; thread < rank->location_count && site == NONE; thread++)
        site = definitions->locations.items[rank->first_location + thread].last.open_site;
    return site;
}
