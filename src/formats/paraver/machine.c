#include "formats/paraver/machine.h"

#include <stdlib.h>

enum {
    MOST_UNUSED_CPUS = 1 << 16
};

struct host {
    const char *name;
    uint32_t cpus;
};

static void add_node(struct prv_heading *heading, struct host host)
{
    struct prv_machine *machine = &heading->machine;
    struct arena *arena = &heading->labels.arena;
    const char *name = labels_clean(arena, host.name);
    ARRAY_PUSH(machine->rows[LEVEL_NODE], name);
    for (uint32_t cpu = 1; cpu <= host.cpus; cpu++)
        ARRAY_PUSH(machine->rows[LEVEL_CPU], arena_format(arena, "%u.%s", cpu, name));
    ARRAY_PUSH(machine->first_cpus, machine->rows[LEVEL_CPU].count);
}

void machine_describe(struct prv_heading *heading, const struct trace *trace)
{
    struct prv_machine *machine = &heading->machine;
    struct host *hosts = NEW(struct host, trace->nodes.count);
    struct map by_node = {0};
    machine->cpus = NEW(uint32_t, trace->locations.count);
    for (size_t i = 0; i < trace->locations.count; i++) {
        uint32_t node = trace->ranks.items[trace->locations.items[i].rank].node;
        if (map_get(&by_node, node) == NONE) {
            hosts[by_node.count].name = trace->nodes.items[node].name;
            map_put(&by_node, node, (uint32_t)by_node.count);
        }
        machine->cpus[i] = ++hosts[map_get(&by_node, node)].cpus;
    }
    ARRAY_PUSH(machine->first_cpus, 0);
    for (size_t i = 0; i < by_node.count; i++)
        add_node(heading, hosts[i]);
    for (size_t i = 0; i < trace->locations.count; i++) {
        uint32_t node = trace->ranks.items[trace->locations.items[i].rank].node;
        machine->cpus[i] += (uint32_t)machine->first_cpus.items[map_get(&by_node, node)];
    }
    map_free(&by_node);
    free(hosts);
}

uint32_t machine_node(const struct prv_machine *machine, uint32_t thread)
{
    size_t low = 0;
    for (size_t high = machine->first_cpus.count - 1; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(machine->first_cpus.items[middle] < machine->cpus[thread] ? &low : &high) = middle;
    }
    return (uint32_t)low;
}

static bool count_cpus(const struct prv_heading *heading, uint32_t *count, struct error *error)
{
    const uint64_t *firsts = heading->machine.first_cpus.items;
    size_t bounds = heading->machine.first_cpus.count;
    if (bounds < 2)
        return FAIL(error, "its header lists no CPUs");
    for (size_t node = 1; node < bounds; node++)
        if (firsts[node] == firsts[node - 1])
            return FAIL(error, "its header gives node %zu no CPU", node);
    if (firsts[bounds - 1] > prv_heading_count(heading, LEVEL_THREAD) + MOST_UNUSED_CPUS)
        return FAIL(error, "its header claims over %s CPUs more than threads",
                    units_count(MOST_UNUSED_CPUS).text);
    *count = (uint32_t)firsts[bounds - 1];
    return true;
}

static bool seat(const struct prv_heading *heading, uint32_t thread, struct occupant *occupants,
                 uint32_t count, struct error *error)
{
    uint32_t cpu = heading->machine.cpus[thread];
    if (!cpu)
        return true;
    if (cpu <= count && occupants[cpu - 1].thread == NONE) {
        occupants[cpu - 1] =
            (struct occupant){thread, prv_heading_parent(heading, LEVEL_THREAD, thread)};
        return true;
    }
    return FAIL(error, "thread %s %s", prv_heading_path(heading, LEVEL_THREAD, thread).text,
                cpu == SEVERAL_CPUS ? "moves between CPUs"
                : cpu > count       ? "is on a CPU that the header lacks"
                                    : "shares its CPU with another");
}

static void replace_objects(struct prv_heading *heading, uint32_t cpus)
{
    struct prv_machine *machine = &heading->machine;
    for (unsigned level = 0; level < LEVEL_KINDS; level++) {
        free(heading->rows[level].items);
        heading->rows[level] = machine->rows[level];
        machine->rows[level] = (struct prv_rows){0};
        heading->firsts[level].count = 0;
    }
    for (uint32_t cpu = 0; cpu <= cpus; cpu++)
        ARRAY_PUSH(heading->firsts[LEVEL_CPU], cpu);
    for (size_t node = 0; node < machine->first_cpus.count; node++)
        ARRAY_PUSH(heading->firsts[LEVEL_NODE], (uint32_t)machine->first_cpus.items[node]);
    ARRAY_PUSH(heading->firsts[LEVEL_SYSTEM], 0);
    ARRAY_PUSH(heading->firsts[LEVEL_SYSTEM], (uint32_t)machine->first_cpus.count - 1);
    heading->is_of_machine = true;
}

struct occupant *machine_take_over(struct prv_heading *heading, struct error *error)
{
    uint32_t count = 0;
    bool fine = count_cpus(heading, &count, error);
    struct occupant *occupants = NEW(struct occupant, count);
    for (uint32_t cpu = 0; cpu < count; cpu++)
        occupants[cpu] = (struct occupant){NONE, NONE};
    for (uint32_t thread = 0; fine && thread < prv_heading_count(heading, LEVEL_THREAD); thread++)
        fine = seat(heading, thread, occupants, count, error);
    if (!fine) {
        free(occupants);
        return NULL;
    }
    replace_objects(heading, count);
    return occupants;
}
