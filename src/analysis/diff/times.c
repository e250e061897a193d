#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/diff.h"

/* So small that lines decide only between spots that behave alike. */
#define LINE_WEIGHT 1e-3

/* Groups with more pairings than this are matched by position alone. */
enum {
    MOST_PAIRINGS = 1 << 20
};

static const enum category category_of[ACTIVITIES] = {
    [ACTIVITY_COMPUTATION] = CATEGORY_COMPUTATION,
    [ACTIVITY_MESSAGES] = CATEGORY_TRANSFER,
    [ACTIVITY_POLLING] = CATEGORY_TRANSFER,
    [ACTIVITY_COLLECTIVES] = CATEGORY_TRANSFER,
    [ACTIVITY_ONE_SIDED] = CATEGORY_TRANSFER,
    [ACTIVITY_MANAGEMENT] = CATEGORY_TRANSFER,
    [ACTIVITY_FILES] = CATEGORY_IO,
    [ACTIVITY_INIT_FINALIZE] = CATEGORY_STARTUP,
    [ACTIVITY_OVERHEAD] = CATEGORY_RECORDING,
    [ACTIVITY_RUNTIME] = CATEGORY_WAITING,
    [ACTIVITY_IDLE] = CATEGORY_WAITING,
};

/* The places of one run that share a call and a source line. */
struct spot {
    const char *group; /* its call and function */
    const struct site *site;
    uint32_t place;
    double times[CATEGORIES];
    double calls;
    double traits[2]; /* of its line, in all: calls and bytes sent, a rank */
};

struct spots {
    ARRAY(struct spot) list; /* by group, then source order */
    struct arena names;
};

static int source_order(const struct site *a, const struct site *b)
{
    int order = strcmp(a->file, b->file);
    if (order || a->line || b->line)
        return order ? order : COMPARE(a->line, b->line);
    order = strcmp(a->module, b->module);
    return order ? order : COMPARE(a->offset, b->offset);
}

static int spot_order(const void *left, const void *right)
{
    const struct spot *a = left;
    const struct spot *b = right;
    int order = strcmp(a->group, b->group);
    order = order ? order : source_order(a->site, b->site);
    return order ? order : COMPARE(a->place, b->place);
}

/* A computation's name ends with the place of the call after it, which may move. */
static const char *group_of(const struct breakdown *breakdown, uint32_t id, struct arena *names)
{
    const struct place *place = &breakdown->places.items[id];
    const char *name = breakdown->definitions->regions.items[place->region].name;
    const char *end = place->kind == PATH_COMPUTATION ? strstr(name, " at ") : NULL;
    return arena_format(names, "%.*s\n%s", (int)(end ? (size_t)(end - name) : strlen(name)), name,
                        place_function(breakdown, id));
}

static double mean_time(const struct diff_run *run, uint32_t id, enum quantity quantity,
                        bool of_main_threads)
{
    const struct breakdown *breakdown = run->breakdown;
    size_t ranks = MAX(run->ranks->ranks.count, 1);
    if (!of_main_threads)
        return breakdown_sum(breakdown, id, quantity, run->ranks) /
               (double)(run->threads ? run->threads : ranks);
    const struct place *place = &breakdown->places.items[id];
    const struct rank *all = breakdown->definitions->ranks.items;
    double sum = 0;
    for (size_t m = 0; m < breakdown->metrics[quantity].count; m++) {
        for (size_t p = 0; p < place->paths.count; p++) {
            const double *row = profile_row(
                breakdown->profile, breakdown->metrics[quantity].items[m], place->paths.items[p]);
            for (size_t r = 0; row && r < run->ranks->ranks.count; r++)
                sum += row[all[run->ranks->ranks.items[r]].first_location];
        }
    }
    return isfinite(sum) ? sum / (double)ranks : 0;
}

static struct spot measure(const struct diff_run *run, uint32_t id, const struct differences *how,
                           struct arena *names)
{
    const struct breakdown *breakdown = run->breakdown;
    const struct place *place = &breakdown->places.items[id];
    double ranks = (double)MAX(run->ranks->ranks.count, 1);
    struct spot spot = {.group = group_of(breakdown, id, names),
                        .site = &breakdown->definitions->sites.items[place->site],
                        .place = id};
    if (how->knows_waiting)
        spot.times[CATEGORY_WAITING] = mean_time(run, id, QUANTITY_WAITING, how->of_main_threads);
    spot.times[category_of[place->activity]] +=
        mean_time(run, id, QUANTITY_TIME, how->of_main_threads) - spot.times[CATEGORY_WAITING];
    if (place->kind == PATH_CALL)
        spot.calls = breakdown_sum(breakdown, id, QUANTITY_CALLS, run->ranks) / ranks;
    spot.traits[0] = spot.calls;
    spot.traits[1] = breakdown_sum(breakdown, id, QUANTITY_SENT_BYTES, run->ranks) / ranks;
    return spot;
}

static int line_order(const void *left, const void *right)
{
    const struct spot *a = left;
    const struct spot *b = right;
    int order = source_order(a->site, b->site);
    return order ? order : COMPARE(a->place, b->place);
}

/* Gives a computation the traits of the call after it, so that the two are matched alike. */
static void share_traits(struct spots *spots)
{
    struct spot *items = spots->list.items;
    ARRAY_SORT(spots->list, line_order);
    for (size_t first = 0, end = 0; first < spots->list.count; first = end) {
        double traits[2] = {0};
        for (; end < spots->list.count && !source_order(items[first].site, items[end].site); end++)
            for (unsigned i = 0; i < 2; i++)
                traits[i] += items[end].traits[i];
        for (size_t i = first; i < end; i++)
            memcpy(items[i].traits, traits, sizeof traits);
    }
}

