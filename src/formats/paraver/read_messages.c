/* A message record gives four times and no calls. Each end goes into the call that is open at its
 * time; where two calls meet at that time, into the one that can do such a thing. No record says
 * where a non-blocking send completes, so that is judged from the waits that follow it. */
#include <stdlib.h>
#include <string.h>

#include "formats/paraver/reader.h"

enum {
    CROSSING_SLOTS = 1 << 15,
    MOST_OUTSTANDING = 4096,
    MOST_CANDIDATES = 64, /* for a wait that ends one request */
    /* A larger message is taken to wait for its receive to be posted. */
    MOST_EAGER_BYTES = 64 << 10
};

/* The latest message of one sender, receiver, tag and layer. Messages that cross are close in
 * time, so it does no harm that series may push one another out. */
struct crossing {
    uint64_t key;
    nanoseconds sent;
    nanoseconds posted;
};

static uint32_t choose_layer(struct reader *reader, uint64_t series,
                             const struct prv_message *message)
{
    if (UNLIKELY(!reader->crossings))
        reader->crossings = NEW(struct crossing, CROSSING_SLOTS);
    for (uint32_t layer = 0;; layer++) {
        uint64_t key = hash_mix(series + layer);
        struct crossing *latest = &reader->crossings[key % CROSSING_SLOTS];
        int sent = COMPARE(message->logical_send, latest->sent);
        int posted = COMPARE(message->logical_receive, latest->posted);
        if (latest->key == key && sent * posted < 0 && layer + 1 < MOST_LAYERS)
            continue;
        if (latest->key != key || sent >= 0)
            *latest = (struct crossing){key, message->logical_send, message->logical_receive};
        reader->layer_count = MAX(reader->layer_count, layer + 1);
        return layer;
    }
}

void messages_keep(void *context, const struct prv_message *message)
{
    struct reader *reader = context;
    uint32_t sender = reader->trace->locations.items[message->sender].rank;
    uint32_t receiver = reader->trace->locations.items[message->receiver].rank;
    int64_t tag = message->tag & INT32_MAX;
    int64_t bytes = MAX(message->bytes, 0);
    uint64_t series = hash_mix((uint64_t)sender << 32 | receiver) + (uint64_t)tag * MOST_LAYERS;
    uint32_t layer = choose_layer(reader, series, message);
    LANES_PUT(&reader->lanes[LANE_SENDS], message->sender, message->logical_send, receiver, bytes,
              tag, layer, message->logical_receive - message->logical_send);
    LANES_PUT(&reader->lanes[LANE_RECEIVES], message->receiver, message->logical_receive, sender,
              bytes, tag, layer, MAX(message->physical_receive - message->logical_receive, 0));
}

void messages_keep_lone(struct reader *reader, uint32_t thread, nanoseconds time, int64_t type,
                        int64_t value)
{
    struct prv_lone_end *lone = &reader->lone;
    if (type == TYPE_LONE_BYTES) {
        lone->bytes = MAX(value, 0);
    } else if (type == TYPE_LONE_TAG) {
        lone->tag = value & INT32_MAX;
    } else if (type == TYPE_LONE_LATER) {
        lone->later = MAX(value, 0);
    } else {
        bool is_known = (uint64_t)value - 1 < reader->trace->ranks.count;
        LANES_PUT(&reader->lanes[type == TYPE_LONE_SEND ? LANE_SENDS : LANE_RECEIVES], thread,
                  time, is_known ? value - 1 : PEER_NONE, lone->bytes, lone->tag, LONE_LAYER,
                  MIN(lone->later, MAX(reader->file.heading.end - time, 0)));
        reader->has_lone_ends = true;
    }
}

/* Matching would hold back all later messages until the sender of a lone receive has ended. */
static COLD void forget_sender(const struct reader *reader, struct event *event)
{
    if (event->peer >= 0 &&
        !reader->spans[reader->trace->ranks.items[event->peer].first_location].is_absent)
        event->peer = PEER_NONE;
}

static ALWAYS_INLINE unsigned manner_of(const struct player *player, const struct visit *call)
{
    return call ? player->reader->regions.items[call->known].manner : 0;
}

static ALWAYS_INLINE struct event message_event(const struct player *player,
                                                const struct lane_row *row, uint8_t kind)
{
    return (struct event){.kind = kind,
                          .time = row->time,
                          .comm = player->reader->layers[row->field[MESSAGE_LAYER]],
                          .peer = (int32_t)row->field[MESSAGE_PARTNER],
                          .tag = (int32_t)row->field[MESSAGE_TAG],
                          .bytes = (uint64_t)row->field[MESSAGE_BYTES]};
}

