#include "analysis/clocks.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/clocks/corrected.h"
#include "analysis/clocks/repair.h"
#include "analysis/transport.h"

/* Ranks of a node that disagree by no more than this are still taken to share its clock. */
#define SHARED_CLOCK_NOISE ((nanoseconds)100)

/* A sixth of the calls that the analysis holds at once: a little slower, in far less memory. */
enum {
    LEAN_ROUND_CALLS = 16 * 1024,
    LEAN_ROUND_CALLS_A_RANK = 16
};

static void assess(const struct trace *trace, const struct survey *survey,
                   const struct clock_line *lines, struct clock_summary *summary)
{
    nanoseconds *leeway = NEW(nanoseconds, survey->clock_count);
    fit_leeway(survey, lines, leeway);
    *summary =
        (struct clock_summary){.violations = survey->violations, .clocks = survey->clock_count};
    for (uint32_t clock = 0; clock < survey->clock_count; clock++) {
        nanoseconds at_end = line_apply(&lines[clock], trace->duration) - trace->duration;
        nanoseconds move = MAX(llabs(lines[clock].offset), llabs(at_end));
        summary->moved += move > 0;
        summary->offset = MAX(summary->offset, move);
        summary->drift_ppm = fmax(summary->drift_ppm, 1e6 * fabs(lines[clock].drift));
        summary->unbounded += leeway[clock] < 0;
        summary->uncertainty = MAX(summary->uncertainty, leeway[clock]);
    }
    /* Where the traffic says nothing, the recording's own estimate is all there is. */
    for (uint32_t id = 0; id < trace->ranks.count; id++) {
        uint32_t node = trace->ranks.items[id].node;
        if (leeway[survey->clock_of[id]] < 0)
            summary->uncertainty =
                MAX(summary->uncertainty, trace->nodes.items[node].clock_uncertainty);
    }
    free(leeway);
}

bool clocks_estimate(const struct trace *trace, struct clock_summary *summary, struct error *error)
{
    struct survey survey;
    bool fine = survey_take(&survey, trace, false, NULL, error);
    struct clock_line *lines = NEW(struct clock_line, survey.clock_count);
    assess(trace, &survey, lines, summary);
    free(lines);
    survey_free(&survey);
    return fine;
}

/* A line for each rank. All move together so that the trace begins when it did. */
static struct clock_line *spread_lines(const struct trace *trace, const struct survey *survey,
                                       const struct clock_line *by_clock)
{
    struct clock_line *lines = NEW(struct clock_line, trace->ranks.count);
    for (size_t rank = 0; rank < trace->ranks.count; rank++)
        lines[rank] = by_clock[survey->clock_of[rank]];
    nanoseconds raw_begin = INT64_MAX;
    nanoseconds begin = INT64_MAX;
    for (size_t id = 0; id < trace->locations.count; id++) {
        const struct location *location = &trace->locations.items[id];
        if (!location->end)
            continue;
        raw_begin = MIN(raw_begin, location->begin);
        begin = MIN(begin, line_apply(&lines[location->rank], location->begin));
    }
    for (size_t rank = 0; rank < trace->ranks.count; rank++)
        lines[rank].offset =
            time_clamp_shift(lines[rank].offset + time_clamp_shift(raw_begin - begin));
    return lines;
}

static void count_repairs(const struct stairs *stairs, size_t ranks, struct clock_summary *summary)
{
    for (size_t rank = 0; rank < ranks; rank++) {
        summary->repairs += stairs[rank].count;
        for (size_t i = 0; i < stairs[rank].count; i++) {
            const struct step *step = &stairs[rank].steps[i];
            summary->repair = MAX(summary->repair, step->height - step->time / FADE);
        }
    }
    summary->uncertainty = MAX(summary->uncertainty, summary->repair);
}

static struct trace *give_up(struct trace *trace, struct error *error)
{
    error_prefix(error, "cannot correct the clocks of %s", trace->path);
    trace_close(trace);
    return NULL;
}

struct trace *clocks_fit(struct trace *trace, const struct analysis_options *options,
                         struct clock_summary *summary, struct error *error)
{
    struct survey survey;
    bool fine = survey_take(&survey, trace, false, options, error);
    if (fine && survey.inner_violation > SHARED_CLOCK_NOISE) {
        survey_free(&survey);
        fine = survey_take(&survey, trace, true, options, error);
    }
    bool violated = fine && survey.violations > 0;
    struct clock_line *lines = NEW(struct clock_line, survey.clock_count);
    bool all_fit = !violated || (fit_lines(&survey, lines) && !survey.inner_violation);
    assess(trace, &survey, lines, summary);
    summary->needs_repair = !all_fit;
    if (violated)
        trace = corrected_open(trace, spread_lines(trace, &survey, lines), NULL);
    free(lines);
    survey_free(&survey);
    return fine ? trace : give_up(trace, error);
}

struct trace *clocks_repair(struct trace *trace, const struct analysis_options *options,
                            struct clock_summary *summary, struct error *error)
{
    struct stairs *stairs = NEW(struct stairs, trace->ranks.count);
    bool fine = repair_violations(trace, stairs, options, error);
    count_repairs(stairs, trace->ranks.count, summary);
    trace = corrected_open(trace, NULL, stairs);
    return transport_agree(options->transport, fine, error) ? trace : give_up(trace, error);
}

/* The fit sees only some pairs of clocks, so it may leave violations that it does not know of. */
static bool look_for_violations(const struct trace *trace, const struct analysis_options *options,
                                bool *found, struct error *error)
{
    struct survey survey;
    bool fine = survey_take(&survey, trace, false, options, error);
    *found = survey.violations > 0;
    survey_free(&survey);
    return fine;
}

struct trace *clocks_correct(struct trace *trace, const char *tmp, struct clock_summary *summary,
                             struct error *error)
{
    struct analysis_options options = {.tmp = tmp, .progress = true};
    struct clock_summary unwanted;
    summary = summary ? summary : &unwanted;
    *summary = (struct clock_summary){0};
    if (trace->clocks_corrected)
        return trace;
    struct analysis_options lean = options;
    lean.round_calls =
        (uint32_t)MAX(LEAN_ROUND_CALLS, LEAN_ROUND_CALLS_A_RANK * trace->ranks.count);
    trace = clocks_fit(trace, &lean, summary, error);
    if (trace && summary->violations && !summary->needs_repair &&
        !look_for_violations(trace, &lean, &summary->needs_repair, error))
        return give_up(trace, error);
    if (trace && summary->needs_repair)
        trace = clocks_repair(trace, &options, summary, error);
    if (trace)
        trace->clocks_corrected = true;
    return trace;
}
