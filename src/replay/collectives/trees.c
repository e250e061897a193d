/* Phases that spread data from the root, or collect it there. */
#include "replay/collectives/phases.h"

/* The children of place i are 2i + 1 and 2i + 2. */
bool binary_down(const struct gathering *gathering, uint32_t index, struct step *step)
{
    uint64_t me = gathering->me;
    if (index == 0)
        return me ? step_receive(step, (me - 1) / 2, gathering->block) : step_skip(step);
    return index <= 2 && 2 * me + index < gathering->size &&
           step_send(step, STEP_DOWN, 2 * me + index, gathering->block);
}

bool binary_up(const struct gathering *gathering, uint32_t index, struct step *step)
{
    uint64_t me = gathering->me;
    if (index < 2)
        return 2 * me + index + 1 < gathering->size
                   ? step_receive(step, 2 * me + index + 1, gathering->block)
                   : step_skip(step);
    return index == 2 && me && step_send(step, STEP_UP, (me - 1) / 2, gathering->block);
}

/* In a binomial tree, a place's parent lacks its lowest bit, and its children add a lower one. */
static uint32_t child_levels(const struct gathering *gathering)
{
    return gathering->me ? (uint32_t)__builtin_ctz(gathering->me)
                         : doubling_rounds(gathering->size);
}

/* What crosses the edge above `place`: one block, or with `each`, one for all of its subtree. */
static uint64_t edge_bytes(const struct gathering *gathering, uint32_t place, uint64_t block,
                           bool each)
{
    return each ? blocks_of(block, MIN(place & -place, gathering->size - place)) : block;
}

static bool binomial_out(const struct gathering *gathering, uint32_t index, struct step *step,
                         uint64_t block, bool each)
{
    uint32_t me = gathering->me;
    uint32_t levels = child_levels(gathering);
    if (index == 0)
        return me ? step_receive(step, me & (me - 1), edge_bytes(gathering, me, block, each))
                  : step_skip(step);
    if (index > levels)
        return false;
    uint32_t child = me + (1U << (levels - index));
    return child < gathering->size ? step_send(step, each ? STEP_DEAL : STEP_DOWN, child,
                                               edge_bytes(gathering, child, block, each))
                                   : step_skip(step);
}

static bool binomial_in(const struct gathering *gathering, uint32_t index, struct step *step,
                        bool each)
{
    uint32_t me = gathering->me;
    uint32_t levels = child_levels(gathering);
    if (index >= levels)
        return index == levels && me &&
               step_send(step, STEP_UP, me & (me - 1),
                         edge_bytes(gathering, me, gathering->block, each));
    uint32_t child = me + (1U << index);
    return child < gathering->size
               ? step_receive(step, child, edge_bytes(gathering, child, gathering->block, each))
               : step_skip(step);
}

bool binomial_down(const struct gathering *gathering, uint32_t index, struct step *step)
{
    return binomial_out(gathering, index, step, gathering->block, false);
}

bool binomial_scatter(const struct gathering *gathering, uint32_t index, struct step *step)
{
    return binomial_out(gathering, index, step, gathering->block, true);
}

bool split_scatter(const struct gathering *gathering, uint32_t index, struct step *step)
{
    return binomial_out(gathering, index, step, split_block(gathering), true);
}

bool binomial_up(const struct gathering *gathering, uint32_t index, struct step *step)
{
    return binomial_in(gathering, index, step, false);
}

bool binomial_gather(const struct gathering *gathering, uint32_t index, struct step *step)
{
    return binomial_in(gathering, index, step, true);
}

static bool linear_out(const struct gathering *gathering, uint32_t index, struct step *step,
                       enum step_style style)
{
    if (gathering->me)
        return index == 0 && step_receive(step, 0, gathering->block);
    return index + 1 < gathering->size && step_send(step, style, index + 1, gathering->block);
}

bool linear_down(const struct gathering *gathering, uint32_t index, struct step *step)
{
    return linear_out(gathering, index, step, STEP_DOWN);
}

bool linear_scatter(const struct gathering *gathering, uint32_t index, struct step *step)
{
    return linear_out(gathering, index, step, STEP_DEAL);
}

bool linear_up(const struct gathering *gathering, uint32_t index, struct step *step)
{
    if (gathering->me)
        return index == 0 && step_send(step, STEP_UP, 0, gathering->block);
    return index + 1 < gathering->size && step_receive(step, index + 1, gathering->block);
}

bool pause_once(const struct gathering *gathering, uint32_t index, struct step *step)
{
    (void)gathering;
    *step = (struct step){.style = STEP_PAUSE, .to = NONE, .from = NONE};
    return index == 0;
}
