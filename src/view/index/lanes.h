/* Which locations are shown, and in which order. */
#pragma once

#include "base/rank_set.h"
#include "model/trace.h"
#include "view/index/index.h"

struct lanes {
    ARRAY(struct lane) list; /* nodes are numbered in the order of their first rank */
    uint32_t *of_location;   /* NONE for one that is not shown */
};

/* `picked` may be NULL. A location that is there only for counters has nothing to show unless the
 * input `is_profile`, and then gets no lane. */
void lanes_find(struct lanes *lanes, const struct trace *trace, const struct rank_set *picked,
                bool is_profile);

void lanes_free(struct lanes *lanes);
