/* The parts of a report's text on threads and tasks. */
#include "cli/report/report.h"

/* The least share of the threads' time that is mentioned. */
#define NOTABLE_LOSS 0.001

static double percent(double share)
{
    return 100 * share;
}

void say_threads(struct page *page, const struct figures *figures)
{
    const struct thread_use *use = &figures->threads;
    if (!use->threads || use->budget <= 0)
        return;
    if (figures->uses_mpi)
        page_say(page, "Hybrid      ", "parallel %.0f%% = MPI %.0f%% x OpenMP %.0f%%",
                 percent(use->parallel), percent(use->mpi), percent(use->openmp));
    page_say(page, "OpenMP      ",
             "%.0f%% = parallel part %.0f%% x load balance %.0f%% x scheduling %.0f%% (%s "
             "thread%s)",
             percent(use->openmp), percent(use->serial), percent(use->load_balance),
             percent(use->scheduling), units_count(use->threads).text, plural(use->threads));
    const struct {
        const char *name;
        double time;
    } parts[] = {
        {"idle", use->idle},
        {"waiting at barriers", use->explicit_barrier_wait + use->implicit_barrier_wait},
        {"waiting for tasks", use->task_wait},
        {"waiting for locks", use->lock_wait},
    };
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].time > NOTABLE_LOSS * use->budget)
            buffer_print(&text, "%s%s %s", text.size ? ", " : "", parts[i].name,
                         label_seconds(parts[i].time).text);
    if (text.size)
        page_say(page, "Threads     ", "%s", buffer_text(&text));
    buffer_free(&text);
}

static void say_graph(struct page *page, const struct study *study)
{
    const struct task_graph *graph = &study->graph;
    const struct task_use *use = &study->tasks;
    if (!graph->critical_length) {
        page_say(page, "Task graph  ", "the trace does not say what the tasks depend on");
        return;
    }
    struct buffer text = {0};
    buffer_print(&text, "critical path %s through %s task%s",
                 units_time(graph->critical_length).text,
                 units_count(graph->critical_path.count).text, plural(graph->critical_path.count));
    if (!study->picked.has && !use->all.folded)
        buffer_print(&text, ", so work for %.1f workers",
                     (double)use->all.time / (double)graph->critical_length);
    buffer_print(&text, "; %s edge%s", units_count(use->edges).text, plural(use->edges));
    if (use->bytes)
        buffer_print(&text, " with %s", units_size(use->bytes).text);
    page_say(page, "Task graph  ", "%s", buffer_text(&text));
    buffer_free(&text);
}

void say_tasks(struct page *page, const struct study *study)
{
    const struct task_use *use = &study->tasks;
    if (!use->all.count)
        return;
    page_say(page, "Tasks       ", "%s task%s in %s; %s worker%s, busy %.0f%% of that time",
             units_count(use->all.count).text, plural(use->all.count),
             units_time(use->end - use->begin).text, units_count(use->workers.count).text,
             plural(use->workers.count), percent(task_use_share(use)));
    if (use->all.delay.count)
        page_say(page, "Task delay  ", "from ready to running: median %s, mean %s, most %s",
                 units_time(use->median_delay).text,
                 units_time(use->all.delay.total / (nanoseconds)use->all.delay.count).text,
                 units_time(use->all.delay.most).text);
    say_graph(page, study);
    if (use->all.folded)
        page_say(page, "Note: ",
                 "%s very short tasks were only counted and timed, and are not in the graph; "
                 "'record --no-throttle' keeps each.",
                 units_count(use->all.folded).text);
}

static struct label label_time(nanoseconds time)
{
    return label_seconds(units_seconds(time));
}

bool tabulate_task_types(struct page *page, const struct study *study, size_t rows)
{
    const struct task_use *use = &study->tasks;
    if (!use->types.count || !rows)
        return use->types.count > 0;
    struct text_table table = {.layout = "Lrrrrrrr"};
    table_cells(&table, "Task type\tTasks\tTime\tShare\tMean\tMost\tMean delay\tCrit. path");
    for (size_t i = 0; i < MIN(use->types.count, rows); i++) {
        const struct task_type *type = &use->types.items[i];
        table_text(&table, study->definitions->regions.items[type->region].name);
        table_cells(&table, "%s\t%s\t%s\t%s\t%s\t%s\t%s", units_count(type->count).text,
                    label_time(type->time).text,
                    label_share((double)type->time, (double)use->all.time).text,
                    label_time(type->time / (nanoseconds)MAX(type->count, 1)).text,
                    label_time(type->most).text,
                    label_time(type->delay.total / (nanoseconds)MAX(type->delay.count, 1)).text,
                    label_time(type->critical).text);
    }
    set_table_apart(page, &table);
    return use->types.count > rows;
}

void tabulate_workers(struct page *page, const struct study *study)
{
    const struct task_use *use = &study->tasks;
    if (!use->all.count)
        return;
    struct text_table table = {.layout = "rrLrrr"};
    table_cells(&table, "Worker: rank\tThread\tHost\tTasks\tIn tasks\tUse");
    for (size_t i = 0; i < use->workers.count; i++) {
        const struct task_worker *worker = &use->workers.items[i];
        const struct location *location = &study->definitions->locations.items[worker->location];
        table_cells(&table, "%u\t%u", location->rank, location->thread);
        table_text(&table, study_host(study, location->rank));
        table_cells(&table, "%s\t%s\t%s", units_count(worker->count).text,
                    label_time(worker->time).text,
                    label_share((double)worker->time, (double)(use->end - use->begin)).text);
    }
    set_table_apart(page, &table);
}
