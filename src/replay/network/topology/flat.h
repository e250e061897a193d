/* What the networks without a topology share. */
#pragma once

#include "replay/network/hardware.h"

/* Any counts fit such a network. `key` counts the nodes of a block. */
static inline bool flat_count_nodes(struct hardware *hardware, struct settings *settings,
                                    const char *key, struct block *block)
{
    block->repetitions = settings_count(settings, "repetitions", REQUIRED, 1, NETWORK_MAX_SLOTS);
    block->nodes = settings_count(settings, key, 1, 1, NETWORK_MAX_SLOTS / block->repetitions);
    hardware->nodes = block->repetitions * block->nodes;
    return !settings->failed;
}
