/* The objects, steps and labels of an open timeline. */
#include "formats/paraver/view/timeline.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "formats/paraver/extrae.h"

static const struct window *result_of(const struct prv_timeline *timeline)
{
    return &timeline->view->windows.items[timeline->view->result];
}

nanoseconds timeline_unit(const struct prv_timeline *timeline, uint32_t window)
{
    nanoseconds unit = timeline->view->windows.items[window].unit;
    return unit ? unit : timeline->heading.unit;
}

uint32_t timeline_convert(const struct prv_timeline *timeline, enum prv_level from,
                          enum prv_level to, uint32_t object)
{
    for (; from < to; from++)
        object = prv_heading_parent(&timeline->heading, from, object);
    for (; from > to; from--)
        object = timeline->heading.firsts[from].items[object];
    return object;
}

bool timeline_is_sound(const struct prv_timeline *timeline, struct error *error)
{
    for (size_t i = 0; i < timeline->active.count; i++)
        if (!lanes_are_sound(&timeline->active.items[i]->marks, error))
            return false;
    return !timeline->messages || lanes_are_sound(timeline->messages, error);
}

/* The outermost function that changes the meaning decides. Gives the timeline that has it. */
static enum meaning find_meaning(const struct prv_timeline *timeline, uint32_t *id)
{
    static const enum slot inwards[] = {SLOT_TOP_1,
                                        SLOT_TOP_2,
                                        SLOT_COMPOSE + LEVEL_WORKLOAD,
                                        SLOT_FUNCTION + LEVEL_WORKLOAD,
                                        SLOT_COMPOSE + LEVEL_APPLICATION,
                                        SLOT_FUNCTION + LEVEL_APPLICATION,
                                        SLOT_COMPOSE + LEVEL_TASK,
                                        SLOT_FUNCTION + LEVEL_TASK,
                                        SLOT_COMPOSE,
                                        SLOT_FUNCTION};
    for (*id = timeline->view->result;; *id = timeline->view->windows.items[*id].parts[0]) {
        const struct use *uses = timeline->view->windows.items[*id].uses;
        for (size_t i = 0; i < COUNT_OF(inwards); i++)
            if (uses[inwards[i]].function && uses[inwards[i]].function->meaning != MEANS_SAME)
                return uses[inwards[i]].function->meaning;
    }
}

static const char *unit_name(nanoseconds length)
{
    const struct time_unit *unit = cfg_units;
    while (unit->length != length)
        unit++;
    return unit->symbol;
}

struct prv_outline prv_timeline_outline(const struct prv_timeline *timeline)
{
    const struct window *window = result_of(timeline);
    uint32_t source;
    bool is_time = find_meaning(timeline, &source) == MEANS_TIME;
    return (struct prv_outline){.name = window->name,
                                .objects = prv_heading_count(&timeline->heading, window->level),
                                .gradient = window->is_gradient || is_time,
                                .unit = is_time ? unit_name(timeline_unit(timeline, source)) : "",
                                .time_unit = timeline_unit(timeline, timeline->view->result),
                                .end = timeline->heading.end,
                                .zoom_end = window->zoom_end,
                                .ranks = timeline->ranks,
                                .has_table = timeline->view->has_table,
                                .warning = timeline->warning};
}

struct prv_object prv_timeline_object(const struct prv_timeline *timeline, uint32_t object)
{
    enum prv_level level = result_of(timeline)->level;
    struct prv_object described = {.path = prv_heading_path(&timeline->heading, level, object)};
    snprintf(described.label, sizeof described.label, "%s",
             prv_heading_label(&timeline->heading, level, object).text);
    return described;
}

uint32_t prv_timeline_holder(const struct prv_timeline *timeline, uint32_t location)
{
    if (location >= timeline->threads ||
        (timeline->occupants && !timeline->heading.machine.cpus[location]))
        return NONE;
    uint32_t leaf = timeline->occupants ? timeline->heading.machine.cpus[location] - 1 : location;
    return timeline_convert(timeline, LEVEL_THREAD, result_of(timeline)->level, leaf);
}

bool prv_timeline_picks(const struct prv_timeline *timeline, const struct prv_part *part,
                        uint32_t object)
{
    enum prv_level level = result_of(timeline)->level;
    uint32_t task = timeline_convert(timeline, level, LEVEL_TASK, object);
    uint32_t end =
        level <= LEVEL_TASK ? task + 1 : timeline_convert(timeline, level, LEVEL_TASK, object + 1);
    for (; task < end; task++)
        if (rank_set_has(part->ranks, timeline->occupants ? timeline->occupants[task].task : task))
            return true;
    return false;
}

