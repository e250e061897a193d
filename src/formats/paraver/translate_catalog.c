/* The numbers and labels of a trace's regions and call sites. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/counters.h"
#include "base/file.h"
#include "formats/paraver/machine.h"
#include "formats/paraver/translate.h"
#include "model/definitions.h"

enum {
    FIRST_OWN_CALL = 301 /* well above Extrae's numbers */
};

/* The values' labels are separated by '|', and count from 0. Views find types by these labels. */
static const struct {
    enum prv_event_type type;
    const char *label;
    const char *values;
} fixed_types[] = {
    {TYPE_MPI_POINT_TO_POINT, "MPI Point-to-point", "Outside MPI"},
    {TYPE_MPI_COLLECTIVE, "MPI Collective Comm", "Outside MPI"},
    {TYPE_MPI_OTHER, "MPI Other", "Outside MPI"},
    {TYPE_MPI_ONE_SIDED, "MPI One-sided", "Outside MPI"},
    {TYPE_MPI_IO, "MPI I/O", "Outside MPI"},
    {TYPE_SENT_BYTES, "Send Size in MPI Global OP", ""},
    {TYPE_RECEIVED_BYTES, "Recv Size in MPI Global OP", ""},
    {TYPE_ROOT, "Root in MPI Global OP", ""},
    {TYPE_COMM, "Communicator in MPI Global OP", ""},
    {TYPE_APPLICATION, "Application", "End|Begin"},
    {TYPE_FLUSH, "Flushing Traces", "End|Begin"},
    {TYPE_TRACING, "Tracing", "Disabled|Enabled"},
    {TYPE_PID, "Process IDentifier", ""},
    {TYPE_FUNCTION, "User function", "End"},
    {TYPE_TASK, "Task", "End"},
    {TYPE_TASK_ID, "Task IDs", ""},
    {TYPE_API, "API", "End"},
    {TYPE_RUNTIME, "Runtime", "End"},
    {TYPE_VISITS, "ranktrace: visits that end here", ""},
    {TYPE_INSIDE, "ranktrace: nanoseconds inside folded visits", ""},
    {TYPE_SEAM, "ranktrace: interrupted by a nested visit", ""},
    {TYPE_COLLECTIVE_NUMBER, "ranktrace: place of the collective on its communicator", ""},
    {TYPE_COLLECTIVE_DONE, "ranktrace: non-blocking collective that completes", ""},
    {TYPE_FATE, "ranktrace: end of the process",
     "Finalized|Died|Exited without MPI_Finalize|Still running|Missing|Not selected|"
     "No longer recorded"},
    {TYPE_REGION_KIND, "ranktrace: paradigm and role of regions", ""},
    {TYPE_LONE_BYTES, "ranktrace: bytes of an unmatched message", ""},
    {TYPE_LONE_TAG, "ranktrace: tag of an unmatched message", ""},
    {TYPE_LONE_LATER, "ranktrace: nanoseconds until an unmatched receive completes", ""},
    {TYPE_LONE_SEND, "ranktrace: unmatched send to this task", ""},
    {TYPE_LONE_RECEIVE, "ranktrace: unmatched receive from this task", ""},
    {TYPE_OTHER_COLLECTIVE, "ranktrace: collective on a communicator, window or file", ""},
    {TYPE_GAP_CAUSE, "ranktrace: why events are missing",
     "None are|Damaged|Overwritten|Paused|Outside the exported part"},
};

struct catalog {
    struct translation *translation;
    struct prv_labels *labels;
    struct dictionary numbers; /* by a type and a text */
    struct map latest;         /* the highest value, by type */
    struct map taken_calls;
    struct buffer text;
    struct buffer key;
    struct region_code *regions;
};

static void define_fixed(struct prv_labels *labels)
{
    for (unsigned state = 0; state < STATE_KINDS; state++) {
        labels_add_value(labels, LABELS_OF_STATES, state, extrae_state_name(state));
        map_put(&labels->colours, state, extrae_colour(state));
    }
    for (size_t i = 0; i < COUNT_OF(fixed_types); i++) {
        enum prv_event_type type = fixed_types[i].type;
        labels_add_type(labels, type, fixed_types[i].label, type);
        const char *rest = fixed_types[i].values;
        for (int64_t value = 0; *rest; value++) {
            size_t length = strcspn(rest, "|");
            labels_add_value(labels, type, value, arena_copy(&labels->arena, rest, length));
            rest += length + (rest[length] != 0);
        }
    }
}

