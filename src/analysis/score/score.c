#include "analysis/score.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/regions.h"
#include "analysis/score/sizes.h"
#include "store/throttle.h"

/* About what the recorder itself puts between two visits. */
#define HOOK_SECONDS 30e-9
/* A profile's values are any doubles, and visits times their bytes must fit 64 bits. */
#define LARGEST_AMOUNT 1e17

static const char *const paradigm_types[PARADIGM_KINDS] = {
    [PARADIGM_USER] = "USR",
    [PARADIGM_COMPILER] = "USR",
    [PARADIGM_MPI] = "MPI",
    [PARADIGM_OPENMP] = "OMP",
    [PARADIGM_PTHREAD] = "PTHREAD",
    [PARADIGM_IO] = "IO",
    [PARADIGM_MEMORY] = "MEMORY",
    [PARADIGM_ACCELERATOR] = "ACC",
    [PARADIGM_MEASUREMENT] = "SCOREP",
    [PARADIGM_OTHER] = "USR",
};

/* What is known of a region. One more follows the regions, for the time outside them all. */
struct tally {
    ARRAY(uint32_t) paths;
    bool leads_to_runtime;
    uint64_t untimed;
    double inclusive;
    double before; /* its part of the time between the events of its callers */
};

struct scorer {
    struct score *score;
    const struct profile *profile;
    const struct trace *definitions;
    uint32_t time;
    uint32_t visits;
    struct tally *tallies;
    size_t outside;
    /* By rank: the bytes of the region at hand; then those left out, and each group's two sums. */
    uint64_t *bytes;
    ARRAY(uint64_t *) rank_sums;
    double kept_bytes;
    double all_bytes;
};

static bool is_user_code(const struct region *region)
{
    return !region->runtime && strcmp(paradigm_types[region->paradigm], "USR") == 0;
}

static double amount(double value)
{
    return value > 0 ? MIN(value, LARGEST_AMOUNT) : 0;
}

/* The path that made a call; one past the last for the time outside all regions. */
static size_t caller_of(const struct profile *profile, const struct call_path *path)
{
    bool has_caller = path->parent != NONE && profile->paths.items[path->parent].kind == PATH_CALL;
    return has_caller ? path->parent : profile->paths.count;
}

/* A caller's own time lies in the intervals before its callees, and one more at its end. */
static void share_caller_times(struct scorer *scorer)
{
    const struct profile *profile = scorer->profile;
    size_t count = profile->paths.count;
    double *intervals = NEW(double, count + 1);
    double *seconds = NEW(double, count + 1);
    for (uint32_t id = 0; id < count; id++) {
        const struct call_path *path = &profile->paths.items[id];
        double visits = amount(profile_path_total(profile, scorer->visits, id));
        bool is_call = path->kind == PATH_CALL;
        seconds[is_call ? id : count] += profile_path_total(profile, scorer->time, id);
        if (!is_call)
            continue;
        intervals[caller_of(profile, path)] += visits;
        intervals[id] += visits;
    }
    for (uint32_t id = 0; id < count; id++) {
        const struct call_path *path = &profile->paths.items[id];
        size_t caller = caller_of(profile, path);
        double visits = amount(profile_path_total(profile, scorer->visits, id));
        if (path->kind == PATH_CALL && visits > 0)
            scorer->tallies[path->region].before += visits * seconds[caller] / intervals[caller];
    }
    free(intervals);
    free(seconds);
}

static void tally_paths(struct scorer *scorer)
{
    const struct profile *profile = scorer->profile;
    double *inclusive = profile_inclusive_totals(profile, scorer->time);
    bool *leads_to_runtime = NEW(bool, profile->paths.count);
    for (uint32_t id = (uint32_t)profile->paths.count; id--;) {
        const struct call_path *path = &profile->paths.items[id];
        const struct region *region = &scorer->definitions->regions.items[path->region];
        struct tally *tally =
            &scorer->tallies[path->kind == PATH_COMPUTATION ? scorer->outside : path->region];
        ARRAY_PUSH(tally->paths, id);
        tally->inclusive += inclusive[id];
        tally->leads_to_runtime |= leads_to_runtime[id];
        bool is_runtime = !is_user_code(region) && region->paradigm != PARADIGM_MEASUREMENT;
        if (path->parent != NONE)
            leads_to_runtime[path->parent] |= leads_to_runtime[id] || is_runtime;
    }
    free(inclusive);
    free(leads_to_runtime);
}

