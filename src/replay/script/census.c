#include "replay/script/census.h"

#include <stdlib.h>

#include "replay/script/script.h"

/* Numbers that count from the end start here. */
#define FROM_THE_END ((uint64_t)1 << 40)
/* And here those that count from a running total. */
#define FROM_A_TOTAL ((uint64_t)2 << 40)

/* One rank's use of one channel. */
struct tally {
    struct channel channel;
    struct series series;
    uint32_t count;
    uint32_t head; /* before the rank's first gap */
    uint32_t tail; /* since its gap number `gaps` */
    uint32_t gaps;
};

/* How much of a series lay before a stretch between two gaps. */
struct origin {
    uint32_t count;
    uint32_t sum; /* of the hashes of its tags */
    bool known;
};

/* The least and the most over the ranks that use a channel. */
struct agreement {
    uint32_t parties;
    uint32_t least;
    uint32_t most;
    uint32_t head;
    uint32_t tail;
    bool has_gap;
    /* The last stretches of all overlap from `first` to before `end`, in their series' count. That
     * serves for the channel if their origins differ only by its own tag: the `residue` is equal.
     */
    uint64_t first;
    uint64_t end;
    uint32_t residue;
    uint32_t missed; /* by the first party */
    bool unknown;    /* one has no total */
    bool mixed;      /* their residues differ */
    bool shifted;    /* they missed different numbers */
};

struct census {
    ARRAY(struct agreement) agreements;
    struct map by_channel;
    struct map counts; /* by the channel's end and the rank */
    struct map tails;  /* these two likewise */
    struct map bases;

    ARRAY(struct tally) tallies; /* the rest are of the rank being read */
    struct map by_end;
    ARRAY(struct origin) origins;
    struct map by_series;
    uint32_t gaps_read;
    uint32_t gaps;
};

static uint64_t count_key(const struct channel *channel, uint32_t rank)
{
    return hash_mix(channel->end) + rank;
}

static uint64_t origin_key(struct series series, uint32_t gaps)
{
    uint64_t key = hash_mix((uint64_t)gaps << 32 | series.comm) + series.kind;
    if (series.kind == REQUEST_COLLECTIVE)
        return key;
    return hash_mix(key) + ((uint64_t)series.partner << 32 | event_tag_bucket(series.tag));
}

void census_note_event(struct census *census, const struct event *event)
{
    census->gaps_read += event->kind == EVENT_GAP && event->operation != GAP_PAUSED;
    bool is_total = event->kind == EVENT_TOTAL;
    struct series series = {REQUEST_COLLECTIVE, event->comm, event->partner, event->tag};
    if (is_total)
        series.kind = event->operation;
    else if (event->kind == EVENT_SEND || event->kind == EVENT_RECV)
        series.kind = event->kind == EVENT_SEND ? REQUEST_SEND : REQUEST_RECV;
    else if (event->kind != EVENT_COLLECTIVE && event->kind != EVENT_COLLECTIVE_START)
        return;
    uint64_t key = origin_key(series, census->gaps_read);
    if (!census->gaps_read || map_get(&census->by_series, key) != NONE)
        return;
    map_put(&census->by_series, key, (uint32_t)census->origins.count);
    ARRAY_PUSH(census->origins, (struct origin){(uint32_t)event->count, (uint32_t)event->received,
                                                is_total && event->count < NONE});
}

void census_note(struct census *census, const struct channel *channel, struct series series)
{
    uint32_t place = map_get(&census->by_end, channel->end);
    if (place == NONE) {
        place = (uint32_t)census->tallies.count;
        map_put(&census->by_end, channel->end, place);
        ARRAY_PUSH(census->tallies, (struct tally){.channel = *channel, .series = series});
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

static void add_origin(struct census *census, struct agreement *all, const struct tally *tally,
                       uint32_t rank)
{
    uint32_t place = map_get(&census->by_series, origin_key(tally->series, tally->gaps));
    struct origin origin =
        place == NONE ? (struct origin){.known = !tally->gaps} : census->origins.items[place];
    uint32_t residue = tally->series.kind == REQUEST_COLLECTIVE
                           ? 0
                           : origin.sum - origin.count * event_tag_hash(tally->series.tag);
    uint32_t missed = origin.count - (tally->count - tally->tail);
    all->unknown |= !origin.known;
    if (!all->parties) {
        all->residue = residue;
        all->missed = missed;
    }
    all->mixed |= residue != all->residue;
    all->shifted |= missed != all->missed;
    all->first = MAX(all->first, origin.count);
    all->end = MIN(all->end, (uint64_t)origin.count + tally->tail);
    if (tally->gaps && origin.known) {
        map_put(&census->tails, count_key(&tally->channel, rank), MIN(tally->tail, NONE - 1));
        map_put(&census->bases, count_key(&tally->channel, rank), origin.count);
    }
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
            ARRAY_PUSH(
                census->agreements,
                (struct agreement){.least = NONE, .head = NONE, .tail = NONE, .end = UINT64_MAX});
        }
        struct agreement *all = &census->agreements.items[place];
        uint32_t tail = has_end && tally->gaps == census->gaps ? tally->tail : 0;
        add_origin(census, all, tally, id);
        all->parties++;
        all->least = MIN(all->least, tally->count);
        all->most = MAX(all->most, tally->count);
        all->head = MIN(all->head, tally->head);
        all->tail = MIN(all->tail, tail);
        all->has_gap |= census->gaps > 0;
        map_put(&census->counts, count_key(&tally->channel, id), MIN(tally->count, NONE - 1));
    }
    census->tallies.count = 0;
    census->origins.count = 0;
    census->gaps = census->gaps_read = 0;
    map_free(&census->by_series);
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

static bool align_by_totals(const struct census *census, const struct agreement *all, uint64_t key,
                            uint64_t *number)
{
    uint64_t position = *number;
    uint32_t tail = map_get(&census->tails, key);
    if (tail != NONE) {
        uint64_t before = map_get(&census->counts, key) - tail;
        if (*number < before)
            return false;
        position = *number - before + map_get(&census->bases, key);
    }
    *number = FROM_A_TOTAL + position;
    return position >= all->first && position < all->end;
}

bool census_align(const struct census *census, const struct channel *channel, uint32_t rank,
                  uint64_t *number)
{
    uint32_t place = map_get(&census->by_channel, channel->key);
    if (place == NONE || census->agreements.items[place].parties < channel->parties)
        return false;
    const struct agreement *all = &census->agreements.items[place];
    bool in_step = all->least == all->most && (all->unknown || !(all->mixed || all->shifted));
    if (*number < all->head || (in_step && *number < all->least))
        return true;
    if (!all->unknown && !all->mixed)
        return align_by_totals(census, all, count_key(channel, rank), number);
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
    map_free(&census->tails);
    map_free(&census->bases);
    map_free(&census->by_series);
    free(census->origins.items);
    map_free(&census->by_end);
    free(census);
}
