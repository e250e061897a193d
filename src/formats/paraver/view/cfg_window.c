/* The lines of a timeline in a .cfg. */
#include <string.h>

#include "base/text.h"
#include "formats/paraver/view/cfg.h"

struct parser {
    struct arena *arena;
    struct window *window;
    unsigned line;
};

static const char *const slot_names[SLOT_OPERATION] = {
    "thread",         "task",         "appl",         "workload",
    "compose_thread", "compose_task", "compose_appl", "compose_workload",
    "topcompose2",    "topcompose1",  "cpu",          "node",
    "system",         "compose_cpu",  "compose_node", "compose_system"};

static const char *const filter_names[FILTER_SLOTS] = {
    "evt_type", "evt_value", "from_obj", "to_obj", "tag_msg", "size_msg", "bw_msg"};

const struct time_unit cfg_units[] = {
    {"Nanoseconds", "ns", 1},
    {"Microseconds", "us", MICROSECOND},
    {"Milliseconds", "ms", MILLISECOND},
    {"Seconds", "s", SECOND},
    {"Minutes", "min", 60 * SECOND},
    {"Hours", "h", 3600 * SECOND},
    {0},
};

/* `count` if the word is not there. */
static unsigned find_name(const char *const *names, unsigned count, const char *word)
{
    unsigned at = 0;
    while (at < count && (!word || strcmp(names[at], word) != 0))
        at++;
    return at;
}

static unsigned find_slot(const char *word)
{
    /* Old views name the two outermost so. */
    if (word && (strcmp(word, "compose1") == 0 || strcmp(word, "compose2") == 0))
        return word[7] == '1' ? SLOT_TOP_1 : SLOT_TOP_2;
    return find_name(slot_names, SLOT_OPERATION, word);
}

static struct use use_of(const struct parser *parser, const char *name)
{
    return (struct use){.name = arena_string(parser->arena, name), .line = parser->line};
}

static void refuse(const struct parser *parser, struct use *refusal, const char *what,
                   const char *name)
{
    *refusal = use_of(parser, arena_format(parser->arena, "%s '%.100s'", what, name));
}

static void select_function(const struct parser *parser, const char *slot_name, const char *name)
{
    struct window *window = parser->window;
    unsigned slot = find_slot(slot_name);
    unsigned filter = find_name(filter_names, FILTER_SLOTS, slot_name);
    if (slot < SLOT_OPERATION) {
        window->uses[slot] = use_of(parser, name);
    } else if (filter < FILTER_SLOTS) {
        window->filters[filter].name = arena_string(parser->arena, name);
        window->filters[filter].line = parser->line;
    } else if (strstr(slot_name, "extra") && strcmp(name, "As Is") != 0) {
        refuse(parser, &window->refused, "the extra compose function", name);
    }
}

/* "{ 2, { {slot, name}, {slot, name} } }" */
static bool parse_functions(const struct parser *parser, char *rest)
{
    char *list = *rest == '{' ? strchr(rest + 1, '{') : NULL;
    if (!list)
        return false;
    rest = list + 1;
    for (char *pair; (pair = strchr(rest, '{'));) {
        char *comma = strchr(pair, ',');
        char *end = comma ? strchr(comma, '}') : NULL;
        if (!end)
            return false;
        *comma = *end = 0;
        select_function(parser, text_trim(pair + 1), text_trim(comma + 1));
        rest = end + 1;
    }
    return strchr(rest, '}') != strrchr(rest, '}');
}

/* "k v1 ... vk" */
static bool take_numbers(const struct parser *parser, char **rest, struct numbers *numbers)
{
    double count = 0;
    if (!cfg_take_number(rest, &count) || count < 0 || count > (double)strlen(*rest))
        return false;
    double *items = ARENA_NEW(parser->arena, double, (size_t)count);
    *numbers = (struct numbers){items, (size_t)count};
    for (size_t i = 0; i < numbers->count; i++)
        if (!cfg_take_number(rest, &items[i]))
            return false;
    return true;
}

/* "slot name { p, { k v1 ... vk, k v1 ... vk } }" */
static bool parse_parameters(const struct parser *parser, char *rest)
{
    unsigned slot = find_slot(text_word(&rest));
    char *brace = strchr(rest, '{');
    if (!brace)
        return false;
    *brace = 0;
    struct setting setting = {slot, use_of(parser, text_trim(rest))};
    double count = 0;
    rest = brace + 1;
    if (!cfg_take_number(&rest, &count))
        return false;
    for (unsigned i = 0; i < MIN(count, MOST_PARAMETERS); i++) {
        rest += strspn(rest, ", {");
        if (!take_numbers(parser, &rest, &setting.use.parameters[i]))
            return false;
    }
    if (slot < SLOT_OPERATION)
        ARRAY_PUSH(parser->window->settings, setting);
    return strchr(rest, '}') != NULL;
}

/* 'k "label" ... "label"' */
static bool take_labels(const struct parser *parser, char *rest, struct filter *filter)
{
    double count = 0;
    if (!cfg_take_number(&rest, &count) || count < 0 || count > (double)strlen(rest))
        return false;
    filter->label_count = (size_t)count;
    filter->labels = ARENA_NEW(parser->arena, const char *, filter->label_count);
    for (size_t i = 0; i < filter->label_count; i++) {
        char *start = strchr(rest, '"');
        char *end = start ? strchr(start + 1, '"') : NULL;
        if (!end)
            return false;
        filter->labels[i] = arena_copy(parser->arena, start + 1, (size_t)(end - start - 1));
        rest = end + 1;
    }
    return true;
}

