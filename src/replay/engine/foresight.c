/* With many ranks, each signal finds its rank out of the cache, and one miss leads to the next:
 * the player, its transfer, and what the waiter needs to go on. So each link of that chain is
 * fetched a few signals before the next, while others are handled. No result depends on this. */
#include "replay/engine/engine.h"

enum {
    LEAD = 3, /* signals between two links */
    OPS_AHEAD = 20,
    SMALL_TABLE = 32 /* transfers */
};

/* These are inlined, because the compiler drops a call that only prefetches. */
static ALWAYS_INLINE const struct transfer *home_of(const struct coming *coming)
{
    const struct transfers *transfers = &coming->player->transfers;
    return transfers->slots ? &transfers->slots[coming->id & transfers->mask] : NULL;
}

static ALWAYS_INLINE void fetch_waiter(const struct engine *engine, const struct coming *coming)
{
    const struct transfer *home = home_of(coming);
    if (!home || !(home->state & TRANSFER_AWAITED))
        return;
    const struct transfers *transfers = &coming->player->transfers;
    if (home->waiter & WAITER_MEETING)
        prefetch_bytes(&engine->meetings.items[home->waiter & ~WAITER_MEETING],
                       sizeof(struct meeting) + SLAB_LINE - 1);
    prefetch_bytes(coming->player->tape.next, OPS_AHEAD * sizeof(struct cell));
    if (transfers->mask < SMALL_TABLE)
        prefetch_bytes(transfers->slots, (transfers->mask + 1) * sizeof(struct transfer));
}

void foresight_advance(struct engine *engine)
{
    struct foresight *foresight = &engine->foresight;
    size_t at = foresight->at++;
    if (at < foresight->count)
        prefetch_bytes(foresight->coming[at].player, sizeof(struct player));
    /* Before the first of the list, these wrap around. */
    if ((at -= LEAD) < foresight->count)
        __builtin_prefetch(home_of(&foresight->coming[at]));
    if ((at -= LEAD) < foresight->count)
        fetch_waiter(engine, &foresight->coming[at]);
}

void foresight_begin(void *context, const struct prospect *prospects, size_t count)
{
    struct engine *engine = context;
    struct foresight *foresight = &engine->foresight;
    for (size_t i = 0; i < count; i++) {
        const struct prospect *prospect = &prospects[i];
        foresight->coming[i] = (struct coming){
            &engine->players.items[engine->player_at[prospect->slot]],
            prospect->kind == SIGNAL_LEFT ? senders_id(prospect->word) : prospect->word};
    }
    foresight->count = count;
    foresight->at = 0;
    while (count && foresight->at < (size_t)3 * LEAD)
        foresight_advance(engine);
}
