/* Opens a timeline: passes a trace's records through the view's filters, and keeps the rest. */
#include <stdlib.h>
#include <string.h>

#include "formats/paraver/file.h"
#include "formats/paraver/read.h"
#include "formats/paraver/translate.h"
#include "formats/paraver/view/timeline.h"

/* An operand whose label the trace knows stands for whatever has that label there. */
static struct filter apply_labels(struct prv_timeline *timeline, struct filter filter,
                                  bool of_types)
{
    const struct prv_labels *labels = &timeline->heading.labels;
    if (filter.comparison <= PASS_NONE || filter.label_count != filter.operands.count)
        return filter;
    ARRAY(double) operands = {0};
    struct map added = {0};
    for (size_t i = 0; i < filter.label_count; i++) {
        bool found = false;
        for (size_t k = 0; k < (of_types ? labels->types.count : labels->values.count); k++) {
            const char *label =
                of_types ? labels->types.items[k].label : labels->values.items[k].label;
            int64_t number =
                of_types ? labels->types.items[k].number : labels->values.items[k].number;
            if ((!of_types && !labels->values.items[k].list) || strcmp(label, "Unknown") == 0 ||
                strcmp(label, filter.labels[i]) != 0)
                continue;
            found = true;
            if (map_get(&added, (uint64_t)number) == NONE || filter.comparison == PASS_BETWEEN)
                ARRAY_PUSH(operands, (double)number);
            map_put(&added, (uint64_t)number, 0);
        }
        if (!found)
            ARRAY_PUSH(operands, filter.operands.items[i]);
    }
    if (operands.count)
        filter.operands = (struct numbers){
            arena_copy(&timeline->arena, operands.items, operands.count * sizeof(double)),
            operands.count};
    free(operands.items);
    map_free(&added);
    return filter;
}

static void open_sieves(struct prv_timeline *timeline)
{
    const struct prv_view *view = timeline->view;
    for (size_t id = 0; id < view->windows.count; id++) {
        const struct window *window = &view->windows.items[id];
        struct sieve *sieve = &timeline->sieves[id];
        if (!window->is_needed || window->is_composed)
            continue;
        sieve->window = window;
        sieve->kind = window->uses[SLOT_FUNCTION].function->kind;
        for (unsigned slot = FILTER_TYPE; slot <= FILTER_VALUE; slot++)
            sieve->events[slot] =
                apply_labels(timeline, window->filters[slot], slot == FILTER_TYPE);
        lanes_open(&sieve->marks, timeline->threads + 1, 2);
        ARRAY_PUSH(timeline->active, sieve);
    }
    if (view->has_table && view->table.statistic->of_messages) {
        timeline->messages = NEW(struct lanes, 1);
        lanes_open(timeline->messages, timeline->threads, END_FIELDS);
    }
}

static void sift_state(void *context, uint32_t thread, nanoseconds begin, nanoseconds end,
                       int64_t state)
{
    const struct prv_timeline *timeline = context;
    for (size_t i = 0; i < timeline->active.count; i++) {
        struct sieve *sieve = timeline->active.items[i];
        if (sieve->kind != FUNCTION_OF_STATES)
            continue;
        LANES_PUT(&sieve->marks, thread, begin, state, end - begin);
        LANES_PUT(&sieve->marks, thread, end, STATE_ENDS, 0);
    }
}

static bool passes_event(struct sieve *sieve, int64_t type, int64_t value)
{
    uint32_t passes = map_get(&sieve->passing, (uint64_t)type);
    if (UNLIKELY(passes == NONE)) {
        passes = filter_passes(&sieve->events[FILTER_TYPE], (double)type);
        map_put(&sieve->passing, (uint64_t)type, passes);
    }
    const struct filter *values = &sieve->events[FILTER_VALUE];
    if (passes == sieve->window->either_event_filter || !values->operands.count)
        return passes;
    return filter_passes(values, (double)value);
}

static void sift_event(void *context, uint32_t thread, nanoseconds time, int64_t type,
                       int64_t value)
{
    const struct prv_timeline *timeline = context;
    for (size_t i = 0; i < timeline->active.count; i++) {
        struct sieve *sieve = timeline->active.items[i];
        if (sieve->kind == FUNCTION_OF_EVENTS && passes_event(sieve, type, value))
            LANES_PUT(&sieve->marks, thread, time, value, type);
    }
}

static bool passes_message(const struct prv_timeline *timeline, const struct window *window,
                           const struct prv_message *message)
{
    const double facts[FILTER_BANDWIDTH] = {
        [FILTER_SENDER] =
            timeline_convert(timeline, LEVEL_THREAD, window->level, message->sender) + 1,
        [FILTER_RECEIVER] =
            timeline_convert(timeline, LEVEL_THREAD, window->level, message->receiver) + 1,
        [FILTER_TAG] = (double)message->tag,
        [FILTER_SIZE] = (double)message->bytes};
    for (unsigned slot = FILTER_SENDER; slot < FILTER_BANDWIDTH; slot++)
        if (!filter_passes(&window->filters[slot], facts[slot]))
            return false;
    return true;
}

static void keep_ends(struct lanes *ends, const struct prv_message *message, nanoseconds sent,
                      nanoseconds received)
{
    LANES_PUT(ends, message->sender, sent, message->receiver, true, message->bytes);
    LANES_PUT(ends, message->receiver, received, message->sender, false, message->bytes);
}

