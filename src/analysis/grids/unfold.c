/* A grid is a product of lines and rings. From a corner, each axis is a straight walk: a step goes
 * straight on if it closes no square with the step before. A rank's coordinate is then the nearest
 * point of that walk. A ring of four is a square itself, so it shows as two axes of two. */
#include <stdlib.h>
#include <string.h>

#include "analysis/grids/traffic.h"

enum {
    MOST_NEIGHBOURS = 2 * MOST_INFERRED_DIMENSIONS
};

struct vertex {
    uint32_t degree;
    uint32_t neighbours[MOST_NEIGHBOURS]; /* ascending */
    int32_t along[MOST_NEIGHBOURS];       /* its place on each axis, or -1 */
};

struct unfolding {
    struct vertex *vertices;
    uint32_t ranks;
    uint32_t *queue;
    uint32_t axes;
    uint32_t sizes[MOST_NEIGHBOURS];
    bool has_ring;
};

static bool add_neighbour(struct vertex *vertex, uint32_t neighbour)
{
    if (vertex->degree == MOST_NEIGHBOURS)
        return false;
    uint32_t at = vertex->degree++;
    for (; at && vertex->neighbours[at - 1] > neighbour; at--)
        vertex->neighbours[at] = vertex->neighbours[at - 1];
    vertex->neighbours[at] = neighbour;
    return true;
}

static bool connect(struct unfolding *graph, const struct traffic *traffic, double faint)
{
    double *heaviest = NEW(double, traffic->ranks);
    bool sparse = true;
    for (size_t i = 0; sparse && i < traffic->links.count; i++) {
        struct link link = traffic->links.items[i];
        heaviest[link.low] = MAX(heaviest[link.low], link.weight);
        heaviest[link.high] = MAX(heaviest[link.high], link.weight);
        if (link.weight >= faint * MAX(heaviest[link.low], heaviest[link.high]))
            sparse = add_neighbour(&graph->vertices[link.low], link.high) &&
                     add_neighbour(&graph->vertices[link.high], link.low);
    }
    free(heaviest);
    for (uint32_t rank = 0; rank < graph->ranks; rank++)
        memset(graph->vertices[rank].along, -1, sizeof graph->vertices->along);
    return sparse;
}

/* Whether the way from `from` over `middle` to `to` closes no square. */
static bool is_straight(const struct unfolding *graph, uint32_t from, uint32_t middle, uint32_t to)
{
    const struct vertex *a = &graph->vertices[from];
    const struct vertex *b = &graph->vertices[to];
    for (uint32_t i = 0; i < a->degree; i++)
        for (uint32_t k = 0; k < b->degree; k++)
            if (a->neighbours[i] == b->neighbours[k] && a->neighbours[i] != middle)
                return false;
    return from != to;
}

static uint32_t straight_on(const struct unfolding *graph, uint32_t from, uint32_t middle)
{
    const struct vertex *vertex = &graph->vertices[middle];
    for (uint32_t i = 0; i < vertex->degree; i++)
        if (is_straight(graph, from, middle, vertex->neighbours[i]))
            return vertex->neighbours[i];
    return NONE;
}

/* Gives all ranks that the queue's first `count` reach the place of the nearest of those. Returns
 * how many ranks the queue then holds. */
static uint32_t spread(struct unfolding *graph, uint32_t axis, uint32_t count)
{
    for (uint32_t at = 0; at < count; at++) {
        const struct vertex *vertex = &graph->vertices[graph->queue[at]];
        for (uint32_t i = 0; i < vertex->degree; i++) {
            int32_t *place = &graph->vertices[vertex->neighbours[i]].along[axis];
            if (*place < 0) {
                *place = vertex->along[axis];
                graph->queue[count++] = vertex->neighbours[i];
            }
        }
    }
    return count;
}