/* The place of the number that this text has under `type`; NONE at first. */
static uint32_t *number_of(struct catalog *catalog, int64_t type, unsigned kind, const char *text)
{
    catalog->key.size = 0;
    buffer_print(&catalog->key, "%lld %u %s", (long long)type, kind, text);
    return dictionary_at(&catalog->numbers, catalog->key.data, catalog->key.size);
}

static uint32_t next_value(struct catalog *catalog, int64_t type, uint32_t first)
{
    uint32_t latest = map_get(&catalog->latest, (uint64_t)type);
    uint32_t value = latest == NONE ? first : latest + 1;
    map_put(&catalog->latest, (uint64_t)type, value);
    return value;
}

static uint32_t number_text(struct catalog *catalog, int64_t type, unsigned kind, const char *text)
{
    uint32_t *number = number_of(catalog, type, kind, text);
    if (*number == NONE) {
        *number = next_value(catalog, type, 1);
        labels_add_value(catalog->labels, type, *number, text);
    }
    return *number;
}

/* A variant such as MPI_Init_thread takes the number of its call, unless the trace has both. */
static void number_call(struct catalog *catalog, const struct region *region,
                        struct region_code *code)
{
    uint32_t *number = number_of(catalog, TYPE_MPI_OTHER, 0, region->name);
    if (*number == NONE) {
        *number = extrae_call_number(region->name);
        if (!*number || map_get(&catalog->taken_calls, *number) != NONE)
            *number = next_value(catalog, TYPE_MPI_OTHER, FIRST_OWN_CALL);
        map_put(&catalog->taken_calls, *number, 0);
    }
    code->type = extrae_call_type(region);
    code->value = *number;
    labels_add_value(catalog->labels, code->type, code->value, region->name);
}

static void number_region(struct catalog *catalog, uint32_t id)
{
    const struct region *region = &catalog->translation->trace->regions.items[id];
    struct region_code *code = &catalog->regions[id];
    if (code->value)
        return;
    code->state = extrae_state(region);
    if (region->paradigm == PARADIGM_MPI) {
        number_call(catalog, region, code);
        return;
    }
    code->type = region->role == ROLE_TASK      ? TYPE_TASK
                 : region->role == ROLE_RUNTIME ? TYPE_RUNTIME
                                                : TYPE_FUNCTION;
    catalog->translation->has_phases |= code->type == TYPE_RUNTIME;
    code->value = number_text(catalog, code->type, region->paradigm * ROLE_KINDS + region->role,
                              region->name);
    catalog->text.size = 0;
    buffer_print(&catalog->text, "%u %u", region->paradigm, region->role);
    labels_add_value(catalog->labels, TYPE_REGION_KIND, extrae_kind_value(code->type, code->value),
                     buffer_text(&catalog->text));
}

static bool has_own_number(const struct region *region)
{
    const char *name = extrae_call_name(extrae_call_number(region->name));
    return name && strcmp(name, region->name) == 0;
}

static void number_regions(struct catalog *catalog)
{
    const struct trace *trace = catalog->translation->trace;
    bool *entered = NEW(bool, trace->regions.count);
    for (size_t i = 0; i < trace->sites.count; i++)
        entered[trace->sites.items[i].region] = true;
    for (uint32_t id = 0; id < trace->regions.count; id++)
        if (entered[id] && has_own_number(&trace->regions.items[id]))
            number_region(catalog, id);
    for (uint32_t id = 0; id < trace->regions.count; id++)
        if (entered[id])
            number_region(catalog, id);
    free(entered);
}

static uint32_t caller_levels(const struct trace *trace, const struct site *site)
{
    if (trace->regions.items[site->region].paradigm != PARADIGM_MPI || !site_place(site).text[0])
        return 0;
    return MIN(1 + site->caller_count, MOST_CALLER_LEVELS);
}

static void define_levels(struct prv_labels *labels, int64_t first, const char *noun,
                          uint32_t levels)
{
    for (uint32_t level = 0; level < levels; level++)
        labels_add_type(labels, first + level,
                        arena_format(&labels->arena, "%s at level %u", noun, level + 1), first);
    labels_add_value(labels, first, 0, "End");
}

static struct caller_code number_caller(struct catalog *catalog, const struct site *site)
{
    struct site address = {.function = "", .file = "", .module = site->module};
    address.offset = site->offset;
    struct site_label place = site_place(&address);
    const char *function = site->function[0] ? site->function : place.text;
    catalog->text.size = 0;
    buffer_print(&catalog->text, "%u (%s%s%s)", site->line,
                 site->file[0] ? site->file : "Unresolved", site->module[0] ? ", " : "",
                 path_name(site->module));
    return (struct caller_code){
        number_text(catalog, TYPE_CALLER, 0, function[0] ? function : "Unresolved"),
        number_text(catalog, TYPE_CALLER_LINE, 0, buffer_text(&catalog->text))};
}

