#include "analysis/clocks/survey.h"

#include <stdlib.h>

#include "analysis/clocks/ties.h"

enum {
    /* Two clocks that both have this many partners are not compared with each other. */
    ENOUGH_PARTNERS = 32,
    SAMPLE_MOMENTS_A_RANK = 64,
    SAMPLE_ROUNDS = 16
};

struct surveyor {
    struct survey *survey;
    struct map pair_ids;
    uint64_t moments_left;
    uint64_t rounds_left;
};

/* How far the middle one of three corners lies below the line through the others. */
static double depth(const struct corner *corners)
{
    double part =
        (double)(corners[1].time - corners[0].time) / (double)(corners[2].time - corners[0].time);
    return part * (double)(corners[2].delay - corners[0].delay) -
           (double)(corners[1].delay - corners[0].delay);
}

static void drop_corner(struct hull *hull, uint32_t at)
{
    hull->count--;
    for (; at < hull->count; at++)
        hull->corners[at] = hull->corners[at + 1];
}

static void hull_add(struct hull *hull, struct corner point)
{
    struct corner *corners = hull->corners;
    uint32_t at = hull->count;
    while (at && corners[at - 1].time >= point.time)
        at--;
    if (at < hull->count && corners[at].time == point.time) {
        if (corners[at].delay <= point.delay)
            return;
        drop_corner(hull, at);
    }
    if (at && at < hull->count &&
        depth((struct corner[]){corners[at - 1], point, corners[at]}) <= 0)
        return;
    for (uint32_t i = hull->count++; i > at; i--)
        corners[i] = corners[i - 1];
    corners[at] = point;
    while (at >= 2 && depth(&corners[at - 2]) <= 0)
        drop_corner(hull, --at);
    while (at + 2 < hull->count && depth(&corners[at]) <= 0)
        drop_corner(hull, at + 1);
    if (hull->count <= HULL_CORNERS)
        return;
    uint32_t flattest = 0;
    for (uint32_t i = 1; i + 2 < hull->count; i++)
        if (depth(&corners[i]) < depth(&corners[flattest]))
            flattest = i;
    drop_corner(hull, flattest + 1);
}

static struct traffic *find_pair(struct surveyor *surveyor, uint32_t low, uint32_t high)
{
    struct survey *survey = surveyor->survey;
    uint64_t key = (uint64_t)low << 32 | high;
    uint32_t id = map_get(&surveyor->pair_ids, key);
    if (id != NONE)
        return &survey->pairs.items[id];
    if (MIN(survey->pairs_of[low].count, survey->pairs_of[high].count) >= ENOUGH_PARTNERS)
        return NULL;
    id = (uint32_t)survey->pairs.count;
    map_put(&surveyor->pair_ids, key, id);
    ARRAY_PUSH(survey->pairs, (struct traffic){.clocks = {low, high}});
    ARRAY_PUSH(survey->pairs_of[low], id);
    ARRAY_PUSH(survey->pairs_of[high], id);
    return &survey->pairs.items[id];
}

static void add_bound(struct surveyor *surveyor, const struct moment *cause,
                      const struct moment *effect)
{
    struct survey *survey = surveyor->survey;
    uint32_t from = survey->clock_of[cause->rank];
    uint32_t to = survey->clock_of[effect->rank];
    nanoseconds delay = effect->time - cause->time;
    if (from == to) {
        if (cause->rank != effect->rank)
            survey->inner_violation = MAX(survey->inner_violation, -delay);
        return;
    }
    struct traffic *pair = find_pair(surveyor, MIN(from, to), MAX(from, to));
    if (pair)
        hull_add(&pair->hulls[from > to],
                 (struct corner){from < to ? cause->time : effect->time, delay});
}

/* Where all causes precede all effects, the rank that spent the least time in the call stands in
 * for each pair of ranks: going through it loosens a bound by just that time. */
static void add_bounds_through_hub(struct surveyor *surveyor, const struct moment *moments,
                                   size_t count)
{
    const struct moment *hub = NULL;
    for (size_t i = 0; i < count; i++) {
        if (i && moments[i - 1].is_effect && !moments[i].is_effect)
            return;
        if (moments[i].span >= 0 && (!hub || moments[i].span < hub->span))
            hub = &moments[i];
    }
    for (size_t i = 0; hub && i < count; i++) {
        struct moment arrival = {.time = hub->time - hub->span, .rank = hub->rank};
        add_bound(surveyor, moments[i].is_effect ? &arrival : &moments[i],
                  moments[i].is_effect ? &moments[i] : hub);
    }
}

static void on_tie(void *context, const struct moment *moments, size_t count)
{
    struct surveyor *surveyor = context;
    const struct moment *latest = NULL;
    for (const struct moment *moment = moments; moment < moments + count; moment++) {
        if (!moment->is_effect && (!latest || moment->time > latest->time))
            latest = moment;
        if (moment->is_effect && latest) {
            surveyor->survey->violations += moment->time < latest->time;
            add_bound(surveyor, latest, moment);
        }
    }
    if (count > 2)
        add_bounds_through_hub(surveyor, moments, count);
    surveyor->moments_left -= MIN(count, surveyor->moments_left);
}

static bool on_round(void *context)
{
    struct surveyor *surveyor = context;
    return surveyor->moments_left && --surveyor->rounds_left;
}

static void assign_clocks(struct survey *survey, const struct trace *trace)
{
    struct map ids = {0};
    survey->clock_of = NEW(uint32_t, trace->ranks.count);
    for (uint32_t id = 0; id < trace->ranks.count; id++) {
        const struct rank *rank = &trace->ranks.items[id];
        uint32_t owner = survey->by_rank ? id : rank->node;
        if (rank->fate == RANK_MISSING)
            continue;
        if (map_get(&ids, owner) == NONE)
            map_put(&ids, owner, survey->clock_count++);
        survey->clock_of[id] = map_get(&ids, owner);
    }
    survey->clock_count = MAX(survey->clock_count, 1);
    survey->pairs_of = memory_new(survey->clock_count, sizeof *survey->pairs_of);
    map_free(&ids);
}

bool survey_take(struct survey *survey, const struct trace *trace, bool by_rank, bool sample,
                 const char *tmp, struct error *error)
{
    *survey = (struct survey){.by_rank = by_rank};
    assign_clocks(survey, trace);
    if (sample && survey->clock_count < 2)
        return true;
    struct surveyor surveyor = {.survey = survey,
                                .moments_left = sample ? SAMPLE_MOMENTS_A_RANK * trace->ranks.count
                                                       : UINT64_MAX,
                                .rounds_left = sample ? SAMPLE_ROUNDS : UINT64_MAX};
    bool fine = ties_read(trace, tmp, &(struct tie_reader){&surveyor, on_tie, on_round}, error);
    map_free(&surveyor.pair_ids);
    return fine;
}

void survey_free(struct survey *survey)
{
    for (uint32_t clock = 0; clock < survey->clock_count; clock++)
        free(survey->pairs_of[clock].items);
    free(survey->pairs_of);
    free(survey->pairs.items);
    free(survey->clock_of);
}
