/* Pairs the start of each send, receive and collective with its completion. */
#include "replay/collectives/gathering.h"
#include "replay/script/reader.h"

static ALWAYS_INLINE uint64_t edited_size(const struct script *script, uint64_t bytes)
{
    const struct job_edits *edits = &script->playbook->job->edits;
    if (UNLIKELY(edits->has_large) && bytes >= edits->large.from)
        bytes = edits->large.to;
    uint32_t exact = map_get(&edits->exact, bytes);
    if (UNLIKELY(exact != NONE))
        bytes = edits->new_sizes.items[exact];
    return MIN(bytes, REPLAY_MAX_BYTES);
}

uint32_t script_index_in(struct script *script, uint32_t id)
{
    const struct comm *comm = &script->playbook->trace->comms.items[id];
    if (comm_keeps_rank(comm, script->rank))
        return script->rank;
    uint32_t index = map_get(&script->indices, id);
    if (index == NONE && (index = comm_index_of(comm, script->rank)) != NONE)
        map_put(&script->indices, id, index);
    return index;
}

static ALWAYS_INLINE void address(const struct script *script, struct pending *pending,
                                  const struct event *event)
{
    pending->comm = event->comm;
    pending->peer = event->partner;
    pending->tag = event->tag;
    pending->bytes = edited_size(script, event->bytes);
}

static ALWAYS_INLINE void put_op(struct script *script, enum op_kind kind, uint32_t place)
{
    script_count_task(script);
    script_put(script, kind)->id = place;
    script->call.modelled = true;
}

static uint32_t find_request(const struct script *script, uint64_t request)
{
    uint32_t place = script->recent[request % RECENT_REQUESTS] - 1;
    if (LIKELY(place != NONE && script->transfers.items[place].request == request))
        return place;
    return map_get(&script->by_request, request);
}

static ALWAYS_INLINE void forget_request(struct script *script, uint32_t place)
{
    uint64_t request = script->transfers.items[place].request;
    if (LIKELY(script->recent[request % RECENT_REQUESTS] == place + 1))
        script->recent[request % RECENT_REQUESTS] = 0;
    else
        map_take(&script->by_request, request);
}

/* A loop's next iteration may start a request again that the last never completed. */
static void make_room_for(struct script *script, uint64_t request)
{
    uint32_t earlier = find_request(script, request);
    if (earlier != NONE) {
        struct pending *pending = &script->transfers.items[earlier];
        pending->abandoned |= !pending->settled && pending->kind == OP_POST;
        pending->settled = true;
        forget_request(script, earlier);
    }
    uint32_t other = script->recent[request % RECENT_REQUESTS] - 1;
    if (other != NONE)
        map_put(&script->by_request, script->transfers.items[other].request, other);
}

/* Starts a transfer, and returns its place. */
static ALWAYS_INLINE uint32_t start(struct script *script, enum op_kind kind,
                                    const struct event *event, uint64_t request)
{
    uint32_t place = script->free_transfer;
    if (place == NONE) {
        place = (uint32_t)script->transfers.count;
        ARRAY_PUSH(script->transfers, (struct pending){0});
    } else {
        script->free_transfer = (uint32_t)script->transfers.items[place].id;
    }
    struct pending *pending = &script->transfers.items[place];
    *pending = (struct pending){.request = request,
                                .since = event->time,
                                .kind = (uint8_t)kind,
                                .flags = request ? 0 : OP_BLOCKING,
                                .settled = !request || kind == OP_COLLECTIVE};
    address(script, pending, event);
    if (request) {
        if (UNLIKELY(script->recent[request % RECENT_REQUESTS] || script->by_request.count))
            make_room_for(script, request);
        script->recent[request % RECENT_REQUESTS] = place + 1;
    }
    put_op(script, kind, place);
    return place;
}

static void start_send(struct script *script, const struct event *event)
{
    uint32_t place = start(script, OP_SEND, event, event->request);
    script->transfers.items[place].flags |=
        (script->call.traits & TRAIT_SYNCHRONOUS ? OP_SYNCHRONOUS : 0) |
        (script->call.traits & TRAIT_BUFFERED ? OP_BUFFERED : 0);
    if (!event->request)
        ARRAY_PUSH(script->blocking, place);
}

void requests_end_call(struct script *script)
{
    for (size_t i = 0; i < script->blocking.count; i++)
        script_put(script, OP_SEND_WAIT)->id = script->blocking.items[i];
    script->blocking.count = 0;
}

/* The place of the event's request if `kind` started it, or NONE. OP_NOTHING is any kind. */
static ALWAYS_INLINE uint32_t take_request(struct script *script, const struct event *event,
                                           enum op_kind kind)
{
    uint32_t place = event->request ? find_request(script, event->request) : NONE;
    if (UNLIKELY(place == NONE ||
                 (kind != OP_NOTHING && script->transfers.items[place].kind != kind)))
        return NONE;
    forget_request(script, place);
    return place;
}

