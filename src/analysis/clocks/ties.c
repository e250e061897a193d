#include "analysis/clocks/ties.h"

#include <stdlib.h>

#include "analysis/match/matcher.h"
#include "base/progress.h"

/* Who cannot finish a collective before whom has begun it. MPI promises that only where data
 * flows, and in a barrier. */
enum flow {
    FLOW_UNKNOWN,
    FLOW_BARRIER,
    FLOW_DATA, /* from all that send to all that receive */
    FLOW_FROM_ROOT,
    FLOW_TO_ROOT,
    FLOW_UPWARD
};

static const enum flow flows[COLLECTIVE_FINALIZE + 1] = {
    [COLLECTIVE_BARRIER] = FLOW_BARRIER,
    [COLLECTIVE_BCAST] = FLOW_FROM_ROOT,
    [COLLECTIVE_SCATTER] = FLOW_FROM_ROOT,
    [COLLECTIVE_SCATTERV] = FLOW_FROM_ROOT,
    [COLLECTIVE_GATHER] = FLOW_TO_ROOT,
    [COLLECTIVE_GATHERV] = FLOW_TO_ROOT,
    [COLLECTIVE_REDUCE] = FLOW_TO_ROOT,
    [COLLECTIVE_ALLGATHER] = FLOW_DATA,
    [COLLECTIVE_ALLGATHERV] = FLOW_DATA,
    [COLLECTIVE_ALLTOALL] = FLOW_DATA,
    [COLLECTIVE_ALLREDUCE] = FLOW_DATA,
    [COLLECTIVE_REDUCE_SCATTER] = FLOW_DATA,
    [COLLECTIVE_REDUCE_SCATTER_BLOCK] = FLOW_DATA,
    [COLLECTIVE_SCAN] = FLOW_UPWARD,
    [COLLECTIVE_EXSCAN] = FLOW_UPWARD,
};

struct reading {
    const struct trace *trace;
    const struct tie_reader *reader;
    struct progress progress;
    ARRAY(struct moment) moments;
};

static bool is_cause(enum flow flow, const struct member *member)
{
    return flow == FLOW_BARRIER ||
           (flow == FLOW_FROM_ROOT ? member->root == member->rank : member->sends);
}

static bool is_effect(enum flow flow, const struct member *member)
{
    return flow == FLOW_BARRIER ||
           (member->receives && (flow != FLOW_TO_ROOT || member->root == member->rank));
}

/* The places of some members. */
struct side {
    uint32_t first;
    uint32_t end;
};

static bool is_on(struct side side, const struct member *member)
{
    return member->place >= side.first && member->place < side.end;
}

static void pass_tie(struct reading *reading, const struct instance *instance, enum flow flow,
                     struct side causes, struct side effects)
{
    reading->moments.count = 0;
    for (unsigned pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < instance->count; i++) {
            const struct member *member = instance->members[i];
            bool causing = is_on(causes, member) && is_cause(flow, member);
            nanoseconds span = causing ? member->finish - member->begin : -1;
            if (pass == 0 && causing)
                ARRAY_PUSH(reading->moments,
                           (struct moment){member->begin, -1, member->rank, false});
            if (pass == (flow != FLOW_UPWARD) && is_on(effects, member) && is_effect(flow, member))
                ARRAY_PUSH(reading->moments,
                           (struct moment){member->finish, span, member->rank, true});
        }
    }
    if (reading->moments.count > 1)
        reading->reader->tie(reading->reader->context, reading->moments.items,
                             reading->moments.count);
}

static void on_collective(void *context, const struct instance *instance)
{
    struct reading *reading = context;
    if (instance->count < 2 || instance->comm == NONE)
        return;
    enum flow flow = flows[instance->members[0]->operation];
    if (flow == FLOW_UNKNOWN)
        return;
    const struct comm *comm = &reading->trace->comms.items[instance->comm];
    struct side first = {0, comm->size};
    struct side second = {comm->size, comm->size + comm->second_size};
    pass_tie(reading, instance, flow, first, comm->second_size ? second : first);
    if (comm->second_size)
        pass_tie(reading, instance, flow, second, first);
}

static void on_message(void *context, const struct send *send, const struct receive *receive)
{
    const struct tie_reader *reader = ((struct reading *)context)->reader;
    const struct moment moments[] = {{send->time, -1, send->sender, false},
                                     {receive->time, -1, receive->receiver, true}};
    reader->tie(reader->context, moments, COUNT_OF(moments));
}

static bool on_round(void *context, nanoseconds horizon, bool last)
{
    (void)last;
    struct reading *reading = context;
    nanoseconds duration = MAX(reading->trace->duration, 1);
    progress_show(&reading->progress, reading->reader->task,
                  (double)MIN(horizon, duration) / (double)duration);
    return reading->reader->round(reading->reader->context);
}

bool ties_read(struct worker *worker, const struct trace *trace,
               const struct analysis_options *options, const struct tie_reader *reader,
               struct error *error)
{
    struct reading reading = {.trace = trace,
                              .reader = reader,
                              .progress = progress_start(options->progress && worker->index == 0)};
    struct match_observer observer = {&reading, on_message, on_collective, on_round, NULL};
    struct spill spill;
    struct matcher matcher;
    spill_open(&spill, options->tmp);
    matcher_init(&matcher, trace, worker, &spill, options->round_calls);
    bool fine = matcher_run(&matcher, &observer, error);
    progress_end(&reading.progress);
    matcher_free(&matcher);
    spill_close(&spill);
    free(reading.moments.items);
    return fine;
}