static void tally_untimed(struct scorer *scorer)
{
    const struct trace *definitions = scorer->definitions;
    for (size_t id = 0; id < definitions->locations.count; id++) {
        const struct location *location = &definitions->locations.items[id];
        for (uint32_t i = 0; i < location->total_count; i++) {
            const struct site_total *total = &location->totals[i];
            scorer->tallies[definitions->sites.items[total->site].region].untimed +=
                total->untimed;
        }
    }
}

static void add_to_sum(struct scorer *scorer, struct score_sum *sum, size_t slot,
                       const struct score_sum *part)
{
    size_t ranks = scorer->definitions->ranks.count;
    while (scorer->rank_sums.count <= slot)
        ARRAY_PUSH(scorer->rank_sums, NEW(uint64_t, ranks));
    sum->visits += part->visits;
    sum->seconds += part->seconds;
    sum->otf2_bytes += part->otf2_bytes;
    for (size_t rank = 0; rank < ranks; rank++) {
        scorer->rank_sums.items[slot][rank] += scorer->bytes[rank];
        sum->max_buffer = MAX(sum->max_buffer, scorer->rank_sums.items[slot][rank]);
    }
}

static void add_to_group(struct scorer *scorer, const char *type, const struct score_region *row,
                         bool filterable)
{
    struct score *score = scorer->score;
    size_t at = 0;
    while (at < score->groups.count && strcmp(score->groups.items[at].type, type) != 0)
        at++;
    if (at == score->groups.count)
        ARRAY_PUSH(score->groups, (struct score_group){.type = type});
    struct score_group *group = &score->groups.items[at];
    group->filterable |= filterable;
    add_to_sum(scorer, &group->whole, 1 + 2 * at, &row->sum);
    if (!row->filtered)
        add_to_sum(scorer, &group->kept, 2 + 2 * at, &row->sum);
}

/* Fills the row's sum and the scorer's `bytes`. Gives the visits that throttling would keep. */
static double count_visits(struct scorer *scorer, const struct tally *tally, unsigned visit_bytes,
                           struct score_region *row)
{
    const struct trace *definitions = scorer->definitions;
    double *visits = NEW(double, definitions->locations.count);
    double total = 0;
    for (size_t i = 0; i < tally->paths.count; i++) {
        const double *values = profile_row(scorer->profile, scorer->visits, tally->paths.items[i]);
        for (size_t k = 0; values && k < definitions->locations.count; k++) {
            visits[k] += amount(values[k]);
            total += amount(values[k]);
        }
        row->sum.seconds +=
            profile_path_total(scorer->profile, scorer->time, tally->paths.items[i]);
    }
    double mean = tally->inclusive / MAX(total - (double)tally->untimed, 1) * (double)SECOND;
    double most = throttle_applies(THROTTLE_WINDOW, mean)     ? THROTTLE_WINDOW
                  : throttle_applies(THROTTLE_PATIENCE, mean) ? THROTTLE_PATIENCE
                                                              : INFINITY;
    double kept = 0;
    memset(scorer->bytes, 0, definitions->ranks.count * sizeof *scorer->bytes);
    for (size_t k = 0; k < definitions->locations.count; k++) {
        uint64_t own = (uint64_t)(amount(visits[k]) + 0.5);
        uint64_t *bytes = &scorer->bytes[definitions->locations.items[k].rank];
        *bytes += own * visit_bytes;
        row->sum.visits += own;
        row->sum.otf2_bytes += own * visit_bytes;
        row->sum.max_buffer = MAX(row->sum.max_buffer, *bytes);
        kept += MIN((double)own, most);
    }
    free(visits);
    return kept;
}

static struct region describe_outside(const struct trace *definitions)
{
    const char *name = program_name(definitions, 0, UNNAMED_PROGRAM);
    return (struct region){
        .name = name, .mangled = name, .file = "", .paradigm = PARADIGM_MEASUREMENT};
}

