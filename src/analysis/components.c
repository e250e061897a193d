#include "analysis/components.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/regions.h"

/* A job of more programs is a farm of tasks, and the waits between them would be a huge table. */
enum {
    MOST_PROGRAMS = 32
};

static uint32_t add_component(struct components *components, const char *name, bool shown)
{
    ARRAY_PUSH(components->list,
               (struct component){.name = arena_string(&components->names, name), .shown = shown});
    return (uint32_t)components->list.count - 1;
}

/* Programs are told apart by the file's name: nodes may have their copies in different folders. */
static uint32_t find_program(struct components *components, const char *name)
{
    uint32_t programs = 0;
    for (uint32_t id = 0; id < components->list.count; id++) {
        const struct component *component = &components->list.items[id];
        if (component->shown &&
            (++programs == MOST_PROGRAMS || strcmp(component->name, name) == 0))
            return id;
    }
    return add_component(components, programs + 1 < MOST_PROGRAMS ? name : "other programs", true);
}

void components_find(struct components *components, const struct trace *trace,
                     const struct rank_set *picked)
{
    *components = (struct components){.of_rank = NEW(uint32_t, trace->ranks.count),
                                      .shown = {.name = "job", .shown = true}};
    uint32_t others = NONE;
    for (uint32_t rank = 0; rank < trace->ranks.count; rank++) {
        if (trace->ranks.items[rank].fate == RANK_MISSING)
            continue;
        if (rank_set_has(picked, rank)) {
            components->of_rank[rank] = find_program(components, program_name(trace, rank, "job"));
            ARRAY_PUSH(components->shown.ranks, rank);
        } else {
            if (others == NONE)
                others = add_component(components, "other ranks", false);
            components->of_rank[rank] = others;
        }
        ARRAY_PUSH(components->list.items[components->of_rank[rank]].ranks, rank);
    }
    if (!components->list.count)
        add_component(components, "job", true);
}

void components_free(struct components *components)
{
    for (size_t i = 0; i < components->list.count; i++)
        free(components->list.items[i].ranks.items);
    free(components->list.items);
    free(components->of_rank);
    free(components->shown.ranks.items);
    arena_free(&components->names);
}
