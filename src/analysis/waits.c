/* The first pass: observes the matcher, and finds the waits in messages. */
#include <stdlib.h>

#include "analysis/collective_waits.h"
#include "analysis/notes.h"

enum {
    /* As in Scalasca: how many late senders a location keeps in mind for the wrong order. */
    LATE_SENDERS_KEPT = 100,
    LATE_SENDERS_BEFORE_TRIM = 128
};

struct late_sender {
    nanoseconds sent;
    nanoseconds wait;
    uint32_t sender;
    uint32_t slot;
};

/* What a location remembers of its receives. */
struct receiver {
    struct note longest; /* the late sender of its latest receiving call, if `wait` is set */
    struct late_sender longest_message;
    ARRAY(struct late_sender) earlier; /* oldest first */
    nanoseconds latest_sent;           /* among those */
};

struct watcher {
    struct engine *engine;
    struct receiver *receivers;
    struct buffer scratch;
};

static struct late_sender *first_kept(const struct receiver *receiver)
{
    return receiver->earlier.items + receiver->earlier.count -
           MIN(receiver->earlier.count, LATE_SENDERS_KEPT);
}

/* Charges the earlier late senders whose messages are younger than `send`, if there is one, and
 * forgets them and those that are too old. */
static void check_order(struct engine *engine, struct receiver *receiver, uint32_t location,
                        const struct send *send)
{
    const struct late_sender *end = receiver->earlier.items + receiver->earlier.count;
    const struct late_sender *late = first_kept(receiver);
    receiver->earlier.count = 0;
    receiver->latest_sent = INT64_MIN;
    for (; late < end; late++) {
        if (send && late->sent > send->time) {
            slot_add_wait(engine_slot(engine, location, late->slot),
                          late->sender == send->sender ? METRIC_WRONG_ORDER_SAME
                                                       : METRIC_WRONG_ORDER_DIFFERENT,
                          late->wait, &engine->arena);
        } else {
            receiver->earlier.items[receiver->earlier.count++] = *late;
            receiver->latest_sent = MAX(receiver->latest_sent, late->sent);
        }
    }
}

static void close_call(struct engine *engine, struct receiver *receiver)
{
    note_post(engine, &receiver->longest);
    receiver->longest.wait = 0;
    if (receiver->earlier.count == LATE_SENDERS_BEFORE_TRIM)
        check_order(engine, receiver, NONE, NULL);
    ARRAY_PUSH(receiver->earlier, receiver->longest_message);
    receiver->latest_sent = MAX(receiver->latest_sent, receiver->longest_message.sent);
}

static ALWAYS_INLINE struct note sender_note(uint8_t kind, const struct send *send,
                                             const struct receive *receive, nanoseconds wait)
{
    return (struct note){.kind = kind,
                         .call = receive->end,
                         .cause = send->start,
                         .wait = wait,
                         .completion = MAX(0, receive->end.leave - send->start.leave),
                         .cause_completion = MAX(0, send->start.leave - receive->end.leave)};
}

static ALWAYS_INLINE void find_late_receiver(struct engine *engine, const struct send *send,
                                             const struct receive *receive)
{
    const struct call *post = &receive->post;
    if (send->blocks && send->end.enter < post->enter && post->enter < send->end.leave)
        note_post(engine,
                  &(struct note){.kind = WAIT_LATE_RECEIVER,
                                 .call = send->end,
                                 .cause = *post,
                                 .wait = post->enter - send->end.enter,
                                 .completion = MIN(0, send->end.leave - post->leave),
                                 .cause_completion = MAX(0, post->leave - send->end.leave)});
}

static void on_message(void *context, const struct send *send, const struct receive *receive)
{
    struct watcher *watcher = context;
    struct engine *engine = watcher->engine;
    const struct call *call = &receive->end;
    nanoseconds wait = receive->blocks ? MIN(send->start.enter, call->leave) - call->enter : 0;
    if (UNLIKELY(receive->is_probe)) {
        struct note note = sender_note(WAIT_PROBE, send, receive, wait);
        if (wait > 0)
            note_post(engine, &note);
        return;
    }
    const struct analysis_observer *observer = engine->options->observer;
    if (observer)
        observer->message(observer->context, engine->worker->index, send, receive);
    engine->violations += receive->time < send->time;
    struct receiver *receiver =
        &watcher->receivers[call->location - engine->matcher.first_location];
    if (receiver->longest.wait && receiver->longest.call.enter != call->enter)
        close_call(engine, receiver);
    if (send->time < receiver->latest_sent && receiver->earlier.count)
        check_order(engine, receiver, call->location, send);
    if (wait > receiver->longest.wait) {
        receiver->longest = sender_note(WAIT_LATE_SENDER, send, receive, wait);
        receiver->longest_message =
            (struct late_sender){send->time, wait, send->sender, call->slot};
    }
    find_late_receiver(engine, send, receive);
}

static void on_collective(void *context, const struct instance *instance)
{
    collective_waits_find(((struct watcher *)context)->engine, instance);
}

static bool on_round(void *context, nanoseconds horizon, bool last)
{
    struct watcher *watcher = context;
    struct engine *engine = watcher->engine;
    for (uint32_t i = 0; last && i < engine->matcher.location_count; i++)
        if (watcher->receivers[i].longest.wait)
            close_call(engine, &watcher->receivers[i]);
    const struct analysis_observer *observer = engine->options->observer;
    if (observer)
        observer->timeline(observer->context, &engine->matcher.timeline);
    if (!engine->windows.count ||
        engine->windows.items[engine->windows.count - 1].horizon != NEVER)
        ARRAY_PUSH(engine->windows, (struct window){.horizon = horizon,
                                                    .timeline = spill_put(
                                                        &engine->spill, &engine->matcher.timeline),
                                                    .notes = NONE});
    notes_file(engine, &watcher->scratch);
    progress_show(&engine->progress, "reading events (pass 1 of 3)",
                  (double)horizon / (double)(engine->trace->duration + 1));
    return !(engine->options->stop_at_violation && engine->violations);
}

bool waits_find(struct engine *engine, struct error *error)
{
    struct watcher watcher = {engine, NEW(struct receiver, engine->matcher.location_count), {0}};
    struct match_observer observer = {&watcher, on_message, on_collective, on_round, NULL};
    bool fine = matcher_run(&engine->matcher, &observer, error);
    for (uint32_t i = 0; i < engine->matcher.location_count; i++)
        free(watcher.receivers[i].earlier.items);
    free(watcher.receivers);
    buffer_free(&watcher.scratch);
    return fine;
}
