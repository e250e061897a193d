/* Phases in which all members send and receive alike. */
#include "replay/collectives/phases.h"

enum {
    WINDOW = 32 /* messages that `windowed` has under way */
};

static bool exchange(struct step *step, uint32_t to, uint32_t from, uint32_t round, uint64_t bytes)
{
    *step = (struct step){STEP_EXCHANGE, to, from, round, bytes};
    return true;
}

static uint32_t ahead(const struct gathering *gathering, uint32_t distance)
{
    return (gathering->me + distance) % gathering->size;
}

static uint32_t behind(const struct gathering *gathering, uint32_t distance)
{
    return (gathering->me + gathering->size - distance) % gathering->size;
}

static bool shift(const struct gathering *gathering, struct step *step, uint32_t distance,
                  uint32_t round, uint64_t bytes)
{
    return exchange(step, ahead(gathering, distance), behind(gathering, distance), round, bytes);
}

bool dissemination(const struct gathering *gathering, uint32_t index, struct step *step)
{
    return index < doubling_rounds(gathering->size) &&
           shift(gathering, step, 1U << index, index, gathering->block);
}

bool bruck_alltoall(const struct gathering *gathering, uint32_t index, struct step *step)
{
    return index < doubling_rounds(gathering->size) &&
           shift(gathering, step, 1U << index, index,
                 blocks_of(gathering->block, gathering->size) / 2);
}

bool bruck_allgather(const struct gathering *gathering, uint32_t index, struct step *step)
{
    if (index >= doubling_rounds(gathering->size))
        return false;
    uint32_t distance = 1U << index;
    return exchange(step, behind(gathering, distance), ahead(gathering, distance), index,
                    blocks_of(gathering->block, MIN(distance, gathering->size - distance)));
}

bool ring(const struct gathering *gathering, uint32_t index, struct step *step)
{
    return index + 1 < gathering->size && shift(gathering, step, 1, index, gathering->block);
}

bool split_ring(const struct gathering *gathering, uint32_t index, struct step *step)
{
    return index + 1 < gathering->size && shift(gathering, step, 1, index, split_block(gathering));
}

bool pairwise(const struct gathering *gathering, uint32_t index, struct step *step)
{
    uint32_t distance = index + 1;
    if (distance >= gathering->size)
        return false;
    if (gathering->size & (gathering->size - 1))
        return shift(gathering, step, distance, 0, gathering->block);
    return exchange(step, gathering->me ^ distance, gathering->me ^ distance, 0, gathering->block);
}

bool windowed(const struct gathering *gathering, uint32_t index, struct step *step)
{
    uint32_t first = index / (2 * WINDOW) * WINDOW + 1;
    uint32_t count = first < gathering->size ? MIN(gathering->size - first, WINDOW) : 0;
    uint32_t at = index % (2 * WINDOW);
    if (at < count)
        return step_send(step, STEP_POST, ahead(gathering, first + at), gathering->block);
    return at < 2 * count &&
           step_receive(step, behind(gathering, first + at - count), gathering->block);
}

/* The algorithms that pair places by their bits run on the largest power of two of them. Each of
 * the others hands its data to one of those before, and gets the result from it afterwards. */
static uint32_t core_rounds(const struct gathering *gathering)
{
    return 31 - (uint32_t)__builtin_clz(gathering->size);
}

static bool fold(const struct gathering *gathering, struct step *step, bool inwards)
{
    uint32_t core = 1U << core_rounds(gathering);
    uint32_t twin = gathering->me ^ core;
    if (twin >= gathering->size)
        return false;
    return (gathering->me >= core) == inwards ? step_send(step, STEP_POST, twin, gathering->block)
                                              : step_receive(step, twin, gathering->block);
}

bool fold_in(const struct gathering *gathering, uint32_t index, struct step *step)
{
    return index == 0 && fold(gathering, step, true);
}

bool fold_out(const struct gathering *gathering, uint32_t index, struct step *step)
{
    return index == 0 && fold(gathering, step, false);
}

static bool in_core(const struct gathering *gathering, uint32_t index)
{
    return index < core_rounds(gathering) && !(gathering->me >> core_rounds(gathering));
}

static bool flip(const struct gathering *gathering, struct step *step, uint32_t bit,
                 uint64_t bytes)
{
    uint32_t partner = gathering->me ^ (1U << bit);
    return exchange(step, partner, partner, 0, bytes);
}

bool recursive_doubling(const struct gathering *gathering, uint32_t index, struct step *step)
{
    return in_core(gathering, index) && flip(gathering, step, index, gathering->block);
}

bool split_halving(const struct gathering *gathering, uint32_t index, struct step *step)
{
    return in_core(gathering, index) &&
           flip(gathering, step, index, gathering->block >> (index + 1));
}

bool split_doubling(const struct gathering *gathering, uint32_t index, struct step *step)
{
    return in_core(gathering, index) &&
           split_halving(gathering, core_rounds(gathering) - 1 - index, step);
}

bool scan_doubling(const struct gathering *gathering, uint32_t index, struct step *step)
{
    if (index >= 2 * doubling_rounds(gathering->size))
        return false;
    uint32_t distance = 1U << (index / 2);
    if (index % 2)
        return gathering->me >= distance
                   ? step_receive(step, gathering->me - distance, gathering->block)
                   : step_skip(step);
    return gathering->me + distance < gathering->size
               ? step_send(step, STEP_POST, gathering->me + distance, gathering->block)
               : step_skip(step);
}

bool scan_chain(const struct gathering *gathering, uint32_t index, struct step *step)
{
    if (index == 0)
        return gathering->me ? step_receive(step, gathering->me - 1, gathering->block)
                             : step_skip(step);
    return index == 1 && gathering->me + 1 < gathering->size &&
           step_send(step, STEP_POST, gathering->me + 1, gathering->block);
}

/* Direction 2d is down dimension d, and 2d + 1 up. MPI numbers a grid with the last dimension
 * fastest. */
static uint32_t neighbour(const struct gathering *gathering, uint32_t direction)
{
    const struct topology *grid = gathering->grid;
    const struct dimension *dimension = &grid->dimensions[direction / 2];
    uint32_t stride = 1;
    for (uint32_t i = direction / 2 + 1; i < grid->dimension_count; i++)
        stride *= grid->dimensions[i].size;
    uint32_t at = gathering->me / stride % dimension->size;
    uint32_t next = (at + (direction % 2 ? 1 : dimension->size - 1)) % dimension->size;
    bool wraps = direction % 2 ? next <= at : next >= at;
    return wraps && !dimension->periodic ? NONE : gathering->me - at * stride + next * stride;
}

/* Here the block is all that the member sends. */
bool neighbours(const struct gathering *gathering, uint32_t index, struct step *step)
{
    uint32_t directions = 2 * gathering->grid->dimension_count;
    if (index >= 2 * directions)
        return false;
    uint32_t count = 0;
    for (uint32_t i = 0; i < directions; i++)
        count += neighbour(gathering, i) != NONE;
    uint32_t direction = index % directions;
    uint32_t other = neighbour(gathering, index < directions ? direction : direction ^ 1);
    if (other == NONE || other == gathering->me || !count)
        return step_skip(step);
    if (index < directions)
        step_send(step, STEP_POST, other, gathering->block / count);
    else
        step_receive(step, other, gathering->block / count);
    step->round = direction;
    return true;
}
