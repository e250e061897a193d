#include "analysis/breakdown.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/slots.h"
#include "analysis/titles.h"

static const enum activity activity_of_role[ROLE_KINDS] = {
    [ROLE_FUNCTION] = ACTIVITY_MANAGEMENT,    [ROLE_LOOP] = ACTIVITY_MANAGEMENT,
    [ROLE_ARTIFICIAL] = ACTIVITY_MANAGEMENT,  [ROLE_INIT] = ACTIVITY_INIT_FINALIZE,
    [ROLE_FINALIZE] = ACTIVITY_INIT_FINALIZE, [ROLE_POINT_TO_POINT] = ACTIVITY_MESSAGES,
    [ROLE_PROBE] = ACTIVITY_POLLING,          [ROLE_WAIT] = ACTIVITY_MESSAGES,
    [ROLE_TEST] = ACTIVITY_POLLING,           [ROLE_BARRIER] = ACTIVITY_COLLECTIVES,
    [ROLE_ONE_TO_ALL] = ACTIVITY_COLLECTIVES, [ROLE_ALL_TO_ONE] = ACTIVITY_COLLECTIVES,
    [ROLE_ALL_TO_ALL] = ACTIVITY_COLLECTIVES, [ROLE_SCAN] = ACTIVITY_COLLECTIVES,
    [ROLE_COMM] = ACTIVITY_MANAGEMENT,        [ROLE_RMA] = ACTIVITY_ONE_SIDED,
    [ROLE_ATOMIC] = ACTIVITY_ONE_SIDED,       [ROLE_RMA_SYNC] = ACTIVITY_ONE_SIDED,
    [ROLE_FILE_IO] = ACTIVITY_FILES,          [ROLE_FILE_METADATA] = ACTIVITY_FILES,
};

/* Waits and delay costs are added from wait_definitions. */
static const struct {
    enum quantity quantity;
    enum standard_metric metric;
} ingredients[] = {
    {QUANTITY_TIME, METRIC_TIME},
    {QUANTITY_CALLS, METRIC_VISITS},
    {QUANTITY_LATE_SENDER, METRIC_LATE_SENDER},
    {QUANTITY_LATE_RECEIVER, METRIC_LATE_RECEIVER},
    {QUANTITY_MESSAGE_DELAY, METRIC_DELAY_LATE_SENDER_SHORT},
    {QUANTITY_MESSAGE_DELAY, METRIC_DELAY_LATE_SENDER_LONG},
    {QUANTITY_MESSAGE_DELAY, METRIC_DELAY_LATE_RECEIVER_SHORT},
    {QUANTITY_MESSAGE_DELAY, METRIC_DELAY_LATE_RECEIVER_LONG},
    {QUANTITY_CRITICAL, METRIC_CRITICAL_PATH},
    {QUANTITY_CRITICAL_IMBALANCE, METRIC_CRITICAL_IMBALANCE},
    {QUANTITY_SENDS, METRIC_COMMS_SEND},
    {QUANTITY_SENDS, METRIC_SYNCS_SEND},
    {QUANTITY_RECEIVES, METRIC_COMMS_RECV},
    {QUANTITY_RECEIVES, METRIC_SYNCS_RECV},
    {QUANTITY_SENT_BYTES, METRIC_BYTES_SENT},
    {QUANTITY_RECEIVED_BYTES, METRIC_BYTES_RECEIVED},
    {QUANTITY_COLLECTIVE_BYTES, METRIC_BYTES_OUT},
    {QUANTITY_FILE_BYTES, METRIC_BYTES_READ},
    {QUANTITY_FILE_BYTES, METRIC_BYTES_WRITTEN},
};

static void use_metric(struct breakdown *breakdown, enum quantity quantity, unsigned standard)
{
    uint32_t metric = profile_metric(breakdown->profile, (enum standard_metric)standard);
    for (size_t i = 0; i < breakdown->metrics[quantity].count; i++)
        if (breakdown->metrics[quantity].items[i] == metric)
            return;
    if (metric != NONE)
        ARRAY_PUSH(breakdown->metrics[quantity], metric);
}

static void find_metrics(struct breakdown *breakdown)
{
    for (size_t i = 0; i < COUNT_OF(ingredients); i++)
        use_metric(breakdown, ingredients[i].quantity, ingredients[i].metric);
    for (unsigned kind = 0; kind < WAIT_KINDS; kind++) {
        const struct wait_definition *wait = &wait_definitions[kind];
        use_metric(breakdown, QUANTITY_WAITING, wait->metric);
        for (unsigned part = 1; part <= 2 && wait->delay != STANDARD_METRICS; part++)
            use_metric(breakdown, QUANTITY_DELAY, wait->delay + part);
    }
}

