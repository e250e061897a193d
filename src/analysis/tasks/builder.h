/* What is known of the tasks while the trace is read: read.c orders the events, lane.c follows
 * them, clauses.c turns OpenMP's depend clauses into edges, and graph.c finishes the graph. */
#pragma once

#include "analysis/tasks/strands.h"

/* A task, whether or not it has run; or a thread's code outside tasks, which never has. */
struct actor {
    uint32_t first; /* this and the next four are strands */
    uint32_t last;  /* follows all its own */
    uint32_t current;
    uint32_t children; /* the strand that follows its children since it last waited, or NONE */
    uint32_t group;    /* the strand that follows all tasks that it creates now, or NONE */
    bool is_task;
    bool ran_before; /* the interval */
    bool ran_within;
    bool named_within;
};

/* The sibling tasks that last named one address. */
struct access {
    uint32_t latest; /* a list of members, whose clauses do not order them */
    uint32_t before; /* the list that those come after */
    uint8_t kind;    /* of the clauses in `latest` */
};

struct access_member {
    uint32_t task;
    uint32_t next;
    uint32_t gate; /* a strand that follows it and the rest of its list, or NONE so far */
};

struct builder {
    const struct trace *trace; /* the whole one */
    nanoseconds from;          /* the interval whose tasks are wanted */
    nanoseconds to;
    nanoseconds now;          /* the time of the event at hand */
    bool has_declared_tasks;  /* whose dependences may be named at any time, by any rank */
    struct task_graph *graph; /* until it is finished, `tasks` has an item for each actor */
    ARRAY(struct actor) actors;
    struct strands strands;
    struct map ids[SCOPE_KINDS];
    struct map folded_ids;
    bool ordered; /* something in the trace orders tasks */
    /* Of the rank at hand. */
    struct dictionary barriers; /* strands, by team and how many barriers it had passed */
    struct dictionary access_ids;
    ARRAY(struct access) accesses;
    ARRAY(struct access_member) members;
};

static inline bool actor_has_run(const struct actor *actor)
{
    return actor->ran_before || actor->ran_within;
}

/* Of a rank that is not `selected`, only the dependences that it declares count. */
MUST_CHECK bool builder_read_rank(struct builder *builder, const struct rank *rank, bool selected,
                                  struct error *error);

/* Orders `task` after its siblings, as a clause demands. If that is NONE, orders the present
 * strand of `parent` after them. */
void builder_apply_clause(struct builder *builder, uint32_t parent, uint32_t task,
                          const struct event *clause);
