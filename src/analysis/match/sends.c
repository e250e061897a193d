/* The sender's side of a message. */
#include "analysis/match/parts.h"

/* A non-blocking send that has not completed. */
struct sending {
    struct request request;
    struct outlet *outlet;
    uint64_t bytes;
    size_t offset; /* of its record, which stays within reach until the round ends */
    uint32_t round;
    uint32_t serial;
    uint32_t receiver;
    uint32_t location;
    uint32_t slot;
    int32_t tag;
};

/* `step` is 1, or -1 to take a message back. */
static ALWAYS_INLINE void count_message(struct matcher *matcher, struct thread *thread,
                                        struct slot *slot, uint64_t bytes, uint64_t step)
{
    struct size_class *size = &matcher->sizes[bytes ? 64 - __builtin_clzll(bytes) : 0];
    size->count += step;
    size->bytes += step * bytes;
    thread->messages.sent += step;
    thread->messages.bytes += step * bytes;
    *slot_traffic(slot, bytes ? METRIC_COMMS_SEND : METRIC_SYNCS_SEND, &matcher->arena) += step;
    *slot_traffic(slot, METRIC_BYTES_SENT, &matcher->arena) += step * bytes;
}

static ALWAYS_INLINE void count_in_outlet(struct outlet *outlet, int32_t tag, uint64_t bytes,
                                          uint64_t step)
{
    outlet->count += step;
    outlet->bytes += step * bytes;
    outlet->tally.count += (uint32_t)step;
    outlet->tally.sum += (uint32_t)step * event_tag_hash(tag);
}

static ALWAYS_INLINE struct outlet *find_outlet(struct scene *scene, const struct event *event)
{
    uint64_t key = series_key(event->comm, event->partner, event->tag);
    struct outlet *outlet = table_find(&scene->rank->outlets, key);
    if (UNLIKELY(!outlet)) {
        outlet = POOL_TAKE(&scene->matcher->pool, struct outlet);
        *outlet = (struct outlet){0};
        table_add(&scene->rank->outlets, &outlet->entry, key);
    }
    return outlet;
}

static COLD void send_to_nobody(struct scene *scene, const struct event *event)
{
    unmatched_note(scene->matcher, &(struct unmatched_message){.is_send = true,
                                                               .location = scene->call.location,
                                                               .partner = NONE,
                                                               .comm = event->comm,
                                                               .tag = event->tag,
                                                               .path = scene->call.slot,
                                                               .bytes = event->bytes,
                                                               .time = event->time});
}

void send_start(struct scene *scene, const struct event *event)
{
    struct matcher *matcher = scene->matcher;
    count_message(matcher, scene->thread, scene->slot, event->bytes, 1);
    if (UNLIKELY(event->partner == NONE)) {
        send_to_nobody(scene, event);
        return;
    }
    struct outlet *outlet = find_outlet(scene, event);
    uint32_t owner = matcher->owners[event->partner];
    size_t offset = matcher->worker->out[owner].size;
    struct send_record *record = worker_post(matcher->worker, owner, sizeof *record);
    bool after_break = tally_resume(&outlet->tally, scene);
    *record = (struct send_record){
        .type = RECORD_SEND,
        .open = event->request != 0,
        .unknown = outlet->tally.unknown,
        .after_break = after_break,
        .receiver = event->partner,
        .comm = event->comm,
        .tag = event->tag,
        .count = outlet->tally.count,
        .sum = outlet->tally.sum,
        .serial = scene->rank->serial,
        .round = matcher->round,
        .send = {.start = scene->call,
                 .end = scene->call,
                 .time = event->time,
                 .bytes = event->bytes,
                 .sender = scene->rank->id,
                 .blocks = !event->request && scene->slot->traits & TRAIT_HOLDS_SEND}};
    count_in_outlet(outlet, event->tag, event->bytes, 1);
    if (!event->request)
        return;
    struct sending *sending = POOL_TAKE(&matcher->pool, struct sending);
    *sending = (struct sending){.request.kind = REQUEST_SEND,
                                .outlet = outlet,
                                .bytes = event->bytes,
                                .offset = offset,
                                .round = matcher->round,
                                .serial = scene->rank->serial++,
                                .receiver = event->partner,
                                .location = scene->call.location,
                                .slot = scene->call.slot,
                                .tag = event->tag};
    table_add(&scene->rank->requests, &sending->request.entry, event->request);
}

static COLD void take_back(struct matcher *matcher, const struct sending *sending)
{
    struct thread *thread = matcher_thread(matcher, sending->location);
    count_message(matcher, thread, &thread->slots.items[sending->slot], sending->bytes,
                  UINT64_MAX);
    count_in_outlet(sending->outlet, sending->tag, sending->bytes, UINT64_MAX);
}

void send_end(struct scene *scene, struct request *request, enum event_kind how)
{
    struct matcher *matcher = scene->matcher;
    struct sending *sending = (struct sending *)request;
    uint32_t owner = matcher->owners[sending->receiver];
    bool cancelled = how == EVENT_CANCELLED;
    bool blocks = how == EVENT_SEND_DONE && scene->slot->traits & TRAIT_HOLDS_SEND;
    if (UNLIKELY(cancelled))
        take_back(matcher, sending);
    if (LIKELY(sending->round == matcher->round)) {
        struct send_record *record = (void *)(matcher->worker->out[owner].data + sending->offset);
        record->open = false;
        record->cancelled = cancelled;
        record->send.end = scene->call;
        record->send.blocks = blocks;
    } else {
        struct send_end_record *record = worker_post(matcher->worker, owner, sizeof *record);
        *record = (struct send_end_record){.type = RECORD_SEND_END,
                                           .cancelled = cancelled,
                                           .blocks = blocks,
                                           .sender = scene->rank->id,
                                           .serial = sending->serial,
                                           .call = scene->call};
    }
    POOL_GIVE(&matcher->pool, sending);
}
