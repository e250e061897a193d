#include "replay/collectives/algorithms.h"

#include <string.h>

#include "replay/collectives/gathering.h"
#include "replay/collectives/phases.h"

enum {
    MAX_CHOICES = 5,
    /* Up to these, `auto` takes the first algorithm after it, and above them the second. */
    SMALL_ALLTOALL_BLOCK = 512,
    SMALL_ALLGATHER_TOTAL = 163840
};

/* The first of each family is the default. */
static const struct algorithm algorithms[FAMILIES][MAX_CHOICES] = {
    [FAMILY_BARRIER] = {{"tree", {binary_up, pause_once, binary_down}},
                        {"dissemination", {dissemination}},
                        {"recursive-doubling", {fold_in, recursive_doubling, fold_out}}},
    [FAMILY_BCAST] = {{"binary", {binary_down}},
                      {"binomial", {binomial_down}},
                      {"linear", {linear_down}},
                      {"scatter-allgather", {split_scatter, split_ring}}},
    [FAMILY_REDUCE] = {{"binary", {binary_up}},
                       {"binomial", {binomial_up}},
                       {"linear", {linear_up}}},
    [FAMILY_ALLREDUCE] = {{"tree", {binary_up, pause_once, binary_down}},
                          {"recursive-doubling", {fold_in, recursive_doubling, fold_out}},
                          {"ring", {split_ring, split_ring}},
                          {"rabenseifner", {fold_in, split_halving, split_doubling, fold_out}}},
    [FAMILY_GATHER] = {{"binomial", {binomial_gather}}, {"linear", {linear_up}}},
    [FAMILY_SCATTER] = {{"binomial", {binomial_scatter}}, {"linear", {linear_scatter}}},
    [FAMILY_ALLGATHER] = {{"auto", {0}}, {"bruck", {bruck_allgather}}, {"ring", {ring}}},
    [FAMILY_ALLGATHERV] = {{"auto", {0}}, {"bruck", {bruck_allgather}}, {"ring", {ring}}},
    [FAMILY_ALLTOALL] = {{"auto", {0}},
                         {"bruck", {bruck_alltoall}},
                         {"pairwise", {pairwise}},
                         {"windowed", {windowed}}},
    [FAMILY_ALLTOALLV] = {{"windowed", {windowed}}, {"pairwise", {pairwise}}},
    [FAMILY_REDUCE_SCATTER] = {{"ring", {ring}}, {"pairwise", {pairwise}}},
    [FAMILY_SCAN] = {{"recursive-doubling", {scan_doubling}}, {"chain", {scan_chain}}},
};

static const struct algorithm on_grid = {"neighbours", {neighbours}};

bool algorithm_find(enum family family, const char *name, uint8_t *position, struct error *error)
{
    struct buffer known = {0};
    for (uint8_t i = 0; i < MAX_CHOICES && algorithms[family][i].name; i++) {
        if (strcmp(algorithms[family][i].name, name) == 0) {
            *position = i;
            buffer_free(&known);
            return true;
        }
        buffer_print(&known, "%s%s", i ? ", " : "", algorithms[family][i].name);
    }
    error_set(error, "there is no algorithm '%s'; choose one of %s", name, buffer_text(&known));
    buffer_free(&known);
    return false;
}

static const struct algorithm *with_phase(enum family family, phase_steps *phase)
{
    const struct algorithm *algorithm = algorithms[family];
    while (algorithm->phases[0] != phase)
        algorithm++;
    return algorithm;
}

/* A tree would need the sizes of a whole subtree, and a path between two members of one group. */
static const struct algorithm *straight_to_root(enum family family)
{
    return with_phase(family, family == FAMILY_BCAST     ? linear_down
                              : family == FAMILY_SCATTER ? linear_scatter
                                                         : linear_up);
}

static bool is_small(enum family family, const struct gathering *gathering)
{
    if (gathering->comm->second_size)
        return false;
    return family == FAMILY_ALLTOALL
               ? gathering->block <= SMALL_ALLTOALL_BLOCK
               : blocks_of(gathering->block, gathering->size) <= SMALL_ALLGATHER_TOTAL;
}

struct walk walk_begin(const struct protocol *protocol, enum collective operation,
                       const struct gathering *gathering)
{
    if (gathering->grid)
        return (struct walk){.algorithm = &on_grid};
    enum family family = collective_family(operation);
    if (family_has_root(family) && gathering->uneven)
        return (struct walk){.algorithm = straight_to_root(family)};
    if (protocol->only_order && !family_has_root(family) && family != FAMILY_SCAN)
        return (struct walk){.algorithm = algorithms[FAMILY_BARRIER]};
    const struct algorithm *algorithm = &algorithms[family][protocol->algorithms[family]];
    if (!algorithm->phases[0])
        algorithm += is_small(family, gathering) ? 1 : 2;
    return (struct walk){.algorithm = algorithm};
}

bool walk_next(struct walk *walk, const struct gathering *gathering, struct step *step)
{
    while (walk->phase < MAX_PHASES && walk->algorithm->phases[walk->phase]) {
        if (!walk->algorithm->phases[walk->phase](gathering, walk->index++, step)) {
            walk->phase++;
            walk->index = 0;
        } else if (step->style != STEP_SKIP) {
            return true;
        }
    }
    return false;
}
