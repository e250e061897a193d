/* Only what the view's result needs must be supported. A .cfg names a function for every level,
 * and may hold timelines that are merely shown beside it. */
#include <string.h>

#include "formats/paraver/view/cfg.h"

static bool fail_unsupported(const struct use *use, const char *what, struct buffer *known,
                             struct error *error)
{
    error_set(error, "line %u: the %s '%.100s' is not supported; these are: %s", use->line, what,
              use->name, buffer_text(known));
    buffer_free(known);
    return false;
}

static bool is_not_refused(const struct use *refused, struct error *error)
{
    return !refused->name ||
           FAIL(error, "line %u: %s is not supported", refused->line, refused->name);
}

static bool resolve_use(struct window *window, enum slot slot, enum function_kind kind,
                        struct error *error)
{
    static const char *const nouns[] = {[FUNCTION_OF_STATES] = "thread function",
                                        [FUNCTION_COMPOSE] = "compose function",
                                        [FUNCTION_OF_CPU] = "CPU function",
                                        [FUNCTION_GROUP] = "task, application or node function",
                                        [FUNCTION_OPERATION] = "operation"};
    struct use *use = &window->uses[slot];
    use->function = function_find(kind, use->name);
    if (!use->function) {
        struct buffer known = {0};
        function_list(kind, &known);
        return fail_unsupported(use, nouns[kind], &known, error);
    }
    for (unsigned i = 0; i < MOST_PARAMETERS; i++) {
        use->parameters[i] = (struct numbers){&use->function->defaults[i], 1};
        for (size_t k = 0; k < window->settings.count; k++) {
            const struct setting *setting = &window->settings.items[k];
            if (setting->slot == slot && setting->use.parameters[i].count &&
                strcmp(setting->use.name, use->function->name) == 0)
                use->parameters[i] = setting->use.parameters[i];
        }
    }
    return true;
}

static bool resolve_filters(struct window *window, enum filter_slot first, enum filter_slot last,
                            struct error *error)
{
    static const char *const names[PASS_KINDS] = {"All", "None", "=", "!=", "<", ">", "[x,y]"};
    for (struct filter *filter = window->filters + first; filter <= window->filters + last;
         filter++) {
        filter->comparison = PASS_ALL;
        while (filter->name && filter->comparison < PASS_KINDS &&
               strcmp(filter->name, names[filter->comparison]) != 0)
            filter->comparison++;
        if (filter->comparison == PASS_KINDS)
            return FAIL(error,
                        "line %u: the filter '%.100s' is not supported; these are: All, None, =, "
                        "!=, <, >, [x,y]",
                        filter->line, filter->name);
        bool needs_operand =
            filter->comparison == PASS_EQUAL || filter->comparison == PASS_BETWEEN;
        if (filter == window->filters + FILTER_TYPE && needs_operand && !filter->operands.count)
            return FAIL(error,
                        "line %u: no window_filter_module gives the event types for '%s'; the "
                        "file may be cut short",
                        filter->line, filter->name);
    }
    return true;
}

static bool resolve_messages(struct window *window, struct error *error)
{
    const struct filter *bandwidth = &window->filters[FILTER_BANDWIDTH];
    if (window->is_of_machine)
        return FAIL(error,
                    "line %u: messages are not supported on the levels cpu, node and system",
                    window->line);
    return is_not_refused(&window->refused_for_messages, error) &&
           resolve_filters(window, FILTER_SENDER, FILTER_BANDWIDTH, error) &&
           (bandwidth->comparison == PASS_ALL ||
            FAIL(error, "line %u: the filter bw_msg is not supported", bandwidth->line));
}

enum prv_level cfg_base_level(const struct prv_view *view, const struct window *window)
{
    if (!window->is_composed)
        return LEVEL_THREAD;
    enum prv_level first = view->windows.items[window->parts[0]].level;
    enum prv_level second = view->windows.items[window->parts[1]].level;
    return MIN(MIN(first, second), window->level);
}

static bool resolve_source(struct window *window, struct error *error)
{
    if (window->is_composed)
        return (window->uses[SLOT_OPERATION].name ||
                FAIL(error, "line %u: the timeline lacks its window_operation", window->line)) &&
               resolve_use(window, SLOT_OPERATION, FUNCTION_OPERATION, error);
    if (!window->uses[SLOT_FUNCTION].name)
        return FAIL(error,
                    "line %u: the timeline has no window_selected_functions with a thread "
                    "function; the file may be cut short",
                    window->line);
    if (!resolve_use(window, SLOT_FUNCTION, FUNCTION_OF_STATES, error))
        return false;
    enum function_kind kind = window->uses[SLOT_FUNCTION].function->kind;
    return kind == FUNCTION_OF_EVENTS  ? resolve_filters(window, FILTER_TYPE, FILTER_VALUE, error)
           : kind == FUNCTION_OF_SENDS ? resolve_messages(window, error)
                                       : true;
}

