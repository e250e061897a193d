/* Cuts a grid of ranks, x fastest, into boxes for nodes, and the grid of those into boxes for
 * routers. */
#include "replay/placement/scheme.h"

static uint32_t volume(const struct box *box)
{
    return box->sides[0] * box->sides[1] * box->sides[2];
}

/* Of the boxes that tile `grid` and hold at most `limit`, the largest; of those the roundest, with
 * its longest side first. */
static struct box best_box(const struct box *grid, uint32_t limit)
{
    struct box best = {{1, 1, 1}};
    uint64_t least = 3;
    for (uint32_t z = 1; z <= MIN(limit, grid->sides[2]); z++) {
        for (uint32_t y = 1; grid->sides[2] % z == 0 && y <= MIN(limit / z, grid->sides[1]); y++) {
            if (grid->sides[1] % y)
                continue;
            uint32_t x = MIN(limit / z / y, grid->sides[0]);
            while (grid->sides[0] % x)
                x--;
            uint64_t surface = (uint64_t)x * y + (uint64_t)y * z + (uint64_t)z * x;
            if (x * y * z > volume(&best) || (x * y * z == volume(&best) && surface < least)) {
                best = (struct box){{x, y, z}};
                least = surface;
            }
        }
    }
    return best;
}

/* Settles a box, and sets `outer` to the grid of such boxes. */
static bool tile(const struct box *grid, const char *option, struct box *box, uint32_t limit,
                 struct box *outer, struct error *error)
{
    if (!volume(box))
        *box = best_box(grid, limit);
    if (volume(box) > limit)
        return FAIL(error, "%s holds %u, but there is room for only %u", option, volume(box),
                    limit);
    for (size_t i = 0; i < COUNT_OF(box->sides); i++) {
        if (grid->sides[i] % box->sides[i])
            return FAIL(error, "%s does not tile a grid of %ux%ux%u", option, grid->sides[0],
                        grid->sides[1], grid->sides[2]);
        outer->sides[i] = grid->sides[i] / box->sides[i];
    }
    return true;
}

/* The number of the box that has a point of the grid. */
static uint32_t box_of(const struct box *grid, const struct box *box, uint32_t point)
{
    uint32_t number = 0;
    uint32_t stride = 1;
    for (size_t i = 0; i < COUNT_OF(box->sides); point /= grid->sides[i++]) {
        number += point % grid->sides[i] / box->sides[i] * stride;
        stride *= grid->sides[i] / box->sides[i];
    }
    return number;
}

bool stencil_order(const struct scheme *scheme, uint32_t ranks, uint32_t nodes, uint32_t *cores,
                   struct keyed *order, struct error *error)
{
    struct box grid = scheme->grid;
    struct box node_box = scheme->node_box;
    struct box router_box = scheme->router_box;
    struct box node_grid;
    struct box router_grid;
    if (!volume(&grid))
        grid = best_box(&(struct box){{ranks, ranks, ranks}}, ranks);
    if (volume(&grid) != ranks)
        return FAIL(error, "grid holds %u ranks, but the job has %u", volume(&grid), ranks);
    if (!tile(&grid, "box", &node_box, *cores, &node_grid, error) ||
        !tile(&node_grid, "router-box", &router_box, nodes, &router_grid, error))
        return false;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        uint32_t node = box_of(&grid, &node_box, rank);
        order[rank] =
            (struct keyed){(uint64_t)box_of(&node_grid, &router_box, node) << 32 | node, rank};
    }
    keyed_sort(order, ranks);
    *cores = volume(&node_box);
    return true;
}
