/* Finds nodes with more ranks than CPUs, where a run measures the scheduler. */
#include <stdlib.h>

#include "analysis/findings/inquiry.h"

enum {
    MOST_CPUS = 1 << 13
};

/* Adds the CPUs of a binding to those of its node, and returns how many are new. A binding that
 * is not known counts as plenty. */
static uint32_t add_cpus(struct map *seen, uint32_t node, const char *binding)
{
    struct rank_set cpus;
    struct error error;
    if (!binding || !rank_set_parse(&cpus, binding, MOST_CPUS, &error))
        return MOST_CPUS;
    size_t before = seen->count;
    for (uint32_t cpu = 0; cpu < cpus.ranks; cpu++)
        if (cpus.has[cpu])
            map_put(seen, (uint64_t)node << 32 | cpu, 0);
    rank_set_free(&cpus);
    return (uint32_t)(seen->count - before);
}

void find_crowding(const struct trace *definitions, struct buffer *text)
{
    struct load {
        uint64_t ranks;
        uint64_t cpus;
    } *loads = NEW(struct load, definitions->nodes.count);
    struct map seen = {0};
    for (size_t i = 0; i < definitions->ranks.count; i++) {
        const struct rank *rank = &definitions->ranks.items[i];
        if (rank->fate == RANK_MISSING)
            continue;
        loads[rank->node].ranks++;
        loads[rank->node].cpus += add_cpus(&seen, rank->node, rank_property(rank, "cpus"));
    }
    size_t node = 0;
    while (node < definitions->nodes.count && loads[node].ranks <= loads[node].cpus)
        node++;
    if (node < definitions->nodes.count)
        buffer_print(text, "%s ranks share %s CPU%s on %s, so they also wait for a turn to run.",
                     units_count(loads[node].ranks).text, units_count(loads[node].cpus).text,
                     loads[node].cpus == 1 ? "" : "s", definitions->nodes.items[node].name);
    map_free(&seen);
    free(loads);
}
