/* A report as JSON. docs/report.md lists the keys. */
#include <stdlib.h>

#include "cli/report/report.h"

static const char *const fates[] = {[RANK_EXITED] = "exited",
                                    [RANK_DIED] = "died",
                                    [RANK_RUNNING] = "running",
                                    [RANK_MISSING] = "missing"};

static const char *const limits[] = {[LIMIT_NONE] = NULL,
                                     [LIMIT_STOPPED] = "stopped",
                                     [LIMIT_COUNTS] = "count",
                                     [LIMIT_KEPT_LAST] = "keep-last"};

static const char *region_name(const struct study *study, uint32_t region)
{
    return study->definitions->regions.items[region].name;
}

/* Adds "region" and "site". */
static json_t *with_place(json_t *object, const struct study *study, uint32_t place)
{
    const struct breakdown *breakdown = &study->breakdown;
    json_put(object, "region",
             json_text(place == NONE ? NULL
                                     : region_name(study, breakdown->places.items[place].region)));
    json_put(object, "site",
             json_text(place == NONE ? NULL : place_source(breakdown, place).text));
    return object;
}

static json_t *with_spread(json_t *object, const struct row *row)
{
    json_put(object, "waiting_s", json_number(row->waiting));
    json_put(object, "min_s", json_number(row->time.least));
    json_put(object, "mean_s", json_number(row->time.mean));
    json_put(object, "max_s", json_number(row->time.most));
    json_put(object, "max_rank", json_count(row->time.most_rank));
    return object;
}

static json_t *regions_json(const struct figures *figures)
{
    json_t *list = json_array();
    for (size_t i = 0; i < figures->regions.count; i++) {
        const struct row *row = &figures->regions.items[i];
        if (!row->is_call)
            continue;
        json_t *region = json_add(list);
        json_put(region, "name", json_text(region_name(figures->study, row->id)));
        json_put(region, "calls", json_count(row->calls));
        json_put(region, "inclusive_s", json_number(row->inclusive));
        json_put(region, "exclusive_s", json_number(row->time.total));
        with_spread(region, row);
    }
    return list;
}

static json_t *sites_json(const struct figures *figures)
{
    static const char *const kinds[] = {
        [PATH_CALL] = "call", [PATH_COMPUTATION] = "computation", [PATH_OVERHEAD] = "overhead"};
    const struct study *study = figures->study;
    json_t *list = json_array();
    for (size_t i = 0; i < figures->places.count; i++) {
        const struct row *row = &figures->places.items[i];
        const struct place *place = &study->breakdown.places.items[row->id];
        const struct site *site = &study->definitions->sites.items[place->site];
        json_t *object = with_place(json_add(list), study, row->id);
        json_put(object, "kind", json_text(kinds[place->kind]));
        json_put(object, "function", json_text(place_function(&study->breakdown, row->id)));
        json_put(object, "file", json_text(site->file));
        json_put(object, "line", json_count(site->line));
        json_put(object, "module", json_text(site->module));
        json_put(object, "offset", json_count(site->offset));
        json_put(object, "calls", json_count(row->is_call ? row->calls : 0));
        json_put(object, "time_s", json_number(row->time.total));
        with_spread(object, row);
    }
    return list;
}

static json_t *messages_json(const struct message_counts *counts)
{
    json_t *object = json_object();
    json_put(object, "sent", json_count(counts->sent));
    json_put(object, "received", json_count(counts->received));
    json_put(object, "matched", json_count(counts->matched));
    json_put(object, "bytes", json_count(counts->bytes));
    return object;
}