bool prv_timeline_list(const struct prv_timeline *timeline, const struct prv_part *part,
                       uint32_t object, bool (*put)(void *context, const struct prv_step *step),
                       void *context, struct error *error)
{
    struct stepper *stepper = stepper_open(timeline, timeline->view->result, object);
    const struct prv_step *step = stepper_step(stepper);
    nanoseconds to = MIN(part->to, timeline->heading.end);
    for (;; stepper_next(stepper)) {
        struct prv_step clipped = {MAX(step->begin, part->from), MIN(step->end, to), step->value};
        bool is_within = step->end > part->from || step->begin >= part->from;
        if ((is_within && !put(context, &clipped)) || step->end >= to)
            break;
    }
    stepper_close(stepper);
    return timeline_is_sound(timeline, error);
}

struct walk {
    bool (*put)(void *context, const struct prv_step *step);
    void *context;
};

static bool put_unless_empty(void *context, const struct prv_step *step)
{
    const struct walk *walk = context;
    return step->begin == step->end || walk->put(walk->context, step);
}

bool prv_timeline_walk(const struct prv_timeline *timeline, uint32_t object,
                       bool (*put)(void *context, const struct prv_step *step), void *context,
                       struct error *error)
{
    return prv_timeline_list(timeline, &(struct prv_part){0, INT64_MAX, NULL}, object,
                             put_unless_empty, &(struct walk){put, context}, error);
}

/* Of the types that the trace has and the filter passes, the lowest that names the value. If there
 * are no such types, any will do. */
static const char *value_label(const struct prv_timeline *timeline, const struct sieve *sieve,
                               int64_t value)
{
    const struct prv_labels *labels = &timeline->heading.labels;
    const char *found[2] = {NULL, NULL};
    int64_t lowest[2] = {INT64_MAX, INT64_MAX};
    for (size_t i = 0; i < labels->types.count; i++) {
        int64_t type = labels->types.items[i].number;
        bool passes = map_get(&sieve->passing, (uint64_t)type) == true;
        const char *label = labels_of_value(labels, type, value);
        if (label && type < lowest[passes]) {
            found[passes] = label;
            lowest[passes] = type;
        }
    }
    for (size_t i = 0; i < sieve->passing.capacity; i++)
        if (sieve->passing.slots[i].value == true)
            return found[true];
    return found[false];
}

/* With commas between the thousands. */
static struct site_label number_label(double value, int decimals)
{
    char plain[64];
    struct site_label label = {{0}};
    snprintf(plain, sizeof plain, fabs(value) < PRV_LARGEST_VALUE ? "%.*f" : "%.*e", decimals,
             value);
    char *to = label.text;
    for (const char *at = plain, *point = plain + strcspn(plain, ".e"); *at; at++) {
        *to++ = *at;
        if (*at != '-' && at + 1 < point && (point - at) % 3 == 1)
            *to++ = ',';
    }
    return label;
}

static void drop_brackets(char *label)
{
    char *first = strchr(label, '[');
    const char *last = strrchr(label, ']');
    if (first && last > first)
        memmove(first, last + 1, strlen(last + 1) + 1);
}

struct prv_legend timeline_label(const struct prv_timeline *timeline, double value, bool is_short)
{
    const struct prv_heading *heading = &timeline->heading;
    uint32_t source;
    enum meaning meaning = find_meaning(timeline, &source);
    int64_t code = fabs(value) < PRV_LARGEST_VALUE ? (int64_t)value : 0;
    struct site_label number = number_label(value, (double)code == value ? 0 : 2);
    struct prv_legend legend = {.colour = map_get(&heading->labels.colours, (uint64_t)code)};
    if (legend.colour == NONE)
        legend.colour = extrae_colour((uint64_t)code);
    const char *name = NULL;
    const char *before = "";
    const char *unit = "";
    enum prv_level level = result_of(timeline)->level;
    if (meaning == MEANS_STATE) {
        name = labels_of_value(&heading->labels, LABELS_OF_STATES, code);
        if (!name && (uint64_t)code < STATE_KINDS)
            name = extrae_state_name((enum prv_state)code);
        before = "Unknown state ";
    } else if (meaning == MEANS_EVENT_VALUE) {
        name = value_label(timeline, &timeline->sieves[source], code);
        before = "value ";
    } else if (meaning == MEANS_EVENT_TYPE) {
        name = labels_of_type(&heading->labels, code);
        before = "type ";
    } else if (meaning == MEANS_TIME) {
        nanoseconds length = timeline_unit(timeline, timeline->view->result);
        number = number_label(value, length == 1 ? 0 : 2);
        unit = unit_name(length);
    } else if (meaning == MEANS_OBJECT && code >= 1 && code <= prv_heading_count(heading, level)) {
        number = prv_heading_label(heading, level, (uint32_t)code - 1);
    }
    snprintf(legend.label, sizeof legend.label, "%s%s%s%s", name ? "" : before,
             name ? name : number.text, *unit ? " " : "", unit);
    if (is_short && meaning == MEANS_EVENT_VALUE)
        drop_brackets(legend.label);
    return legend;
}

struct prv_legend prv_timeline_legend(const struct prv_timeline *timeline, double value)
{
    return timeline_label(timeline, value, false);
}
