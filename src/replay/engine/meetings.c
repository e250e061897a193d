/* Times the steps of collectives. */
#include "replay/collectives/gathering.h"
#include "replay/engine/engine.h"

enum {
    /* The library's own time between two sends, if its calls cost that much at all. */
    INTERNAL_DELAY_PS = 10 * PS_PER_NS,
    INLINE_BYTES = 16 /* up to this, a send towards the root skips nic_delay */
};

enum stage {
    STAGE_NEXT,  /* the step is over */
    STAGE_READY, /* it waits for the receiver's word */
    STAGE_LEFT,  /* for its own message to leave */
    STAGE_DATA   /* for its partner's */
};

static uint64_t message_id(const struct meeting *meeting, uint32_t from, uint32_t to)
{
    /* With the name of the algorithm, ranks that choose differently cannot meet by chance. */
    uint64_t kind = (uint64_t)meeting->walk.algorithm->name[0] << 8 | meeting->walk.phase;
    return hash_mix(hash_mix(meeting->id + ((uint64_t)from << 32 | to)) +
                    (kind << 32 | meeting->step.round));
}

static uint64_t outgoing_id(const struct meeting *meeting)
{
    return message_id(meeting, meeting->gathering.me, meeting->step.to);
}

static uint64_t incoming_id(const struct meeting *meeting)
{
    return message_id(meeting, meeting->step.from, meeting->gathering.me);
}

static uint64_t ready_id(uint64_t message)
{
    return hash_mix(message);
}

static void send_to(struct engine *engine, const struct meeting *meeting, uint32_t place,
                    picoseconds time, uint64_t bytes, uint64_t id, bool tell_left)
{
    struct player *player = &engine->players.items[meeting->player];
    uint32_t rank = gathering_rank(&meeting->gathering, place);
    if (rank < engine->playbooks[player->job].trace->ranks.count)
        engine_send(engine, player, slot_of(engine, player, rank), time, bytes, id, ERRAND_DONE,
                    tell_left);
}

static void send_one_way(struct engine *engine, struct meeting *meeting)
{
    const struct mpi_costs *costs = &engine->costs;
    const struct step *step = &meeting->step;
    picoseconds internal = MIN(costs->soft_delay, INTERNAL_DELAY_PS);
    picoseconds copy = copy_time(engine, step->bytes);
    picoseconds delay = 0; /* until the message enters the network */
    picoseconds cost = copy + internal;
    if (step->style == STEP_UP) {
        delay = internal + (step->bytes > INLINE_BYTES ? costs->nic_delay : 0);
        cost = copy;
    } else if (step->style == STEP_DEAL) {
        delay = cost = costs->nic_delay + costs->soft_delay;
    } else if (step->style == STEP_POST) {
        delay = costs->nic_delay + copy;
    }
    send_to(engine, meeting, step->to, meeting->clock + delay, step->bytes, outgoing_id(meeting),
            false);
    meeting->clock += cost + curve_at(&engine->protocol->send_overhead, step->bytes);
}

static void send_exchanged(struct engine *engine, struct meeting *meeting, picoseconds copy)
{
    const struct step *step = &meeting->step;
    send_to(engine, meeting, step->to, meeting->clock + engine->costs.nic_delay + copy,
            step->bytes, outgoing_id(meeting), true);
    meeting->clock += curve_at(&engine->protocol->send_overhead, step->bytes);
    meeting->stage = STAGE_LEFT;
}

static void begin_step(struct engine *engine, struct meeting *meeting)
{
    const struct step *step = &meeting->step;
    meeting->stage = STAGE_NEXT;
    if (step->style == STEP_RECEIVE) {
        meeting->stage = STAGE_DATA;
    } else if (step->style == STEP_PAUSE) {
        meeting->clock += engine->costs.soft_delay;
    } else if (step->style != STEP_EXCHANGE) {
        send_one_way(engine, meeting);
    } else if (meeting->gathering.uneven || step->bytes <= engine->costs.eager_limit) {
        send_exchanged(engine, meeting, copy_time(engine, step->bytes));
    } else {
        send_to(engine, meeting, step->from, meeting->clock, READY_BYTES,
                ready_id(incoming_id(meeting)), false);
        meeting->stage = STAGE_READY;
    }
}

