/* Dual recursive bisection: the seats are halved where the network is weakest, the ranks where
 * they talk least, and each half of the ranks goes to the half of the seats that is nearer to its
 * partners elsewhere. */
#include <stdlib.h>
#include <string.h>

#include "replay/placement/search.h"

/* Runs of `ranks` and of `seats`. */
struct part {
    uint32_t first_rank;
    uint32_t ranks;
    uint32_t first_seat;
    uint32_t seats;
    uint32_t centre[2]; /* nodes; on a grid, those on either side of it */
};

struct bisection {
    struct search *search;
    struct cutter *cutter;
    ARRAY(struct part) parts;
    uint32_t *ranks;
    struct keyed *seats; /* positions in the search's, as items */
    uint32_t *part_of;   /* by rank, as are the next two */
    double *pull;
    uint8_t *sides;
};

/* One digit of a node's number. */
struct axis {
    uint32_t stride;
    uint32_t length;
};

static uint32_t node_at(const struct bisection *bisection, uint32_t position)
{
    return (uint32_t)bisection->search->seats[bisection->seats[position].item].key;
}

/* The least and the greatest value of a digit in a part. */
static void extent_of(const struct bisection *bisection, const struct part *part, struct axis axis,
                      uint32_t extent[2])
{
    extent[0] = UINT32_MAX;
    extent[1] = 0;
    for (uint32_t i = part->first_seat; i < part->first_seat + part->seats; i++) {
        uint32_t digit = node_at(bisection, i) / axis.stride % axis.length;
        extent[0] = MIN(extent[0], digit);
        extent[1] = MAX(extent[1], digit);
    }
}

/* Finds a part's centre, and the axis to halve it along: a grid's longest, or else between groups,
 * routers or nodes. Its stride is 0 if the part is one node. */
static struct axis measure(const struct bisection *bisection, struct part *part)
{
    const struct network *network = bisection->search->network;
    struct axis best = {0, 0};
    uint32_t extent[2];
    uint32_t longest = 0;
    uint32_t stride = network->router_nodes;
    part->centre[0] = part->centre[1] =
        network->side_count ? node_at(bisection, part->first_seat) % stride
                            : node_at(bisection, part->first_seat + part->seats / 2);
    for (uint32_t i = 0; i < network->side_count; stride *= network->sides[i++]) {
        struct axis axis = {stride, network->sides[i]};
        extent_of(bisection, part, axis, extent);
        part->centre[0] += (extent[0] + extent[1]) / 2 * stride;
        part->centre[1] += (extent[0] + extent[1] + 1) / 2 * stride;
        if (extent[1] - extent[0] >= MAX(longest, 1)) {
            longest = extent[1] - extent[0];
            best = axis;
        }
    }
    const uint32_t levels[] = {network->group_nodes, network->router_nodes, 1};
    for (size_t i = 0; !best.stride && i < COUNT_OF(levels); i++) {
        extent_of(bisection, part, (struct axis){levels[i], UINT32_MAX}, extent);
        if (extent[0] < extent[1])
            best = (struct axis){levels[i], UINT32_MAX};
    }
    return best;
}

/* Sorts the seats along the axis, and returns how many lie before the border nearest the middle.
 */
static uint32_t halve_seats(struct bisection *bisection, const struct part *part, struct axis axis)
{
    struct keyed *seats = &bisection->seats[part->first_seat];
    for (uint32_t i = 0; i < part->seats; i++)
        seats[i].key = node_at(bisection, part->first_seat + i) / axis.stride % axis.length;
    keyed_sort(seats, part->seats);
    uint32_t best = 0;
    for (uint32_t i = 1; i < part->seats; i++)
        if (seats[i].key != seats[i - 1].key &&
            MIN(i, part->seats - i) >= MIN(best, part->seats - best))
            best = i;
    return best;
}

