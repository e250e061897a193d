#include <stdlib.h>

#include "analysis/tasks/builder.h"
#include "model/selection.h"

enum {
    /* How far up its ancestors a task's edge is looked for. */
    MOST_GENERATIONS = 64
};

bool trace_has_tasks(const struct trace *trace)
{
    for (size_t i = 0; i < trace->regions.count; i++)
        if (trace->regions.items[i].role == ROLE_TASK)
            return true;
    return false;
}

static bool has_declared_tasks(const struct trace *trace)
{
    for (size_t i = 0; i < trace->regions.count; i++)
        if (trace->regions.items[i].role == ROLE_TASK &&
            trace->regions.items[i].paradigm != PARADIGM_OPENMP)
            return true;
    return false;
}

static void forget_rank(struct builder *builder)
{
    map_free(&builder->ids[SCOPE_RANK]);
    dictionary_free(&builder->barriers);
    dictionary_free(&builder->access_ids);
    builder->ids[SCOPE_RANK] = (struct map){0};
    builder->barriers = builder->access_ids = (struct dictionary){0};
    builder->accesses.count = builder->members.count = 0;
}

struct start {
    nanoseconds time;
    uint32_t location;
    uint32_t actor;
};

static int by_start(const void *one, const void *other)
{
    const struct start *a = one;
    const struct start *b = other;
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    return a->location != b->location ? COMPARE(a->location, b->location)
                                      : COMPARE(a->actor, b->actor);
}

/* Keeps the tasks that ran in the interval, in order. Returns each actor's new place, or NONE. */
static uint32_t *sort_tasks(const struct builder *builder)
{
    struct task_graph *graph = builder->graph;
    uint32_t *places = NEW(uint32_t, builder->actors.count);
    ARRAY(struct start) starts = {0};
    for (uint32_t id = 0; id < builder->actors.count; id++) {
        const struct task *task = &graph->tasks.items[id];
        const struct actor *actor = &builder->actors.items[id];
        places[id] = NONE;
        if (actor->ran_within)
            ARRAY_PUSH(starts, (struct start){task->begin, task->location, id});
        else
            graph->never_ran += actor->named_within && !actor->ran_before;
    }
    ARRAY_SORT(starts, by_start);
    struct task *sorted = NEW(struct task, starts.count);
    for (uint32_t i = 0; i < starts.count; i++) {
        sorted[i] = graph->tasks.items[starts.items[i].actor];
        places[starts.items[i].actor] = i;
    }
    for (struct task *task = sorted; task < sorted + starts.count; task++)
        task->parent = task->parent == NONE ? NONE : places[task->parent];
    free(graph->tasks.items);
    graph->tasks.items = sorted;
    graph->tasks.count = graph->tasks.capacity = starts.count;
    free(starts.items);
    return places;
}

static int by_ends(const void *one, const void *other)
{
    const struct task_edge *a = one;
    const struct task_edge *b = other;
    return a->to != b->to ? COMPARE(a->to, b->to) : COMPARE(a->from, b->from);
}

static void sort_edges(struct task_graph *graph, const uint32_t *places)
{
    struct task_edge *edges = graph->edges.items;
    for (size_t i = 0; i < graph->edges.count; i++) {
        edges[i].from = places[edges[i].from];
        edges[i].to = places[edges[i].to];
    }
    ARRAY_SORT(graph->edges, by_ends);
    size_t kept = 0;
    for (size_t i = 0; i < graph->edges.count; i++) {
        if (kept && by_ends(&edges[kept - 1], &edges[i]) == 0)
            edges[kept - 1].bytes += edges[i].bytes;
        else if (edges[i].from != NONE && edges[i].to != NONE && edges[i].from != edges[i].to)
            edges[kept++] = edges[i];
    }
    graph->edges.count = kept;
}

/* While tasks are still by actor, as those that ended before the interval count too. A task that
 * began before it has no delay in it. */
static void find_ready_times(const struct builder *builder)
{
    struct task_graph *graph = builder->graph;
    const struct actor *actors = builder->actors.items;
    struct task *tasks = graph->tasks.items;
    for (size_t i = 0; i < graph->tasks.count; i++)
        tasks[i].ready =
            actors[i].ran_before ? TASK_UNKNOWN : MIN(tasks[i].created, tasks[i].begin);
    for (size_t i = 0; i < graph->edges.count; i++) {
        const struct task_edge *edge = &graph->edges.items[i];
        struct task *task = &tasks[edge->to];
        if (edge->from != edge->to && actor_has_run(&actors[edge->from]) &&
            !actors[edge->to].ran_before)
            task->ready = MAX(task->ready, MIN(tasks[edge->from].end, task->begin));
    }
}

/* A task on the path is reached by an edge if that starts at the one before it, or at one of the
 * ancestors of that one, which end after it. */
static void mark_critical_edges(struct task_graph *graph)
{
    for (size_t i = 1; i < graph->critical_path.count && graph->edges.count; i++) {
        struct task_edge key = {.from = graph->critical_path.items[i - 1],
                                .to = graph->critical_path.items[i]};
        for (size_t steps = 0; key.from != NONE && steps < MOST_GENERATIONS; steps++) {
            struct task_edge *edge =
                bsearch(&key, graph->edges.items, graph->edges.count, sizeof key, by_ends);
            if (edge)
                edge->critical = true;
            key.from = edge ? NONE : graph->tasks.items[key.from].parent;
        }
    }
}

static void finish(struct builder *builder)
{
    struct task_graph *graph = builder->graph;
    struct strands *strands = &builder->strands;
    for (size_t i = 0; i < graph->edges.count; i++)
        strands_link(strands, builder->actors.items[graph->edges.items[i].from].last,
                     builder->actors.items[graph->edges.items[i].to].first);
    find_ready_times(builder);
    uint32_t *places = sort_tasks(builder);
    sort_edges(graph, places);
    for (size_t i = 0; i < strands->list.count; i++)
        if (strands->list.items[i].task != NONE)
            strands->list.items[i].task = places[strands->list.items[i].task];
    free(places);
    if (builder->ordered)
        strands_find_heaviest(strands, graph);
    mark_critical_edges(graph);
}

bool task_graph_build(struct task_graph *graph, const struct trace *trace, struct error *error)
{
    *graph = (struct task_graph){0};
    if (!trace_has_tasks(trace))
        return true;
    struct builder builder = {.graph = graph, .has_declared_tasks = has_declared_tasks(trace)};
    builder.trace = selection_whole(trace, &builder.from, &builder.to);
    bool fine = true;
    for (size_t i = 0; fine && i < trace->ranks.count; i++) {
        const struct rank *rank = &trace->ranks.items[i];
        fine = builder_read_rank(&builder, rank, !rank->unselected, error);
        forget_rank(&builder);
    }
    map_free(&builder.ids[SCOPE_TRACE]);
    map_free(&builder.folded_ids);
    free(builder.accesses.items);
    free(builder.members.items);
    if (fine)
        finish(&builder);
    free(builder.actors.items);
    strands_free(&builder.strands);
    return fine;
}

void task_graph_free(struct task_graph *graph)
{
    free(graph->tasks.items);
    free(graph->edges.items);
    free(graph->workers.items);
    free(graph->folded.items);
    free(graph->critical_path.items);
    *graph = (struct task_graph){0};
}