static void end_request(struct player *player, const struct outstanding *request, nanoseconds time,
                        bool is_seen)
{
    struct event event = request->event;
    event.time = time;
    if (event.kind == EVENT_COLLECTIVE_START) {
        event.kind = EVENT_COLLECTIVE_DONE;
    } else {
        event.kind = is_seen ? EVENT_SEND_DONE : EVENT_RELEASED;
        event.operation = REQUEST_SEND;
    }
    transcript_put(&player->transcript, event);
}

static void release_oldest(struct player *player, size_t count, nanoseconds time)
{
    struct outstanding *requests = player->outstanding.items;
    for (size_t i = 0; i < count; i++)
        end_request(player, &requests[i], time, false);
    player->outstanding.count -= count;
    if (count)
        memmove(requests, requests + count, player->outstanding.count * sizeof *requests);
}

static void add_outstanding(struct player *player, struct outstanding request)
{
    if (UNLIKELY(player->outstanding.count == MOST_OUTSTANDING))
        release_oldest(player, MOST_OUTSTANDING / 2, request.event.time);
    ARRAY_PUSH(player->outstanding, request);
}

static void send(struct player *player, struct visit *call)
{
    const struct lane_row *row = player->lanes[LANE_SENDS].next++;
    struct event event = message_event(player, row, EVENT_SEND);
    if (manner_of(player, call) & MANNER_RETURNS) {
        event.request = player_request(player);
        add_outstanding(player,
                        (struct outstanding){event, row->time + row->field[MESSAGE_LATER], 0});
    }
    transcript_put(&player->transcript, event);
    if (call)
        call->done |= MANNER_SENDS;
}

/* Of those that complete at one time, a blocking receive is the first. */
static ALWAYS_INLINE bool arrives_before(const struct arrival *a, const struct arrival *b)
{
    return a->event.time < b->event.time ||
           (a->event.time == b->event.time && a->order < b->order);
}

