/* A layer is a Paraver view of the trace, as a tree for each lane whose paths stand for values.
 * Each lives in a temporary file. */
#pragma once

#include "view/index/tree.h"

/* A layer's id is a hash of its text, so that a link to it holds whoever loaded it. */
enum {
    LAYER_IDS = 1 << 30
};

struct layers *layers_new(void);

/* Points `climber` at a layer, which then stays until it is released. False if there is none. */
MUST_CHECK bool layers_hold(struct layers *layers, uint32_t id, struct climber *climber);
void layers_release(struct layers *layers, struct climber *climber);

void layers_free(struct layers *layers);