static const char *type_of(const struct region *region, const struct tally *tally)
{
    if (region->runtime)
        return region->runtime;
    return is_user_code(region) && tally->leads_to_runtime ? "COM"
                                                           : paradigm_types[region->paradigm];
}

static void add_region(struct scorer *scorer, size_t id, const struct filter *filter)
{
    const struct tally *tally = &scorer->tallies[id];
    const struct trace *definitions = scorer->definitions;
    struct region region =
        id == scorer->outside ? describe_outside(definitions) : definitions->regions.items[id];
    bool filterable = filter_applies_to(region.paradigm) || is_user_code(&region);
    struct score_region row = {
        .region = id == scorer->outside ? NONE : (uint32_t)id,
        .name = region.name,
        .type = type_of(&region, tally),
        .filtered = filter && filterable &&
                    filter_excludes(filter, region.name, region.mangled, region.file)};
    bool is_program = region.paradigm == PARADIGM_MEASUREMENT &&
                      scorer->profile->paths.items[tally->paths.items[0]].parent == NONE;
    double kept = count_visits(scorer, tally,
                               is_program ? OTF2_PROGRAM_BYTES
                                          : sizes_otf2_visit(&region, definitions->regions.count),
                               &row);
    if (!row.sum.visits && !(row.sum.seconds > 0))
        return;
    double visits = (double)row.sum.visits;
    row.sum.untimed = tally->untimed;
    double inside = score_time_a_visit(&row.sum);
    /* The caller's time holds that of the untimed visits, but not that of recording them. */
    double before = (tally->before - inside * (double)tally->untimed) / MAX(visits, 1);
    double own_bytes =
        sizes_own_visit(&region, inside, tally->untimed ? MAX(before, HOOK_SECONDS) : before);
    row.throttled =
        region.paradigm == PARADIGM_COMPILER && !tally->leads_to_runtime && kept < visits;
    scorer->all_bytes += own_bytes * visits;
    scorer->kept_bytes += own_bytes * (row.filtered               ? 0
                                       : row.throttled && !filter ? kept
                                                                  : visits);
    add_to_group(scorer, "ALL", &row, filterable);
    add_to_group(scorer, row.type, &row, filterable);
    if (row.filtered)
        add_to_sum(scorer, &scorer->score->left_out, 0, &row.sum);
    ARRAY_PUSH(scorer->score->regions, row);
}

void score_make(struct score *score, const struct profile *profile, const struct filter *filter)
{
    const struct trace *definitions = profile->definitions;
    *score = (struct score){.profile = profile};
    struct scorer scorer = {.score = score,
                            .profile = profile,
                            .definitions = definitions,
                            .time = profile_metric(profile, METRIC_TIME),
                            .visits = profile_metric(profile, METRIC_VISITS),
                            .tallies = NEW(struct tally, definitions->regions.count + 1),
                            .outside = definitions->regions.count,
                            .bytes = NEW(uint64_t, definitions->ranks.count)};
    ARRAY_PUSH(score->groups, (struct score_group){.type = "ALL"});
    tally_paths(&scorer);
    tally_untimed(&scorer);
    share_caller_times(&scorer);
    for (size_t id = 0; id <= scorer.outside; id++) {
        if (scorer.tallies[id].paths.count)
            add_region(&scorer, id, filter);
        free(scorer.tallies[id].paths.items);
    }
    double overhead = sizes_own_overhead(definitions, score->regions.count);
    score->estimated_bytes = (uint64_t)amount(overhead + scorer.kept_bytes);
    score->unlimited_bytes = (uint64_t)amount(overhead + scorer.all_bytes);
    for (size_t i = 0; i < scorer.rank_sums.count; i++)
        free(scorer.rank_sums.items[i]);
    free(scorer.rank_sums.items);
    free(scorer.tallies);
    free(scorer.bytes);
}

void score_free(struct score *score)
{
    free(score->regions.items);
    free(score->groups.items);
}

bool score_suggests(const struct score *score, const struct score_region *region)
{
    enum {
        LEAST_PERCENT = 1
    };
    return strcmp(region->type, "USR") == 0 &&
           (double)region->sum.max_buffer * 100 >=
               (double)score->groups.items[0].whole.max_buffer * LEAST_PERCENT &&
           score_time_a_visit(&region->sum) <= units_seconds(MICROSECOND);
}