static json_t *unmatched_json(const struct figures *figures)
{
    const struct study *study = figures->study;
    json_t *list = json_array();
    for (size_t i = 0; study->analysis && i < study->analysis->unmatched.count; i++) {
        const struct unmatched_message *message = &study->analysis->unmatched.items[i];
        uint32_t rank = study->definitions->locations.items[message->location].rank;
        json_t *object = json_add(list);
        json_put(object, "kind", json_text(message->is_send ? "send" : "receive"));
        json_put(object, "rank", json_count(rank));
        json_put(object, "partner",
                 message->partner == NONE ? json_null() : json_count(message->partner));
        json_put(object, "tag", json_integer(message->tag));
        json_put(object, "bytes", json_count(message->bytes));
        json_put(object, "time_s", json_seconds(message->time));
        with_place(object, study,
                   message->path == NONE ? NONE : study->breakdown.place_of_path[message->path]);
    }
    json_t *object = json_object();
    json_put(object, "sends", json_count(figures->messages.unmatched_sends));
    json_put(object, "receives", json_count(figures->messages.unmatched_receives));
    json_put(object, "collectives", json_count(figures->messages.unmatched_collectives));
    json_put(object, "earliest", list);
    return object;
}

static json_t *sizes_json(const struct analysis *analysis)
{
    json_t *list = json_array();
    for (unsigned i = 0; analysis && i < SIZE_CLASSES; i++) {
        if (!analysis->sizes[i].count)
            continue;
        uint64_t least = i ? (uint64_t)1 << (i - 1) : 0;
        json_t *object = json_add(list);
        json_put(object, "min_bytes", json_count(least));
        json_put(object, "max_bytes", json_count(i ? 2 * least - 1 : 0));
        json_put(object, "messages", json_count(analysis->sizes[i].count));
        json_put(object, "bytes", json_count(analysis->sizes[i].bytes));
    }
    return list;
}

static json_t *pairs_json(const struct figures *figures)
{
    json_t *list = json_array();
    for (size_t i = 0; i < figures->pairs.count; i++) {
        const struct pair *pair = &figures->pairs.items[i];
        json_t *object = json_add(list);
        json_put(object, "sender", json_count(pair->sender));
        json_put(object, "receiver", json_count(pair->receiver));
        json_put(object, "messages", json_count(pair->count));
        json_put(object, "bytes", json_count(pair->bytes));
        json_put(object, "waiting_s", json_seconds(pair->waiting));
    }
    return list;
}

static json_t *ranks_json(const struct figures *figures)
{
    const struct study *study = figures->study;
    const struct trace *definitions = study->definitions;
    json_t *list = json_array();
    for (uint32_t id = 0; id < definitions->ranks.count; id++) {
        if (!rank_set_has(&study->picked, id))
            continue;
        const struct rank *rank = &definitions->ranks.items[id];
        uint32_t open = rank_open_site(definitions, id);
        const struct site *site = open == NONE ? NULL : &definitions->sites.items[open];
        json_t *object = json_add(list);
        json_put(object, "rank", json_count(id));
        json_put(object, "host", json_text(study_host(study, id)));
        json_put(object, "calls", json_count(whole_number(figures->rank_calls[id])));
        json_put(object, "finalized", json_boolean(rank->finalized));
        json_put(object, "open_call", json_text(site ? region_name(study, site->region) : NULL));
        json_put(object, "open_site", json_text(site ? site_place(site).text : NULL));
        json_put(object, "fate", json_text(fates[rank->fate]));
        json_put(object, "limit", json_text(limits[rank->limit]));
        json_put(object, "limit_s",
                 rank->limit == LIMIT_NONE ? json_null() : json_seconds(rank->limit_time));
        json_put(object, "useful_s", json_seconds(study->breakdown.useful[id]));
        json_put(object, "mpi_s", json_number(figures->rank_mpi[id]));
        json_put(object, "waiting_s", json_number(figures->rank_waiting[id]));
    }
    return list;
}

static json_t *waits_json(const struct figures *figures)
{
    json_t *object = json_object();
    for (unsigned kind = 0; kind < WAIT_KINDS; kind++)
        json_put(object, wait_definitions[kind].key, json_number(figures->waits[kind]));
    return object;
}

/* Parts of waits and calls, which must not be added to the waits. */
static json_t *details_json(const struct study *study)
{
    static const struct {
        const char *key;
        enum standard_metric metric;
    } details[] = {{"wrong_order", METRIC_WRONG_ORDER},
                   {"barrier_completion", METRIC_BARRIER_COMPLETION},
                   {"nxn_completion", METRIC_NXN_COMPLETION}};
    json_t *object = json_object();
    for (size_t i = 0; i < COUNT_OF(details); i++)
        json_put(object, details[i].key,
                 json_number(breakdown_metric_sum(
                     &study->breakdown, NONE, profile_metric(study->profile, details[i].metric),
                     &study->components.shown)));
    return object;
}

