/* The phases that algorithms are made of. */
#pragma once

#include "replay/collectives/algorithms.h"
#include "replay/replay.h"

/* trees.c: from or to the root. */
phase_steps binary_down, binary_up, binomial_down, binomial_up, linear_down, linear_up;
phase_steps binomial_scatter, binomial_gather, linear_scatter, split_scatter, pause_once;

/* exchanges.c: among equals. Those named split_ divide one block among all members. */
phase_steps dissemination, recursive_doubling, ring, split_ring, split_halving, split_doubling;
phase_steps fold_in, fold_out, bruck_allgather, bruck_alltoall, pairwise, windowed;
phase_steps scan_doubling, scan_chain, neighbours;

/* Each fills in a step, and is true. */
static inline bool step_send(struct step *step, enum step_style style, uint64_t to, uint64_t bytes)
{
    *step = (struct step){.style = style, .to = (uint32_t)to, .from = NONE, .bytes = bytes};
    return true;
}

static inline bool step_receive(struct step *step, uint64_t from, uint64_t bytes)
{
    *step =
        (struct step){.style = STEP_RECEIVE, .to = NONE, .from = (uint32_t)from, .bytes = bytes};
    return true;
}

static inline bool step_skip(struct step *step)
{
    step->style = STEP_SKIP;
    return true;
}

/* The rounds in which a doubling distance reaches `size`. */
static inline uint32_t doubling_rounds(uint32_t size)
{
    return size > 1 ? 32 - (uint32_t)__builtin_clz(size - 1) : 0;
}

/* One member's part of a block that all share. */
static inline uint64_t split_block(const struct gathering *gathering)
{
    return (gathering->block + gathering->size - 1) / gathering->size;
}

/* `count` blocks, or the most that a message may have. */
static inline uint64_t blocks_of(uint64_t block, uint64_t count)
{
    return count && block > REPLAY_MAX_BYTES / count ? REPLAY_MAX_BYTES : block * count;
}
