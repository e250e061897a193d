/* Exact answers about a point, an interval or the next visit of a region. */
#include <stdlib.h>

#include "analysis/analysis.h"
#include "view/api/routes.h"

enum {
    MOST_CALL_MESSAGES = 32,
    MOST_SOUGHT_REGIONS = 256,
    /* Deeper stacks are shown by their innermost visits. */
    MOST_DEPTH = 128
};

/* The piece that holds `time`. */
static bool piece_at(struct request *request, uint32_t tree, nanoseconds time, struct piece *piece,
                     nanoseconds *begin)
{
    return tree_find(&request->climber, tree, &(struct quest){.backward = true, .time = time},
                     piece, begin) &&
           time < *begin + piece->duration && piece->state != STATE_NOTHING;
}

/* Where the first wanted piece after `time` begins, or else where the lane ends. */
static nanoseconds next_edge(struct request *request, uint32_t lane, const uint8_t *wants,
                             nanoseconds time)
{
    struct quest quest = {wants, request->index->paths.count, true, false, time};
    struct piece piece;
    nanoseconds begin = request->index->forest.trees.items[lane].end;
    tree_find(&request->climber, lane, &quest, &piece, &begin);
    return begin;
}

/* The visit of `path` that holds `time`. */
static struct span visit_at(struct request *request, uint32_t lane, uint32_t path,
                            nanoseconds time)
{
    const struct path *paths = request->index->paths.items;
    size_t count = request->index->paths.count;
    uint8_t *wants = NEW(uint8_t, count);
    struct span visit = {time, time, path};
    struct piece piece;
    wants[path] = WANT_ENTRY;
    tree_find(&request->climber, lane, &(struct quest){wants, count, false, true, time}, &piece,
              &visit.begin);
    /* It ends with any piece that is not below it. The recorder's own are below nothing. */
    bool has_children = false;
    for (size_t i = 0; i < count; i++) {
        uint32_t parent = paths[i].parent;
        has_children = has_children || parent == path;
        if (i != path)
            wants[i] = parent != NONE && wants[parent] != WANT_ANY ? WANT_NEVER : WANT_ANY;
    }
    for (size_t i = 0; has_children && i < count; i++)
        if (paths[i].use == USE_OVERHEAD)
            wants[i] = WANT_NEVER;
    visit.end = next_edge(request, lane, wants, time);
    free(wants);
    return visit;
}

static json_t *burst_json(struct request *request, uint32_t lane, nanoseconds time)
{
    const struct path *paths = request->index->paths.items;
    size_t count = request->index->paths.count;
    uint8_t *wants = NEW(uint8_t, count);
    for (size_t i = 0; i < count; i++)
        wants[i] = paths[i].use == USE_MPI || paths[i].use == USE_IDLE ? WANT_ANY : WANT_NEVER;
    struct piece before = {0};
    nanoseconds begin = request->index->forest.trees.items[lane].begin;
    tree_find(&request->climber, lane, &(struct quest){wants, count, true, true, time}, &before,
              &begin);
    struct total *totals = NEW(struct total, count);
    tree_sum(&request->climber, lane, begin + before.duration,
             next_edge(request, lane, wants, time), totals, count);
    nanoseconds useful = 0;
    for (size_t i = 0; i < count; i++)
        useful += paths[i].use == USE_WORK ? totals[i].time : 0;
    free(totals);
    free(wants);
    return json_integer(useful);
}

/* The wait at `time`, or else the one with which the call begins. */
static json_t *wait_json(struct request *request, uint32_t lane, nanoseconds time,
                         nanoseconds entered)
{
    struct piece piece;
    nanoseconds begin;
    if ((!piece_at(request, lane, time, &piece, &begin) || piece.state != STATE_WAIT) &&
        (!piece_at(request, lane, entered, &piece, &begin) || piece.state != STATE_WAIT))
        return json_null();
    json_t *wait = with_span(json_object(), begin, begin + piece.duration);
    json_put(wait, "kind", json_count(piece.detail));
    json_put(wait, "cause_lane", json_id(piece.cause));
    return wait;
}

