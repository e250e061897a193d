#include <inttypes.h>

#include "cli/replay/session.h"

enum {
    STALLS_NAMED = 20
};

void remarks_say(const struct remarks *remarks, size_t first)
{
    for (size_t i = first; i < remarks->list.count; i++)
        cli_say("%s: %s", remarks->list.items[i].warning ? "warning" : "note",
                remarks->list.items[i].text);
}

const char *stall_call(const struct point *point, const struct stall *stall)
{
    static const char *const plain[] = {"a receive", "a send", "a collective"};
    const struct trace *trace = point->jobs[stall->job].trace;
    return stall->site == NONE ? plain[stall->kind]
                               : trace->regions.items[trace->sites.items[stall->site].region].name;
}

const char *omission_name(const struct trace *trace, const struct omission *omission)
{
    return omission->region == NONE ? "gaps in the trace"
                                    : trace->regions.items[omission->region].name;
}

static void say_stall(const struct point *point, const struct stall *stall)
{
    const struct trace *trace = point->jobs[stall->job].trace;
    struct buffer text = {0};
    if (point->plan.job_count > 1)
        buffer_print(&text, "job %u, ", stall->job);
    buffer_print(&text, "rank %u is in %s", stall->rank, stall_call(point, stall));
    if (stall->site != NONE && site_place(&trace->sites.items[stall->site]).text[0])
        buffer_print(&text, " at %s", site_place(&trace->sites.items[stall->site]).text);
    buffer_print(&text, " since %s", label_predicted(stall->time).text);
    if (stall->kind == STALL_RECEIVE)
        buffer_print(&text, ", waiting for a message from rank %u with tag %d", stall->peer,
                     stall->tag);
    else if (stall->kind == STALL_SEND)
        buffer_print(&text, ", waiting for rank %u to receive %" PRIu64 " bytes with tag %d",
                     stall->peer, stall->bytes, stall->tag);
    else if (stall->peer != NONE)
        buffer_print(&text, ", waiting for rank %u", stall->peer);
    cli_say("  %s", buffer_text(&text));
    buffer_free(&text);
}

static void say_stalls(const struct point *point)
{
    const struct outcome *outcome = &point->outcome;
    size_t count = outcome->stalls.count;
    uint64_t largest_send = 0;
    cli_say("the replay stalls: %zu rank%s can never go on", count, plural(count));
    for (size_t i = 0; i < count; i++) {
        const struct stall *stall = &outcome->stalls.items[i];
        if (i < STALLS_NAMED)
            say_stall(point, stall);
        if (stall->kind == STALL_SEND)
            largest_send = MAX(largest_send, stall->bytes);
    }
    if (count > STALLS_NAMED)
        cli_say("  and %zu more, which --json lists", count - STALLS_NAMED);
    if (largest_send > point->protocol.costs.eager_limit)
        cli_say("if the program relies on MPI to buffer its sends, try --set eager_limit=%" PRIu64,
                largest_send);
}

static void say_incomplete(const struct point *point, uint32_t id)
{
    const struct trace *trace = point->jobs[id].trace;
    const struct job_outcome *job = &point->outcome.jobs[id];
    if (!job->partnerless &&
        ((trace_is_complete(trace) && !job->met_gap) || is_tracers_excerpt(point->request, trace)))
        return;
    struct buffer text = {0};
    buffer_print(&text, "warning: %s is incomplete, and was replayed as far as it goes",
                 trace->path);
    if (job->partnerless)
        buffer_print(&text, "; left out for want of a partner: %s sends, receives or collectives",
                     units_count(job->partnerless).text);
    cli_say("%s", buffer_text(&text));
    buffer_free(&text);
}

/* Jobs contend only between their MPI_Init and their MPI_Finalize. */
static void say_jobs_apart(const struct outcome *outcome)
{
    picoseconds begin = 0;
    picoseconds end = NEVER;
    picoseconds shortest = NEVER;
    for (const struct job_outcome *job = outcome->jobs; job < outcome->jobs + outcome->job_count;
         job++) {
        begin = MAX(begin, job->inner_begin);
        end = MIN(end, job->inner_end);
        shortest = MIN(shortest, job->inner_end - job->inner_begin);
    }
    if (end - begin < shortest / 2)
        cli_say("warning: the jobs hardly overlap, as they leave MPI_Init at different times; "
                "--skip-init starts them together");
}

void notices_say(const struct point *point)
{
    const struct outcome *outcome = &point->outcome;
    for (uint32_t i = 0; i < outcome->job_count; i++)
        say_incomplete(point, i);
    if (point->alone && point->plan.span == SPAN_WHOLE)
        say_jobs_apart(outcome);
    if (outcome->ring_forced)
        cli_say("note: the trace does not give all ranks of an MPI_Allgatherv the same size, so "
                "every one takes the ring");
    if (outcome->cut_short)
        cli_say("warning: the replay was cut short at %s (%s), before all ranks had finished",
                label_predicted(outcome->time).text,
                point->plan.end ? "--end" : "the end of simulated time");
    if (outcome->stalls.count)
        say_stalls(point);
}
