#include "view/index/arrows.h"

#include <stdlib.h>
#include <string.h>

#include "view/index/piece.h"

enum {
    BANDS = 64 * BAND_WORDS,
    ARROW_FIELDS = 6,
    /* Sheaves are read if they are this few, or if they are some more and hold few of the wanted
     * arrows. Else their best stand in. */
    FEW_SHEAVES = 16,
    MORE_SHEAVES = 128,
    FEW_ARROWS = 4096,
    BUNDLE_SHEAVES = 64,
    KEPT_SHEAVES = 512
};

/* The tiles of one view mostly need the same sheaves, so the latest stay decoded. */
struct kept_sheaf {
    pthread_mutex_t lock;
    const struct sheaf *sheaf;
    ARRAY(struct arrow) arrows;
};

struct quiver {
    struct file_reader *file;
    uint32_t lanes;
    struct sheaves sheaves;
    struct bundle {
        nanoseconds begin;
        nanoseconds end;
    } * bundles; /* of each BUNDLE_SHEAVES sheaves */
    struct kept_sheaf *kept;
};

static unsigned band_of(uint32_t lane, uint32_t lanes)
{
    return lane < lanes ? lane / ((lanes - 1) / BANDS + 1) : 0;
}

static void set_band(uint64_t *bands, unsigned band)
{
    bands[band / 64] |= (uint64_t)1 << band % 64;
}

/* Ties fall by a hash, so that equal arrows are picked evenly, and the same at every zoom. */
static int weightiest_first(const void *left, const void *right)
{
    const struct arrow *a = left;
    const struct arrow *b = right;
    if (a->waiting != b->waiting)
        return COMPARE(b->waiting, a->waiting);
    if (a->bytes != b->bytes)
        return COMPARE(b->bytes, a->bytes);
    uint64_t one = hash_mix((uint64_t)a->sent + ((uint64_t)a->to << 40));
    uint64_t other = hash_mix((uint64_t)b->sent + ((uint64_t)b->to << 40));
    return COMPARE(one, other);
}

static uint8_t *arrow_put(uint8_t *at, const struct arrow *arrow, const struct arrow *previous)
{
    at = varint_put(at, zigzag((int32_t)(arrow->to - previous->to)));
    at = varint_put(at, zigzag((int32_t)(arrow->from - arrow->to)));
    at = varint_put(at, zigzag(arrow->received - previous->received));
    at = varint_put(at, zigzag(arrow->received - arrow->sent));
    return varint_put(varint_put(at, arrow->bytes), (uint64_t)arrow->waiting);
}

/* `arrow` holds the one before. */
static ALWAYS_INLINE void arrow_get(struct scanner *scanner, struct arrow *arrow)
{
    arrow->to += (uint32_t)unzigzag(scan_number(scanner));
    arrow->from = arrow->to + (uint32_t)unzigzag(scan_number(scanner));
    arrow->received += unzigzag(scan_number(scanner));
    arrow->sent = arrow->received - unzigzag(scan_number(scanner));
    arrow->bytes = scan_number(scanner);
    arrow->waiting = (nanoseconds)scan_number(scanner);
}

static void bind(struct binder *binder)
{
    const struct arrow *arrows = binder->pending.items;
    size_t count = binder->pending.count;
    struct sheaf sheaf = {.begin = INT64_MAX, .end = INT64_MIN, .first_to = NONE, .count = count};
    for (size_t part = 0; part < SHEAF_BEST; part++)
        sheaf.best[part] = arrows[MIN(part * SHEAF_ARROWS / SHEAF_BEST, count - 1)];
    uint8_t *start = buffer_must_reserve(&binder->bytes, count * ARROW_FIELDS * VARINT_MAX_BYTES);
    uint8_t *at = start;
    for (size_t i = 0; i < count; i++) {
        const struct arrow *arrow = &arrows[i];
        struct arrow *best = &sheaf.best[i * SHEAF_BEST / SHEAF_ARROWS];
        at = arrow_put(at, arrow, i ? arrow - 1 : &(const struct arrow){0});
        sheaf.begin = MIN(sheaf.begin, MIN(arrow->sent, arrow->received));
        sheaf.end = MAX(sheaf.end, MAX(arrow->sent, arrow->received));
        sheaf.first_to = MIN(sheaf.first_to, arrow->to);
        sheaf.last_to = MAX(sheaf.last_to, arrow->to);
        sheaf.bytes += arrow->bytes;
        set_band(sheaf.bands, band_of(arrow->from, binder->lanes));
        set_band(sheaf.bands, band_of(arrow->to, binder->lanes));
        if (weightiest_first(arrow, best) < 0)
            *best = *arrow;
    }
    sheaf.block = file_put_packed(binder->writer, start, (size_t)(at - start));
    ARRAY_PUSH(binder->sheaves, sheaf);
    binder->pending.count = 0;
}

