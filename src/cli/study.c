#include "cli/study.h"

#include <stdlib.h>

#include "analysis/counters.h"
#include "analysis/transport.h"
#include "model/selection.h"
#include "replay/replay.h"

enum {
    VISITS_PER_RANK = 100 /* what starting a rank costs a replay */
};

struct study_options study_defaults(const struct command *command)
{
    return (struct study_options){
        .command = command, .part = INPUT_WHOLE, .analysis = {.jobs = 1, .progress = true}};
}

static void pick_ranks(struct study *study, const struct trace *trace,
                       const struct study_options *options)
{
    struct error error;
    if (options->part.ranks &&
        !rank_set_parse(&study->picked, options->part.ranks, (uint32_t)trace->ranks.count, &error))
        cli_usage_error(options->command, "--ranks: %s", error.message);
    components_find(&study->components, trace, &study->picked);
}

static void judge(struct study *study)
{
    study->definitions = study->profile->definitions;
    breakdown_init(&study->breakdown, study->profile, study->analysis);
    study->breakdown.tasks = &study->tasks;
    findings_make(&study->findings, &study->breakdown, &study->components);
}

static void note_what_is_held(struct study *study, const struct trace *trace,
                              struct excerpt excerpt)
{
    study->excerpt = excerpt;
    study->complete = trace_is_complete(trace) && !excerpt_lacks_anything(&excerpt);
}

static void adopt_profile(struct study *study, struct profile *profile)
{
    study->profile = profile;
    note_what_is_held(study, profile->definitions, excerpt_of_profile(profile));
    study->counters = counters_sum(profile->definitions, &study->picked);
    judge(study);
    study->duration = profile->definitions->duration;
    if (study->duration)
        return;
    uint32_t metric = profile_metric(profile, METRIC_TIME);
    for (uint32_t location = 0; location < study->definitions->locations.count; location++) {
        double time = 0;
        for (uint32_t path = 0; path < profile->paths.count; path++)
            time += profile_value(profile, metric, path, location);
        study->duration = MAX(study->duration, units_from_seconds(time));
    }
}

void study_profile(struct study *study, const char *path, struct profile *profile)
{
    *study = (struct study){.path = path};
    components_find(&study->components, profile->definitions, NULL);
    adopt_profile(study, profile);
}

/* Analyses the chosen interval of `*trace`, which it replaces with the view of that interval. */
static bool analyse(struct study *study, struct trace **trace, const struct study_options *options,
                    bool stop_at_violation, struct error *error)
{
    struct input_part interval = {options->part.from, options->part.to, NULL};
    struct analysis_options settings = options->analysis;
    settings.stop_at_violation = stop_at_violation;
    settings.counted = &study->picked;
    if (study->components.list.count > 1) {
        settings.component_of = study->components.of_rank;
        settings.component_count = (uint32_t)study->components.list.count;
    }
    *trace = input_select(options->command, *trace, &interval);
    analysis_free(study->analysis);
    study->analysis = analysis_run(*trace, &settings, error);
    return study->analysis != NULL;
}

static bool has_interval(const struct study_options *options)
{
    return options->part.from > 0 || options->part.to < INT64_MAX;
}

/* Replaces the view of an interval with the whole trace. */
static bool reopen(const struct study *study, struct trace **trace, struct transport *transport,
                   struct error *error)
{
    size_t ranks = (*trace)->ranks.count;
    trace_close(*trace);
    *trace = formats_open_trace(study->path, error);
    bool fine = *trace && ((*trace)->ranks.count == ranks ||
                           FAIL(error, "%s changed while it was read; try again", study->path));
    return transport_agree(transport, fine, error);
}

/* The clocks are fitted to the whole run, whatever part of it is studied. Repairs take a reading
 * on one thread, so the analysis is first tried without them. */
static bool analyse_corrected(struct study *study, struct trace **trace,
                              const struct study_options *options, struct error *error)
{
    if (has_interval(options) && !reopen(study, trace, options->analysis.transport, error))
        return false;
    *trace = clocks_fit(*trace, &options->analysis, &study->clock, error);
    if (!*trace)
        return false;
    if (!study->clock.needs_repair && !has_interval(options)) {
        if (!analyse(study, trace, options, true, error))
            return false;
        if (!study->analysis->clock_violations)
            return true;
    }
    *trace = clocks_repair(*trace, &options->analysis, &study->clock, error);
    return *trace && analyse(study, trace, options, false, error);
}

