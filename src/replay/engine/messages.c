/* The eager and rendezvous protocols. docs/replay.md has their costs as a table. */
#include "replay/engine/engine.h"

static bool leaves_node(const struct engine *engine, const struct player *player, uint32_t to_slot)
{
    const struct network *network = engine->plan->network;
    return network_node_of(network, player->slot) != network_node_of(network, to_slot);
}

static COLD void refuse_size(struct engine *engine, const struct player *player, uint64_t bytes)
{
    struct playbook *playbook = &engine->playbooks[player->job];
    if (playbook->failed)
        return;
    playbook->failed = true;
    error_set(&playbook->error,
              "%s: rank %u sends %s, which %s would move in more than %s pieces of %s; raise "
              "packet_size and chunk_size, or use --model loggp",
              playbook->trace->path, player->rank, units_size(bytes).text,
              engine->plan->network->source, units_count(REPLAY_MAX_PIECES).text,
              units_size(engine->plan->network->piece_size).text);
}

void engine_send(struct engine *engine, struct player *player, uint32_t to_slot, picoseconds time,
                 uint64_t bytes, uint64_t id, enum errand errand, bool tell_left)
{
    picoseconds delay = curve_at(&engine->protocol->message_delay, bytes);
    if (delay && leaves_node(engine, player, to_slot))
        time += delay;
    player->burst++;
    if (UNLIKELY(time > engine->end))
        engine->cut_short = true;
    else if (UNLIKELY(bytes > engine->most_bytes) && leaves_node(engine, player, to_slot))
        refuse_size(engine, player, bytes);
    else
        fabric_send(engine->fabric, player->slot, to_slot, time, bytes,
                    &(struct envelope){{id, errand}}, tell_left);
}

uint32_t player_complete(struct player *player, struct transfer *transfer, picoseconds time)
{
    uint32_t waiter = transfer->state & TRANSFER_AWAITED ? transfer->waiter : NONE;
    transfer->time = time;
    transfer->state = (transfer->state | TRANSFER_DONE) & ~(uint32_t)TRANSFER_AWAITED;
    if (UNLIKELY(transfer->state & TRANSFER_RELEASED))
        transfers_remove(&player->transfers, transfer);
    return waiter;
}

static bool is_eager(const struct engine *engine, const struct op *op)
{
    return op->bytes <= engine->costs.eager_limit;
}

static bool send_can_block(const struct engine *engine, const struct player *player,
                           const struct op *op)
{
    return op->peer != player->rank && !(op->flags & OP_BUFFERED) &&
           (!is_eager(engine, op) || (op->flags & OP_SYNCHRONOUS));
}

/* Both the send and the receiver's word are there. */
static void send_data(struct engine *engine, struct player *player, struct transfer *transfer,
                      uint32_t to_slot, picoseconds begun, picoseconds ready)
{
    const struct mpi_costs *costs = &engine->costs;
    picoseconds start = ready <= begun ? begun + costs->soft_delay : ready;
    uint64_t id = senders_id(transfer->id);
    uint64_t bytes = transfer->bytes;
    bool awaited = !(transfer->state & TRANSFER_RELEASED);
    transfer->time = start + curve_at(&engine->protocol->send_overhead, bytes);
    if (!awaited)
        transfers_remove(&player->transfers, transfer);
    engine_send(engine, player, to_slot, start + costs->nic_delay + costs->rdma_delay, bytes, id,
                ERRAND_DATA, awaited);
}

static void start_rendezvous(struct engine *engine, struct player *player, const struct op *op)
{
    struct transfer *transfer = transfer_of(engine, player, senders_id(op->id));
    transfer->state |= TRANSFER_STARTED;
    transfer->state |= op->flags & (OP_RELEASED | OP_BUFFERED) ? TRANSFER_RELEASED : 0;
    transfer->bytes = op->bytes;
    picoseconds begun = player->clock + player->owed;
    picoseconds overhead = curve_at(&engine->protocol->send_overhead, op->bytes);
    player->owed = MIN(player->owed + overhead, REPLAY_HORIZON / 8);
    if (transfer->state & TRANSFER_READY)
        send_data(engine, player, transfer, slot_of(engine, player, op->peer), begun,
                  transfer->time);
    else
        transfer->time = begun;
    if (!(op->flags & OP_BLOCKING) || (op->flags & OP_BUFFERED))
        player->clock += 2 * engine->costs.soft_delay + engine->costs.nic_delay;
}

static void start_send(struct engine *engine, struct player *player, const struct op *op)
{
    const struct mpi_costs *costs = &engine->costs;
    picoseconds copied = player->clock + costs->soft_delay + copy_time(engine, op->bytes);
    if (UNLIKELY(op->peer == player->rank)) {
        player_complete(player, transfer_of(engine, player, op->id), copied);
        player->clock = copied + costs->soft_delay;
        return;
    }
    if (is_eager(engine, op)) {
        bool synchronous = (op->flags & (OP_SYNCHRONOUS | OP_RELEASED)) == OP_SYNCHRONOUS;
        engine_send(engine, player, slot_of(engine, player, op->peer), copied + costs->nic_delay,
                    op->bytes, op->id, synchronous ? ERRAND_SYNCHRONOUS_DATA : ERRAND_DATA, false);
        player->clock =
            copied + costs->soft_delay + curve_at(&engine->protocol->send_overhead, op->bytes);
    } else {
        start_rendezvous(engine, player, op);
    }
}