static void sift_message(void *context, const struct prv_message *message)
{
    const struct prv_timeline *timeline = context;
    for (size_t i = 0; i < timeline->active.count; i++) {
        struct sieve *sieve = timeline->active.items[i];
        if (sieve->kind != FUNCTION_OF_SENDS || !passes_message(timeline, sieve->window, message))
            continue;
        if (sieve->window->logical)
            LANES_PUT(&sieve->marks, message->sender, message->logical_send, message->receiver + 1,
                      0);
        if (sieve->window->physical)
            LANES_PUT(&sieve->marks, message->sender, message->physical_send,
                      message->receiver + 1, 0);
    }
    const struct window *control = &timeline->view->windows.items[timeline->view->result];
    if (!timeline->messages || !passes_message(timeline, control, message))
        return;
    if (control->logical)
        keep_ends(timeline->messages, message, message->logical_send,
                  MAX(message->logical_receive, message->physical_receive));
    if (control->physical)
        keep_ends(timeline->messages, message, message->physical_send, message->physical_receive);
}

static struct prv_timeline *new_timeline(const struct prv_view *view)
{
    struct prv_timeline *timeline = NEW(struct prv_timeline, 1);
    timeline->view = view;
    timeline->sieves = NEW(struct sieve, view->windows.count);
    return timeline;
}

/* The timeline and its source share the heading from here on, and the timeline frees it. */
static struct prv_sink begin_sifting(struct prv_timeline *timeline,
                                     const struct prv_heading *heading)
{
    timeline->heading = *heading;
    timeline->threads = prv_heading_count(heading, LEVEL_THREAD);
    timeline->ranks = prv_heading_count(heading, LEVEL_TASK);
    open_sieves(timeline);
    bool needs_messages = timeline->messages != NULL;
    for (size_t i = 0; i < timeline->active.count; i++)
        needs_messages |= timeline->active.items[i]->kind == FUNCTION_OF_SENDS;
    return (struct prv_sink){timeline, sift_state, sift_event,
                             needs_messages ? sift_message : NULL, NULL};
}

static bool has_marks(const struct lanes *marks)
{
    for (size_t i = 0; i < marks->count; i++)
        if (marks->items[i].chunks.count)
            return true;
    return false;
}

static struct prv_timeline *end_sifting(struct prv_timeline *timeline, const char *path, bool fine,
                                        struct error *error)
{
    for (size_t i = 0; fine && i < timeline->active.count; i++) {
        struct sieve *sieve = timeline->active.items[i];
        fine = lanes_finish(&sieve->marks, error);
        if (!timeline->warning && !has_marks(&sieve->marks))
            timeline->warning = arena_format(&timeline->arena,
                                             "the trace has nothing that the timeline '%s' shows",
                                             sieve->window->name);
    }
    if (fine && timeline->view->is_of_machine &&
        !(timeline->occupants = machine_take_over(&timeline->heading, error)))
        fine = FAIL_BECAUSE(error,
                            "cannot show %s on the levels cpu, node and system, which need a CPU "
                            "of its own for each thread; set the view's level to thread or task",
                            path);
    if (fine && (!timeline->messages || lanes_finish(timeline->messages, error)))
        return timeline;
    prv_timeline_close(timeline);
    return NULL;
}

struct prv_timeline *prv_timeline_load(const struct prv_view *view, const char *path,
                                       struct error *error)
{
    char found[PATH_MAX];
    if (!paraver_find(path, found, error))
        return NULL;
    struct prv_timeline *timeline = new_timeline(view);
    struct prv_file file;
    bool fine = prv_file_open(&file, found, error);
    if (fine) {
        struct prv_sink sink = begin_sifting(timeline, &file.heading);
        fine = prv_file_read(&file, &sink, error);
        file.heading = (struct prv_heading){0};
    }
    if (file.trace->warnings.count)
        timeline->warning = arena_string(&timeline->arena, file.trace->warnings.items[0]);
    prv_file_close(&file);
    return end_sifting(timeline, found, fine, error);
}

struct prv_timeline *prv_timeline_open(const struct prv_view *view, const struct trace *trace,
                                       struct error *error)
{
    if (prv_file_recognises(trace->path))
        return prv_timeline_load(view, trace->path, error);
    if (!trace->ranks.count) {
        error_set(error, "%s has no process to show", trace->path);
        return NULL;
    }
    struct prv_timeline *timeline = new_timeline(view);
    struct translation translation;
    translation_open(&translation, trace);
    struct prv_sink sink = begin_sifting(timeline, &translation.heading);
    struct progress progress = progress_start(true);
    bool fine = translation_run(&translation, &sink, &progress, error);
    progress_end(&progress);
    translation.heading = (struct prv_heading){0};
    translation_close(&translation);
    return end_sifting(timeline, trace->path, fine, error);
}

void prv_timeline_close(struct prv_timeline *timeline)
{
    if (!timeline)
        return;
    for (size_t i = 0; i < timeline->active.count; i++) {
        map_free(&timeline->active.items[i]->passing);
        lanes_close(&timeline->active.items[i]->marks);
    }
    if (timeline->messages)
        lanes_close(timeline->messages);
    free(timeline->messages);
    free(timeline->active.items);
    free(timeline->sieves);
    free(timeline->occupants);
    prv_heading_free(&timeline->heading);
    arena_free(&timeline->arena);
    free(timeline);
}
