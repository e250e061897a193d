#include "analysis/task_use.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/times.h"

/* At `time`, a task becomes ready (+1) or begins (-1), or a location takes up or ends one. */
struct change {
    nanoseconds time;
    uint32_t worker; /* NONE for a change in the ready tasks */
    int32_t step;
};

struct count {
    struct task_use *use;
    const struct trace *trace;
    const struct rank_set *picked;
    uint32_t *type_of;   /* by region; NONE until it is met */
    uint32_t *worker_of; /* by location; NONE if it does not count */
    struct dictionary names;
    ARRAY(nanoseconds) delays;
    ARRAY(struct change) changes;
};

static struct task_type *find_type(struct count *count, uint32_t region)
{
    if (count->type_of[region] == NONE) {
        const char *name = count->trace->regions.items[region].name;
        uint32_t *id = dictionary_at(&count->names, name, strlen(name));
        if (*id == NONE) {
            *id = (uint32_t)count->use->types.count;
            ARRAY_PUSH(count->use->types, (struct task_type){.region = region});
        }
        count->type_of[region] = *id;
    }
    return &count->use->types.items[count->type_of[region]];
}

static void add_to_type(struct task_type *type, const struct task *task)
{
    type->least = type->count ? MIN(type->least, task->time) : task->time;
    type->most = MAX(type->most, task->time);
    type->count++;
    time_add(&type->time, task->time);
    time_add(&type->critical, task->critical);
    if (task->ready == TASK_UNKNOWN)
        return;
    type->delay.count++;
    time_add(&type->delay.total, task->begin - task->ready);
    type->delay.most = MAX(type->delay.most, task->begin - task->ready);
}

static void widen(struct task_use *use, nanoseconds begin, nanoseconds end)
{
    use->begin = use->all.count ? MIN(use->begin, begin) : begin;
    use->end = MAX(use->end, end);
}

static void add_task(struct count *count, const struct task *task)
{
    struct task_use *use = count->use;
    uint32_t worker = count->worker_of[task->location];
    widen(use, task->begin, task->end);
    add_to_type(&use->all, task);
    add_to_type(find_type(count, task->region), task);
    use->unfinished += !task->finished;
    ARRAY_PUSH(count->changes, (struct change){task->begin, worker, 1});
    ARRAY_PUSH(count->changes, (struct change){task->end, worker, -1});
    if (task->ready == TASK_UNKNOWN)
        return;
    ARRAY_PUSH(count->delays, task->begin - task->ready);
    ARRAY_PUSH(count->changes, (struct change){task->ready, NONE, 1});
    ARRAY_PUSH(count->changes, (struct change){task->begin, NONE, -1});
}

static void add_folded(struct count *count, const struct folded_tasks *folded)
{
    struct task_type *types[] = {&count->use->all, find_type(count, folded->region)};
    widen(count->use, folded->begin, folded->end);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        types[i]->count += folded->count;
        types[i]->folded += folded->count;
        time_add(&types[i]->time, folded->time);
    }
}

static void add_edge(struct count *count, const struct task *from, const struct task *to,
                     uint64_t bytes)
{
    const struct trace *trace = count->trace;
    uint32_t sender = trace->locations.items[from->last_location].rank;
    uint32_t receiver = trace->locations.items[to->location].rank;
    count->use->edges++;
    count->use->bytes += bytes;
    count->use->bytes_between_ranks += sender != receiver ? bytes : 0;
    if (trace->ranks.items[sender].node != trace->ranks.items[receiver].node)
        count->use->bytes_between_nodes += bytes;
}

static int by_time(const void *one, const void *other)
{
    return COMPARE(((const struct change *)one)->time, ((const struct change *)other)->time);
}

static void find_idling(struct count *count)
{
    struct task_use *use = count->use;
    int32_t *open = NEW(int32_t, use->workers.count);
    int64_t idle = (int64_t)use->workers.count;
    int64_t ready = 0;
    nanoseconds now = use->begin;
    ARRAY_SORT(count->changes, by_time);
    for (size_t i = 0; i < count->changes.count; i++) {
        const struct change *change = &count->changes.items[i];
        if (change->time > now) {
            __int128 lost = (__int128)MIN(idle, ready) * (change->time - now);
            time_add(&use->idle_while_ready, (nanoseconds)MIN(lost, INT64_MAX));
            now = change->time;
        }
        if (change->worker == NONE) {
            ready += change->step;
            continue;
        }
        idle += open[change->worker] > 0;
        open[change->worker] += change->step;
        idle -= open[change->worker] > 0;
    }
    free(open);
}

static int longest_first(const void *one, const void *other)
{
    const struct task_type *a = one;
    const struct task_type *b = other;
    return a->time != b->time ? COMPARE(b->time, a->time) : COMPARE(a->region, b->region);
}

void task_use_measure(struct task_use *use, const struct task_graph *graph,
                      const struct trace *trace, const struct rank_set *picked)
{
    *use = (struct task_use){0};
    if (!graph->workers.count)
        return;
    struct count count = {use, trace, picked, memory_new_ids(trace->regions.count),
                          .worker_of = memory_new_ids(trace->locations.count)};
    for (size_t i = 0; i < graph->workers.count; i++) {
        const struct task_worker *worker = &graph->workers.items[i];
        if (!rank_set_has(picked, trace->locations.items[worker->location].rank))
            continue;
        count.worker_of[worker->location] = (uint32_t)use->workers.count;
        ARRAY_PUSH(use->workers, *worker);
    }
    const struct task *tasks = graph->tasks.items;
    for (size_t i = 0; i < graph->tasks.count; i++)
        if (count.worker_of[tasks[i].location] != NONE)
            add_task(&count, &tasks[i]);
    for (size_t i = 0; i < graph->folded.count; i++)
        if (count.worker_of[graph->folded.items[i].location] != NONE)
            add_folded(&count, &graph->folded.items[i]);
    for (size_t i = 0; i < graph->edges.count; i++) {
        const struct task_edge *edge = &graph->edges.items[i];
        if (count.worker_of[tasks[edge->to].location] != NONE)
            add_edge(&count, &tasks[edge->from], &tasks[edge->to], edge->bytes);
    }
    find_idling(&count);
    ARRAY_SORT(count.delays, time_order);
    use->median_delay = count.delays.count ? count.delays.items[count.delays.count / 2] : 0;
    ARRAY_SORT(use->types, longest_first);
    free(count.type_of);
    free(count.worker_of);
    free(count.delays.items);
    free(count.changes.items);
    dictionary_free(&count.names);
}

void task_use_free(struct task_use *use)
{
    free(use->types.items);
    free(use->workers.items);
}