/* Goes on after a wait that ended at `time`. */
static void end_stage(struct engine *engine, struct meeting *meeting, picoseconds time)
{
    bool came_first = time < meeting->clock;
    meeting->clock = MAX(meeting->clock, time);
    if (meeting->stage == STAGE_READY) {
        send_exchanged(engine, meeting, 0);
    } else if (meeting->stage == STAGE_LEFT) {
        meeting->stage = STAGE_DATA;
    } else {
        if (came_first && meeting->step.style == STEP_EXCHANGE)
            meeting->clock += engine->costs.soft_delay;
        meeting->clock += curve_at(&engine->protocol->recv_overhead, meeting->step.bytes);
        meeting->stage = STAGE_NEXT;
    }
}

static uint64_t awaited_id(const struct meeting *meeting)
{
    if (meeting->stage == STAGE_DATA)
        return incoming_id(meeting);
    uint64_t id = outgoing_id(meeting);
    return meeting->stage == STAGE_READY ? ready_id(id) : senders_id(id);
}

uint32_t meetings_resume(struct engine *engine, uint32_t place)
{
    struct meeting *meeting = &engine->meetings.items[place];
    struct player *player = &engine->players.items[meeting->player];
    for (picoseconds time;;) {
        if (UNLIKELY(meeting->clock > engine->end)) {
            engine->cut_short = true;
            return NONE;
        }
        if (meeting->stage == STAGE_NEXT) {
            if (!walk_next(&meeting->walk, &meeting->gathering, &meeting->step))
                break;
            begin_step(engine, meeting);
        } else if (player_await(engine, player, awaited_id(meeting), place | WAITER_MEETING,
                                &time)) {
            end_stage(engine, meeting, time);
        } else {
            return NONE;
        }
    }
    struct transfer *transfer = transfer_of(engine, player, meeting->id);
    player->meeting = player->meeting == place ? NONE : player->meeting;
    meeting->id = engine->free_meeting;
    engine->free_meeting = place;
    return player_complete(player, transfer, meeting->clock);
}

static void start_meeting(struct engine *engine, struct player *player, const struct op *op)
{
    uint32_t place = engine->free_meeting;
    if (place == NONE) {
        place = (uint32_t)engine->meetings.count;
        ARRAY_PUSH(engine->meetings, (struct meeting){0});
    } else {
        engine->free_meeting = (uint32_t)engine->meetings.items[place].id;
        if (engine->free_meeting != NONE)
            prefetch_bytes(&engine->meetings.items[engine->free_meeting],
                           sizeof(struct meeting) + SLAB_LINE - 1);
    }
    struct meeting *meeting = &engine->meetings.items[place];
    uint32_t comm = (uint32_t)op->tag;
    meeting->clock = player->clock;
    meeting->id = op->id;
    meeting->player = place_of(engine, player);
    meeting->stage = STAGE_NEXT;
    const struct trace *trace = engine->playbooks[player->job].trace;
    /* The usual answer spares a visit to the script, which is out of the cache by now. */
    uint32_t index = comm_keeps_rank(&trace->comms.items[comm], player->rank)
                         ? player->rank
                         : script_index_in(player->script, comm);
    gathering_locate(&meeting->gathering, trace, op->operation, comm, index, (int32_t)op->peer);
    meeting->gathering.block = op->bytes;
    meeting->walk = walk_begin(engine->protocol, op->operation, &meeting->gathering);
    player->meeting = place;
    meetings_resume(engine, place);
}

bool meetings_perform(struct engine *engine, struct player *player, const struct op *op)
{
    const struct comm *comm =
        &engine->playbooks[player->job].trace->comms.items[(uint32_t)op->tag];
    bool blocking = op->flags & OP_BLOCKING;
    if (comm->size + comm->second_size < 2)
        return true;
    if (op->kind == OP_COLLECTIVE) {
        start_meeting(engine, player, op);
        player->clock += blocking ? 0 : engine->costs.soft_delay;
        return true;
    }
    picoseconds done;
    if (!player_await(engine, player, op->id, place_of(engine, player), &done))
        return false;
    player->clock = MAX(player->clock, done) + (blocking ? 2 : 1) * engine->costs.soft_delay;
    return true;
}
