/* A timeline is a tree of steppers: threads at the leaves, and above them functions of one, two or
 * many steppers. */
#include <math.h>
#include <stdlib.h>

#include "formats/paraver/view/timeline.h"

/* Whole numbers below this add up exactly, however many threads there are. */
#define EXACT_LIMIT 1e9

/* When a member of a group next changes. Those that change together take turns as they queued. */
struct change {
    nanoseconds time;
    uint64_t order;
    uint32_t member;
};

struct stepper {
    struct prv_step step;
    void (*next)(struct stepper *stepper);
    const struct function *function;
    struct arguments arguments;
    nanoseconds last; /* the trace's end */
    struct lane_reader marks;
    const struct prv_labels *scaling; /* for events, whose types may have decimals */
    struct stepper **members;
    double *values;
    uint32_t count;
    const double *factors;
    struct change *changes; /* a heap */
    uint64_t order;
    bool adds;
    double sum;
    uint32_t inexact; /* members whose values are not in `sum` */
};

void stepper_next(struct stepper *stepper)
{
    stepper->next(stepper);
}

static struct stepper *new_stepper(const struct prv_timeline *timeline, const struct use *use,
                                   void (*next)(struct stepper *), uint32_t count)
{
    struct stepper *stepper = NEW(struct stepper, 1);
    *stepper = (struct stepper){.next = next,
                                .function = use->function,
                                .last = timeline->heading.end,
                                .members = count ? NEW(struct stepper *, count) : NULL,
                                .values = count ? NEW(double, count) : NULL,
                                .count = count};
    stepper->arguments = (struct arguments){
        .parameters = use->parameters, .values = stepper->values, .count = count};
    return stepper;
}

static void read_mark(struct stepper *stepper)
{
    struct arguments *arguments = &stepper->arguments;
    struct mark *next = &arguments->next;
    *next = (struct mark){.time = stepper->last};
    for (const struct lane_row *row; (row = lane_peek(&stepper->marks));) {
        *next = (struct mark){true, row->time, (double)row->field[0], row->field[1]};
        if (stepper->scaling)
            next->value /= labels_scale(stepper->scaling, next->detail);
        stepper->marks.next++;
        /* A state's end is a step only where no other state follows at once. */
        if (stepper->function->kind != FUNCTION_OF_STATES || next->value != STATE_ENDS ||
            lane_time(&stepper->marks) != next->time)
            break;
    }
    stepper->step = (struct prv_step){stepper->step.end, MIN(next->time, stepper->last),
                                      stepper->function->apply(arguments)};
}

static void next_of_thread(struct stepper *stepper)
{
    stepper->arguments.latest = stepper->arguments.next;
    read_mark(stepper);
}

static struct stepper *open_thread(const struct prv_timeline *timeline, uint32_t id,
                                   uint32_t thread)
{
    struct sieve *sieve = &timeline->sieves[id];
    struct stepper *stepper =
        new_stepper(timeline, &sieve->window->uses[SLOT_FUNCTION], next_of_thread, 0);
    if (timeline->occupants)
        thread = MIN(timeline->occupants[thread].thread, timeline->threads);
    stepper->marks = lane_read(&sieve->marks, thread);
    stepper->scaling = sieve->kind == FUNCTION_OF_EVENTS ? &timeline->heading.labels : NULL;
    stepper->arguments.unit = (double)timeline_unit(timeline, id);
    read_mark(stepper);
    while (stepper->arguments.next.exists && stepper->step.end <= 0)
        next_of_thread(stepper);
    return stepper;
}

static void compose(struct stepper *stepper)
{
    stepper->step = stepper->members[0]->step;
    stepper->values[0] = stepper->step.value;
    stepper->step.value = stepper->function->apply(&stepper->arguments);
}

static void next_composed(struct stepper *stepper)
{
    stepper_next(stepper->members[0]);
    compose(stepper);
}

static struct stepper *wrap(const struct prv_timeline *timeline, const struct use *use,
                            struct stepper *inner)
{
    if (use->function == function_find(FUNCTION_COMPOSE, "As Is"))
        return inner;
    struct stepper *stepper = new_stepper(timeline, use, next_composed, 1);
    stepper->members[0] = inner;
    compose(stepper);
    return stepper;
}

static void combine(struct stepper *stepper)
{
    for (unsigned i = 0; i < 2; i++) {
        /* Dividing keeps 3000 times 0.001 a whole number. */
        double factor = stepper->factors[i];
        double value = stepper->members[i]->step.value;
        stepper->values[i] = fabs(factor) < 1 ? value / (1 / factor) : value * factor;
    }
    stepper->step = (struct prv_step){
        stepper->step.end, MIN(stepper->members[0]->step.end, stepper->members[1]->step.end),
        stepper->function->apply(&stepper->arguments)};
}

static void next_combined(struct stepper *stepper)
{
    for (unsigned i = 0; i < 2; i++)
        if (stepper->members[i]->step.end <= stepper->step.end)
            stepper_next(stepper->members[i]);
    combine(stepper);
}

