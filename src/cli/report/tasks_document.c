/* The parts of a report's JSON on threads and tasks. docs/tasks.md lists the keys. */
#include "cli/report/report.h"

json_t *threads_json(const struct figures *figures)
{
    const struct thread_use *use = &figures->threads;
    if (!use->threads)
        return json_null();
    json_t *efficiency = json_object();
    json_put(efficiency, "parallel", json_number(use->parallel));
    json_put(efficiency, "mpi", json_number(use->mpi));
    json_put(efficiency, "openmp", json_number(use->openmp));
    json_put(efficiency, "parallel_part", json_number(use->serial));
    json_put(efficiency, "load_balance", json_number(use->load_balance));
    json_put(efficiency, "scheduling", json_number(use->scheduling));
    json_t *object = json_object();
    json_put(object, "threads", json_count(use->threads));
    json_put(object, "useful_s", json_number(use->useful));
    json_put(object, "barrier_wait_s",
             json_number(use->explicit_barrier_wait + use->implicit_barrier_wait));
    json_put(object, "explicit_barrier_wait_s", json_number(use->explicit_barrier_wait));
    json_put(object, "implicit_barrier_wait_s", json_number(use->implicit_barrier_wait));
    json_put(object, "task_wait_s", json_number(use->task_wait));
    json_put(object, "lock_wait_s", json_number(use->lock_wait));
    json_put(object, "runtime_s", json_number(use->runtime));
    json_put(object, "idle_threads_s", json_number(use->idle));
    json_put(object, "hybrid_efficiency", efficiency);
    return object;
}

static json_t *delay_json(const struct task_delay *delay)
{
    if (!delay->count)
        return json_null();
    json_t *object = json_object();
    json_put(object, "tasks", json_count(delay->count));
    json_put(object, "total_s", json_seconds(delay->total));
    json_put(object, "mean_s", json_number(units_seconds(delay->total) / (double)delay->count));
    json_put(object, "max_s", json_seconds(delay->most));
    return object;
}

static json_t *type_name(const struct study *study, uint32_t region)
{
    return json_text(study->definitions->regions.items[region].name);
}

static json_t *types_json(const struct study *study)
{
    json_t *list = json_array();
    for (size_t i = 0; i < study->tasks.types.count; i++) {
        const struct task_type *type = &study->tasks.types.items[i];
        json_t *object = json_add(list);
        json_put(object, "name", type_name(study, type->region));
        json_put(object, "count", json_count(type->count));
        json_put(object, "folded", json_count(type->folded));
        json_put(object, "time_s", json_seconds(type->time));
        json_put(object, "min_s", json_seconds(type->least));
        json_put(object, "mean_s",
                 json_number(units_seconds(type->time) / (double)MAX(type->count, 1)));
        json_put(object, "max_s", json_seconds(type->most));
        json_put(object, "critical_s", json_seconds(type->critical));
        json_put(object, "delay", delay_json(&type->delay));
    }
    return list;
}

static json_t *with_location(json_t *object, const struct study *study, uint32_t id)
{
    json_put(object, "rank", json_count(study->definitions->locations.items[id].rank));
    json_put(object, "thread", json_count(study->definitions->locations.items[id].thread));
    return object;
}

static json_t *workers_json(const struct study *study)
{
    const struct task_use *use = &study->tasks;
    json_t *list = json_array();
    for (size_t i = 0; i < use->workers.count; i++) {
        const struct task_worker *worker = &use->workers.items[i];
        json_t *object = with_location(json_add(list), study, worker->location);
        json_put(object, "count", json_count(worker->count));
        json_put(object, "time_s", json_seconds(worker->time));
        json_put(object, "use",
                 json_number((double)worker->time / (double)(use->end - use->begin)));
    }
    return list;
}

static json_t *phases_json(const struct figures *figures)
{
    json_t *list = json_array();
    for (size_t i = 0; i < figures->regions.count; i++) {
        const struct row *row = &figures->regions.items[i];
        if (figures->study->definitions->regions.items[row->id].role != ROLE_RUNTIME)
            continue;
        json_t *object = json_add(list);
        json_put(object, "name", type_name(figures->study, row->id));
        json_put(object, "count", json_count(row->calls));
        json_put(object, "time_s", json_number(row->time.total));
    }
    return list;
}

