#include "analysis/grids.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/grids/infer.h"
#include "base/affixes.h"

#define THREADS_NAME "Process x Thread"
#define CORES_NAME "Node x Core"
#define INFERRED_NAME "Inferred "

enum {
    MOST_CPUS = 1 << 16
};

struct finder {
    struct grids *grids;
    const struct trace *trace;
    ARRAY(struct grid_place) places; /* of the grid that is being made */
    struct dictionary names;         /* how often each was asked for */
    bool has[GRID_ORIGINS];
};

const char *grid_origin_name(enum grid_origin origin)
{
    static const char *const names[GRID_ORIGINS] = {"declared", "inferred", "threads", "cores"};
    return names[origin];
}

static int by_location(const void *one, const void *other)
{
    return COMPARE(((const struct grid_place *)one)->location,
                   ((const struct grid_place *)other)->location);
}

static const char *unique_name(struct finder *finder, const char *wish)
{
    const char *name = wish;
    uint32_t number = dictionary_get(&finder->names, wish, strlen(wish));
    while (dictionary_get(&finder->names, name, strlen(name)) != NONE)
        name = arena_format(&finder->grids->arena, "%s (%u)", wish, ++number);
    *dictionary_at(&finder->names, wish, strlen(wish)) = number;
    *dictionary_at(&finder->names, name, strlen(name)) = 1;
    return name;
}

/* Adds the grid with the places gathered so far, unless it brings its own. */
static void add_grid(struct finder *finder, struct grid grid)
{
    if (!grid.place_count && finder->places.count) {
        ARRAY_SORT(finder->places, by_location);
        grid.place_count = (uint32_t)finder->places.count;
        grid.places = memcpy(ARENA_NEW(&finder->grids->arena, struct grid_place, grid.place_count),
                             finder->places.items, grid.place_count * sizeof *grid.places);
    }
    finder->places.count = 0;
    finder->has[grid.origin] = true;
    grid.name = unique_name(finder, grid.name);
    ARRAY_PUSH(finder->grids->list, grid);
}

static void place_rank(struct finder *finder, uint32_t id, const int32_t *point)
{
    const struct rank *rank = &finder->trace->ranks.items[id];
    for (uint32_t i = rank->first_location; i < rank->first_location + rank->location_count; i++)
        if (finder->trace->locations.items[i].kind == LOCATION_THREAD)
            ARRAY_PUSH(finder->places, (struct grid_place){i, point});
}

/* A file that we or Score-P wrote has only the name to tell by. */
static enum grid_origin origin_of(const struct topology *topology)
{
    if (strcmp(topology->name, THREADS_NAME) == 0)
        return GRID_THREADS;
    if (strcmp(topology->name, CORES_NAME) == 0)
        return GRID_CORES;
    return text_starts_with(topology->name, INFERRED_NAME) ? GRID_INFERRED : GRID_DECLARED;
}

static void add_stored(struct finder *finder, const struct topology *topology)
{
    const struct trace *trace = finder->trace;
    const struct comm *comm = &trace->comms.items[topology->comm];
    for (uint32_t member = 0; !topology->place_count && member < comm->size; member++) {
        const int32_t *point = topology->coordinates + (size_t)member * topology->dimension_count;
        bool known = comm->members[member] < trace->ranks.count;
        for (uint32_t i = 0; i < topology->dimension_count; i++)
            known &= (uint32_t)point[i] < topology->dimensions[i].size;
        if (known)
            place_rank(finder, comm->members[member], point);
    }
    add_grid(finder,
             (struct grid){topology->name[0] ? topology->name : "unnamed", origin_of(topology), "",
                           topology->dimensions, topology->dimension_count, topology->places,
                           topology->place_count});
}

/* A coordinate is an int32_t. */
static bool has_shape(const struct topology *topology)
{
    for (uint32_t i = 0; i < topology->dimension_count; i++)
        if (!topology->dimensions[i].size || topology->dimensions[i].size > INT32_MAX)
            return false;
    return topology->dimension_count && topology->dimension_count <= MOST_DIMENSIONS;
}

static void add_all_stored(struct finder *finder, enum grid_origin origin)
{
    for (size_t i = 0; i < finder->trace->topologies.count; i++) {
        const struct topology *topology = &finder->trace->topologies.items[i];
        if (origin_of(topology) == origin && has_shape(topology))
            add_stored(finder, topology);
    }
}

static void add_inferred(struct finder *finder, const struct analysis *analysis)
{
    static const char *const axes[MOST_INFERRED_DIMENSIONS] = {"x", "y", "z", "w"};
    struct arena *arena = &finder->grids->arena;
    uint32_t ranks = (uint32_t)finder->trace->ranks.count;
    struct inference found;
    if (!infer_grid(&found, ranks, analysis->pairs.items, analysis->pairs.count))
        return;
    size_t count = found.dimension_count;
    struct dimension *dimensions = ARENA_NEW(arena, struct dimension, count);
    const char *name = INFERRED_NAME;
    for (size_t i = 0; i < count; i++) {
        dimensions[i] = (struct dimension){axes[i], found.sizes[i], found.periodic[i]};
        name = arena_format(arena, "%s%s%u", name, i ? "x" : "", found.sizes[i]);
    }
    int32_t *points = ARENA_NEW(arena, int32_t, ranks * count);
    memcpy(points, found.points, ranks * count * sizeof *points);
    free(found.points);
    for (uint32_t rank = 0; rank < ranks; rank++)
        if (points[rank * count] >= 0)
            place_rank(finder, rank, points + rank * count);
    const char *note =
        arena_format(arena, "%.0f%% of the traffic is between neighbours", 100 * found.share);
    add_grid(finder,
             (struct grid){name, GRID_INFERRED, note, dimensions, found.dimension_count, NULL, 0});
}