/* Takes from the event that ends a send or receive what its start could not know. */
static ALWAYS_INLINE void settle(const struct script *script, struct pending *pending,
                                 const struct event *event)
{
    if (pending->settled)
        return;
    pending->settled = true;
    if (event->kind == EVENT_RECV) {
        address(script, pending, event);
    } else if (event->kind == EVENT_CANCELLED) {
        pending->abandoned = true;
    } else if (event->kind == EVENT_RELEASED) {
        pending->flags |= OP_RELEASED;
        /* Its message may be of any size, so the sender must hear that it can come. */
        if (pending->kind == OP_POST)
            pending->bytes = UINT64_MAX;
        pending->abandoned = pending->comm == NONE || pending->tag == TAG_ANY;
    }
}

static ALWAYS_INLINE void complete(struct script *script, uint32_t place,
                                   const struct event *event)
{
    struct pending *pending = &script->transfers.items[place];
    settle(script, pending, event);
    put_op(script,
           pending->kind == OP_SEND   ? OP_SEND_WAIT
           : pending->kind == OP_POST ? OP_RECV_WAIT
                                      : OP_COLLECTIVE_WAIT,
           place);
}

static void start_collective(struct script *script, const struct event *event)
{
    const struct trace *trace = script->playbook->trace;
    struct gathering gathering;
    bool makes_other =
        event->operation == COLLECTIVE_CREATE &&
        (script->call.site == NONE ||
         trace->regions.items[trace->sites.items[script->call.site].region].role != ROLE_COMM);
    if (event->comm == NONE || makes_other ||
        !gathering_locate(&gathering, trace, event->operation, event->comm,
                          script_index_in(script, event->comm), event->peer)) {
        script->call.unmodelled = true;
        return;
    }
    uint64_t request = event->kind == EVENT_COLLECTIVE_START ? event->request : 0;
    uint32_t place = start(script, OP_COLLECTIVE, event, request);
    struct pending *pending = &script->transfers.items[place];
    uint64_t block = gathering_block(&gathering, event);
    pending->operation = event->operation;
    pending->peer = (uint32_t)event->peer;
    pending->tag = (int32_t)event->comm;
    pending->bytes = collective_family(event->operation) == FAMILY_BARRIER && !gathering.grid
                         ? 0
                         : edited_size(script, block);
    if (!request)
        script_put(script, OP_COLLECTIVE_WAIT)->id = place;
}

void requests_take(struct script *script, const struct event *event)
{
    uint32_t place = NONE;
    switch (event->kind) {
    case EVENT_SEND:
        start_send(script, event);
        break;
    case EVENT_RECV_POST:
        if (event->request)
            start(script, OP_POST, event, event->request);
        script->call.posted = true;
        break;
    case EVENT_RECV:
        place = take_request(script, event, OP_POST);
        place = place == NONE ? start(script, OP_POST, event, 0) : place;
        break;
    case EVENT_SEND_DONE:
        place = take_request(script, event, OP_SEND);
        break;
    case EVENT_PROBE:
        if (!script->call.posted)
            start(script, OP_PROBE, event, 0);
        break;
    case EVENT_COLLECTIVE:
    case EVENT_COLLECTIVE_START:
        start_collective(script, event);
        break;
    case EVENT_COLLECTIVE_DONE:
        place = take_request(script, event, OP_COLLECTIVE);
        script->call.unmodelled |= place == NONE;
        break;
    default:
        place = take_request(script, event, OP_NOTHING);
        break;
    }
    if (place != NONE)
        complete(script, place, event);
}

/* How many receives from before `time` do not know their sender. */
static size_t open_posts(const struct script *script, nanoseconds time)
{
    size_t count = 0;
    for (size_t i = 0; i < script->transfers.count; i++) {
        const struct pending *pending = &script->transfers.items[i];
        count += !pending->settled && pending->kind == OP_POST && pending->since < time;
    }
    return count;
}

/* Reads ahead with a second feed, so that a receive that stays posted costs no memory. */
static void scout(struct script *script)
{
    struct playbook *playbook = script->playbook;
    size_t open = open_posts(script, script->now);
    struct feed feed = {0};
    if (open && (!feed_open(&feed, playbook->trace, script->rank, &playbook->error) ||
                 !feed_seek(&feed, script->now, &playbook->error)))
        playbook->failed = true;
    for (const struct event *event; open && !playbook->failed && (event = feed_next(&feed));) {
        if (event->kind != EVENT_RECV && event->kind != EVENT_CANCELLED &&
            event->kind != EVENT_RELEASED)
            continue;
        uint32_t place = find_request(script, event->request);
        struct pending *pending = place == NONE ? NULL : &script->transfers.items[place];
        if (pending && !pending->settled && pending->since < script->now) {
            open -= pending->kind == OP_POST;
            settle(script, pending, event);
        }
    }
    playbook->failed |= !feed_close(&feed, &playbook->error);
}

void requests_settle(struct script *script)
{
    if (!script->ended) {
        if (script->transfers.items[script->ops.items[script->numbered].id].since >= script->now)
            return;
        scout(script);
    }
    for (size_t i = 0; i < script->transfers.count; i++) {
        struct pending *pending = &script->transfers.items[i];
        if (pending->settled || (!script->ended && pending->since >= script->now))
            continue;
        pending->settled = true;
        pending->abandoned = pending->kind == OP_POST;
    }
    requests_number(script);
}
