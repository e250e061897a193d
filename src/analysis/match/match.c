#include "analysis/match/match.h"

#include "analysis/match/matcher.h"

struct job {
    const struct trace *trace;
    const char *tmp;
    const struct match_observer *observer;
    struct message_counts counts;
};

static bool match_alone(struct worker *worker, void *context, struct error *error)
{
    struct job *job = context;
    struct spill spill;
    struct matcher matcher;
    spill_open(&spill, job->tmp);
    matcher_init(&matcher, job->trace, worker, &spill, 0);
    bool fine = matcher_run(&matcher, job->observer, error);
    job->counts = matcher.counts;
    for (uint32_t i = 0; i < matcher.location_count; i++) {
        job->counts.sent += matcher.threads[i].messages.sent;
        job->counts.received += matcher.threads[i].messages.received;
        job->counts.bytes += matcher.threads[i].messages.bytes;
    }
    matcher_free(&matcher);
    spill_close(&spill);
    return fine;
}

bool match_trace(const struct trace *trace, const char *tmp, const struct match_observer *observer,
                 struct message_counts *counts, struct error *error)
{
    struct job job = {.trace = trace, .tmp = tmp, .observer = observer};
    bool fine = workers_run(1, NULL, match_alone, &job, error);
    if (counts)
        *counts = job.counts;
    return fine;
}
