/* With the drifts fixed, each direction of each pair is an arc that says
 *     offset[to] - offset[from] + delay >= margin,
 * which is a problem of shortest paths. */
#include "analysis/clocks/fit.h"

#include <stdlib.h>

/* Round trips longer than twice this hold waiting, and say nothing of the network. */
#define LONGEST_LATENCY (250 * MICROSECOND)
/* What a message is then taken to need. */
#define USUAL_LATENCY MICROSECOND
#define NO_ARC INT64_MAX

enum {
    SETTLING_SWEEPS = 64
};

/* Arc 2p + s is what clocks[s] of pair p sends. */
struct graph {
    const struct survey *survey;
    size_t arcs;
    nanoseconds *delays; /* the least of each arc, or NO_ARC */
};

static uint32_t arc_from(const struct graph *graph, size_t arc)
{
    return graph->survey->bounds.pairs.items[arc / 2].clocks[arc % 2];
}

static uint32_t arc_to(const struct graph *graph, size_t arc)
{
    return arc_from(graph, arc ^ 1);
}

/* Paths may run either way through the list, so sweeps alternate. */
static size_t arc_in_sweep(const struct graph *graph, uint64_t sweep, size_t position)
{
    return sweep % 2 ? graph->arcs - 1 - position : position;
}

static struct graph make_graph(const struct survey *survey, const struct clock_line *lines)
{
    struct graph graph = {survey, 2 * survey->bounds.pairs.count,
                          NEW(nanoseconds, 2 * survey->bounds.pairs.count)};
    for (size_t arc = 0; arc < graph.arcs; arc++) {
        const struct hull *hull = &survey->bounds.pairs.items[arc / 2].hulls[arc % 2];
        graph.delays[arc] = NO_ARC;
        for (uint32_t i = 0; i < hull->count; i++) {
            nanoseconds sent = hull->corners[i].time - (arc % 2 ? hull->corners[i].delay : 0);
            nanoseconds delay =
                line_apply(&lines[arc_to(&graph, arc)], sent + hull->corners[i].delay) -
                line_apply(&lines[arc_from(&graph, arc)], sent);
            graph.delays[arc] = MIN(graph.delays[arc], time_clamp_shift(delay));
        }
    }
    return graph;
}

/* `pushers` has for each clock the arc that last moved it, from 1. If they form a cycle, returns
 * true with its mean delay. */
static bool find_cycle(const struct graph *graph, const size_t *pushers, bool backward,
                       nanoseconds *mean)
{
    uint32_t clocks = graph->survey->clock_count;
    uint32_t *seen_from = NEW(uint32_t, clocks);
    nanoseconds length = 0;
    __int128 sum = 0;
    for (uint32_t start = 1; start <= clocks && !length; start++) {
        uint32_t clock = start - 1;
        for (; !seen_from[clock] && pushers[clock];
             clock = arc_from(graph, (pushers[clock] - 1) ^ backward))
            seen_from[clock] = start;
        for (uint32_t at = clock; seen_from[clock] == start && (at != clock || !length);
             at = arc_from(graph, (pushers[at] - 1) ^ backward)) {
            sum += graph->delays[pushers[at] - 1];
            length++;
        }
    }
    free(seen_from);
    if (length)
        *mean = (nanoseconds)(sum / length - (sum % length < 0));
    return length > 0;
}

/* The least moves, all forward or all backward, that give every arc `*margin`. If a cycle has no
 * room for that, lowers the margin and returns false. */
static bool push_clocks(const struct graph *graph, bool backward, nanoseconds *margin,
                        nanoseconds *moves)
{
    size_t *pushers = NEW(size_t, graph->survey->clock_count);
    for (uint32_t clock = 0; clock < graph->survey->clock_count; clock++)
        moves[clock] = 0;
    bool moving = true;
    bool possible = true;
    for (uint64_t sweep = 0; moving && possible; sweep++) {
        moving = false;
        for (size_t i = 0; i < graph->arcs; i++) {
            size_t arc = arc_in_sweep(graph, sweep, i);
            uint32_t pushed = arc_to(graph, arc ^ backward);
            if (graph->delays[arc] == NO_ARC)
                continue;
            nanoseconds need =
                time_clamp(moves[arc_from(graph, arc ^ backward)] + *margin - graph->delays[arc]);
            if (need > moves[pushed]) {
                moves[pushed] = need;
                pushers[pushed] = arc + 1;
                moving = true;
            }
        }
        possible = !find_cycle(graph, pushers, backward, margin);
    }
    free(pushers);
    return possible;
}

/* The longest time that every message can be given: half the shortest round trip, up to a second.
 * It is negative if no offsets remove all violations. */
static nanoseconds find_margin(const struct graph *graph)
{
    nanoseconds *moves = NEW(nanoseconds, graph->survey->clock_count);
    nanoseconds margin = SECOND;
    while (!push_clocks(graph, false, &margin, moves))
        continue;
    free(moves);
    return margin;
}

/* Moves a clock as near to where it was recorded as its partners allow, or halfway between them if
 * they disagree. Returns whether it moved. */
static bool settle_clock(const struct graph *graph, uint32_t clock, nanoseconds margin,
                         struct clock_line *lines)
{
    nanoseconds least = INT64_MIN;
    nanoseconds most = INT64_MAX;
    for (size_t i = 0; i < graph->survey->pairs_of[clock].count; i++) {
        size_t out = 2 * (size_t)graph->survey->pairs_of[clock].items[i];
        out += arc_from(graph, out) != clock;
        nanoseconds partner = lines[arc_to(graph, out)].offset;
        if (graph->delays[out] != NO_ARC)
            most = MIN(most, time_clamp_shift(partner + graph->delays[out] - margin));
        if (graph->delays[out ^ 1] != NO_ARC)
            least = MAX(least, time_clamp_shift(partner - graph->delays[out ^ 1] + margin));
    }
    nanoseconds before = lines[clock].offset;
    lines[clock].offset = least > most ? most + (least - most) / 2 : MIN(MAX(0, least), most);
    return lines[clock].offset != before;
}