static bool is_sooner(const struct change *a, const struct change *b)
{
    return a->time < b->time || (a->time == b->time && a->order < b->order);
}

static void queue_change(struct stepper *stepper, size_t at, struct change change)
{
    struct change *heap = stepper->changes;
    for (size_t child; (child = 2 * at + 1) < stepper->count; at = child) {
        child += child + 1 < stepper->count && is_sooner(&heap[child + 1], &heap[child]);
        if (!is_sooner(&heap[child], &change))
            break;
        heap[at] = heap[child];
    }
    heap[at] = change;
}

static void count_value(struct stepper *stepper, double value, int sign)
{
    if (fabs(value) < EXACT_LIMIT && value == (double)(int64_t)value)
        stepper->sum += sign * value;
    else
        stepper->inexact += (uint32_t)sign;
}

static void take_value(struct stepper *stepper, uint32_t member)
{
    count_value(stepper, stepper->values[member], -1);
    stepper->values[member] = stepper->members[member]->step.value;
    count_value(stepper, stepper->values[member], 1);
}

/* Counting threads is the usual case, and must not cost a pass over all at each step. */
static void group(struct stepper *stepper)
{
    stepper->step = (struct prv_step){stepper->step.end, stepper->changes[0].time,
                                      stepper->adds && !stepper->inexact
                                          ? stepper->sum
                                          : stepper->function->apply(&stepper->arguments)};
}

static void next_grouped(struct stepper *stepper)
{
    for (uint32_t i = 0; i < stepper->count && stepper->changes[0].time == stepper->step.end;
         i++) {
        uint32_t member = stepper->changes[0].member;
        stepper_next(stepper->members[member]);
        take_value(stepper, member);
        queue_change(
            stepper, 0,
            (struct change){stepper->members[member]->step.end, stepper->order++, member});
    }
    group(stepper);
}

/* NOLINTBEGIN(misc-no-recursion): as deep as the levels times MOST_COMPOSED */
static struct stepper *open_level(const struct prv_timeline *timeline, uint32_t id,
                                  enum prv_level level, uint32_t object);

static struct stepper *open_group(const struct prv_timeline *timeline, uint32_t id,
                                  enum prv_level level, uint32_t object)
{
    const struct use *use = &timeline->view->windows.items[id].uses[SLOT_FUNCTION + level];
    const uint32_t *firsts = timeline->heading.firsts[level].items + object;
    struct stepper *stepper = new_stepper(timeline, use, next_grouped, firsts[1] - firsts[0]);
    stepper->adds = use->function == function_find(FUNCTION_GROUP, "Adding");
    stepper->changes = NEW(struct change, stepper->count);
    stepper->order = stepper->count;
    for (uint32_t i = stepper->count; i-- > 0;) {
        stepper->members[i] = open_level(timeline, id, level - 1, firsts[0] + i);
        take_value(stepper, i);
        queue_change(stepper, i, (struct change){stepper->members[i]->step.end, i, i});
    }
    group(stepper);
    return stepper;
}

static struct stepper *open_combined(const struct prv_timeline *timeline,
                                     const struct window *window, enum prv_level level,
                                     uint32_t object)
{
    struct stepper *stepper =
        new_stepper(timeline, &window->uses[SLOT_OPERATION], next_combined, 2);
    stepper->factors = window->factors;
    for (unsigned i = 0; i < 2; i++) {
        enum prv_level own = timeline->view->windows.items[window->parts[i]].level;
        stepper->members[i] = stepper_open(timeline, window->parts[i],
                                           timeline_convert(timeline, level, own, object));
    }
    combine(stepper);
    return stepper;
}

static struct stepper *open_level(const struct prv_timeline *timeline, uint32_t id,
                                  enum prv_level level, uint32_t object)
{
    const struct window *window = &timeline->view->windows.items[id];
    struct stepper *stepper =
        level > cfg_base_level(timeline->view, window) ? open_group(timeline, id, level, object)
        : window->is_composed ? open_combined(timeline, window, level, object)
                              : open_thread(timeline, id, object);
    return wrap(timeline, &window->uses[SLOT_COMPOSE + level], stepper);
}

struct stepper *stepper_open(const struct prv_timeline *timeline, uint32_t id, uint32_t object)
{
    const struct window *window = &timeline->view->windows.items[id];
    struct stepper *stepper = open_level(timeline, id, window->level, object);
    return wrap(timeline, &window->uses[SLOT_TOP_1],
                wrap(timeline, &window->uses[SLOT_TOP_2], stepper));
}

void stepper_close(struct stepper *stepper)
{
    if (!stepper)
        return;
    for (uint32_t i = 0; i < stepper->count; i++)
        stepper_close(stepper->members[i]);
    lane_reader_close(&stepper->marks);
    free(stepper->arguments.stack.items);
    free(stepper->members);
    free(stepper->values);
    free(stepper->changes);
    free(stepper);
}
/* NOLINTEND(misc-no-recursion) */
