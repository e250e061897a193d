/* OpenMP's runtime names only the predecessors that have not finished, so that its edges depend on
 * the schedule. These come from the clauses alone. */
#include "analysis/tasks/builder.h"

static struct access *find_access(struct builder *builder, uint32_t parent, uint64_t address)
{
    uint64_t key[] = {parent, address};
    uint32_t *id = dictionary_at(&builder->access_ids, key, sizeof key);
    if (*id == NONE) {
        *id = (uint32_t)builder->accesses.count;
        ARRAY_PUSH(builder->accesses, (struct access){NONE, NONE, DEPEND_OUT});
    }
    return &builder->accesses.items[*id];
}

void builder_apply_clause(struct builder *builder, uint32_t parent, uint32_t task,
                          const struct event *clause)
{
    struct access *access = find_access(builder, parent, clause->received);
    bool joins = clause->operation == access->kind && access->kind != DEPEND_OUT;
    uint32_t earlier = joins ? access->before : access->latest;
    for (uint32_t id = earlier; id != NONE; id = builder->members.items[id].next) {
        uint32_t from = builder->members.items[id].task;
        if (task == NONE)
            strands_link(&builder->strands, builder->actors.items[from].last,
                         builder->actors.items[parent].current);
        else if (from != task)
            ARRAY_PUSH(builder->graph->edges, (struct task_edge){.from = from, .to = task});
    }
    if (task == NONE)
        return;
    ARRAY_PUSH(builder->members, (struct access_member){task, joins ? access->latest : NONE});
    *access = (struct access){(uint32_t)builder->members.count - 1, earlier, clause->operation};
}