/* Pushing only forward drags every clock after the one that is furthest ahead, and pushing only
 * backward the other way. The mean of the two is as valid, and has no such bias. */
static void fit_offsets(const struct graph *graph, nanoseconds margin, struct clock_line *lines)
{
    uint32_t clocks = graph->survey->clock_count;
    nanoseconds *forward = NEW(nanoseconds, clocks);
    nanoseconds *backward = NEW(nanoseconds, clocks);
    while (!push_clocks(graph, false, &margin, forward) ||
           !push_clocks(graph, true, &margin, backward))
        continue;
    for (uint32_t clock = 0; clock < clocks; clock++)
        lines[clock].offset = forward[clock] = (forward[clock] - backward[clock]) / 2;
    memory_sort(forward, clocks, sizeof *forward, time_order);
    for (uint32_t clock = 0; clock < clocks; clock++)
        lines[clock].offset -= forward[clocks / 2];
    bool moving = true;
    for (unsigned sweep = 0; sweep < SETTLING_SWEEPS && moving; sweep++) {
        moving = false;
        for (uint32_t clock = 0; clock < clocks; clock++)
            moving |= settle_clock(graph, clock, MAX(margin, 0), lines);
    }
    free(forward);
    free(backward);
}

/* A rank that always arrives last at collectives holds the others' clocks loosely on one side, by
 * as long as they wait. But all leave a collective at about the same time, so this narrows each
 * such round trip to twice the time that the last rank spent in the call. It is no proof, and is
 * dropped if any message contradicts it. */
static void prefer_leaving_together(struct graph *graph, nanoseconds *margin)
{
    struct graph narrow = {graph->survey, graph->arcs, NEW(nanoseconds, graph->arcs)};
    for (size_t arc = 0; arc < graph->arcs; arc++) {
        nanoseconds span = graph->survey->bounds.pairs.items[arc / 2].spans[!(arc % 2)];
        narrow.delays[arc] = graph->delays[arc];
        if (span != INT64_MAX)
            narrow.delays[arc] =
                MIN(graph->delays[arc], time_clamp_shift(2 * span - graph->delays[arc ^ 1]));
    }
    nanoseconds narrow_margin = find_margin(&narrow);
    free(narrow_margin >= 0 ? graph->delays : narrow.delays);
    if (narrow_margin >= 0) {
        *graph = narrow;
        *margin = narrow_margin;
    }
}

bool fit_lines(const struct survey *survey, struct clock_line *lines)
{
    for (uint32_t clock = 0; clock < survey->clock_count; clock++)
        lines[clock] = (struct clock_line){0};
    struct graph graphs[2]; /* without drifts, and with them */
    nanoseconds margins[2];
    for (unsigned drifting = 0; drifting < 2; drifting++) {
        if (drifting)
            fit_drifts(survey, lines);
        graphs[drifting] = make_graph(survey, lines);
        margins[drifting] = find_margin(&graphs[drifting]);
    }
    bool drifts = margins[1] > margins[0] &&
                  (margins[0] < margins[1] / 2 || margins[1] - margins[0] > USUAL_LATENCY);
    for (uint32_t clock = 0; clock < survey->clock_count && !drifts; clock++)
        lines[clock].drift = 0;
    nanoseconds margin = margins[drifts];
    prefer_leaving_together(&graphs[drifts], &margin);
    fit_offsets(&graphs[drifts], margin > LONGEST_LATENCY ? USUAL_LATENCY : margin, lines);
    free(graphs[0].delays);
    free(graphs[1].delays);
    return margin >= 0;
}

/* The shortest paths from or to `origin`; NO_ARC where there is none. */
static nanoseconds *find_distances(const struct graph *graph, uint32_t origin, bool backward)
{
    nanoseconds *distances = NEW(nanoseconds, graph->survey->clock_count);
    for (uint32_t clock = 0; clock < graph->survey->clock_count; clock++)
        distances[clock] = clock == origin ? 0 : NO_ARC;
    bool shrinking = true;
    for (uint64_t sweep = 0; shrinking; sweep++) {
        shrinking = false;
        for (size_t i = 0; i < graph->arcs; i++) {
            size_t arc = arc_in_sweep(graph, sweep, i);
            nanoseconds start = distances[arc_from(graph, arc ^ backward)];
            nanoseconds *end = &distances[arc_to(graph, arc ^ backward)];
            if (start == NO_ARC || graph->delays[arc] == NO_ARC)
                continue;
            /* What is still violated counts as doubt too. */
            nanoseconds distance = time_clamp(start + llabs(graph->delays[arc]));
            shrinking |= distance < *end;
            *end = MIN(*end, distance);
        }
    }
    return distances;
}

void fit_leeway(const struct survey *survey, const struct clock_line *lines, nanoseconds *leeway)
{
    uint32_t origin = 0;
    for (uint32_t clock = 0; clock < survey->clock_count; clock++)
        if (survey->pairs_of[clock].count > survey->pairs_of[origin].count)
            origin = clock;
    struct graph graph = make_graph(survey, lines);
    nanoseconds *earlier = find_distances(&graph, origin, false);
    nanoseconds *later = find_distances(&graph, origin, true);
    for (uint32_t clock = 0; clock < survey->clock_count; clock++) {
        leeway[clock] = MAX(earlier[clock], later[clock]);
        if (leeway[clock] == NO_ARC)
            leeway[clock] = -1;
    }
    free(earlier);
    free(later);
    free(graph.delays);
}
