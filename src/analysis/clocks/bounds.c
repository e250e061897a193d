#include "analysis/clocks/bounds.h"

#include <stdlib.h>
#include <string.h>

enum {
    PARTNERS = 32
};

/* The lowest lots among the pairs of one clock, ascending. */
struct shortlist {
    uint32_t count;
    uint64_t lots[PARTNERS];
};

/* How a pair travels between workers. The corners of its hulls follow. */
struct parcel {
    uint64_t key;
    uint64_t counts[2];
    nanoseconds spans[2];
};

static uint64_t key_of(const struct traffic *pair)
{
    return (uint64_t)pair->clocks[0] << 33 | (uint64_t)pair->clocks[1] << 1 | pair->collective;
}

static struct shortlist **shortlist_of(const struct bounds *bounds, const struct traffic *pair,
                                       unsigned side)
{
    return &bounds->shortlists[2 * (size_t)pair->clocks[side] + pair->collective];
}

static bool has_room(const struct shortlist *list, uint64_t lot)
{
    return !list || list->count < PARTNERS || lot <= list->lots[PARTNERS - 1];
}

/* A pair that is wanted in the end was wanted all along, so nothing of it has been missed. */
static bool is_wanted(const struct bounds *bounds, const struct traffic *pair)
{
    uint64_t lot = hash_mix(key_of(pair));
    return has_room(*shortlist_of(bounds, pair, 0), lot) ||
           has_room(*shortlist_of(bounds, pair, 1), lot);
}

static void enlist(struct shortlist **place, uint64_t lot)
{
    if (!has_room(*place, lot))
        return;
    struct shortlist *list = *place = *place ? *place : NEW(struct shortlist, 1);
    list->count = MIN(list->count + 1, PARTNERS);
    uint32_t at = list->count - 1;
    for (; at && list->lots[at - 1] > lot; at--)
        list->lots[at] = list->lots[at - 1];
    list->lots[at] = lot;
}

/* The entry for a pair, or NULL if it is not wanted. */
static struct traffic *find_pair(struct bounds *bounds, uint64_t key)
{
    uint32_t id = map_get(&bounds->ids, key);
    if (LIKELY(id != NONE))
        return &bounds->pairs.items[id];
    struct traffic pair = {.clocks = {(uint32_t)(key >> 33), (uint32_t)(key >> 1)},
                           .spans = {INT64_MAX, INT64_MAX},
                           .collective = key & 1};
    if (!is_wanted(bounds, &pair))
        return NULL;
    for (unsigned side = 0; side < 2; side++)
        enlist(shortlist_of(bounds, &pair, side), hash_mix(key));
    map_put(&bounds->ids, key, (uint32_t)bounds->pairs.count);
    ARRAY_PUSH(bounds->pairs, pair);
    return &bounds->pairs.items[bounds->pairs.count - 1];
}

void bounds_init(struct bounds *bounds, uint32_t clock_count)
{
    *bounds = (struct bounds){.clock_count = clock_count,
                              .shortlists = NEW(struct shortlist *, 2 * (size_t)clock_count)};
}

void bounds_add(struct bounds *bounds, uint32_t from, uint32_t to, bool collective,
                nanoseconds sent, nanoseconds received, nanoseconds span)
{
    struct traffic wanted = {.clocks = {MIN(from, to), MAX(from, to)}, .collective = collective};
    struct traffic *pair = find_pair(bounds, key_of(&wanted));
    if (!pair)
        return;
    hull_add(&pair->hulls[from > to],
             (struct corner){from < to ? sent : received, received - sent});
    pair->spans[from > to] = MIN(pair->spans[from > to], span);
}

static void post_pair(struct worker *worker, uint32_t to, const struct traffic *pair)
{
    struct parcel parcel = {key_of(pair),
                            {pair->hulls[0].count, pair->hulls[1].count},
                            {pair->spans[0], pair->spans[1]}};
    memcpy(worker_post(worker, to, sizeof parcel), &parcel, sizeof parcel);
    for (unsigned side = 0; side < 2; side++) {
        size_t size = parcel.counts[side] * sizeof(struct corner);
        if (size)
            memcpy(worker_post(worker, to, size), pair->hulls[side].corners, size);
    }
}

static void merge_side(struct traffic *pair, unsigned side, const struct corner *corners,
                       size_t count, nanoseconds span)
{
    for (size_t i = 0; i < count; i++)
        hull_add(&pair->hulls[side], corners[i]);
    pair->spans[side] = MIN(pair->spans[side], span);
}

static void absorb(struct bounds *bounds, const struct buffer *mail)
{
    for (size_t at = 0; at < mail->size;) {
        const struct parcel *parcel = (const void *)(mail->data + at);
        const struct corner *corner = (const void *)(parcel + 1);
        struct traffic *pair = find_pair(bounds, parcel->key);
        for (unsigned side = 0; side < 2 && pair; side++)
            merge_side(pair, side, corner + side * parcel->counts[0], parcel->counts[side],
                       parcel->spans[side]);
        at += sizeof *parcel + (parcel->counts[0] + parcel->counts[1]) * sizeof *corner;
    }
}

/* Sends each pair to one worker, or to all, and starts anew with what arrives. */
static void exchange_pairs(struct bounds *bounds, struct worker *worker, bool to_all)
{
    for (size_t i = 0; i < bounds->pairs.count; i++) {
        const struct traffic *pair = &bounds->pairs.items[i];
        uint32_t first = to_all ? 0 : (uint32_t)(hash_mix(key_of(pair)) % worker->count);
        uint32_t end = to_all ? worker->count : first + 1;
        for (uint32_t to = first; to < end && is_wanted(bounds, pair); to++)
            post_pair(worker, to, pair);
    }
    uint32_t clock_count = bounds->clock_count;
    bounds_free(bounds);
    bounds_init(bounds, clock_count);
    worker_exchange(worker);
    for (uint32_t from = 0; from < worker->count; from++)
        absorb(bounds, &worker->in[from]);
}

static int by_key(const void *left, const void *right)
{
    return COMPARE(key_of(left), key_of(right));
}

void bounds_unite(struct bounds *bounds, struct worker *worker)
{
    exchange_pairs(bounds, worker, false);
    exchange_pairs(bounds, worker, true);
    ARRAY_SORT(bounds->pairs, by_key);
    struct traffic *pairs = bounds->pairs.items;
    size_t kept = 0;
    for (size_t i = 0; i < bounds->pairs.count; i++) {
        bool wanted = is_wanted(bounds, &pairs[i]);
        if (wanted && (!kept || key_of(&pairs[kept - 1]) / 2 != key_of(&pairs[i]) / 2)) {
            pairs[kept++] = pairs[i];
            continue;
        }
        for (unsigned side = 0; side < 2; side++) {
            if (wanted)
                merge_side(&pairs[kept - 1], side, pairs[i].hulls[side].corners,
                           pairs[i].hulls[side].count, pairs[i].spans[side]);
            free(pairs[i].hulls[side].corners);
        }
    }
    bounds->pairs.count = kept;
}

void bounds_free(struct bounds *bounds)
{
    for (size_t i = 0; i < bounds->pairs.count; i++)
        for (unsigned side = 0; side < 2; side++)
            free(bounds->pairs.items[i].hulls[side].corners);
    for (size_t i = 0; i < 2 * (size_t)bounds->clock_count; i++)
        free(bounds->shortlists[i]);
    free(bounds->shortlists);
    free(bounds->pairs.items);
    map_free(&bounds->ids);
}