void route_at(struct request *request)
{
    const struct index *index = request->index;
    uint32_t lane = (uint32_t)request_number(request, "lane", 0, (int64_t)index->lanes.count - 1);
    nanoseconds time = request_number(request, "time", -LATEST_ASKED, LATEST_ASKED);
    if (!request_is_fine(request))
        return;
    struct piece piece;
    nanoseconds begin;
    bool critical =
        piece_at(request, index_critical_tree(index), time, &piece, &begin) && piece.path == lane;
    bool found = piece_at(request, lane, time, &piece, &begin) && piece.path < index->paths.count;
    enum path_use use = found ? index->paths.items[piece.path].use : USE_IDLE;
    struct span innermost = {0};
    json_t *stack = json_array();
    for (uint32_t path = found ? piece.path : NONE;
         path != NONE && json_array_size(stack) < MOST_DEPTH;
         path = index->paths.items[path].parent) {
        struct span visit = visit_at(request, lane, path, time);
        innermost = path == piece.path ? visit : innermost;
        json_array_insert_new(
            stack, 0,
            with_span(json_pack("{sI}", "path", (json_int_t)path), visit.begin, visit.end));
    }
    struct buffer *out = &request->answer.body;
    put_json(out, json_pack("{sososbso}", "stack", stack, "wait",
                            use == USE_MPI ? wait_json(request, lane, time, innermost.begin)
                                           : json_null(),
                            "critical", critical, "useful_ns",
                            use == USE_WORK ? burst_json(request, lane, time) : json_null()));
    out->data[out->size - 1] = ',';
    struct area call = {lane, lane + 1, innermost.begin, innermost.end};
    put_arrows(out, "messages", "message_count",
               use == USE_MPI ? arrows_pick(index->messages, &call, true, MOST_CALL_MESSAGES)
                              : (struct picked_arrows){0});
    buffer_print(out, "}");
}

struct path_total {
    uint32_t path;
    struct total total;
};

static int longest_first(const void *left, const void *right)
{
    const struct path_total *a = left;
    const struct path_total *b = right;
    return a->total.time != b->total.time ? COMPARE(b->total.time, a->total.time)
                                          : COMPARE(a->path, b->path);
}

static void put_totals(json_t *answer, const struct index *index, const struct total *totals)
{
    ARRAY(struct path_total) rows = {0};
    nanoseconds sums[BUSY_STATES] = {0};
    for (uint32_t path = 0; path < index->paths.count; path++) {
        if (totals[path].time || totals[path].visits)
            ARRAY_PUSH(rows, (struct path_total){path, totals[path]});
        sums[index->paths.items[path].use == USE_MPI ? STATE_MPI : STATE_WORK] +=
            totals[path].time - totals[path].waiting;
        sums[STATE_WAIT] += totals[path].waiting;
    }
    ARRAY_SORT(rows, longest_first);
    json_t *list = json_array();
    for (size_t i = 0; i < rows.count; i++) {
        json_t *row = json_add(list);
        json_put(row, "path", json_count(rows.items[i].path));
        json_put(row, "time_ns", json_integer(rows.items[i].total.time));
        json_put(row, "waiting_ns", json_integer(rows.items[i].total.waiting));
        json_put(row, "visits", json_count(rows.items[i].total.visits));
    }
    free(rows.items);
    json_put(answer, "work_ns", json_integer(sums[STATE_WORK]));
    json_put(answer, "mpi_ns", json_integer(sums[STATE_MPI]));
    json_put(answer, "waiting_ns", json_integer(sums[STATE_WAIT]));
    json_put(answer, "paths", list);
}