static bool finish_send(struct engine *engine, struct player *player, const struct op *op)
{
    picoseconds done = 0;
    if (send_can_block(engine, player, op) &&
        !player_await(engine, player, senders_id(op->id), place_of(engine, player), &done))
        return false;
    if (done > player->clock)
        player->clock = done;
    else if (!(op->flags & OP_BLOCKING))
        player->clock += engine->costs.soft_delay;
    return true;
}

static void acknowledge(struct engine *engine, struct player *player, uint32_t to_slot,
                        uint64_t id, picoseconds time)
{
    engine_send(engine, player, to_slot, time + engine->costs.nic_delay, READY_BYTES,
                senders_id(id), ERRAND_DONE, false);
}

static void post(struct engine *engine, struct player *player, const struct op *op)
{
    const struct mpi_costs *costs = &engine->costs;
    picoseconds posted = player->clock;
    struct transfer *transfer = transfer_of(engine, player, op->id);
    transfer->state |= TRANSFER_STARTED | (op->flags & OP_RELEASED ? TRANSFER_RELEASED : 0);
    if (!(transfer->state & TRANSFER_DONE))
        transfer->time = posted;
    else if (UNLIKELY(transfer->state & TRANSFER_SYNCHRONOUS))
        acknowledge(engine, player, slot_of(engine, player, op->peer), op->id,
                    MAX(posted, transfer->time));
    bool handshake = !is_eager(engine, op) && op->peer != player->rank;
    if (handshake)
        engine_send(engine, player, slot_of(engine, player, op->peer), posted + costs->nic_delay,
                    READY_BYTES, senders_id(op->id), ERRAND_READY, false);
    if (!(op->flags & OP_BLOCKING))
        player->clock += costs->soft_delay + (handshake ? costs->nic_delay : 0);
}

static bool finish_receive(struct engine *engine, struct player *player, const struct op *op)
{
    picoseconds arrival;
    if (!player_await(engine, player, op->id, place_of(engine, player), &arrival))
        return false;
    if (arrival > player->clock) {
        player->clock = arrival;
        if (is_eager(engine, op))
            player->clock += engine->costs.nic_delay + copy_time(engine, op->bytes);
    }
    player->clock += engine->costs.soft_delay;
    if (op->peer != player->rank)
        player->clock += curve_at(&engine->protocol->recv_overhead, op->bytes);
    return true;
}

/* A large message does not announce itself in this protocol, so its receive does the waiting. */
static bool probe(struct engine *engine, struct player *player, const struct op *op)
{
    if (is_eager(engine, op)) {
        struct transfer *transfer = transfer_of(engine, player, op->id);
        if (!transfer_await(transfer, place_of(engine, player)))
            return false;
        player->clock = MAX(player->clock, transfer->time);
    }
    player->clock += engine->costs.soft_delay;
    return true;
}

bool messages_perform(struct engine *engine, struct player *player, const struct op *op)
{
    if (UNLIKELY(player->owed) && op->kind != OP_SEND && op->kind != OP_POST) {
        player->clock += player->owed;
        player->owed = 0;
    }
    switch (op->kind) {
    case OP_SEND:
        start_send(engine, player, op);
        return true;
    case OP_POST:
        post(engine, player, op);
        return true;
    case OP_SEND_WAIT:
        return finish_send(engine, player, op);
    case OP_RECV_WAIT:
        return finish_receive(engine, player, op);
    default:
        return probe(engine, player, op);
    }
}

uint32_t messages_signal(struct engine *engine, const struct signal *signal)
{
    struct player *player = &engine->players.items[engine->player_at[signal->slot]];
    uint64_t id = signal->envelope.words[0];
    enum errand errand = (enum errand)signal->envelope.words[1];
    if (signal->kind == SIGNAL_LEFT) {
        struct transfer *sent = transfer_of(engine, player, senders_id(id));
        return player_complete(player, sent, MAX(sent->time, signal->time));
    }
    struct transfer *transfer = transfer_of(engine, player, id);
    if (LIKELY(errand == ERRAND_DATA || errand == ERRAND_DONE))
        return player_complete(player, transfer, signal->time);
    if (errand == ERRAND_SYNCHRONOUS_DATA) {
        transfer->state |= TRANSFER_SYNCHRONOUS;
        if (transfer->state & TRANSFER_STARTED)
            acknowledge(engine, player, signal->peer, id, MAX(transfer->time, signal->time));
        return player_complete(player, transfer, signal->time);
    }
    transfer->state |= TRANSFER_READY;
    if (transfer->state & TRANSFER_STARTED)
        send_data(engine, player, transfer, signal->peer, transfer->time, signal->time);
    else if (!(transfer->state & TRANSFER_DONE))
        transfer->time = signal->time;
    return NONE;
}
