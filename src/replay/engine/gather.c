/* Joins what the workers found into one outcome that does not depend on their number. */
#include <stdlib.h>
#include <string.h>

#include "replay/collectives/gathering.h"
#include "replay/engine/engine.h"

struct rank_result {
    struct stall stall; /* its job, rank and time hold for every rank */
    struct script_totals totals;
    picoseconds initialised;
    picoseconds finalising;
    uint64_t anchor_bytes; /* these follow */
    bool finished;
};

struct job_result {
    uint64_t calls;
    uint64_t partnerless;
    uint64_t met_gap;
};

static void post(struct worker *worker, uint32_t to, const void *data, size_t size)
{
    if (size)
        memcpy(worker_post(worker, to, size), data, size);
}

static void take(struct scanner *in, void *data, size_t size)
{
    const uint8_t *bytes = scanner_take(in, size);
    if (bytes)
        memcpy(data, bytes, size);
}

static void describe_wait(const struct engine *engine, const struct player *player,
                          struct stall *stall)
{
    struct op unpacked;
    const struct op *op = &unpacked;
    tape_peek(&player->tape, &engine->shapes, player->rank, &unpacked);
    stall->site = op->site;
    stall->bytes = op->bytes;
    stall->operation = op->operation;
    if (op->kind != OP_COLLECTIVE_WAIT) {
        stall->kind = op->kind == OP_SEND_WAIT ? STALL_SEND : STALL_RECEIVE;
        stall->peer = op->peer;
        stall->tag = op->tag;
        return;
    }
    stall->kind = STALL_COLLECTIVE;
    stall->peer = NONE;
    const struct meeting *meeting =
        player->meeting == NONE ? NULL : &engine->meetings.items[player->meeting];
    if (meeting && meeting->id == op->id && meeting->step.from != NONE)
        stall->peer = gathering_rank(&meeting->gathering, meeting->step.from);
}

static void post_results(struct engine *engine, struct worker *worker, uint32_t to)
{
    uint64_t counts[] = {engine->players.count, engine->marks.count, engine->cut_short};
    post(worker, to, counts, sizeof counts);
    for (size_t i = 0; i < engine->players.count; i++) {
        const struct player *player = &engine->players.items[i];
        struct rank_result result;
        memset(&result, 0, sizeof result);
        result.stall.time = MIN(player->clock, engine->end);
        result.stall.job = player->job;
        result.stall.rank = player->rank;
        result.totals = player->script ? script_totals(player->script) : player->totals;
        result.initialised = player->initialised;
        result.finalising = player->finalising;
        result.finished = !player->script;
        if (player->script)
            describe_wait(engine, player, &result.stall);
        struct buffer *anchors = engine->anchors && to == 0 ? &engine->anchors[i].bytes : NULL;
        result.anchor_bytes = anchors ? anchors->size : 0;
        post(worker, to, &result, sizeof result);
        if (anchors) {
            post(worker, to, anchors->data, anchors->size);
            buffer_free(anchors);
        }
    }
    post(worker, to, engine->marks.items, engine->marks.count * sizeof(struct mark));
    for (uint32_t job = 0; job < engine->plan->job_count; job++) {
        const struct playbook *playbook = &engine->playbooks[job];
        post(worker, to,
             &(struct job_result){playbook->calls, playbook->partnerless, playbook->met_gap},
             sizeof(struct job_result));
        post(worker, to, playbook->omissions,
             (playbook->trace->regions.count + 1) * sizeof(struct omission));
    }
}

static void take_rank(const struct replay_plan *plan, struct scanner *in, struct outcome *outcome)
{
    struct rank_result result = {0};
    take(in, &result, sizeof result);
    uint32_t rank = result.stall.rank;
    struct job_outcome *job = &outcome->jobs[result.stall.job];
    job->finishes[rank] = result.stall.time;
    job->time = MAX(job->time, result.stall.time);
    job->computing +=
        result.totals.computing / (picoseconds)plan->jobs[result.stall.job].trace->ranks.count;
    job->most_computing = MAX(job->most_computing, result.totals.computing);
    job->inner_begin = MIN(job->inner_begin, result.initialised);
    job->inner_end = MAX(job->inner_end, MIN(result.finalising, result.stall.time));
    job->first_tasks = rank ? job->first_tasks : result.totals.tasks;
    outcome->time = MAX(outcome->time, job->time);
    if (!result.finished)
        ARRAY_PUSH(outcome->stalls, result.stall);
    if (result.anchor_bytes) {
        take(in, buffer_must_reserve(&job->anchors[rank], result.anchor_bytes),
             result.anchor_bytes);
        job->anchors[rank].size = result.anchor_bytes;
    }
}

