/* OpenMP's runtime names only the predecessors that have not finished, so that its edges depend on
 * the schedule. These come from the clauses alone. */
#include "analysis/tasks/builder.h"

enum {
    /* Where many tasks follow many, all but the first get edges from the latest only, or the graph
     * would grow with the square. The critical path still passes from any to any. */
    MOST_SHARED_EDGES = 64
};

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

static uint32_t end_of(const struct builder *builder, uint32_t member)
{
    return builder->actors.items[builder->members.items[member].task].last;
}

/* A strand that follows all of a list; NONE for an empty one. */
static uint32_t gate_of(struct builder *builder, uint32_t list)
{
    struct access_member *members = builder->members.items;
    if (list == NONE || members[list].gate != NONE)
        return list == NONE ? NONE : members[list].gate;
    uint32_t gate = strands_add(&builder->strands, NONE);
    uint32_t id = list;
    for (; id != NONE && members[id].gate == NONE; id = members[id].next)
        strands_link(&builder->strands, end_of(builder, id), gate);
    strands_link(&builder->strands, id == NONE ? NONE : members[id].gate, gate);
    return members[list].gate = gate;
}

void builder_apply_clause(struct builder *builder, uint32_t parent, uint32_t task,
                          const struct event *clause)
{
    struct access *access = find_access(builder, parent, clause->received);
    bool joins = clause->operation == access->kind && access->kind != DEPEND_OUT;
    uint32_t earlier = joins ? access->before : access->latest;
    if (task == NONE) {
        strands_link(&builder->strands, gate_of(builder, earlier),
                     builder->actors.items[parent].current);
        return;
    }
    uint32_t id = earlier;
    for (uint32_t edges = 0; id != NONE && (!joins || edges < MOST_SHARED_EDGES); edges++) {
        uint32_t from = builder->members.items[id].task;
        if (from != task)
            ARRAY_PUSH(builder->graph->edges, (struct task_edge){.from = from, .to = task});
        id = builder->members.items[id].next;
    }
    strands_link(&builder->strands, gate_of(builder, id), builder->actors.items[task].first);
    ARRAY_PUSH(builder->members,
               (struct access_member){task, joins ? access->latest : NONE, NONE});
    *access = (struct access){(uint32_t)builder->members.count - 1, earlier, clause->operation};
}
