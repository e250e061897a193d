/* The sender's side of a message. */
#include "analysis/match/parts.h"

/* A non-blocking send that has not completed. */
struct sending {
    struct request request;
    struct outlet *outlet;
    uint64_t bytes;
    /* Its record stays within reach until the round ends: among the open letters if it went there
     * directly, else at this offset in what is posted. */
    size_t place;
    bool is_direct;
    uint32_t round;
    uint32_t serial;
    uint32_t location;
    uint32_t slot;
    int32_t tag;
};

/* `step` is 1, or -1 to take a message back. */
static ALWAYS_INLINE void count_message(struct matcher *matcher, struct thread *thread,
                                        struct slot *slot, uint64_t bytes, uint64_t step)
{
    struct size_class *size = &matcher->sizes[bytes ? 64 - __builtin_clzll(bytes) : 0];
    if (LIKELY(thread->counted)) {
        size->count += step;
        size->bytes += step * bytes;
    }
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

static COLD struct outlet *add_outlet(struct scene *scene, const struct event *event, uint64_t key)
{
    struct matcher *matcher = scene->matcher;
    struct outlet *outlet = POOL_TAKE(&matcher->pool, struct outlet);
    *outlet = (struct outlet){.owner = matcher->owners[event->partner]};
    if (outlet->owner == matcher->worker->index)
        outlet->inlet = inlet_find(matcher, &matcher->ranks[event->partner - matcher->first_rank],
                                   series_key(event->comm, scene->rank->id, event->tag));
    table_add(&scene->rank->outlets, &outlet->entry, key);
    return outlet;
}

static ALWAYS_INLINE struct outlet *find_outlet(struct scene *scene, const struct event *event)
{
    uint64_t key = series_key(event->comm, event->partner, event->tag);
    struct outlet *outlet = table_find(&scene->rank->outlets, key);
    return LIKELY(outlet) ? outlet : add_outlet(scene, event, key);
}

static COLD void send_to_nobody(struct scene *scene, const struct event *event)
{
    unmatched_note(scene->matcher, &scene->call, &scene->call,
                   &(struct unmatched_message){.is_send = true,
                                               .location = scene->call.location,
                                               .partner = NONE,
                                               .comm = event->comm,
                                               .tag = event->tag,
                                               .path = scene->call.slot,
                                               .bytes = event->bytes,
                                               .time = event->time});
}

/* A send to one of the worker's own ranks goes straight into its inlet, unless delivery has
 * something to decide. That does not change within a round, so the series keeps its order. */
static ALWAYS_INLINE struct letter *put_directly(struct matcher *matcher, struct outlet *outlet,
                                                 uint32_t receiver)
{
    if (!outlet->inlet || UNLIKELY(outlet->inlet->debts || matcher->ended[receiver]))
        return NULL;
    return inlet_append(matcher, outlet->inlet);
}

static ALWAYS_INLINE void describe(struct send_record *record, const struct scene *scene,
                                   struct outlet *outlet, const struct event *event)
{
    record->type = RECORD_SEND;
    record->open = event->request != 0;
    record->cancelled = false;
    record->after_break = tally_resume(&outlet->tally, scene);
    record->unknown = outlet->tally.unknown;
    record->receiver = event->partner;
    record->comm = event->comm;
    record->tag = event->tag;
    record->count = outlet->tally.count;
    record->sum = outlet->tally.sum;
    record->serial = scene->rank->serial;
    record->send.start = record->send.end = scene->call;
    record->send.time = event->time;
    record->send.bytes = event->bytes;
    record->send.sender = scene->rank->id;
    record->send.exchanges = scene->slot->traits & TRAIT_EXCHANGES;
    record->send.blocks = !event->request && scene->slot->traits & TRAIT_HOLDS_SEND;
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
    struct letter *letter = put_directly(matcher, outlet, event->partner);
    size_t place = letter ? matcher->open_letters.count : matcher->worker->out[outlet->owner].size;
    describe(letter ? &letter->record
                    : worker_post(matcher->worker, outlet->owner, sizeof(struct send_record)),
             scene, outlet, event);
    count_in_outlet(outlet, event->tag, event->bytes, 1);
    if (!event->request)
        return;
    if (letter)
        ARRAY_PUSH(matcher->open_letters, letter);
    struct sending *sending = POOL_TAKE(&matcher->pool, struct sending);
    sending->request.kind = REQUEST_SEND;
    sending->is_direct = letter != NULL;
    sending->outlet = outlet;
    sending->bytes = event->bytes;
    sending->place = place;
    sending->round = matcher->round;
    sending->serial = scene->rank->serial++;
    sending->location = scene->call.location;
    sending->slot = scene->call.slot;
    sending->tag = event->tag;
    table_add(&scene->rank->requests, &sending->request.entry, event->request);
}

static ALWAYS_INLINE struct send_record *take_record(struct matcher *matcher,
                                                     const struct sending *sending)
{
    if (!sending->is_direct)
        return (void *)(matcher->worker->out[sending->outlet->owner].data + sending->place);
    struct letter *letter = matcher->open_letters.items[sending->place];
    matcher->open_letters.items[sending->place] = NULL;
    return &letter->record;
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
    bool cancelled = how == EVENT_CANCELLED;
    bool blocks = how == EVENT_SEND_DONE && scene->slot->traits & TRAIT_HOLDS_SEND;
    if (UNLIKELY(cancelled))
        take_back(matcher, sending);
    if (LIKELY(sending->round == matcher->round)) {
        struct send_record *record = take_record(matcher, sending);
        record->open = false;
        record->cancelled = cancelled;
        record->send.end = scene->call;
        record->send.blocks = blocks;
    } else {
        struct send_end_record *record =
            worker_post(matcher->worker, sending->outlet->owner, sizeof *record);
        *record = (struct send_end_record){.type = RECORD_SEND_END,
                                           .cancelled = cancelled,
                                           .blocks = blocks,
                                           .sender = scene->rank->id,
                                           .serial = sending->serial,
                                           .call = scene->call};
    }
    POOL_GIVE(&matcher->pool, sending);
}

void sends_interrupt(struct scene *scene)
{
    struct table *requests = &scene->rank->requests;
    for (struct request *request = table_next(requests, NULL), *next; request; request = next) {
        next = table_next(requests, &request->entry);
        if (request->kind == REQUEST_SEND &&
            ((struct sending *)request)->location == scene->thread->location) {
            table_remove(requests, &request->entry);
            send_end(scene, request, EVENT_RELEASED);
        }
    }
}
