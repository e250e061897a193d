#include <stdlib.h>

#include "cli/input.h"
#include "cli/json.h"
#include "cli/status_text.h"
#include "model/last_states.h"
#include "model/rtrace/rtrace.h"

/* The data of a larger trace is not searched for ranks that have no state, as that takes long. */
#define LARGEST_SEARCHED GIB

static const char *state_name(const struct stance *stance, const struct rank *rank)
{
    static const char *const names[] = {[STANCE_IN_CALL] = "in_call",
                                        [STANCE_POLLING] = "polling",
                                        [STANCE_COMPUTING] = "computing",
                                        [STANCE_FINALIZED] = "finalized",
                                        [STANCE_UNKNOWN] = "untraced"};
    return stance->dead                 ? "died"
           : rank->fate == RANK_MISSING ? "missing"
                                        : names[stance->activity];
}

static json_t *json_site(const struct trace *trace, uint32_t site)
{
    return site == NONE ? json_null() : json_text(site_place(&trace->sites.items[site]).text);
}

static void describe_rank(json_t *object, const struct standstill *standstill, uint32_t id)
{
    const struct trace *trace = standstill->trace;
    const struct rank *rank = &trace->ranks.items[id];
    const struct stance *stance = &standstill->ranks[id];
    uint64_t calls = 0;
    for (uint32_t i = 0; i < rank->location_count; i++) {
        const struct location *location = &trace->locations.items[rank->first_location + i];
        for (uint32_t j = 0; j < location->total_count; j++)
            calls += location->totals[j].calls;
    }
    json_put(object, "rank", json_count(id));
    json_put(object, "host", json_text(trace->nodes.items[rank->node].name));
    json_put(object, "calls", json_count(calls));
    json_put(object, "finalized", json_boolean(rank->finalized));
    json_put(object, "open_call", json_text(status_call(trace, stance->last->open_site)));
    json_put(object, "waits_for", json_ranks(stance->waits_for.items, stance->waits_for.count));
    json_put(object, "site", json_site(trace, stance->site));
    json_put(object, "state", json_text(state_name(stance, rank)));
    json_put(object, "region", json_text(status_region(trace, id)));
    json_put(object, "last_call", json_text(status_call(trace, stance->last->last_site)));
    json_put(object, "since_s", json_seconds(stance->lasted));
    json_put(object, "cpu_percent",
             rank->cpu_percent < 0 ? json_null() : json_integer(rank->cpu_percent));
    json_put(object, "pid", json_count(rank->pid));
}

static json_t *json_sorted(const uint32_t *ranks, size_t count, size_t rank_count)
{
    bool *has = NEW(bool, rank_count);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        has[ranks[i]] = true;
    for (size_t i = 0; i < rank_count; i++)
        if (has[i])
            json_array_append_new(list, json_count(i));
    free(has);
    return list;
}

static void print_json(const struct standstill *standstill)
{
    const struct trace *trace = standstill->trace;
    json_t *document = json_object();
    json_t *gatherings = json_array();
    json_t *ranks = json_array();
    for (size_t i = 0; i < standstill->gatherings.count; i++) {
        const struct gathering *gathering = &standstill->gatherings.items[i];
        json_t *object = json_add(gatherings);
        json_put(object, "region", json_text(status_call(trace, gathering->site)));
        json_put(object, "site", json_site(trace, gathering->site));
        json_put(object, "present",
                 json_ranks(gathering->present.items, gathering->present.count));
        json_put(object, "missing",
                 json_ranks(gathering->missing.items, gathering->missing.count));
        json_put(object, "elsewhere",
                 json_ranks(gathering->elsewhere.items, gathering->elsewhere.count));
    }
    for (uint32_t i = 0; i < trace->ranks.count; i++)
        describe_rank(json_add(ranks), standstill, i);
    nanoseconds age = status_age(standstill);
    json_put(document, "ranks", json_count(trace->ranks.count));
    json_put(document, "running", json_boolean(standstill->running));
    json_put(document, "news_age_s", age < 0 ? json_null() : json_seconds(age));
    json_put(document, "first_dead",
             standstill->first_dead == NONE ? json_null() : json_count(standstill->first_dead));
    json_put(
        document, "deadlock",
        json_sorted(standstill->deadlock.items, standstill->deadlock.count, trace->ranks.count));
    json_put(document, "collectives", gatherings);
    json_put(document, "per_rank", ranks);
    json_print(document);
}

static bool lacks_ranks(const struct trace *trace)
{
    for (size_t i = 0; i < trace->ranks.count; i++)
        if (trace->ranks.items[i].fate == RANK_MISSING)
            return true;
    return false;
}

/* The small files say all that is needed, unless one of them is lost or damaged. */
static struct trace *open_recording(const char *path, struct error *error)
{
    struct trace *trace = rtrace_open_totals(path, error);
    if (trace && !rtrace_health(trace)->faults.count && !trace->damaged &&
        !(lacks_ranks(trace) && trace->stored_bytes < LARGEST_SEARCHED))
        return trace;
    trace_close(trace);
    return input_open_recording(path, error);
}

static struct trace *open_states(const char *path, struct error *error)
{
    if (rtrace_recognises(path))
        return open_recording(path, error);
    struct trace *trace = input_open_trace(path, error);
    if (trace && !last_states_from_events(trace, error)) {
        trace_close(trace);
        return NULL;
    }
    return trace;
}

static int run(const struct command *command, char **arguments)
{
    bool as_json = false;
    const char *tmp = NULL;
    const struct cli_option options[] = {JSON_OPTION(as_json), INPUT_TMP_OPTION(tmp), {0}};
    cli_parse(command, options, arguments, 1, 1);
    input_set_tmp(tmp);
    struct error error;
    struct trace *trace = open_states(arguments[0], &error);
    if (!trace)
        return cli_fail(&error);
    struct standstill standstill;
    standstill_find(&standstill, trace);
    if (as_json)
        print_json(&standstill);
    else
        status_print(stdout, &standstill);
    standstill_free(&standstill);
    trace_close(trace);
    return STATUS_DONE;
}

const struct command command_status = {
    .name = "status",
    .summary = "say what each rank is doing now, or did last, and find deadlocks",
    .usage = "ranktrace status TRACE [--json]",
    .details = "It works on a running or a dead job, from any machine that sees the trace.",
    .example = "ranktrace status run.rtrace",
    .run = run,
};
