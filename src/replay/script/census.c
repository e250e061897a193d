#include "replay/script/census.h"

#include <stdlib.h>

#include "replay/script/script.h"

/* Numbers that count from the end start here. */
#define FROM_THE_END ((uint64_t)1 << 40)

/* One rank's use of one channel. */
struct tally {
    struct channel channel;
    uint32_t count;
    uint32_t head; /* before the rank's first gap */
    uint32_t tail; /* since its gap number `gaps` */
    uint32_t gaps;
};

/* The least and the most over the ranks that use a channel. */
struct agreement {
    uint32_t parties;
    uint32_t least;
    uint32_t most;
    uint32_t head;
    uint32_t tail;
    bool has_gap;
};

struct census {
    ARRAY(struct agreement) agreements;
    struct map by_channel;
    struct map counts; /* by the channel's end and the rank */

    ARRAY(struct tally) tallies; /* these three are of the rank being read */
    struct map by_end;
    uint32_t gaps;
};

static uint64_t count_key(const struct channel *channel, uint32_t rank)
{
    return hash_mix(channel->end) + rank;
}

void census_note(struct census *census, const struct channel *channel)
{
    uint32_t place = map_get(&census->by_end, channel->end);
    if (place == NONE) {
        place = (uint32_t)census->tallies.count;
        map_put(&census->by_end, channel->end, place);
        ARRAY_PUSH(census->tallies, (struct tally){.channel = *channel});
    }
    struct tally *tally = &census->tallies.items[place];
    tally->count++;
    tally->head += census->gaps == 0;
    tally->tail = tally->gaps == census->gaps ? tally->tail + 1 : 1;
    tally->gaps = census->gaps;
}

void census_note_gap(struct census *census)
{
    census->gaps++;
}

static void close_rank(struct census *census, const struct rank *rank, uint32_t id)
{
    bool has_end =
        rank->finalized && (rank->limit == LIMIT_NONE || rank->limit == LIMIT_KEPT_LAST);
    for (size_t i = 0; i < census->tallies.count; i++) {
        const struct tally *tally = &census->tallies.items[i];
        uint32_t place = map_get(&census->by_channel, tally->channel.key);
        if (place == NONE) {
            place = (uint32_t)census->agreements.count;
            map_put(&census->by_channel, tally->channel.key, place);
            ARRAY_PUSH(census->agreements,
                       (struct agreement){.least = NONE, .head = NONE, .tail = NONE});
        }
        struct agreement *all = &census->agreements.items[place];
        uint32_t tail = has_end && tally->gaps == census->gaps ? tally->tail : 0;
        all->parties++;
        all->least = MIN(all->least, tally->count);
        all->most = MAX(all->most, tally->count);
        all->head = MIN(all->head, tally->head);
        all->tail = MIN(all->tail, tail);
        all->has_gap |= census->gaps > 0;
        map_put(&census->counts, count_key(&tally->channel, id), MIN(tally->count, NONE - 1));
    }
    census->tallies.count = 0;
    census->gaps = 0;
    map_free(&census->by_end);
}

struct census *census_take(const struct replay_plan *plan, uint32_t job, struct error *error)
{
    struct census *census = NEW(struct census, 1);
    struct playbook playbook;
    playbook_open(&playbook, plan, job, NULL);
    for (uint32_t rank = 0; rank < playbook.trace->ranks.count && !playbook.failed; rank++) {
        struct script *script = script_open(&playbook, rank, census);
        if (!script)
            break;
        for (struct op *ops; script_read(script, &ops);)
            continue;
        script_close(script);
        close_rank(census, &playbook.trace->ranks.items[rank], rank);
    }
    playbook_close(&playbook);
    if (!playbook.failed)
        return census;
    *error = playbook.error;
    census_free(census);
    return NULL;
}

bool census_align(const struct census *census, const struct channel *channel, uint32_t rank,
                  uint64_t *number)
{
    uint32_t place = map_get(&census->by_channel, channel->key);
    if (place == NONE || census->agreements.items[place].parties < channel->parties)
        return false;
    const struct agreement *all = &census->agreements.items[place];
    if (*number < all->head || (all->least == all->most && *number < all->least))
        return true;
    uint32_t count = map_get(&census->counts, count_key(channel, rank));
    uint64_t from_end = count - *number;
    if (!all->has_gap || count == NONE || *number >= count || from_end > all->tail ||
        from_end + all->head > all->least)
        return false;
    *number = FROM_THE_END + from_end;
    return true;
}

void census_free(struct census *census)
{
    if (!census)
        return;
    free(census->agreements.items);
    free(census->tallies.items);
    map_free(&census->by_channel);
    map_free(&census->counts);
    map_free(&census->by_end);
    free(census);
}