/* Adds the lanes to `totals`, and returns their efficiencies. */
static struct efficiency sum_lanes(struct request *request, const struct area *area,
                                   struct total *totals)
{
    const struct index *index = request->index;
    ARRAY(nanoseconds) useful = {0};
    nanoseconds before = 0;
    for (uint32_t lane = area->first_lane; lane < area->end_lane; lane++) {
        tree_sum(&request->climber, lane, area->begin, area->end, totals, index->paths.count);
        nanoseconds now = 0;
        for (size_t path = 0; path < index->paths.count; path++) {
            enum path_use use = index->paths.items[path].use;
            now += use == USE_MPI || use == USE_OVERHEAD ? 0 : totals[path].time;
        }
        if (index->forest.trees.items[lane].leaves &&
            (!index->lanes.items[lane].thread || lane == area->first_lane))
            ARRAY_PUSH(useful, now - before);
        before = now;
    }
    struct efficiency efficiency = {.begin = MAX(area->begin, index->file.head.begin),
                                    .end = MIN(area->end, index->file.head.end)};
    efficiency_compute(&efficiency, useful.items, useful.count);
    free(useful.items);
    return efficiency;
}

void route_interval(struct request *request)
{
    struct index *index = request->index;
    struct area area = {.begin = request_number(request, "from", -LATEST_ASKED, LATEST_ASKED)};
    area.end = request_number(request, "to", area.begin, LATEST_ASKED);
    request_lanes(request, &area);
    if (!request_is_fine(request))
        return;
    struct total *totals = NEW(struct total, index->paths.count);
    struct efficiency efficiency = sum_lanes(request, &area, totals);
    uint64_t messages;
    uint64_t bytes;
    arrows_count(index->messages, &area, &messages, &bytes);
    json_t *answer =
        json_pack("{s{sososo}soso}", "efficiency", "parallel", json_number(efficiency.parallel),
                  "load_balance", json_number(efficiency.load_balance), "communication",
                  json_number(efficiency.communication), "messages", json_count(messages), "bytes",
                  json_count(bytes));
    put_totals(answer, index, totals);
    put_json(&request->answer.body, answer);
    free(totals);
}

/* By path: whether it ends in one of the request's regions. The caller frees it. */
static uint8_t *sought_paths(struct request *request)
{
    const struct index *index = request->index;
    struct map regions = {0};
    const char *text = request_text(request, "regions");
    for (bool more = true; more;) {
        char *end = NULL;
        bool is_number = text && *text >= '0' && *text <= '9';
        if (is_number)
            map_put(&regions, strtoull(text, &end, 10), 0);
        more = is_number && *end == ',' && regions.count < MOST_SOUGHT_REGIONS;
        if (more)
            text = end + 1;
        else if (!is_number || *end)
            request_fail(request, HTTP_BAD_REQUEST, "regions must be a list of 1 to %d ids",
                         MOST_SOUGHT_REGIONS);
    }
    uint8_t *wants = NEW(uint8_t, index->paths.count);
    for (size_t i = 0; i < index->paths.count; i++)
        if (map_get(&regions, index->paths.items[i].region) != NONE)
            wants[i] = WANT_ENTRY;
    map_free(&regions);
    return wants;
}

void route_find(struct request *request)
{
    static const char *const directions[] = {"next", "previous"};
    struct area area;
    uint8_t *wants = sought_paths(request);
    struct quest quest = {.wants = wants, .paths = request->index->paths.count};
    quest.backward = request_choice(request, "direction", directions, COUNT_OF(directions));
    quest.time = request_number(request, "time", -LATEST_ASKED, LATEST_ASKED) - quest.backward;
    request_lanes(request, &area);
    uint32_t best_lane = NONE;
    struct span best = {0};
    for (uint32_t lane = area.first_lane; request_is_fine(request) && lane < area.end_lane;
         lane++) {
        struct piece piece;
        nanoseconds begin;
        if (tree_find(&request->climber, lane, &quest, &piece, &begin) &&
            (best_lane == NONE || (quest.backward ? begin > best.begin : begin < best.begin))) {
            best_lane = lane;
            best = (struct span){begin, begin, piece.path};
        }
    }
    free(wants);
    json_t *found = json_null();
    if (best_lane != NONE)
        found = with_span(
            json_pack("{sIsI}", "lane", (json_int_t)best_lane, "path", (json_int_t)best.path),
            best.begin, visit_at(request, best_lane, best.path, best.begin).end);
    put_json(&request->answer.body, json_pack("{so}", "found", found));
}