static void collect_spots(struct spots *spots, const struct diff_run *run,
                          const struct differences *how)
{
    *spots = (struct spots){0};
    for (uint32_t id = 0; id < run->breakdown->places.count; id++)
        ARRAY_PUSH(spots->list, measure(run, id, how, &spots->names));
    share_traits(spots);
    ARRAY_SORT(spots->list, spot_order);
    size_t kept = 0;
    for (size_t i = 0; i < spots->list.count; i++) {
        const struct spot *spot = &spots->list.items[i];
        struct spot *last = &spots->list.items[kept ? kept - 1 : 0];
        if (!kept || strcmp(last->group, spot->group) || source_order(last->site, spot->site)) {
            spots->list.items[kept++] = *spot;
            continue;
        }
        last->calls += spot->calls;
        for (unsigned category = 0; category < CATEGORIES; category++)
            last->times[category] += spot->times[category];
    }
    spots->list.count = kept;
}

/* Either spot may be NULL. */
static void compare_spots(struct differences *differences, const struct spot *before,
                          const struct spot *after)
{
    const struct spot *spots[2] = {before, after};
    for (unsigned category = 0; category < CATEGORIES; category++) {
        struct difference difference = {.category = category, .places = {NONE, NONE}};
        for (unsigned run = 0; run < 2; run++) {
            if (!spots[run])
                continue;
            difference.places[run] = spots[run]->place;
            difference.times[run] = spots[run]->times[category];
            difference.calls[run] = spots[run]->calls;
            differences->totals[category][run] += difference.times[run];
        }
        if (units_from_seconds(difference.times[1] - difference.times[0]))
            ARRAY_PUSH(differences->list, difference);
    }
}

static double unlikeness(const struct spot *a, const struct spot *b)
{
    double sum = LINE_WEIGHT * log1p(fabs((double)a->site->line - (double)b->site->line));
    for (unsigned i = 0; i < 2; i++)
        sum += fabs(log1p(fabs(a->traits[i])) - log1p(fabs(b->traits[i])));
    return sum;
}

/* Gives each of the `few` a partner among the `many`, in order, with the least unlikeness. */
static void align(const struct spot *few, size_t few_count, const struct spot *many,
                  size_t many_count, size_t *partners)
{
    size_t width = many_count - few_count + 1;
    for (size_t i = 0; i < few_count; i++)
        partners[i] = i;
    if (width == 1 || few_count * width > MOST_PAIRINGS)
        return;
    /* At i * width + s: the least cost of the first i + 1, with at most s of the many skipped. */
    double *costs = NEW(double, few_count *width);
    for (size_t i = 0; i < few_count; i++) {
        for (size_t s = 0; s < width; s++) {
            double cost = unlikeness(&few[i], &many[i + s]) + (i ? costs[(i - 1) * width + s] : 0);
            costs[i * width + s] = s ? fmin(cost, costs[i * width + s - 1]) : cost;
        }
    }
    for (size_t i = few_count, s = width - 1; i-- > 0;) {
        while (s && costs[i * width + s - 1] <= costs[i * width + s])
            s--;
        partners[i] = i + s;
    }
    free(costs);
}

static void compare_group(struct differences *differences, const struct spot *const spots[2],
                          const size_t counts[2])
{
    unsigned few = counts[1] < counts[0];
    size_t *partners = NEW(size_t, counts[few]);
    align(spots[few], counts[few], spots[!few], counts[!few], partners);
    for (size_t i = 0, next = 0; i < counts[!few]; i++) {
        const struct spot *pair[2];
        pair[!few] = &spots[!few][i];
        pair[few] = next < counts[few] && partners[next] == i ? &spots[few][next++] : NULL;
        compare_spots(differences, pair[0], pair[1]);
    }
    free(partners);
}

static int largest_first(const void *left, const void *right)
{
    const struct difference *a = left;
    const struct difference *b = right;
    int order = COMPARE(fabs(b->times[1] - b->times[0]), fabs(a->times[1] - a->times[0]));
    for (unsigned run = 0; run < 2 && !order; run++)
        order = COMPARE(a->places[run], b->places[run]);
    return order ? order : COMPARE(a->category, b->category);
}

void diff_times(struct differences *differences, const struct diff_run runs[2])
{
    *differences = (struct differences){.knows_waiting =
                                            breakdown_knows(runs[0].breakdown, QUANTITY_WAITING) &&
                                            breakdown_knows(runs[1].breakdown, QUANTITY_WAITING)};
    for (unsigned run = 0; run < 2; run++)
        differences->of_main_threads |=
            runs[run].threads &&
            profile_metric(runs[run].breakdown->profile, METRIC_OMP_IDLE) == NONE;
    struct spots spots[2];
    const struct spot *next[2];
    size_t left[2];
    for (unsigned run = 0; run < 2; run++) {
        collect_spots(&spots[run], &runs[run], differences);
        next[run] = spots[run].list.items;
        left[run] = spots[run].list.count;
    }
    while (left[0] || left[1]) {
        const char *group = next[!left[0] || (left[1] && spot_order(next[1], next[0]) < 0)]->group;
        size_t counts[2] = {0};
        for (unsigned run = 0; run < 2; run++)
            while (counts[run] < left[run] && strcmp(next[run][counts[run]].group, group) == 0)
                counts[run]++;
        compare_group(differences, next, counts);
        for (unsigned run = 0; run < 2; run++) {
            next[run] = counts[run] ? next[run] + counts[run] : next[run];
            left[run] -= counts[run];
        }
    }
    ARRAY_SORT(differences->list, largest_first);
    for (unsigned run = 0; run < 2; run++) {
        free(spots[run].list.items);
        arena_free(&spots[run].names);
    }
}
