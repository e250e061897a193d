#include "replay/engine/engine.h"

#include <stdlib.h>

enum {
    /* After this many messages a rank lets the network catch up, which bounds the queue. */
    LONGEST_BURST = 256,
    SIGNALS_PER_PROGRESS = 1 << 14
};

static void open_fabric(struct engine *engine, struct worker *worker)
{
    const struct replay_plan *plan = engine->plan;
    ARRAY(uint32_t) slots = {0};
    for (uint32_t job = 0; job < plan->job_count; job++)
        for (size_t rank = 0; rank < plan->jobs[job].trace->ranks.count; rank++)
            ARRAY_PUSH(slots, plan->jobs[job].slots[rank]);
    struct fabric_plan layout = {engine->end, slots.items, slots.count, foresight_begin, engine};
    engine->fabric = fabric_open(plan->network, &layout, worker);
    size_t own = 0;
    for (size_t i = 0; i < slots.count; i++)
        own += fabric_owner(engine->fabric, slots.items[i]) == worker->index;
    engine->players.items = slab_take(&engine->slab, own * sizeof(struct player));
    free(slots.items);
}

void engine_open(struct engine *engine, const struct replay_plan *plan,
                 struct census *const *censuses, struct worker *worker)
{
    *engine = (struct engine){.plan = plan,
                              .protocol = plan->protocol,
                              .costs = plan->protocol->costs,
                              .end = plan->end ? MIN(plan->end, REPLAY_HORIZON) : REPLAY_HORIZON,
                              .playbooks = NEW(struct playbook, plan->job_count),
                              .player_at = NEW(uint32_t, plan->network->slots),
                              .free_meeting = NONE,
                              .progress = worker->index == 0 ? plan->progress : NULL};
    uint64_t piece = plan->network->piece_size;
    engine->most_bytes = piece ? piece * REPLAY_MAX_PIECES : UINT64_MAX;
    open_fabric(engine, worker);
    for (uint32_t job = 0; job < plan->job_count; job++) {
        struct playbook *playbook = &engine->playbooks[job];
        playbook_open(playbook, plan, job, censuses[job]);
        for (uint32_t rank = 0; rank < playbook->trace->ranks.count; rank++) {
            uint32_t slot = plan->jobs[job].slots[rank];
            if (fabric_owner(engine->fabric, slot) != worker->index)
                continue;
            engine->player_at[slot] = (uint32_t)engine->players.count;
            engine->players.items[engine->players.count++] = (struct player){
                .slot = slot, .rank = rank, .job = job, .meeting = NONE, .finalising = NEVER};
        }
    }
    if (plan->keep_anchors)
        engine->anchors = NEW(struct anchor_log, engine->players.count + 1);
}

static COLD void take_note(struct engine *engine, struct player *player, const struct op *op)
{
    if (op->kind == OP_INITIALISED) {
        player->initialised = player->clock;
    } else if (op->kind == OP_FINALISING) {
        player->finalising = player->clock;
    } else if (op->kind == OP_MARK) {
        ARRAY_PUSH(engine->marks, (struct mark){player->clock, op->id, player->job, player->rank,
                                                op->site, op->operation});
    } else if (op->kind == OP_ANCHOR) {
        struct anchor_log *log = &engine->anchors[place_of(engine, player)];
        anchor_put(&log->bytes, &log->last,
                   (struct anchor){(nanoseconds)op->id, player->clock / PS_PER_NS, op->operation});
        if (log->bytes.failed)
            memory_exhausted(log->bytes.size, 1);
    }
}

static bool refill(struct engine *engine, struct player *player)
{
    struct op *ops;
    size_t count = script_read(player->script, &ops);
    if (count) {
        tape_record(&player->tape, &engine->shapes, &engine->slab, player->rank, ops, count);
    } else {
        player->totals = script_totals(player->script);
        script_close(player->script);
        player->script = NULL;
    }
    return count > 0;
}

/* Runs a rank until it has to wait. */
static void play(struct engine *engine, struct player *player)
{
    player->burst = 0;
    struct tape *tape = &player->tape;
    for (const struct cell *following;
         player->script && (tape->next != tape->end || refill(engine, player));
         tape->next = following, player->worked = false) {
        struct op unpacked;
        const struct op *op = &unpacked;
        following = tape_peek(tape, &engine->shapes, player->rank, &unpacked);
        player->clock = MIN(player->clock, REPLAY_HORIZON + 1) + (player->worked ? 0 : op->work);
        player->worked = true;
        if (UNLIKELY(player->clock > engine->end)) {
            engine->cut_short = true;
            return;
        }
        if (UNLIKELY(player->burst >= LONGEST_BURST)) {
            fabric_wake(engine->fabric, player->slot, player->clock, &(struct envelope){{0}});
            return;
        }
        if (op->kind == OP_NOTHING)
            continue;
        if (op->kind > OP_COLLECTIVE_WAIT)
            take_note(engine, player, op);
        else if (op->kind < OP_COLLECTIVE ? !messages_perform(engine, player, op)
                                          : !meetings_perform(engine, player, op))
            return;
    }
}

/* The first rank that this worker has stands for all. */
static void show_progress(const struct engine *engine)
{
    const struct player *player = engine->players.items;
    if (engine->players.count)
        progress_show(engine->progress, "replaying",
                      player->script ? script_progress(player->script) : 1);
}

void engine_start(struct engine *engine)
{
    for (size_t i = 0; i < engine->players.count; i++) {
        struct player *player = &engine->players.items[i];
        player->script = script_open(&engine->playbooks[player->job], player->rank, NULL);
        play(engine, player);
    }
}

void engine_play_window(struct engine *engine)
{
    for (struct signal signal; fabric_next(engine->fabric, &signal);) {
        if (engine->foresight.count)
            foresight_advance(engine);
        uint32_t waiter = signal.kind == SIGNAL_WAKE ? engine->player_at[signal.slot]
                                                     : messages_signal(engine, &signal);
        if (waiter != NONE && (waiter & WAITER_MEETING))
            waiter = meetings_resume(engine, waiter & ~WAITER_MEETING);
        if (waiter != NONE)
            play(engine, &engine->players.items[waiter]);
        if (++engine->signals % SIGNALS_PER_PROGRESS == 0 && engine->progress)
            show_progress(engine);
    }
}

void engine_close(struct engine *engine)
{
    for (size_t i = 0; i < engine->players.count; i++) {
        if (engine->players.items[i].script)
            script_close(engine->players.items[i].script);
        if (engine->anchors)
            buffer_free(&engine->anchors[i].bytes);
    }
    for (uint32_t job = 0; job < engine->plan->job_count; job++)
        playbook_close(&engine->playbooks[job]);
    fabric_close(engine->fabric);
    free(engine->playbooks);
    shapes_free(&engine->shapes);
    slab_free(&engine->slab);
    free(engine->player_at);
    free(engine->meetings.items);
    free(engine->marks.items);
    free(engine->anchors);
}
