#include "formats/paraver/translate.h"

#include "analysis/match/match.h"
#include "base/workers.h"

struct job {
    const struct translation *translation;
    const struct prv_sink *sink;
    struct progress *progress;
};

static bool translate_threads(const struct job *job, struct error *error)
{
    const struct trace *trace = job->translation->trace;
    struct places places = {.trace = trace};
    bool fine = true;
    for (uint32_t location = 0; fine && location < trace->locations.count; location++) {
        progress_show(job->progress, "translating", location / (double)trace->locations.count);
        fine = translate_thread(job->translation, location, job->sink, &places, error);
    }
    places_free(&places);
    return fine;
}

static void put_message(void *context, const struct send *send, const struct receive *receive)
{
    const struct job *job = context;
    if (receive->is_probe)
        return;
    job->sink->message(job->sink->context,
                       &(struct prv_message){.sender = send->start.location,
                                             .receiver = receive->end.location,
                                             .logical_send = send->start.enter,
                                             .physical_send = send->exchanges ? send->start.enter
                                                                              : send->start.leave,
                                             .logical_receive = receive->post.enter,
                                             .physical_receive = receive->end.leave,
                                             .bytes = (int64_t)send->bytes,
                                             .tag = receive->tag});
}

static void put_lone_end(void *context, const struct unmatched_message *message,
                         const struct call *first, const struct call *last)
{
    const struct job *job = context;
    job->sink->lone_end(
        job->sink->context,
        &(struct prv_lone_end){.thread = message->location,
                               .partner = message->partner,
                               .is_send = message->is_send,
                               .time = first->enter,
                               .later = message->is_send ? 0 : last->leave - first->enter,
                               .bytes = (int64_t)message->bytes,
                               .tag = message->tag});
}

/* The first worker follows the threads while the last matches the messages. */
static bool work(struct worker *worker, void *context, struct error *error)
{
    const struct job *job = context;
    if (worker->index == 0 && !translate_threads(job, error))
        return false;
    struct match_observer observer = {.context = context,
                                      .message = put_message,
                                      .unmatched = job->sink->lone_end ? put_lone_end : NULL};
    return worker->index + 1 < worker->count || !job->sink->message ||
           match_trace(job->translation->trace, NULL, &observer, NULL, error);
}

bool translation_run(const struct translation *translation, const struct prv_sink *sink,
                     struct progress *progress, struct error *error)
{
    struct job job = {translation, sink, progress};
    return workers_run(sink->message ? 2 : 1, NULL, work, &job, error);
}