static void number_sites(struct catalog *catalog)
{
    struct translation *translation = catalog->translation;
    const struct trace *trace = translation->trace;
    uint32_t most_levels = 1;
    for (size_t i = 0; i < trace->sites.count; i++)
        most_levels = MAX(most_levels, caller_levels(trace, &trace->sites.items[i]));
    define_levels(catalog->labels, TYPE_CALLER, "Caller", most_levels);
    define_levels(catalog->labels, TYPE_CALLER_LINE, "Caller line", most_levels);
    translation->sites = NEW(struct site_code, trace->sites.count);
    for (size_t i = 0; i < trace->sites.count; i++) {
        const struct site *site = &trace->sites.items[i];
        uint32_t levels = caller_levels(trace, site);
        translation->sites[i] = (struct site_code){catalog->regions[site->region],
                                                   (uint32_t)translation->callers.count, levels};
        for (uint32_t level = 0; level < levels; level++) {
            struct caller_code code =
                number_caller(catalog, level ? &site->callers[level - 1] : site);
            ARRAY_PUSH(translation->callers, code);
        }
    }
}

/* Paraver's values are whole numbers. A fraction gets as many decimals as fit beside the greatest.
 */
static uint32_t decimals_for(const struct counter_total *total)
{
    double greatest = MAX(fabs(total->least), fabs(total->most));
    uint32_t decimals = MOST_DECIMALS;
    while (decimals > 1 && greatest * pow(10, decimals) > PRV_LARGEST_VALUE)
        decimals--;
    return decimals;
}

static struct counter_total *measure_counters(const struct trace *trace)
{
    struct trace *definitions = definitions_copy(trace);
    struct error error; /* the translation meets the same, and reports it */
    bool fine = counters_recount(definitions, trace, NULL, &error);
    struct counter_total *totals = counters_sum(fine ? definitions : trace, NULL);
    trace_close(definitions);
    return totals;
}

static void define_counters(struct prv_labels *labels, const struct trace *trace)
{
    struct counter_total *totals = trace->counters.count ? measure_counters(trace) : NULL;
    for (uint32_t id = 0; id < trace->counters.count; id++) {
        const struct counter *counter = &trace->counters.items[id];
        int64_t type = (int64_t)TYPE_COUNTER + id;
        labels_add_type(labels, type,
                        arena_format(&labels->arena, "%s [%s]", counter->name, counter->unit),
                        type);
        labels_find_type(labels, type)->decimals =
            counter->type == COUNTER_DOUBLE ? decimals_for(&totals[id]) : 0;
    }
    free(totals);
}

static void define_objects(struct prv_heading *heading, const struct trace *trace)
{
    heading->unit = 1;
    for (size_t i = 0; i < trace->locations.count; i++)
        heading->end = MAX(heading->end, trace->locations.items[i].end);
    for (size_t i = 0; i < trace->ranks.count; i++)
        ARRAY_PUSH(heading->firsts[LEVEL_TASK], trace->ranks.items[i].first_location);
    ARRAY_PUSH(heading->firsts[LEVEL_TASK], (uint32_t)trace->locations.count);
    for (unsigned level = LEVEL_APPLICATION; level < LEVEL_KINDS; level++) {
        ARRAY_PUSH(heading->firsts[level], 0);
        ARRAY_PUSH(heading->firsts[level], prv_heading_count(heading, level - 1));
    }
}

void translation_open(struct translation *translation, const struct trace *trace)
{
    *translation = (struct translation){.trace = trace};
    for (uint32_t id = (uint32_t)trace->comms.count; id-- > 0;)
        if (strcmp(trace->comms.items[id].name, "MPI_COMM_WORLD") == 0)
            translation->world = id;
    struct catalog catalog = {.translation = translation,
                              .labels = &translation->heading.labels,
                              .regions = NEW(struct region_code, trace->regions.count)};
    define_objects(&translation->heading, trace);
    machine_describe(&translation->heading, trace);
    define_fixed(catalog.labels);
    number_regions(&catalog);
    number_sites(&catalog);
    define_counters(catalog.labels, trace);
    dictionary_free(&catalog.numbers);
    map_free(&catalog.latest);
    map_free(&catalog.taken_calls);
    buffer_free(&catalog.text);
    buffer_free(&catalog.key);
    free(catalog.regions);
}

void translation_close(struct translation *translation)
{
    prv_heading_free(&translation->heading);
    free(translation->sites);
    free(translation->callers.items);
}
