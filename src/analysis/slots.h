/* A slot is one call path on one location, with the values gathered for it. Slots are numbered by
 * location as they appear, so that workers need not agree on anything while they read. */
#pragma once

#include "analysis/regions.h"
#include "analysis/times.h"

/* A further kind of slot: an OpenMP worker's time outside parallel regions. In the profile it is a
 * PATH_CALL of a region named IDLE_THREADS, without visits. */
#define SLOT_IDLE ((enum path_kind)(PATH_OVERHEAD + 1))
#define IDLE_THREADS "idle threads"

enum {
    /* Time that belongs to no call path, such as a gap. It is the parent of all roots. */
    SLOT_NOWHERE = 0,
    SLOTS_REMEMBERED = 64,
    DELAY_KINDS = 7,
    TRAFFIC_METRICS = METRIC_DELAY - METRIC_SYNCS
};

/* Delay costs count in these parts of a nanosecond, as integers, whose sums have no order. */
#define COST_SCALE 1024.0
typedef __int128 fixed_cost;

struct slot {
    uint32_t site; /* for PATH_COMPUTATION that of the next call; NONE if there is none */
    uint32_t parent;
    uint32_t before; /* the slot of the computation before a root, or SLOT_NOWHERE so far */
    uint8_t kind;    /* an enum path_kind */
    uint8_t traits;
    nanoseconds time;
    uint64_t visits;
    nanoseconds entered; /* when it was last entered */
    uint32_t path;       /* in the profile, once the workers have agreed on its call tree */
    nanoseconds critical;
    /* Each is NULL while it is all zero. None of the metrics contains its children yet. */
    uint64_t *traffic;  /* by metric, from METRIC_SYNCS */
    nanoseconds *waits; /* by metric, up to METRIC_OVERHEAD */
    fixed_cost *costs;  /* short- and long-term for each kind of delay */
};

/* The slots of one location. */
struct slots {
    struct slot *items;
    size_t count;
    size_t capacity;
    struct map by_site;
    uint32_t recent[SLOTS_REMEMBERED];
};

/* What tells a slot or a call path from all others. The four kinds take two bits. */
static inline uint64_t path_key(uint32_t parent, uint32_t kind, uint32_t site)
{
    return (uint64_t)parent << 34 | (uint64_t)kind << 32 | site;
}

void slots_init(struct slots *slots);

/* Finds or adds a slot; `slots->items` may move. */
uint32_t slots_find(struct slots *slots, uint32_t parent, uint32_t site, enum path_kind kind,
                    uint8_t traits);

/* The same for a call, faster. */
static ALWAYS_INLINE uint32_t slots_find_call(struct slots *slots, uint32_t parent, uint32_t site,
                                              const uint8_t *traits)
{
    uint32_t *recent = &slots->recent[(site + parent * 7) % SLOTS_REMEMBERED];
    const struct slot *slot = &slots->items[*recent];
    if (UNLIKELY(slot->site != site || slot->parent != parent))
        *recent = slots_find(slots, parent, site, PATH_CALL, traits[site]);
    return *recent;
}

static ALWAYS_INLINE uint64_t *slot_traffic(struct slot *slot, enum standard_metric metric,
                                            struct arena *arena)
{
    if (UNLIKELY(!slot->traffic))
        slot->traffic = ARENA_NEW(arena, uint64_t, TRAFFIC_METRICS);
    return &slot->traffic[metric - METRIC_SYNCS];
}

static inline void slot_add_wait(struct slot *slot, enum standard_metric metric, nanoseconds time,
                                 struct arena *arena)
{
    if (UNLIKELY(!slot->waits))
        slot->waits = ARENA_NEW(arena, nanoseconds, METRIC_OVERHEAD);
    time_add(&slot->waits[metric], time);
}

static ALWAYS_INLINE void slot_add_cost(struct slot *slot, unsigned delay_kind, bool long_term,
                                        double time, struct arena *arena)
{
    const double largest = 0x1p62;
    if (UNLIKELY(!slot->costs))
        slot->costs = ARENA_NEW(arena, fixed_cost, 2 * DELAY_KINDS);
    slot->costs[2 * delay_kind + long_term] += (int64_t)MIN(time * COST_SCALE + 0.5, largest);
}

void slots_free(struct slots *slots);
