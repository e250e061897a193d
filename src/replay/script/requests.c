/* Pairs the start of each send, receive and collective with its completion, and numbers both. */
#include "replay/collectives/gathering.h"
#include "replay/script/reader.h"

static uint64_t edited_size(const struct script *script, uint64_t bytes)
{
    const struct job_edits *edits = &script->playbook->job->edits;
    if (UNLIKELY(edits->has_large) && bytes >= edits->large.from)
        bytes = edits->large.to;
    for (size_t i = edits->exact.count; i-- > 0;)
        if (edits->exact.items[i].from == bytes)
            return MIN(edits->exact.items[i].to, REPLAY_MAX_BYTES);
    return MIN(bytes, REPLAY_MAX_BYTES);
}

uint32_t script_index_in(struct script *script, uint32_t id)
{
    const struct comm *comm = &script->playbook->trace->comms.items[id];
    if (script->rank < comm->size && comm->members[script->rank] == script->rank)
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
    *pending = (struct pending){.since = event->time,
                                .kind = (uint8_t)kind,
                                .flags = request ? 0 : OP_BLOCKING,
                                .settled = !request || kind == OP_COLLECTIVE};
    address(script, pending, event);
    if (request) {
        /* A loop's next iteration may start a request again that the last never completed. */
        uint32_t earlier = map_get(&script->by_request, request);
        if (UNLIKELY(earlier != NONE) && !script->transfers.items[earlier].settled) {
            script->transfers.items[earlier].abandoned = kind == OP_POST;
            script->transfers.items[earlier].settled = true;
        }
        map_put(&script->by_request, request, place);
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

/* The place of the event's request if `kind` started it, or NONE. */
static ALWAYS_INLINE uint32_t take_request(struct script *script, const struct event *event,
                                           enum op_kind kind)
{
    uint32_t place = event->request ? map_take(&script->by_request, event->request) : NONE;
    if (place == NONE || LIKELY(script->transfers.items[place].kind == kind))
        return place;
    map_put(&script->by_request, event->request, place);
    return NONE;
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
        place = map_take(&script->by_request, event->request);
        break;
    }
    if (place != NONE)
        complete(script, place, event);
}

static ALWAYS_INLINE struct channel channel_of(const struct script *script,
                                               const struct pending *pending)
{
    const struct playbook *playbook = script->playbook;
    if (pending->kind == OP_COLLECTIVE) {
        const struct comm *comm = &playbook->trace->comms.items[pending->comm];
        uint64_t key = hash_mix(~playbook->salt + pending->comm);
        return (struct channel){key, key, comm->size + comm->second_size};
    }
    bool sends = pending->kind == OP_SEND;
    uint64_t ends = sends ? (uint64_t)script->rank << 32 | pending->peer
                          : (uint64_t)pending->peer << 32 | script->rank;
    uint64_t key = hash_mix(hash_mix(playbook->salt + ends) +
                            ((uint64_t)pending->comm << 32 | (uint32_t)pending->tag));
    return (struct channel){key, key + sends, 2};
}

static ALWAYS_INLINE void number_start(struct script *script, struct pending *pending)
{
    struct playbook *playbook = script->playbook;
    if (UNLIKELY(pending->abandoned))
        return;
    bool is_probe = pending->kind == OP_PROBE;
    if (UNLIKELY(pending->kind != OP_COLLECTIVE &&
                 pending->peer >= playbook->trace->ranks.count)) {
        pending->abandoned = true;
        playbook->partnerless += !is_probe;
        return;
    }
    struct channel channel = channel_of(script, pending);
    uint32_t count = map_get(&script->counts, channel.end);
    uint64_t number = count == NONE ? 0 : count;
    if (!is_probe)
        map_put(&script->counts, channel.end, (uint32_t)((number + 1) % NONE));
    if (UNLIKELY(script->tally) && !is_probe)
        census_note(script->tally, &channel);
    if (UNLIKELY(playbook->census) &&
        !census_align(playbook->census, &channel, script->rank, &number)) {
        pending->abandoned = true;
        playbook->partnerless += !is_probe;
    }
    pending->id = hash_mix(channel.key + number);
}

void requests_number(struct script *script)
{
    for (; script->numbered < script->ops.count; script->numbered++) {
        struct op *op = &script->ops.items[script->numbered];
        if (UNLIKELY(op->kind == OP_NOTHING || op->kind > OP_COLLECTIVE_WAIT)) {
            if (op->kind == OP_GAP && script->tally)
                census_note_gap(script->tally);
            continue;
        }
        uint32_t place = (uint32_t)op->id;
        struct pending *pending = &script->transfers.items[place];
        bool starts = op->kind == pending->kind;
        if (!pending->settled)
            return;
        if (starts)
            number_start(script, pending);
        op->id = pending->id;
        op->bytes = pending->bytes;
        op->peer = pending->peer;
        op->tag = pending->tag;
        op->flags = pending->flags;
        op->operation = pending->operation;
        if (!starts || op->kind == OP_PROBE) {
            pending->id = script->free_transfer;
            script->free_transfer = place;
        }
        if (UNLIKELY(pending->abandoned || (!starts && (op->flags & OP_RELEASED))))
            op->kind = OP_NOTHING;
    }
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
        uint32_t place = map_get(&script->by_request, event->request);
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