void binder_add(struct binder *binder, const struct arrow *arrow)
{
    if (arrow->from == NONE && arrow->to == NONE)
        return;
    ARRAY_PUSH(binder->pending, *arrow);
    if (binder->pending.count == SHEAF_ARROWS)
        bind(binder);
}

void binder_finish(struct binder *binder, struct sheaves *sheaves)
{
    if (binder->pending.count)
        bind(binder);
    for (size_t i = 0; i < binder->sheaves.count; i++)
        ARRAY_PUSH(*sheaves, binder->sheaves.items[i]);
    binder->sheaves.count = 0;
}

void binder_free(struct binder *binder)
{
    free(binder->sheaves.items);
    free(binder->pending.items);
    buffer_free(&binder->bytes);
}

struct quiver *quiver_open(struct file_reader *file, enum section section, uint32_t lanes)
{
    struct quiver *quiver = NEW(struct quiver, 1);
    *quiver = (struct quiver){
        .file = file, .lanes = lanes, .kept = NEW(struct kept_sheaf, KEPT_SHEAVES)};
    for (size_t i = 0; i < KEPT_SHEAVES; i++)
        pthread_mutex_init(&quiver->kept[i].lock, NULL);
    FILE_GET_ARRAY(file, section, quiver->sheaves);
    quiver->bundles = NEW(struct bundle, quiver->sheaves.count / BUNDLE_SHEAVES + 1);
    for (size_t i = 0; i < quiver->sheaves.count; i++) {
        const struct sheaf *sheaf = &quiver->sheaves.items[i];
        struct bundle *bundle = &quiver->bundles[i / BUNDLE_SHEAVES];
        bundle->begin = i % BUNDLE_SHEAVES ? MIN(bundle->begin, sheaf->begin) : sheaf->begin;
        bundle->end = MAX(bundle->end, sheaf->end);
    }
    return quiver;
}

void quiver_close(struct quiver *quiver)
{
    if (!quiver)
        return;
    for (size_t i = 0; i < KEPT_SHEAVES; i++) {
        pthread_mutex_destroy(&quiver->kept[i].lock);
        free(quiver->kept[i].arrows.items);
    }
    free(quiver->kept);
    free(quiver->bundles);
    free(quiver->sheaves.items);
    free(quiver);
}

/* The first sheaf from `at` on that touches the area's time, or the number of sheaves. */
static size_t next_sheaf(const struct quiver *quiver, const struct area *area, size_t at)
{
    while (at < quiver->sheaves.count) {
        const struct bundle *bundle = &quiver->bundles[at / BUNDLE_SHEAVES];
        const struct sheaf *sheaf = &quiver->sheaves.items[at];
        if (bundle->end < area->begin || bundle->begin > area->end)
            at += BUNDLE_SHEAVES - at % BUNDLE_SHEAVES;
        else if (sheaf->end < area->begin || sheaf->begin > area->end)
            at++;
        else
            return at;
    }
    return quiver->sheaves.count;
}

/* The caller unlocks it. */
static struct kept_sheaf *lock_sheaf(const struct quiver *quiver, const struct sheaf *sheaf)
{
    struct kept_sheaf *kept = &quiver->kept[(sheaf - quiver->sheaves.items) % KEPT_SHEAVES];
    pthread_mutex_lock(&kept->lock);
    if (kept->sheaf == sheaf)
        return kept;
    struct buffer block = {0};
    struct scanner content = file_get_packed(quiver->file, sheaf->block, &block);
    kept->sheaf = sheaf;
    kept->arrows.count = 0;
    for (struct arrow arrow = {0}; scanner_left(&content);) {
        arrow_get(&content, &arrow);
        ARRAY_PUSH(kept->arrows, arrow);
    }
    buffer_free(&block);
    return kept;
}

static ALWAYS_INLINE bool has_lane(const struct area *area, uint32_t lane)
{
    return lane >= area->first_lane && lane < area->end_lane;
}

static ALWAYS_INLINE bool has_point(const struct area *area, uint32_t lane, nanoseconds time)
{
    return has_lane(area, lane) && time >= area->begin && time < area->end;
}

struct picking {
    const struct area *area;
    bool ends_only;
    size_t most;
    struct picked_arrows picked;
    bool trimmed; /* then the arrow at `most - 1` is the one to beat */
};

static void trim(struct picking *picking)
{
    ARRAY_SORT(picking->picked.list, weightiest_first);
    picking->picked.list.count = MIN(picking->picked.list.count, picking->most);
    picking->trimmed = true;
}