static void take_results(const struct replay_plan *plan, struct scanner in,
                         struct outcome *outcome)
{
    uint64_t counts[3] = {0};
    take(&in, counts, sizeof counts);
    outcome->cut_short |= counts[2] != 0;
    for (uint64_t i = 0; i < counts[0]; i++)
        take_rank(plan, &in, outcome);
    for (uint64_t i = 0; i < counts[1]; i++) {
        struct mark mark = {0};
        take(&in, &mark, sizeof mark);
        ARRAY_PUSH(outcome->marks, mark);
    }
    for (uint32_t id = 0; id < plan->job_count; id++) {
        struct job_outcome *job = &outcome->jobs[id];
        struct job_result result = {0};
        take(&in, &result, sizeof result);
        job->calls += result.calls;
        job->partnerless += result.partnerless;
        job->met_gap |= result.met_gap != 0;
        for (size_t i = 0; i < job->omissions.count; i++) {
            struct omission *sum = &job->omissions.items[i];
            struct omission part = {0};
            take(&in, &part, sizeof part);
            sum->calls += part.calls;
            sum->time += MIN(part.time, INT64_MAX - sum->time);
        }
    }
}

static void prepare(const struct replay_plan *plan, struct outcome *outcome)
{
    outcome->jobs = NEW(struct job_outcome, plan->job_count);
    outcome->job_count = plan->job_count;
    for (uint32_t id = 0; id < plan->job_count; id++) {
        const struct trace *trace = plan->jobs[id].trace;
        struct job_outcome *job = &outcome->jobs[id];
        job->ranks = (uint32_t)trace->ranks.count;
        job->inner_begin = NEVER;
        job->finishes = NEW(picoseconds, job->ranks + 1);
        job->anchors = plan->keep_anchors ? NEW(struct buffer, job->ranks + 1) : NULL;
        for (uint32_t region = 0; region <= trace->regions.count; region++)
            ARRAY_PUSH(job->omissions,
                       (struct omission){.region = region < trace->regions.count ? region : NONE});
    }
}

static int by_omitted_time(const void *one, const void *other)
{
    const struct omission *a = one;
    const struct omission *b = other;
    return a->time != b->time ? COMPARE(b->time, a->time) : COMPARE(a->region, b->region);
}

static int by_job_and_rank(const void *one, const void *other)
{
    const struct stall *a = one;
    const struct stall *b = other;
    return a->job != b->job ? COMPARE(a->job, b->job) : COMPARE(a->rank, b->rank);
}

static void keep_used_omissions(struct job_outcome *job)
{
    size_t kept = 0;
    for (size_t i = 0; i < job->omissions.count; i++)
        if (job->omissions.items[i].calls || job->omissions.items[i].time)
            job->omissions.items[kept++] = job->omissions.items[i];
    job->omissions.count = kept;
    ARRAY_SORT(job->omissions, by_omitted_time);
}

void engine_gather(struct engine *engine, struct worker *worker, struct outcome *outcome)
{
    const struct replay_plan *plan = engine->plan;
    for (uint32_t to = 0; to < (plan->transport ? worker->count : 1); to++)
        post_results(engine, worker, to);
    worker_exchange(worker);
    if (!outcome)
        return;
    prepare(plan, outcome);
    for (uint32_t from = 0; from < worker->count; from++)
        take_results(plan, scanner_over(worker->in[from].data, worker->in[from].size), outcome);
    /* Messages that nobody waits for may be cut off without any effect on the prediction. */
    outcome->cut_short = (outcome->cut_short || outcome->usage.cut_short) && outcome->stalls.count;
    for (size_t i = 0; outcome->cut_short && i < outcome->stalls.count; i++) {
        const struct stall *stall = &outcome->stalls.items[i];
        struct job_outcome *job = &outcome->jobs[stall->job];
        outcome->time = job->time = job->inner_end = job->finishes[stall->rank] = engine->end;
    }
    if (outcome->cut_short)
        outcome->stalls.count = 0;
    ARRAY_SORT(outcome->stalls, by_job_and_rank);
    picoseconds begin = NEVER;
    picoseconds end = 0;
    for (struct job_outcome *job = outcome->jobs; job < outcome->jobs + plan->job_count; job++) {
        keep_used_omissions(job);
        begin = MIN(begin, job->inner_begin);
        end = MAX(end, job->inner_end);
    }
    outcome->inner = MAX(end - begin, 0);
}
