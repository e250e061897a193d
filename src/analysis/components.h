/* The components of a job are the groups of ranks that are judged apart: those that run the same
 * executable, or those that the user picked and the rest. Most jobs have one. */
#pragma once

#include "base/rank_set.h"
#include "model/trace.h"

struct component {
    const char *name;
    ARRAY(uint32_t) ranks; /* ascending; a rank of which the trace holds nothing is in none */
    bool shown;            /* false for the ranks that the user did not pick */
};

struct components {
    ARRAY(struct component) list;
    uint32_t *of_rank;
    struct component shown; /* all ranks of the components that are shown */
    struct arena names;
};

/* `picked` may be NULL. The result does not depend on `trace` afterwards. */
void components_find(struct components *components, const struct trace *trace,
                     const struct rank_set *picked);

void components_free(struct components *components);