static ALWAYS_INLINE void consider(struct picking *picking, const struct arrow *arrow)
{
    const struct area *area = picking->area;
    struct picked_arrows *picked = &picking->picked;
    if (picking->ends_only ? !has_point(area, arrow->from, arrow->sent) &&
                                 !has_point(area, arrow->to, arrow->received - 1)
                           : MAX(arrow->sent, arrow->received) < area->begin ||
                                 MIN(arrow->sent, arrow->received) >= area->end ||
                                 (!has_lane(area, arrow->from) && !has_lane(area, arrow->to)))
        return;
    picked->count++;
    if (picking->trimmed && weightiest_first(arrow, &picked->list.items[picking->most - 1]) >= 0)
        return;
    ARRAY_PUSH(picked->list, *arrow);
    if (picked->list.count == 2 * picking->most)
        trim(picking);
}

static void consider_sheaf(struct picking *picking, const struct quiver *quiver,
                           const struct sheaf *sheaf, bool reads)
{
    if (!reads) {
        for (size_t part = 0; part < SHEAF_BEST; part++)
            if (part * SHEAF_ARROWS / SHEAF_BEST < sheaf->count)
                consider(picking, &sheaf->best[part]);
        return;
    }
    struct kept_sheaf *kept = lock_sheaf(quiver, sheaf);
    for (size_t i = 0; i < kept->arrows.count; i++)
        consider(picking, &kept->arrows.items[i]);
    pthread_mutex_unlock(&kept->lock);
}

/* The part of a sheaf that is likely to be in the area, or below 0 if none can be. */
static ALWAYS_INLINE double likely_part(const struct sheaf *sheaf, const struct area *area,
                                        const uint64_t *bands)
{
    uint64_t shared = 0;
    for (size_t word = 0; word < BAND_WORDS; word++)
        shared |= sheaf->bands[word] & bands[word];
    if (!shared)
        return -1;
    double last = sheaf->last_to == NONE ? area->end_lane : sheaf->last_to + 1.0;
    double lanes = MIN(last, area->end_lane) - MAX(sheaf->first_to, area->first_lane);
    double time = (double)(MIN(sheaf->end + 1, area->end) - MAX(sheaf->begin, area->begin));
    return lanes <= 0
               ? 0
               : lanes / (last - sheaf->first_to) * time / (double)(sheaf->end + 1 - sheaf->begin);
}

struct picked_arrows arrows_pick(const struct quiver *quiver, const struct area *area,
                                 bool ends_only, size_t most)
{
    struct picking picking = {.area = area, .ends_only = ends_only, .most = most};
    uint64_t bands[BAND_WORDS] = {0};
    for (unsigned band = band_of(area->first_lane, quiver->lanes);
         band <= band_of(area->end_lane - 1, quiver->lanes); band++)
        set_band(bands, band);
    ARRAY(const struct sheaf *) near = {0};
    double likely = 0;
    for (size_t i = 0; (i = next_sheaf(quiver, area, i)) < quiver->sheaves.count; i++) {
        const struct sheaf *sheaf = &quiver->sheaves.items[i];
        double part = likely_part(sheaf, area, bands);
        if (part >= 0) {
            ARRAY_PUSH(near, sheaf);
            likely += part * (double)sheaf->count;
        }
    }
    bool reads = ends_only || near.count <= FEW_SHEAVES ||
                 (near.count <= MORE_SHEAVES && likely <= FEW_ARROWS);
    for (size_t i = 0; i < near.count; i++)
        consider_sheaf(&picking, quiver, near.items[i], reads);
    trim(&picking);
    if (!reads)
        picking.picked.count = MAX(picking.picked.count, (uint64_t)likely);
    free((void *)near.items);
    return picking.picked;
}

void arrows_count(const struct quiver *quiver, const struct area *area, uint64_t *count,
                  uint64_t *bytes)
{
    struct buffer block = {0};
    *count = *bytes = 0;
    for (size_t i = 0; (i = next_sheaf(quiver, area, i)) < quiver->sheaves.count; i++) {
        const struct sheaf *sheaf = &quiver->sheaves.items[i];
        if (sheaf->last_to < area->first_lane || sheaf->first_to >= area->end_lane)
            continue;
        if (has_point(area, sheaf->first_to, sheaf->begin) &&
            has_point(area, sheaf->last_to, sheaf->end)) {
            *count += sheaf->count;
            *bytes += sheaf->bytes;
            continue;
        }
        struct scanner content = file_get_packed(quiver->file, sheaf->block, &block);
        for (struct arrow arrow = {0}; scanner_left(&content);) {
            arrow_get(&content, &arrow);
            if (has_point(area, arrow.to, arrow.received)) {
                ++*count;
                *bytes += arrow.bytes;
            }
        }
    }
    buffer_free(&block);
}
