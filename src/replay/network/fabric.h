/* A fabric is one worker's part of a network in motion: the event queue, the clock, and messages
 * on their way under either model. Its user reacts to what happens at the slots that it owns:
 *
 *     do {
 *         while (fabric_next(fabric, &signal))
 *             ... fabric_send(...), fabric_wake(...) ...
 *         fabric_close_window(fabric);
 *         worker_exchange(worker);
 *     } while (fabric_open_window(fabric));
 *
 * Workers advance in windows as long as the shortest delay between them, and exchange events
 * between two. Events at one time are ordered by the slot that caused them and its count of
 * such calls, and random choices hash a packet's identity. So each slot sees the same signals in
 * the same order for any number of workers, provided that what the user does at a slot depends
 * only on that slot's own signals. */
#pragma once

#include "base/workers.h"
#include "replay/network/network.h"
#include "replay/network/usage.h"

/* The user's own data, which come back unchanged. */
struct envelope {
    uint64_t words[4];
};

enum signal_kind {
    SIGNAL_WAKE,    /* asked for by fabric_wake */
    SIGNAL_LEFT,    /* at the sender: the last chunk starts to leave the interface */
    SIGNAL_ARRIVED, /* at the receiver: all of the message is there */
};

/* A signal may come as soon as its time is known, and so before others with an earlier time. */
struct signal {
    picoseconds time;
    enum signal_kind kind;
    uint32_t slot; /* where it happens */
    uint32_t peer; /* the slot at the message's other end */
    uint64_t bytes;
    struct envelope envelope;
};

/* A signal that is likely to come soon. */
struct prospect {
    enum signal_kind kind;
    uint32_t slot;
    uint64_t word; /* the first of its envelope */
};

enum {
    MOST_PROSPECTS = 96
};

struct fabric_plan {
    picoseconds end; /* later events do not happen; NEVER for no limit */
    /* The slots that have ranks: no others may be used. All workers give the same. */
    const uint32_t *slots;
    size_t slot_count;
    /* If not NULL, it may be called so that the user can fetch what it will need into the cache.
     */
    void (*foresee)(void *context, const struct prospect *prospects, size_t count);
    void *context;
};

struct fabric;

/* About how many bytes an idle one takes, with its network, which need not be wired yet. */
uint64_t fabric_size(const struct network *network);

/* Every worker opens one. */
struct fabric *fabric_open(const struct network *network, const struct fabric_plan *plan,
                           struct worker *worker);
void fabric_close(struct fabric *fabric);

/* The worker that simulates a slot. A network without delay is all worker 0's. */
uint32_t fabric_owner(const struct fabric *fabric, uint32_t slot);

/* In both calls the first slot is this worker's, and `time` is not before that of the signal that
 * is being answered. It may be far ahead, so a rank can run on its own clock until it has to wait.
 */
void fabric_wake(struct fabric *fabric, uint32_t slot, picoseconds time,
                 const struct envelope *envelope);

/* Hands a message to the interface at `time`. All from there on is the fabric's: nic_seq_delay,
 * queues and hops, or the copy within a node. Messages may overtake each other. SIGNAL_LEFT comes
 * only with `tell_left`. */
void fabric_send(struct fabric *fabric, uint32_t from, uint32_t to, picoseconds time,
                 uint64_t bytes, const struct envelope *envelope, bool tell_left);

/* Runs the network up to this worker's next signal; false at the end of the window. */
bool fabric_next(struct fabric *fabric, struct signal *signal);

/* Completes the worker's `out` buffers. */
void fabric_close_window(struct fabric *fabric);

/* Takes in its `in` buffers. False, on all workers together and in any further round, when nothing
 * is left to happen. */
bool fabric_open_window(struct fabric *fabric);

/* Afterwards all workers call this, and each gets the whole network's figures. */
void fabric_finish(struct fabric *fabric, struct usage *usage);