/* Two dimensions that grow to hold what is placed on them. */
static struct dimension *new_plane(struct finder *finder, const char *rows, const char *columns)
{
    struct dimension *plane = ARENA_NEW(&finder->grids->arena, struct dimension, 2);
    plane[0] = (struct dimension){rows, 1, false};
    plane[1] = (struct dimension){columns, 1, false};
    return plane;
}

static const int32_t *point_on(struct finder *finder, struct dimension *plane, uint32_t row,
                               uint32_t column)
{
    int32_t *point = ARENA_NEW(&finder->grids->arena, int32_t, 2);
    point[0] = (int32_t)row;
    point[1] = (int32_t)column;
    plane[0].size = MAX(plane[0].size, row + 1);
    plane[1].size = MAX(plane[1].size, column + 1);
    return point;
}

static void add_threads(struct finder *finder)
{
    struct dimension *plane = new_plane(finder, "Process", "Thread");
    for (uint32_t i = 0; i < finder->trace->locations.count; i++) {
        const struct location *location = &finder->trace->locations.items[i];
        if (location->kind != LOCATION_METRIC)
            ARRAY_PUSH(
                finder->places,
                (struct grid_place){i, point_on(finder, plane, location->rank, location->thread)});
    }
    add_grid(finder, (struct grid){THREADS_NAME, GRID_THREADS, "", plane, 2, NULL, 0});
}

static uint32_t parse_cpu(const char *text)
{
    uint64_t cpu;
    struct error ignored;
    return text && units_parse_count(text, 0, MOST_CPUS, &cpu, &ignored) ? (uint32_t)cpu : NONE;
}

/* The CPU that a rank was bound to or seen on, or NONE. */
static uint32_t cpu_of(const struct rank *rank)
{
    uint32_t bound = parse_cpu(rank_property(rank, "cpus"));
    return bound != NONE ? bound : parse_cpu(rank_property(rank, RAN_ON));
}

static bool has_node(const struct trace *trace, const struct rank *rank)
{
    return rank->node < trace->nodes.count && rank->fate != RANK_MISSING;
}

/* A thread that was never seen stands on its rank's core. */
static void place_threads(struct finder *finder, struct dimension *plane, const struct rank *rank,
                          uint32_t core)
{
    for (uint32_t thread = 0; thread < rank->location_count; thread++) {
        uint32_t location = rank->first_location + thread;
        char name[32];
        snprintf(name, sizeof name, RAN_ON ".%u", thread);
        uint32_t own = parse_cpu(rank_property(rank, name));
        if (finder->trace->locations.items[location].kind == LOCATION_THREAD)
            ARRAY_PUSH(finder->places,
                       (struct grid_place){location, point_on(finder, plane, rank->node,
                                                              own == NONE ? core : own)});
    }
}

static void add_cores(struct finder *finder)
{
    const struct trace *trace = finder->trace;
    bool known = false;
    for (size_t i = 0; i < trace->ranks.count; i++)
        known |= cpu_of(&trace->ranks.items[i]) != NONE;
    for (size_t i = 0; i < trace->ranks.count; i++)
        known &=
            !has_node(trace, &trace->ranks.items[i]) || cpu_of(&trace->ranks.items[i]) != NONE;
    struct dimension *plane = new_plane(finder, "Node", known ? "Core" : "Core (assumed)");
    uint32_t *taken = NEW(uint32_t, trace->nodes.count);
    for (uint32_t id = 0; id < trace->ranks.count; id++) {
        const struct rank *rank = &trace->ranks.items[id];
        if (has_node(trace, rank) && known)
            place_threads(finder, plane, rank, cpu_of(rank));
        else if (has_node(trace, rank))
            place_rank(finder, id, point_on(finder, plane, rank->node, taken[rank->node]++));
    }
    free(taken);
    const char *note = known ? "" : "CPUs not recorded; a node's ranks stand in their order";
    add_grid(finder, (struct grid){CORES_NAME, GRID_CORES, note, plane, 2, NULL, 0});
}

void grids_find(struct grids *grids, const struct trace *definitions,
                const struct analysis *analysis)
{
    *grids = (struct grids){0};
    struct finder finder = {.grids = grids, .trace = definitions};
    add_all_stored(&finder, GRID_DECLARED);
    add_all_stored(&finder, GRID_INFERRED);
    bool has_cartesian_comm = false;
    for (size_t i = 0; i < definitions->topologies.count; i++)
        has_cartesian_comm |= !definitions->topologies.items[i].place_count;
    if (analysis && !has_cartesian_comm && !finder.has[GRID_INFERRED])
        add_inferred(&finder, analysis);
    add_all_stored(&finder, GRID_THREADS);
    if (!finder.has[GRID_THREADS])
        add_threads(&finder);
    add_all_stored(&finder, GRID_CORES);
    if (!finder.has[GRID_CORES])
        add_cores(&finder);
    free(finder.places.items);
    dictionary_free(&finder.names);
}

void grids_free(struct grids *grids)
{
    free(grids->list.items);
    arena_free(&grids->arena);
}

const int32_t *grid_rank_point(const struct grid *grid, const struct trace *definitions,
                               uint32_t rank)
{
    const struct rank *own = &definitions->ranks.items[rank];
    const int32_t *point = NULL;
    for (uint32_t i = 0; !point && i < own->location_count; i++)
        point = grid_point(grid, own->first_location + i);
    return point;
}