static int most_critical_first(const void *left, const void *right)
{
    const struct row *a = left;
    const struct row *b = right;
    return a->critical != b->critical ? COMPARE(b->critical, a->critical) : COMPARE(a->id, b->id);
}

static json_t *critical_path_json(const struct figures *figures)
{
    const struct study *study = figures->study;
    ARRAY(struct row) rows = {0};
    for (size_t i = 0; i < figures->regions.count; i++)
        if (figures->regions.items[i].critical > 0)
            ARRAY_PUSH(rows, figures->regions.items[i]);
    ARRAY_SORT(rows, most_critical_first);
    json_t *list = json_array();
    for (size_t i = 0; i < rows.count; i++) {
        json_t *region = json_add(list);
        json_put(region, "name", json_text(region_name(study, rows.items[i].id)));
        json_put(region, "time_s", json_number(rows.items[i].critical));
        json_put(region, "imbalance_s", json_number(rows.items[i].critical_imbalance));
    }
    free(rows.items);
    json_t *object = json_object();
    json_put(object, "length_s", json_number(figures->critical_path));
    json_put(object, "regions", list);
    return object;
}

static json_t *causes_json(const struct figures *figures)
{
    json_t *list = json_array();
    for (size_t i = 0; i < figures->causes.count; i++) {
        json_t *object = json_add(list);
        json_put(object, "rank", json_count(figures->causes.items[i].rank));
        with_place(object, figures->study, figures->causes.items[i].place);
        json_put(object, "cost_s", json_number(figures->causes.items[i].cost));
    }
    return list;
}

static json_t *efficiency_json(const struct efficiency *efficiency)
{
    json_t *object = json_object();
    json_put(object, "parallel", json_number(efficiency->parallel));
    json_put(object, "load_balance", json_number(efficiency->load_balance));
    json_put(object, "communication", json_number(efficiency->communication));
    json_put(object, "begin_s", json_seconds(efficiency->begin));
    json_put(object, "end_s", json_seconds(efficiency->end));
    return object;
}

static json_t *clock_json(const struct study *study)
{
    const struct clock_summary *clock = &study->clock;
    json_t *object = json_object();
    json_put(object, "violations_before", json_count(clock->violations));
    json_put(object, "violations_after",
             json_count(study->analysis ? study->analysis->clock_violations : 0));
    json_put(object, "uncertainty_s", json_seconds(clock->uncertainty));
    json_put(object, "clocks", json_count(clock->clocks));
    json_put(object, "moved", json_count(clock->moved));
    json_put(object, "unbounded", json_count(clock->unbounded));
    json_put(object, "offset_s", json_seconds(clock->offset));
    json_put(object, "drift_ppm", json_number(clock->drift_ppm));
    json_put(object, "repairs", json_count(clock->repairs));
    json_put(object, "repair_s", json_seconds(clock->repair));
    return object;
}

static json_t *findings_json(const struct study *study)
{
    json_t *list = json_array();
    for (size_t i = 0; i < study->findings.list.count; i++) {
        const struct finding *finding = &study->findings.list.items[i];
        json_t *object = json_add(list);
        json_put(object, "kind", json_text(finding_names[finding->kind].key));
        json_put(object, "title", json_text(finding_names[finding->kind].title));
        json_put(object, "component",
                 json_text(study->components.list.items[finding->component].name));
        json_put(object, "cost_s", json_number(finding->cost));
        json_put(object, "share", json_number(finding->share));
        json_put(object, "ranks", json_ranks(finding->ranks.items, finding->ranks.count));
        with_place(object, study, finding->place);
        json_put(object, "text", json_text(buffer_text(&finding->what)));
        json_put(object, "advice", json_text(buffer_text(&finding->advice)));
        json_t *worst = finding->worst ? json_object() : json_null();
        if (finding->worst) {
            json_put(
                worst, "rank",
                json_count(study->definitions->locations.items[finding->worst->location].rank));
            json_put(worst, "time_s", json_seconds(finding->worst->time));
            json_put(worst, "duration_s", json_seconds(finding->worst->duration));
        }
        json_put(object, "worst_wait", worst);
    }
    return list;
}