/* Ids are strings, as JSON's numbers do not hold 64 bits. */
static json_t *with_task(json_t *object, const struct study *study, uint32_t index)
{
    const struct task *task = &study->graph.tasks.items[index];
    json_put(object, "type", type_name(study, task->region));
    json_put(object, "id",
             task->has_id ? json_sprintf("%llu", (unsigned long long)task->id) : json_null());
    with_location(object, study, task->location);
    json_put(object, "ready_s",
             task->ready == TASK_UNKNOWN ? json_null() : json_seconds(task->ready));
    json_put(object, "begin_s", json_seconds(task->begin));
    json_put(object, "end_s", json_seconds(task->end));
    json_put(object, "time_s", json_seconds(task->time));
    json_put(object, "critical_s", json_seconds(task->critical));
    return object;
}

static json_t *critical_path_json(const struct figures *figures)
{
    const struct study *study = figures->study;
    const struct task_graph *graph = &study->graph;
    if (!graph->critical_length)
        return json_null();
    json_t *list = json_array();
    for (size_t i = 0; i < MIN(graph->critical_path.count, figures->most_listed); i++)
        with_task(json_add(list), study, graph->critical_path.items[i]);
    json_t *object = json_object();
    json_put(object, "length_s", json_seconds(graph->critical_length));
    json_put(object, "count", json_count(graph->critical_path.count));
    json_put(object, "parallelism",
             json_number((double)study->tasks.all.time / (double)graph->critical_length));
    json_put(object, "tasks", list);
    return object;
}

static json_t *graph_json(const struct study *study)
{
    const struct task_graph *graph = &study->graph;
    json_t *list = json_array();
    for (uint32_t i = 0, edge = 0; i < graph->tasks.count; i++) {
        json_t *object = with_task(json_add(list), study, i);
        uint32_t parent = graph->tasks.items[i].parent;
        json_t *after = json_array();
        for (; edge < graph->edges.count && graph->edges.items[edge].to == i; edge++)
            json_array_append_new(after, json_count(graph->edges.items[edge].from));
        json_put(object, "parent", parent == NONE ? json_null() : json_count(parent));
        json_put(object, "after", after);
    }
    return list;
}

json_t *tasks_json(const struct figures *figures)
{
    const struct study *study = figures->study;
    const struct task_use *use = &study->tasks;
    if (!use->all.count)
        return json_null();
    json_t *delay = delay_json(&use->all.delay);
    if (use->all.delay.count)
        json_put(delay, "median_s", json_seconds(use->median_delay));
    json_t *object = json_object();
    json_put(object, "count", json_count(use->all.count));
    json_put(object, "folded", json_count(use->all.folded));
    json_put(object, "unfinished", json_count(use->unfinished));
    json_put(object, "never_ran", json_count(study->graph.never_ran));
    json_put(object, "time_s", json_seconds(use->all.time));
    json_put(object, "begin_s", json_seconds(use->begin));
    json_put(object, "end_s", json_seconds(use->end));
    json_put(object, "worker_use", json_number(task_use_share(use)));
    json_put(object, "delay", delay);
    json_put(object, "idle_while_ready_s", json_seconds(use->idle_while_ready));
    json_put(object, "edges", json_count(use->edges));
    json_put(object, "bytes", json_count(use->bytes));
    json_put(object, "bytes_between_ranks", json_count(use->bytes_between_ranks));
    json_put(object, "bytes_between_nodes", json_count(use->bytes_between_nodes));
    json_put(object, "critical_path", critical_path_json(figures));
    json_put(object, "types", types_json(study));
    json_put(object, "workers", workers_json(study));
    json_put(object, "phases", phases_json(figures));
    if (figures->most_listed == SIZE_MAX)
        json_put(object, "graph", graph_json(study));
    return object;
}