static enum activity activity_of(const struct call_path *path, const struct region *region)
{
    /* Score-P and Scalasca file the root that stands for the program under measurement too. */
    if (path->kind == PATH_OVERHEAD ||
        (region->paradigm == PARADIGM_MEASUREMENT && path->parent != NONE))
        return ACTIVITY_OVERHEAD;
    if (path->kind == PATH_CALL && region_is_mpi_call(region))
        return activity_of_role[region->role];
    if (runtime_metric(region) != METRIC_COMPUTATION)
        return ACTIVITY_RUNTIME;
    if (region->paradigm == PARADIGM_OPENMP && strcmp(region->name, IDLE_THREADS) == 0)
        return ACTIVITY_IDLE;
    return path->kind == PATH_CALL && region->paradigm == PARADIGM_IO ? ACTIVITY_FILES
                                                                      : ACTIVITY_COMPUTATION;
}

/* The root that stands for a program of unknown name says nothing. */
static uint32_t caller_region(const struct profile *profile, uint32_t path)
{
    return strcmp(profile_path_name(profile, path), UNNAMED_PROGRAM) == 0
               ? NONE
               : profile->paths.items[path].region;
}

static void find_places(struct breakdown *breakdown)
{
    const struct profile *profile = breakdown->profile;
    const struct trace *definitions = breakdown->definitions;
    struct map ids = {0};
    breakdown->place_of_path = NEW(uint32_t, profile->paths.count);
    for (uint32_t id = 0; id < profile->paths.count; id++) {
        const struct call_path *path = &profile->paths.items[id];
        struct place place = {.site = path->site,
                              .region = path->region,
                              .caller = NONE,
                              .kind = path->kind,
                              .activity =
                                  activity_of(path, &definitions->regions.items[path->region])};
        if (activity_is_mpi(place.activity) && path->parent != NONE &&
            !site_place(&definitions->sites.items[path->site]).text[0])
            place.caller = caller_region(profile, path->parent);
        uint64_t key = (uint64_t)place.caller << 32 | place.site;
        if (map_get(&ids, key) == NONE) {
            map_put(&ids, key, (uint32_t)breakdown->places.count);
            ARRAY_PUSH(breakdown->places, place);
        }
        breakdown->place_of_path[id] = map_get(&ids, key);
        ARRAY_PUSH(breakdown->places.items[breakdown->place_of_path[id]].paths, id);
    }
    map_free(&ids);
}

/* A profile has no timeline, so the interval is the longest time that a main thread spends outside
 * MPI_Init and MPI_Finalize. */
static void estimate_useful_times(struct breakdown *breakdown)
{
    const struct profile *profile = breakdown->profile;
    uint32_t time = profile_metric(profile, METRIC_TIME);
    for (uint32_t rank = 0; rank < breakdown->ranks; rank++) {
        uint32_t location = breakdown->definitions->ranks.items[rank].first_location;
        double useful = 0;
        double elapsed = 0;
        for (uint32_t path = 0; path < profile->paths.count; path++) {
            const struct place *place = &breakdown->places.items[breakdown->place_of_path[path]];
            double value = profile_value(profile, time, path, location);
            bool outside_mpi =
                place->activity == ACTIVITY_COMPUTATION || place->activity == ACTIVITY_RUNTIME;
            useful += outside_mpi ? value : 0;
            elapsed += place->activity == ACTIVITY_INIT_FINALIZE ? 0 : value;
        }
        breakdown->useful[rank] = units_from_seconds(useful);
        breakdown->interval.end = MAX(breakdown->interval.end, units_from_seconds(elapsed));
    }
}

void breakdown_init(struct breakdown *breakdown, const struct profile *profile,
                    const struct analysis *analysis)
{
    size_t ranks = profile->definitions->ranks.count;
    *breakdown = (struct breakdown){.profile = profile,
                                    .definitions = profile->definitions,
                                    .analysis = analysis,
                                    .ranks = ranks,
                                    .useful = NEW(nanoseconds, ranks)};
    find_metrics(breakdown);
    find_places(breakdown);
    titles_assign(breakdown);
    if (!analysis) {
        estimate_useful_times(breakdown);
        return;
    }
    breakdown->interval = analysis->efficiency;
    for (size_t rank = 0; rank < ranks; rank++)
        breakdown->useful[rank] = analysis->ranks[rank].useful;
}