static void post(struct player *player, struct visit *call)
{
    const struct lane_row *row = player->lanes[LANE_RECEIVES].next++;
    struct arrival arrival = {message_event(player, row, EVENT_RECV_POST), 0};
    if (UNLIKELY(row->field[MESSAGE_LAYER] == LONE_LAYER))
        forget_sender(player->reader, &arrival.event);
    unsigned manner = manner_of(player, call);
    if (manner & MANNER_RETURNS || (!(manner & MANNER_POSTS) && row->field[MESSAGE_LATER])) {
        arrival.event.request = player_request(player);
        arrival.order = ++player->posts;
        transcript_put(&player->transcript, arrival.event);
    }
    if (call)
        call->done |= MANNER_POSTS;
    arrival.event.kind = EVENT_RECV;
    arrival.event.time += row->field[MESSAGE_LATER];
    ARRAY_PUSH(player->arrivals, arrival);
    struct arrival *heap = player->arrivals.items;
    size_t at = player->arrivals.count - 1;
    for (; at && arrives_before(&arrival, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = arrival;
}

static void receive(struct player *player, struct visit *call)
{
    struct arrival *heap = player->arrivals.items;
    transcript_put(&player->transcript, heap[0].event);
    if (call)
        call->done |= MANNER_COMPLETES;
    size_t count = --player->arrivals.count;
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && arrives_before(&heap[child + 1], &heap[child]);
        if (!arrives_before(&heap[child], &heap[count]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
}

static ALWAYS_INLINE nanoseconds arrival_time(const struct player *player)
{
    return player->arrivals.count ? player->arrivals.items[0].event.time : INT64_MAX;
}

static ALWAYS_INLINE bool is_due(struct player *player, unsigned lane, nanoseconds time)
{
    const struct lane_row *row = lane_peek(&player->lanes[lane]);
    return row && row->time == time;
}

nanoseconds messages_next(struct player *player)
{
    nanoseconds sent = lane_time(&player->lanes[LANE_SENDS]);
    nanoseconds posted = lane_time(&player->lanes[LANE_RECEIVES]);
    return MIN(MIN(sent, posted), arrival_time(player));
}

void messages_step(struct player *player, nanoseconds time)
{
    if (is_due(player, LANE_SENDS, time))
        send(player, player_call(player));
    else if (is_due(player, LANE_RECEIVES, time))
        post(player, player_call(player));
    else
        receive(player, player_call(player));
}

static ALWAYS_INLINE bool may(unsigned manner, const struct visit *call, enum manner act)
{
    return manner & act && (manner & MANNER_MANY || !(call->done & act));
}

static ALWAYS_INLINE void start_at(struct player *player, struct visit *call, unsigned manner,
                                   nanoseconds time)
{
    while (may(manner, call, MANNER_SENDS) && is_due(player, LANE_SENDS, time))
        send(player, call);
    while (may(manner, call, MANNER_POSTS) && is_due(player, LANE_RECEIVES, time))
        post(player, call);
}

void messages_enter(struct player *player, struct visit *call)
{
    start_at(player, call, manner_of(player, call), call->entered);
    if (UNLIKELY(player->reader->regions.items[call->known].finalizes))
        release_oldest(player, player->outstanding.count, call->entered);
}

/* How likely it is that a wait ended a request. */
enum likelihood {
    NOT_THIS_WAIT,
    /* A small send whose receive is not posted yet has gone eagerly. It is released and not
     * completed, so that no replay waits for what the run did not. */
    WENT_EAGERLY,
    WAS_READY,
    WAS_AWAITED /* its receive was posted during the wait */
};

static enum likelihood judge(const struct player *player, const struct outstanding *request,
                             const struct visit *wait, nanoseconds time)
{
    if (request->number)
        return player->reader->file.is_ours ? NOT_THIS_WAIT : WAS_READY;
    if (request->posted > time)
        return request->event.bytes > MOST_EAGER_BYTES ? NOT_THIS_WAIT : WENT_EAGERLY;
    return request->posted > wait->entered ? WAS_AWAITED : WAS_READY;
}

static void complete_all(struct player *player, const struct visit *wait, nanoseconds time)
{
    struct outstanding *requests = player->outstanding.items;
    size_t kept = 0;
    for (size_t i = 0; i < player->outstanding.count; i++) {
        enum likelihood likelihood = judge(player, &requests[i], wait, time);
        if (likelihood == NOT_THIS_WAIT)
            requests[kept++] = requests[i];
        else
            end_request(player, &requests[i], time, likelihood != WENT_EAGERLY);
    }
    player->outstanding.count = kept;
}

static void take_out(struct player *player, size_t at, nanoseconds time, bool is_seen)
{
    struct outstanding *request = &player->outstanding.items[at];
    end_request(player, request, time, is_seen);
    memmove(request, request + 1, (--player->outstanding.count - at) * sizeof *request);
}

static void complete_one(struct player *player, const struct visit *wait, nanoseconds time)
{
    enum likelihood best = NOT_THIS_WAIT;
    size_t chosen = 0;
    for (size_t i = 0; i < MIN(player->outstanding.count, MOST_CANDIDATES); i++) {
        enum likelihood likelihood = judge(player, &player->outstanding.items[i], wait, time);
        chosen = likelihood > best ? i : chosen;
        best = MAX(best, likelihood);
    }
    if (best != NOT_THIS_WAIT)
        take_out(player, chosen, time, best != WENT_EAGERLY);
}

/* Extrae may date a post at its call's exit. If another call begins then, the post is that one's.
 */
void messages_leave(struct player *player, struct visit *call, nanoseconds time)
{
    unsigned manner = manner_of(player, call);
    if (manner & ~call->done & (MANNER_SENDS | MANNER_POSTS) && !is_due(player, LANE_EVENTS, time))
        start_at(player, call, manner, time);
    while (may(manner, call, MANNER_COMPLETES) && arrival_time(player) == time)
        receive(player, call);
    bool received = call->done & MANNER_COMPLETES;
    if (manner & MANNER_ALL && (manner & MANNER_WAITS || received))
        complete_all(player, call, time);
    else if (manner & MANNER_WAITS && !received)
        complete_one(player, call, time);
    else if (manner & MANNER_FREES && player->outstanding.count &&
             !player->outstanding.items[player->outstanding.count - 1].number)
        take_out(player, player->outstanding.count - 1, time, false);
}

void messages_start_collective(struct player *player, struct event start)
{
    start.request = player_request(player);
    add_outstanding(player, (struct outstanding){start, 0, player->started_collectives});
    transcript_put(&player->transcript, start);
}

void messages_end_collective(struct player *player, uint64_t number, nanoseconds time)
{
    for (size_t i = 0; number && i < player->outstanding.count; i++)
        if (player->outstanding.items[i].number == number)
            take_out(player, i, time, true);
}
