/* An engine plays the ranks of one worker. Each rank has a clock of its own, and runs ahead of the
 * network until it needs something that has not happened yet. Its times depend only on the times
 * of its own signals, which is why any number of workers gives the same result. */
#pragma once

#include "replay/anchors.h"
#include "replay/collectives/algorithms.h"
#include "replay/engine/tape.h"
#include "replay/engine/transfers.h"
#include "replay/network/fabric.h"
#include "replay/script/script.h"

struct player {
    _Alignas(SLAB_LINE) picoseconds clock;
    picoseconds owed; /* the send_overhead of large messages, which its next wait pays */
    struct tape tape;
    struct transfers transfers;
    struct script *script; /* NULL once the rank has finished */
    uint32_t slot;
    uint32_t rank;
    uint32_t job;
    uint32_t burst;   /* messages since it last waited */
    uint32_t meeting; /* the last collective that it began, while that goes on; else NONE */
    bool worked;      /* the work before its next operation has passed */
    struct script_totals totals;
    picoseconds initialised;
    picoseconds finalising; /* NEVER until it calls MPI_Finalize */
};

/* One rank's part in a collective. It has its own clock, so it also goes on behind the back of a
 * rank that computes. */
struct meeting {
    picoseconds clock;
    uint64_t id; /* of a free one, the next free place */
    struct gathering gathering;
    struct walk walk;
    struct step step;
    uint32_t player;
    uint8_t stage; /* how far the step has come */
};

/* A waiter is a player's place, or a meeting's with this bit. */
#define WAITER_MEETING (1U << 31)

struct anchor_log {
    struct buffer bytes;
    struct anchor last;
};

/* The signals that the fabric has announced. */
struct foresight {
    size_t count;
    size_t at;
    struct coming {
        const struct player *player;
        uint64_t id;
    } coming[MOST_PROSPECTS];
};

struct engine {
    const struct replay_plan *plan;
    const struct protocol *protocol;
    struct mpi_costs costs;
    picoseconds end;
    uint64_t most_bytes; /* of a message between nodes */
    struct fabric *fabric;
    struct playbook *playbooks; /* by job */
    struct slab slab;           /* has the players, their tapes and their transfers */
    struct {
        struct player *items;
        size_t count;
    } players;
    uint32_t *player_at; /* by slot */
    ARRAY(struct meeting) meetings;
    uint32_t free_meeting;
    ARRAY(struct mark) marks;
    struct anchor_log *anchors; /* by player, or NULL */
    bool cut_short;
    struct progress *progress; /* NULL unless this worker shows it */
    uint64_t signals;
    nanoseconds busy; /* CPU time in its windows, since the threads last compared notes */
    struct foresight foresight;
    struct shapes shapes;
};

/* What the first two words of an envelope hold: an id, and one of these. */
enum errand {
    ERRAND_DATA,
    ERRAND_SYNCHRONOUS_DATA,
    ERRAND_READY, /* the receive of a large message is posted */
    ERRAND_DONE,  /* it only completes the transfer that it names */
};

enum {
    READY_BYTES = 16
};

/* A message's id is that of its transfer at the receiver. This is the one at the sender. */
static inline uint64_t senders_id(uint64_t id)
{
    return ~id;
}

static inline picoseconds copy_time(const struct engine *engine, uint64_t bytes)
{
    return bounded_time((double)(int64_t)bytes * engine->costs.copy_per_byte);
}

static inline uint32_t slot_of(const struct engine *engine, const struct player *player,
                               uint32_t rank)
{
    return engine->plan->jobs[player->job].slots[rank];
}

/* messages.c: hands a message to the network, after the protocol's delay for its size. */
void engine_send(struct engine *engine, struct player *player, uint32_t to_slot, picoseconds time,
                 uint64_t bytes, uint64_t id, enum errand errand, bool tell_left);

static inline struct transfer *transfer_of(struct engine *engine, struct player *player,
                                           uint64_t id)
{
    return transfers_at(&player->transfers, &engine->slab, id);
}

static inline uint32_t place_of(const struct engine *engine, const struct player *player)
{
    return (uint32_t)(player - engine->players.items);
}

/* Whether a transfer is done. If not, `waiter` is left waiting for it. */
static inline bool transfer_await(struct transfer *transfer, uint32_t waiter)
{
    if (transfer->state & TRANSFER_DONE)
        return true;
    transfer->state |= TRANSFER_AWAITED;
    transfer->waiter = waiter;
    return false;
}

/* The same by its id; one that is done is removed, and gives its time. */
static inline bool player_await(struct engine *engine, struct player *player, uint64_t id,
                                uint32_t waiter, picoseconds *time)
{
    struct transfer *transfer = transfer_of(engine, player, id);
    if (!transfer_await(transfer, waiter))
        return false;
    *time = transfer->time;
    transfers_remove(&player->transfers, transfer);
    return true;
}

/* Marks a transfer as done. Returns who waits for it, or NONE. */
uint32_t player_complete(struct player *player, struct transfer *transfer, picoseconds time);

/* Performs a point-to-point operation. False if the rank has to wait, and must try it again. */
bool messages_perform(struct engine *engine, struct player *player, const struct op *op);

/* Takes a signal about a message. Returns who can now go on, or NONE. */
uint32_t messages_signal(struct engine *engine, const struct signal *signal);

/* meetings.c: the same for collectives. */
bool meetings_perform(struct engine *engine, struct player *player, const struct op *op);
uint32_t meetings_resume(struct engine *engine, uint32_t place);

/* foresight.c: a fabric's `foresee`, with the engine as its context, and what follows it up
 * at each signal. */
void foresight_begin(void *context, const struct prospect *prospects, size_t count);
void foresight_advance(struct engine *engine);

/* engine.c: sets up the worker's ranks. `censuses` has one for each job, or NULL there. */
void engine_open(struct engine *engine, const struct replay_plan *plan,
                 struct census *const *censuses, struct worker *worker);

/* Plays each rank until it first has to wait. */
void engine_start(struct engine *engine);

/* Plays what happens in the fabric's present window. */
void engine_play_window(struct engine *engine);

/* lockstep.c: plays until nothing is left to happen, on all workers together. Threads share
 * `engines`, which has room for one each. */
void engine_run(struct engine *engine, struct worker *worker, struct engine **engines);

void engine_close(struct engine *engine);

/* gather.c: joins the results of all workers. Those that pass an outcome get it filled in. */
void engine_gather(struct engine *engine, struct worker *worker, struct outcome *outcome);