static bool parse_filter(const struct parser *parser, char *rest)
{
    static const char *const labelled[] = {"evt_type_label", "evt_value_label"};
    struct filter *filters = parser->window->filters;
    const char *name = text_word(&rest);
    unsigned slot = find_name(labelled, COUNT_OF(labelled), name);
    if (slot < COUNT_OF(labelled))
        return take_labels(parser, rest, &filters[slot]);
    slot = find_name(filter_names, FILTER_SLOTS, name);
    return slot == FILTER_SLOTS || take_numbers(parser, &rest, &filters[slot].operands);
}

static bool parse_name(const struct parser *parser, char *rest)
{
    parser->window->name = labels_clean(parser->arena, rest);
    return true;
}

static bool parse_type(const struct parser *parser, char *rest)
{
    parser->window->is_composed = strcmp(rest, "composed") == 0;
    return parser->window->is_composed || strcmp(rest, "single") == 0;
}

static bool parse_level(const struct parser *parser, char *rest)
{
    struct window *window = parser->window;
    unsigned slot = find_name(slot_names, SLOT_MACHINE_COMPOSE, rest);
    window->is_of_machine = slot >= SLOT_MACHINE_FUNCTION && slot < SLOT_MACHINE_COMPOSE;
    if (window->is_of_machine)
        window->level = LEVEL_CPU + slot - SLOT_MACHINE_FUNCTION;
    else if (slot < LEVEL_KINDS)
        window->level = slot;
    else
        refuse(parser, &window->refused, "the level", rest);
    return true;
}

static bool parse_unit(const struct parser *parser, char *rest)
{
    const struct time_unit *unit = cfg_units;
    while (unit->name && strcmp(unit->name, rest) != 0)
        unit++;
    if (!unit->name)
        refuse(parser, &parser->window->refused, "the unit", rest);
    parser->window->unit = unit->length;
    return true;
}

static bool parse_parts(const struct parser *parser, char *rest)
{
    uint32_t *parts = parser->window->parts;
    bool fine = cfg_take_window(&rest, &parts[0]) && cfg_take_window(&rest, &parts[1]);
    if (fine && *rest)
        refuse(parser, &parser->window->refused, "composing with a third timeline", rest + 1);
    return fine;
}

static bool parse_factors(const struct parser *parser, char *rest)
{
    double *factors = parser->window->factors;
    return cfg_take_number(&rest, &factors[0]) && cfg_take_number(&rest, &factors[1]);
}

static bool parse_zoom_end(const struct parser *parser, char *rest)
{
    return cfg_take_number(&rest, &parser->window->zoom_end);
}

static bool parse_shifts(const struct parser *parser, char *rest)
{
    if (strpbrk(rest, "123456789"))
        refuse(parser, &parser->window->refused, "shifting timelines by", rest);
    return true;
}

static bool parse_operation(const struct parser *parser, char *rest)
{
    parser->window->uses[SLOT_OPERATION] = use_of(parser, rest);
    return true;
}

static bool parse_logical(const struct parser *parser, char *rest)
{
    return cfg_take_flag(rest, &parser->window->logical);
}

static bool parse_physical(const struct parser *parser, char *rest)
{
    return cfg_take_flag(rest, &parser->window->physical);
}

static bool parse_both_event_filters(const struct parser *parser, char *rest)
{
    bool both = true;
    bool fine = cfg_take_flag(rest, &both);
    parser->window->either_event_filter = !both;
    return fine;
}

static bool parse_line_mode(const struct parser *parser, char *rest)
{
    parser->window->is_gradient |= strcmp(rest, "false") == 0;
    return true;
}

static bool parse_colour_mode(const struct parser *parser, char *rest)
{
    parser->window->is_gradient |=
        strstr(rest, "gradient") || strstr(rest, "punctual") || strstr(rest, "fused");
    return true;
}

static const struct {
    const char *key;
    bool (*parse)(const struct parser *parser, char *rest);
} keys[] = {
    {"name", parse_name},
    {"type", parse_type},
    {"level", parse_level},
    {"units", parse_unit},
    {"selected_functions", parse_functions},
    {"compose_functions", parse_functions},
    {"semantic_module", parse_parameters},
    {"filter_module", parse_filter},
    {"identifiers", parse_parts},
    {"factors", parse_factors},
    {"shifts", parse_shifts},
    {"end_time_relative", parse_zoom_end},
    {"operation", parse_operation},
    {"logical_filtered", parse_logical},
    {"physical_filtered", parse_physical},
    {"comm_typeval", parse_both_event_filters},
    {"noncolor_mode", parse_line_mode},
    {"color_mode", parse_colour_mode},
};

/* Each of these narrows or widens the messages, if it is false. */
static const char *const message_switches[] = {"comm_fromto", "comm_tagsize", "intracomms_enabled",
                                               "intercomms_enabled"};

bool cfg_window_line(struct prv_view *view, const char *key, char *rest, unsigned line)
{
    struct parser parser = {&view->arena, &view->windows.items[view->windows.count - 1], line};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(key, keys[i].key) == 0)
            return keys[i].parse(&parser, rest);
    if (find_name(message_switches, COUNT_OF(message_switches), key) <
            COUNT_OF(message_switches) &&
        strcmp(rest, "false") == 0)
        refuse(&parser, &parser.window->refused_for_messages, "switching off", key);
    return true;
}