void breakdown_free(struct breakdown *breakdown)
{
    for (size_t i = 0; i < breakdown->places.count; i++)
        free(breakdown->places.items[i].paths.items);
    for (unsigned quantity = 0; quantity < QUANTITIES; quantity++)
        free(breakdown->metrics[quantity].items);
    free(breakdown->places.items);
    free(breakdown->place_of_path);
    free(breakdown->useful);
    arena_free(&breakdown->titles);
}

bool breakdown_knows(const struct breakdown *breakdown, enum quantity quantity)
{
    return breakdown->metrics[quantity].count > 0;
}

bool breakdown_uses_mpi(const struct breakdown *breakdown)
{
    for (size_t i = 0; i < breakdown->places.count; i++) {
        uint32_t region = breakdown->places.items[i].region;
        if (breakdown->definitions->regions.items[region].paradigm == PARADIGM_MPI)
            return true;
    }
    return false;
}

static double rank_value(const struct breakdown *breakdown, const double *row, uint32_t id)
{
    const struct rank *rank = &breakdown->definitions->ranks.items[id];
    double sum = 0;
    for (uint32_t thread = 0; thread < rank->location_count; thread++)
        sum += row[rank->first_location + thread];
    return isfinite(sum) ? sum : 0;
}

static size_t path_count(const struct breakdown *breakdown, uint32_t place)
{
    return place == NONE ? breakdown->profile->paths.count
                         : breakdown->places.items[place].paths.count;
}

static uint32_t path_at(const struct breakdown *breakdown, uint32_t place, size_t position)
{
    return place == NONE ? (uint32_t)position
                         : breakdown->places.items[place].paths.items[position];
}

void breakdown_add(const struct breakdown *breakdown, uint32_t place, enum quantity quantity,
                   double *by_rank)
{
    for (size_t i = 0; i < breakdown->metrics[quantity].count; i++) {
        for (size_t k = 0; k < path_count(breakdown, place); k++) {
            const double *row =
                profile_row(breakdown->profile, breakdown->metrics[quantity].items[i],
                            path_at(breakdown, place, k));
            for (uint32_t rank = 0; row && rank < breakdown->ranks; rank++)
                by_rank[rank] += rank_value(breakdown, row, rank);
        }
    }
}

double breakdown_metric_sum(const struct breakdown *breakdown, uint32_t path, uint32_t metric,
                            const struct component *component)
{
    double sum = 0;
    size_t end = path == NONE ? breakdown->profile->paths.count : (size_t)path + 1;
    for (uint32_t id = path == NONE ? 0 : path; id < end; id++) {
        const double *row = profile_row(breakdown->profile, metric, id);
        for (size_t i = 0; row && i < component->ranks.count; i++)
            sum += rank_value(breakdown, row, component->ranks.items[i]);
    }
    return sum;
}

double breakdown_sum(const struct breakdown *breakdown, uint32_t place, enum quantity quantity,
                     const struct component *component)
{
    double sum = 0;
    for (size_t i = 0; i < breakdown->metrics[quantity].count; i++)
        for (size_t k = 0; k < path_count(breakdown, place); k++)
            sum += breakdown_metric_sum(breakdown, path_at(breakdown, place, k),
                                        breakdown->metrics[quantity].items[i], component);
    return sum;
}

struct spread spread_over(const double *by_rank, const struct component *component)
{
    struct spread spread = {0};
    for (size_t i = 0; i < component->ranks.count; i++) {
        uint32_t rank = component->ranks.items[i];
        spread.total += by_rank[rank];
        spread.least = i ? MIN(spread.least, by_rank[rank]) : by_rank[rank];
        if (i == 0 || by_rank[rank] > spread.most) {
            spread.most = by_rank[rank];
            spread.most_rank = rank;
        }
    }
    spread.mean = spread.total / (double)MAX(component->ranks.count, 1);
    return spread;
}

struct efficiency breakdown_efficiency(const struct breakdown *breakdown,
                                       const struct component *component)
{
    struct efficiency efficiency = breakdown->interval;
    if (breakdown->analysis && component->ranks.count == breakdown->ranks)
        return efficiency;
    nanoseconds *useful = NEW(nanoseconds, component->ranks.count);
    size_t count = 0;
    for (size_t i = 0; i < component->ranks.count; i++) {
        uint32_t rank = component->ranks.items[i];
        if (!breakdown->definitions->ranks.items[rank].unselected)
            useful[count++] = breakdown->useful[rank];
    }
    efficiency_compute(&efficiency, useful, count);
    free(useful);
    return efficiency;
}