static double distance_between(struct search *search, const struct part *one,
                               const struct part *other)
{
    return (search_distance(search, one->centre[0], other->centre[0]) +
            search_distance(search, one->centre[1], other->centre[1])) /
           2.0;
}

static void halve_ranks(struct bisection *bisection, const struct part *part,
                        const struct part halves[2])
{
    struct search *search = bisection->search;
    uint32_t *ranks = &bisection->ranks[part->first_rank];
    for (uint32_t i = 0; i < part->ranks; i++) {
        double pull = 0;
        for (size_t j = search->first_edge[ranks[i]]; j < search->first_edge[ranks[i] + 1]; j++) {
            uint32_t other = bisection->part_of[search->edges[j].rank];
            const struct part *there = &bisection->parts.items[other];
            if (other != bisection->part_of[ranks[i]])
                pull += search->edges[j].weight * (distance_between(search, &halves[0], there) -
                                                   distance_between(search, &halves[1], there));
        }
        bisection->pull[ranks[i]] = pull;
    }
    double apart = MAX(distance_between(search, &halves[0], &halves[1]), 1);
    cutter_cut(bisection->cutter,
               &(struct cut){ranks, part->ranks, halves[0].ranks, apart, bisection->part_of,
                             bisection->pull, bisection->sides});
    uint32_t *ordered = NEW(uint32_t, part->ranks);
    uint32_t next[2] = {0, halves[0].ranks};
    for (uint32_t i = 0; i < part->ranks; i++)
        ordered[next[bisection->sides[ranks[i]]]++] = ranks[i];
    memcpy(ranks, ordered, part->ranks * sizeof *ranks);
    free(ordered);
}

static void split(struct bisection *bisection, struct part part, uint32_t *seats)
{
    struct axis axis = measure(bisection, &part);
    if (!axis.stride) {
        for (uint32_t i = 0; i < part.ranks; i++)
            seats[bisection->ranks[part.first_rank + i]] =
                bisection->seats[part.first_seat + i].item;
        return;
    }
    uint32_t border = halve_seats(bisection, &part, axis);
    uint32_t filled = MIN(border, part.ranks);
    struct part halves[2] = {{part.first_rank, filled, part.first_seat, border, {0}},
                             {part.first_rank + filled,
                              part.ranks - filled,
                              part.first_seat + border,
                              part.seats - border,
                              {0}}};
    measure(bisection, &halves[0]);
    measure(bisection, &halves[1]);
    if (halves[1].ranks)
        halve_ranks(bisection, &part, halves);
    for (const struct part *half = halves; half < halves + 2 && half->ranks; half++) {
        for (uint32_t i = half->first_rank; i < half->first_rank + half->ranks; i++)
            bisection->part_of[bisection->ranks[i]] = (uint32_t)bisection->parts.count;
        ARRAY_PUSH(bisection->parts, *half);
    }
}

void search_bisect(struct search *search, uint32_t *seats)
{
    struct bisection bisection = {.search = search,
                                  .cutter = cutter_new(search),
                                  .ranks = NEW(uint32_t, search->ranks),
                                  .seats = NEW(struct keyed, search->seat_count),
                                  .part_of = NEW(uint32_t, search->ranks),
                                  .pull = NEW(double, search->ranks),
                                  .sides = NEW(uint8_t, search->ranks)};
    for (uint32_t i = 0; i < search->ranks; i++)
        bisection.ranks[i] = i;
    for (uint32_t i = 0; i < search->seat_count; i++)
        bisection.seats[i].item = i;
    ARRAY_PUSH(bisection.parts, (struct part){0, search->ranks, 0, search->seat_count, {0}});
    /* Level by level, so that the partners' places are known as closely as can be. */
    for (size_t i = 0; i < bisection.parts.count; i++)
        split(&bisection, bisection.parts.items[i], seats);
    cutter_free(bisection.cutter);
    free(bisection.parts.items);
    free(bisection.ranks);
    free(bisection.seats);
    free(bisection.part_of);
    free(bisection.pull);
    free(bisection.sides);
}