static void warn_of_graph(struct study *study, const struct study_options *options)
{
    struct trace *definitions = study->profile->definitions;
    size_t told = definitions->warnings.count;
    const struct task_graph *graph = &study->graph;
    if (graph->repeated_ids)
        trace_warn(definitions,
                   "tasks that reuse the id of another have no edges in the graph: %s; give each "
                   "task an id of its own",
                   units_count(graph->repeated_ids).text);
    if (graph->cyclic_edges)
        trace_warn(definitions,
                   "tasks depend on each other in a circle; dependences that the critical path "
                   "leaves out: %s",
                   units_count(graph->cyclic_edges).text);
    for (; told < definitions->warnings.count && !options->quiet; told++)
        cli_say("warning: %s", definitions->warnings.items[told]);
}

/* Most traces need no correction, and the analysis of the others stops at their first violation.
 */
static bool study_trace(struct study *study, struct trace **trace,
                        const struct study_options *options, struct error *error)
{
    note_what_is_held(study, *trace, excerpt_of_trace(*trace));
    if (!analyse(study, trace, options, !options->raw_clocks, error))
        return false;
    if (study->analysis->clock_violations && !options->raw_clocks) {
        if (!analyse_corrected(study, trace, options, error))
            return false;
    } else if (study->analysis->profile) {
        if (!clocks_estimate(*trace, &study->clock, error))
            return false;
        study->clock.violations = study->analysis->clock_violations;
    }
    nanoseconds from;
    nanoseconds to;
    selection_whole(*trace, &from, &to);
    to = MIN(to, study->excerpt.to ? study->excerpt.to : INT64_MAX);
    study->begin = MAX(from, study->excerpt.from);
    study->cut = to < INT64_MAX ? to : 0;
    study->duration = MAX((*trace)->duration - study->begin, 0);
    study->profile = study->analysis->profile;
    if (!study->profile)
        return true;
    study->profile->from = study->begin;
    study->profile->to = study->cut;
    if (!counters_recount(study->profile->definitions, *trace, &study->picked, error) ||
        !task_graph_build(&study->graph, *trace, error))
        return false;
    study->counters = counters_sum(study->profile->definitions, &study->picked);
    task_use_measure(&study->tasks, &study->graph, *trace, &study->picked);
    warn_of_graph(study, options);
    judge(study);
    return true;
}

/* Only a whole run says when each of its messages could have been sent. */
static bool replay_ideally(struct study *study, const struct trace *trace,
                           const struct study_options *options, struct error *error)
{
    if (!options->most_replayed || !study->profile || !input_part_is_whole(&options->part) ||
        excerpt_lacks_anything(&study->excerpt) || trace->ranks.count > NETWORK_MAX_SLOTS)
        return true;
    double visits = profile_total(study->profile, profile_metric(study->profile, METRIC_VISITS));
    study->too_long_to_replay =
        visits + (double)trace->ranks.count * VISITS_PER_RANK > (double)options->most_replayed;
    return study->too_long_to_replay || replay_ideal_time(trace, &study->ideal, error);
}

bool study_open(struct study *study, const char *path, const struct study_options *options,
                struct error *error)
{
    *study = (struct study){.path = path, .raw_clocks = options->raw_clocks};
    struct transport *transport = options->analysis.transport;
    bool is_first = !transport || transport->index == 0;
    input_set_tmp(options->analysis.tmp);
    struct input input = {0};
    bool fine = is_first && !options->quiet ? input_open(path, &input, error)
                                            : formats_open(path, &input, error);
    if (fine && input.profile && has_interval(options))
        fine = FAIL(error, "%s is a profile and has no timeline; leave out --from and --to", path);
    fine = transport_agree(transport, fine, error);
    if (fine && input.trace) {
        pick_ranks(study, input.trace, options);
        fine = study_trace(study, &input.trace, options, error) &&
               replay_ideally(study, input.trace, options, error);
    } else if (fine && input.profile && is_first) {
        pick_ranks(study, input.profile->definitions, options);
        adopt_profile(study, input.profile);
        input.profile = NULL;
    }
    formats_close(&input);
    return fine;
}

void study_close(struct study *study)
{
    free(study->counters);
    findings_free(&study->findings);
    task_use_free(&study->tasks);
    task_graph_free(&study->graph);
    breakdown_free(&study->breakdown);
    components_free(&study->components);
    rank_set_free(&study->picked);
    if (study->analysis)
        analysis_free(study->analysis);
    else
        profile_free(study->profile);
}

size_t study_node_count(const struct study *study)
{
    const struct component *shown = &study->components.shown;
    struct map nodes = {0};
    for (size_t i = 0; i < shown->ranks.count; i++)
        map_put(&nodes, study->definitions->ranks.items[shown->ranks.items[i]].node, 0);
    size_t count = nodes.count;
    map_free(&nodes);
    return count;
}

const char *study_host(const struct study *study, uint32_t rank)
{
    return study->definitions->nodes.items[study->definitions->ranks.items[rank].node].name;
}