static void add_axis(struct unfolding *graph, uint32_t corner, uint32_t next)
{
    uint32_t axis = graph->axes++;
    uint32_t size = 1;
    graph->vertices[corner].along[axis] = 0;
    graph->queue[0] = corner;
    while (next != NONE && graph->vertices[next].along[axis] < 0) {
        graph->vertices[next].along[axis] = (int32_t)size;
        graph->queue[size++] = next;
        next = straight_on(graph, graph->queue[size - 2], next);
    }
    graph->has_ring |= next == corner;
    graph->sizes[axis] = size;
    spread(graph, axis, size);
}

/* Of the ranks that `seed` reaches, the first with the fewest neighbours. */
static uint32_t find_corner(struct unfolding *graph, uint32_t seed, uint32_t *reached)
{
    graph->queue[0] = seed;
    graph->vertices[seed].along[0] = 0;
    *reached = spread(graph, 0, 1);
    uint32_t corner = seed;
    for (uint32_t i = 0; i < *reached; i++) {
        uint32_t rank = graph->queue[i];
        int order = COMPARE(graph->vertices[rank].degree, graph->vertices[corner].degree);
        corner = order < 0 || (order == 0 && rank < corner) ? rank : corner;
        graph->vertices[rank].along[0] = -1;
    }
    return corner;
}

static void find_axes(struct unfolding *graph, uint32_t corner)
{
    const struct vertex *vertex = &graph->vertices[corner];
    for (uint32_t i = 0; i < vertex->degree; i++) {
        bool taken = false;
        for (uint32_t axis = 0; axis < graph->axes; axis++)
            taken |= graph->vertices[vertex->neighbours[i]].along[axis] > 0;
        if (!taken)
            add_axis(graph, corner, vertex->neighbours[i]);
    }
}

static void join_squares(struct unfolding *graph)
{
    if (!graph->has_ring && graph->axes < MOST_INFERRED_DIMENSIONS)
        return;
    for (uint32_t axis = 0, waiting = NONE; axis < graph->axes; axis++) {
        if (graph->sizes[axis] != 2)
            continue;
        for (uint32_t rank = 0; waiting != NONE && rank < graph->ranks; rank++) {
            int32_t *along = graph->vertices[rank].along;
            along[waiting] = along[axis] > 0 ? 3 - along[waiting] : along[waiting];
        }
        if (waiting != NONE) {
            graph->sizes[waiting] = 4;
            graph->sizes[axis] = 1;
        }
        waiting = waiting == NONE ? axis : NONE;
    }
}

/* The axis towards the corner's first neighbour comes last, as in MPI's order of ranks. False
 * unless every point has one rank. */
static bool lay_out(const struct unfolding *graph, uint32_t reached, struct inference *grid)
{
    uint32_t axes[MOST_NEIGHBOURS];
    uint32_t count = 0;
    double points = 1;
    for (uint32_t axis = graph->axes; axis-- > 0;) {
        points *= graph->sizes[axis];
        if (graph->sizes[axis] > 1)
            axes[count++] = axis;
    }
    if (!count || count > MOST_INFERRED_DIMENSIONS || points != reached)
        return false;
    grid->dimension_count = count;
    bool *taken = NEW(bool, reached);
    bool distinct = true;
    for (size_t rank = 0; distinct && rank < graph->ranks; rank++) {
        int64_t index = 0;
        for (uint32_t i = 0; i < count; i++) {
            grid->sizes[i] = graph->sizes[axes[i]];
            grid->points[rank * count + i] = graph->vertices[rank].along[axes[i]];
            index = index * grid->sizes[i] + grid->points[rank * count + i];
        }
        if (index >= 0) {
            distinct = !taken[index];
            taken[index] = true;
        }
    }
    free(taken);
    return distinct;
}

bool traffic_unfold(const struct traffic *traffic, double faint, struct inference *candidate)
{
    struct unfolding graph = {.vertices = NEW(struct vertex, traffic->ranks),
                              .ranks = traffic->ranks,
                              .queue = NEW(uint32_t, traffic->ranks)};
    uint32_t reached = 0;
    if (connect(&graph, traffic, faint)) {
        find_axes(&graph, find_corner(&graph, traffic->links.items->low, &reached));
        join_squares(&graph);
    }
    bool found = lay_out(&graph, reached, candidate);
    free(graph.vertices);
    free(graph.queue);
    return found;
}