static json_t *components_json(const struct study *study)
{
    const nanoseconds *waits = study->analysis ? study->analysis->component_waits : NULL;
    size_t count = study->components.list.count;
    json_t *list = json_array();
    for (size_t id = 0; id < count; id++) {
        const struct component *component = &study->components.list.items[id];
        struct efficiency efficiency = breakdown_efficiency(&study->breakdown, component);
        json_t *object = json_add(list);
        json_t *others = json_array();
        for (size_t other = 0; waits && other < count; other++) {
            json_t *wait = json_add(others);
            json_put(wait, "component", json_text(study->components.list.items[other].name));
            json_put(wait, "time_s", json_seconds(waits[id * count + other]));
        }
        json_put(object, "name", json_text(component->name));
        json_put(object, "ranks", json_ranks(component->ranks.items, component->ranks.count));
        json_put(object, "server", json_boolean(study->findings.serves[id]));
        json_put(object, "efficiency", efficiency_json(&efficiency));
        json_put(object, "waits_for", others);
    }
    return list;
}

static json_t *excerpt_json(const struct excerpt *excerpt)
{
    if (!excerpt_lacks_anything(excerpt))
        return json_null();
    json_t *object = json_object();
    json_put(object, "from_s", excerpt->from ? json_seconds(excerpt->from) : json_null());
    json_put(object, "to_s", excerpt->to ? json_seconds(excerpt->to) : json_null());
    json_put(object, "ranks_left_out", json_count(excerpt->left_out));
    return object;
}

json_t *report_json(const struct figures *figures)
{
    const struct study *study = figures->study;
    json_t *ranks = ranks_json(figures);
    json_t *warnings = json_array();
    for (size_t i = 0; i < study->definitions->warnings.count; i++)
        json_array_append_new(warnings, json_text(study->definitions->warnings.items[i]));
    json_t *report = json_object();
    json_put(report, "ranks", json_count(json_array_size(ranks)));
    json_put(report, "nodes", json_count(study_node_count(study)));
    json_put(report, "complete", json_boolean(study->complete));
    json_put(report, "excerpt", excerpt_json(&study->excerpt));
    json_put(report, "running", json_boolean(run_is_going_on(study)));
    json_put(report, "duration_s", json_seconds(study->duration));
    json_put(report, "command", json_text(study->definitions->command));
    json_put(report, "warnings", warnings);
    json_put(report, "findings", findings_json(study));
    json_t *efficiency = efficiency_json(&figures->efficiency);
    if (figures->transfer > 0) {
        json_put(efficiency, "serialisation", json_number(figures->serialisation));
        json_put(efficiency, "transfer", json_number(figures->transfer));
    }
    json_put(report, "efficiency", efficiency);
    if (study->analysis && !study->picked.has)
        json_put(report, "efficiency_whole_run",
                 efficiency_json(&study->analysis->efficiency_whole));
    json_put(report, "components", components_json(study));
    json_put(report, "waits_s", waits_json(figures));
    json_put(report, "wait_details_s", details_json(study));
    json_put(report, "critical_path", critical_path_json(figures));
    json_put(report, "openmp", threads_json(figures));
    json_put(report, "tasks", tasks_json(figures));
    json_put(report, "causes", causes_json(figures));
    json_put(report, "clock", clock_json(study));
    json_put(report, "regions", regions_json(figures));
    annotations_json(report, study);
    json_put(report, "sites", sites_json(figures));
    json_put(report, "messages", messages_json(&figures->messages));
    json_put(report, "message_sizes", sizes_json(study->analysis));
    json_put(report, "pairs", pairs_json(figures));
    json_put(report, "unmatched", unmatched_json(figures));
    json_put(report, "per_rank", ranks);
    return report;
}
