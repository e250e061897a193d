#include "formats/perfetto/flows.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/match/match.h"
#include "analysis/tasks.h"

enum {
    BLOCK_BYTES = 4096
};

struct flow_list {
    struct buffer newest;
    ARRAY(struct extent) older;
};

struct finder {
    struct flows *flows;
    const struct trace *trace;
    struct progress *progress;
};

static void add_end(struct flows *flows, uint32_t location, const struct flow_end *end)
{
    struct flow_list *list = &flows->lists[location];
    memcpy(buffer_must_reserve(&list->newest, sizeof *end), end, sizeof *end);
    list->newest.size += sizeof *end;
    if (list->newest.size >= BLOCK_BYTES)
        ARRAY_PUSH(list->older, spill_put(&flows->spill, &list->newest));
}

/* Perfetto cannot show an arrow that goes back in time. */
static void on_message(void *context, const struct send *send, const struct receive *receive)
{
    struct flows *flows = ((struct finder *)context)->flows;
    if (receive->is_probe || receive->time < send->time)
        return;
    uint64_t id = ++flows->count;
    add_end(flows, send->start.location,
            &(struct flow_end){send->time, EVENT_SEND, receive->receiver, receive->tag, false,
                               false, id});
    add_end(flows, receive->end.location,
            &(struct flow_end){receive->time, EVENT_RECV, send->sender, receive->tag, true,
                               receive->time == send->time, id});
}

static bool on_round(void *context, nanoseconds horizon, bool last)
{
    struct finder *finder = context;
    if (!last)
        progress_show(finder->progress, "matching",
                      (double)horizon / (double)MAX(finder->trace->duration, 1));
    return !finder->flows->spill.failed;
}

static bool find_task_edges(struct flows *flows, const struct trace *trace, struct error *error)
{
    struct task_graph graph = {0};
    bool built = task_graph_build(&graph, trace, error);
    for (size_t i = 0; built && i < graph.edges.count; i++) {
        const struct task *from = &graph.tasks.items[graph.edges.items[i].from];
        const struct task *to = &graph.tasks.items[graph.edges.items[i].to];
        if (from->begin >= to->begin)
            continue;
        uint64_t id = ++flows->count;
        add_end(flows, from->location,
                &(struct flow_end){from->begin, EVENT_ENTER, from->region, 0, false, false, id});
        add_end(flows, to->location,
                &(struct flow_end){to->begin, EVENT_ENTER, to->region, 0, true, false, id});
    }
    task_graph_free(&graph);
    return built;
}

bool flows_find(struct flows *flows, const struct trace *trace, const char *tmp,
                struct progress *progress, struct error *error)
{
    *flows = (struct flows){.lists = NEW(struct flow_list, trace->locations.count),
                            .list_count = trace->locations.count};
    spill_open(&flows->spill, tmp);
    struct finder finder = {flows, trace, progress};
    struct match_observer observer = {
        .context = &finder, .message = on_message, .round = on_round};
    return match_trace(trace, tmp, &observer, NULL, error) &&
           (!trace_has_tasks(trace) || find_task_edges(flows, trace, error)) &&
           spill_is_sound(&flows->spill, error);
}

static int by_event(const struct flow_end *a, const struct flow_end *b)
{
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    return a->subject != b->subject ? COMPARE(a->subject, b->subject) : COMPARE(a->tag, b->tag);
}

static int in_order(const void *one, const void *other)
{
    const struct flow_end *a = one;
    const struct flow_end *b = other;
    int order = by_event(a, b);
    return order ? order : COMPARE(a->id, b->id);
}

static void append_ends(struct flows *flows, const struct buffer *block)
{
    for (size_t i = 0; i < block->size / sizeof(struct flow_end); i++)
        ARRAY_PUSH(flows->ends, ((const struct flow_end *)block->data)[i]);
}

bool flows_load(struct flows *flows, uint32_t location, struct error *error)
{
    const struct flow_list *list = &flows->lists[location];
    struct buffer block = {0};
    flows->ends.count = flows->next = 0;
    for (size_t i = 0; i < list->older.count; i++) {
        spill_get(&flows->spill, list->older.items[i], &block);
        append_ends(flows, &block);
    }
    append_ends(flows, &list->newest);
    buffer_free(&block);
    ARRAY_SORT(flows->ends, in_order);
    return spill_is_sound(&flows->spill, error);
}

bool flows_take(struct flows *flows, const struct event *event, struct flow_end *end)
{
    bool is_task = event->kind == EVENT_ENTER;
    struct flow_end wanted = {.time = event->time,
                              .kind = event->kind,
                              .subject = is_task ? event->region : event->partner,
                              .tag = is_task ? 0 : event->tag};
    struct flow_end *ends = flows->ends.items;
    while (flows->next < flows->ends.count && ends[flows->next].time < event->time)
        flows->next++;
    if (flows->next == flows->ends.count || ends[flows->next].time > event->time)
        return false;
    /* The ends of equal events are taken from the front, so those that are left can be halved. */
    size_t low = flows->next;
    size_t high = low + 1;
    while (high < flows->ends.count && ends[high].time == event->time)
        high = MIN(low + 2 * (high - low), flows->ends.count);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order = by_event(&ends[middle], &wanted);
        if (order < 0 || (order == 0 && !ends[middle].id))
            low = middle + 1;
        else
            high = middle;
    }
    if (low == flows->ends.count || by_event(&ends[low], &wanted) != 0)
        return false;
    *end = ends[low];
    ends[low].id = 0;
    return true;
}

void flows_free(struct flows *flows)
{
    for (size_t i = 0; i < flows->list_count; i++) {
        buffer_free(&flows->lists[i].newest);
        free(flows->lists[i].older.items);
    }
    free(flows->lists);
    free(flows->ends.items);
    spill_close(&flows->spill);
}