static void move_slot(struct window *window, enum slot from, enum slot to)
{
    window->uses[to] = window->uses[from];
    for (size_t i = 0; i < window->settings.count; i++) {
        enum slot *slot = &window->settings.items[i].slot;
        *slot = *slot == from ? to : *slot == to ? from : *slot;
    }
}

static bool resolve_family(const struct prv_view *view, struct window *window, struct error *error)
{
    if (window->level != LEVEL_THREAD && window->is_of_machine != view->is_of_machine)
        return FAIL(error,
                    "line %u: a result on the level cpu, node or system may only be made of those "
                    "levels and threads, and no other result may use them",
                    window->line);
    for (unsigned i = 0; window->is_of_machine && LEVEL_CPU + i < LEVEL_KINDS; i++) {
        move_slot(window, SLOT_MACHINE_FUNCTION + i, SLOT_FUNCTION + LEVEL_CPU + i);
        move_slot(window, SLOT_MACHINE_COMPOSE + i, SLOT_COMPOSE + LEVEL_CPU + i);
    }
    return true;
}

static bool resolve_window(struct prv_view *view, struct window *window, struct error *error)
{
    window->size = 1;
    for (unsigned i = 0; window->is_composed && i < 2; i++)
        window->size += view->windows.items[window->parts[i]].size;
    if (window->size > MOST_COMPOSED)
        return FAIL(error, "line %u: the timeline is composed of more than %d timelines",
                    window->line, MOST_COMPOSED);
    if (!is_not_refused(&window->refused, error) || !resolve_family(view, window, error) ||
        !resolve_source(window, error))
        return false;
    enum prv_level base = cfg_base_level(view, window);
    for (unsigned level = base; level <= window->level; level++) {
        enum function_kind kind =
            window->is_of_machine && level == LEVEL_CPU ? FUNCTION_OF_CPU : FUNCTION_GROUP;
        if ((level > base && !resolve_use(window, SLOT_FUNCTION + level, kind, error)) ||
            !resolve_use(window, SLOT_COMPOSE + level, FUNCTION_COMPOSE, error))
            return false;
    }
    return resolve_use(window, SLOT_TOP_2, FUNCTION_COMPOSE, error) &&
           resolve_use(window, SLOT_TOP_1, FUNCTION_COMPOSE, error);
}

static bool need(struct prv_view *view, uint32_t id, const char *key, struct error *error)
{
    if (id >= view->windows.count)
        return FAIL(error, "line %u: the table's %s must be one of the %zu timelines",
                    view->table.line, key, view->windows.count);
    view->windows.items[id].is_needed = true;
    return true;
}

static bool resolve_table(struct prv_view *view, struct error *error)
{
    struct table_settings *table = &view->table;
    table->data = table->data == NONE ? table->columns.window : table->data;
    if (!need(view, table->columns.window, "ControlWindow", error) ||
        !need(view, table->data, "DataWindow", error) ||
        (table->planes.window != NONE &&
         !need(view, table->planes.window, "3D_ControlWindow", error)))
        return false;
    if (!table->statistic_use.name)
        return FAIL(error, "line %u: the table has no Statistic; the file may be cut short",
                    table->line);
    table->statistic = statistic_find(table->statistic_use.name);
    if (!table->statistic) {
        struct buffer known = {0};
        statistic_list(&known);
        return fail_unsupported(&table->statistic_use, "statistic", &known, error);
    }
    struct window *control = &view->windows.items[table->columns.window];
    if (table->planes.window != NONE &&
        (!table->has_plane || view->windows.items[table->planes.window].level < control->level))
        return FAIL(error,
                    "line %u: a 3D_ControlWindow needs a 3D_FixedValue, and a level no finer than "
                    "the rows'",
                    table->line);
    if (table->statistic->of_messages && control->is_composed)
        return FAIL(error, "line %u: '%s' over a composed timeline is not supported",
                    table->statistic_use.line, table->statistic->name);
    return !table->statistic->of_messages || resolve_messages(control, error);
}

bool cfg_resolve(struct prv_view *view, struct error *error)
{
    if (view->has_table && !resolve_table(view, error))
        return false;
    view->result =
        view->has_table ? view->table.columns.window : (uint32_t)view->windows.count - 1;
    view->windows.items[view->result].is_needed = true;
    view->is_of_machine = view->windows.items[view->result].is_of_machine;
    for (size_t id = view->windows.count; id-- > 0;) {
        const struct window *window = &view->windows.items[id];
        for (unsigned i = 0; window->is_needed && window->is_composed && i < 2; i++) {
            if (window->parts[i] >= id)
                return FAIL(error, "line %u: window_identifiers must name two earlier timelines",
                            window->line);
            view->windows.items[window->parts[i]].is_needed = true;
        }
    }
    for (size_t id = 0; id < view->windows.count; id++)
        if (view->windows.items[id].is_needed &&
            !resolve_window(view, &view->windows.items[id], error))
            return false;
    return true;
}
