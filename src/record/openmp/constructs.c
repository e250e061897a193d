#include "record/openmp/constructs.h"

#include <stdlib.h>

#include "record/recorder.h"
#include "record/regions.h"
#include "record/regions/handles.h"
#include "record/regions/levels.h"

enum {
    MOST_OPEN = 1 << 16,
    VISITS_A_REVIEW = 1024,
    DEEPEST_CUT = 8,
    /* Folded visits are written this often, which bounds what a crash loses of them. */
    STEPS_A_FOLD = 8192
};

/* What one thread knows of a spot. */
struct usage {
    uint64_t ticks; /* these three: what has been folded and not written */
    uint32_t count;
    bool listed;
    uint32_t visits; /* these two: since the last review */
    uint32_t cuts;
    nanoseconds reviewed;
};

/* Pages that are not reached cost nothing. */
struct constructs {
    uint32_t depth;
    uint32_t steps;
    uint64_t stepped; /* when a folded construct was last entered or left, or was uncovered */
    uint64_t fold_begin;
    uint32_t listed_count;
    uint16_t listed[MOST_SPOTS];
    struct usage usages[MOST_SPOTS];
    struct open_construct open[MOST_OPEN];
};

static THREAD_LOCAL struct constructs *own;

struct open_construct *constructs_at(uint32_t depth)
{
    return own && depth < own->depth ? &own->open[own->depth - 1 - depth] : NULL;
}

static bool is_folding(void)
{
    return own->depth && own->open[own->depth - 1].folded;
}

/* Writes a visit below the innermost region that has had its ENTER. The thread is marked. */
static void put_visit(struct thread *thread, uint32_t spot, uint64_t begin, uint64_t end,
                      uint64_t count, uint64_t inside)
{
    uint32_t region = spot_region(spot);
    if (!region || thread->paused || thread->encoder.depth >= MAX_REGION_DEPTH - 1)
        return;
    uint64_t key = key_of_region(region, spot_address(spot));
    struct level level = {.path = paths_get(thread, thread->stack.settled->scope, key)};
    if (!path_is_shown(level.path))
        return;
    levels_make_room(thread);
    level_open(thread, &level, MAX(begin, thread->encoder.time));
    level_close(thread, &level, MAX(end, level.entered), count, count > 1 ? inside : 0);
}

static struct usage *list_usage(uint32_t spot, uint64_t since)
{
    struct usage *usage = &own->usages[spot];
    if (!own->listed_count)
        own->fold_begin = since;
    if (!usage->listed)
        own->listed[own->listed_count++] = (uint16_t)spot;
    usage->listed = true;
    return usage;
}

/* Gives the time up to `now` to the innermost construct, if that is folded. */
static void step(const struct thread *thread, uint64_t now)
{
    uint64_t since = MAX(own->stepped, thread->encoder.time);
    now = MAX(now, since);
    if (is_folding())
        list_usage(own->open[own->depth - 1].spot, since)->ticks += now - since;
    own->stepped = now;
}

/* The folded visits follow each other, and the first also spans the time between them all. */
static void write_fold(struct thread *thread)
{
    const uintptr_t *outer = thread->active;
    uintptr_t mark;
    thread_mark(thread, &mark);
    if (is_folding())
        step(thread, clock_ticks(thread->counts_cycles));
    for (uint32_t depth = 0; depth < MIN(own->depth, DEEPEST_CUT) && constructs_at(depth)->folded;
         depth++)
        own->usages[constructs_at(depth)->spot].cuts++;
    uint64_t at = own->fold_begin;
    uint64_t between = own->stepped - MIN(at, own->stepped);
    for (uint32_t i = 0; i < own->listed_count; i++)
        between -= MIN(between, own->usages[own->listed[i]].ticks);
    for (uint32_t i = 0; i < own->listed_count; i++) {
        struct usage *usage = &own->usages[own->listed[i]];
        uint64_t end = at + usage->ticks + (usage->count > 1 ? between : 0);
        put_visit(thread, own->listed[i], at, end, usage->count, usage->ticks);
        between = usage->count > 1 ? 0 : between;
        at = end;
        usage->ticks = usage->count = 0;
        usage->listed = false;
    }
    own->listed_count = own->steps = 0;
    encoder_commit(&thread->encoder);
    thread->active = outer;
}

/* The thread, if it may fold now. Any other event will make it write the fold first. */
static struct thread *begin_folding(void)
{
    struct thread *thread = here.thread;
    if (!thread || here.busy || thread_is_in_call(thread, &thread))
        return NULL;
    if (LIKELY(thread->before_event && ++own->steps < STEPS_A_FOLD))
        return thread;
    thread = thread_get(false);
    if (thread)
        thread_call_before_event(thread, write_fold);
    return thread;
}

static void count_visit(uint32_t spot)
{
    struct usage *usage = &own->usages[spot];
    if (LIKELY(++usage->visits < VISITS_A_REVIEW))
        return;
    nanoseconds now = clock_monotonic();
    spot_review(spot, usage->visits, usage->cuts, now - usage->reviewed);
    usage->visits = usage->cuts = 0;
    usage->reviewed = now;
}

static bool prepare_thread(void)
{
    if (LIKELY(own))
        return true;
    if (!regions_now())
        return false;
    struct guard guard = guard_begin();
    own = calloc(1, sizeof *own);
    guard_end(guard);
    return own != NULL;
}

bool constructs_would_fold(uint32_t spot)
{
    return spot_is_throttled(spot) || (own && is_folding());
}

struct open_construct *constructs_enter(uint32_t spot, bool folded)
{
    if (!prepare_thread() || own->depth == MOST_OPEN)
        return NULL;
    if (folded) {
        const struct thread *thread = begin_folding();
        if (thread)
            step(thread, clock_ticks(thread->counts_cycles));
    } else {
        if (is_folding())
            begin_folding();
        regions_enter(spot_region(spot), spot_address(spot));
    }
    own->open[own->depth] = (struct open_construct){.spot = spot, .folded = folded};
    return &own->open[own->depth++];
}

void constructs_leave(uint64_t ticks, uint64_t visits)
{
    const struct open_construct *construct = &own->open[own->depth - 1];
    const struct thread *thread = construct->folded ? begin_folding() : NULL;
    if (thread) {
        step(thread, ticks ? ticks : clock_ticks(thread->counts_cycles));
        own->usages[construct->spot].count += (uint32_t)visits;
    } else if (!construct->folded && !ticks && visits == 1) {
        regions_leave(spot_region(construct->spot));
    } else if (!construct->folded) {
        regions_leave_as(spot_region(construct->spot), ticks, visits, 0);
    }
    own->depth--;
    count_visit(construct->spot);
}

void constructs_add_past(uint32_t spot, uint64_t ticks)
{
    if (!prepare_thread())
        return;
    uintptr_t mark;
    bool folded = constructs_would_fold(spot);
    struct thread *thread = folded ? begin_folding() : levels_begin(&mark);
    if (thread && folded) {
        step(thread, ticks);
        struct usage *usage = list_usage(spot, own->stepped);
        uint64_t now = clock_ticks(thread->counts_cycles);
        usage->ticks += now - MIN(now, own->stepped);
        usage->count++;
        own->stepped = now;
    } else if (thread) {
        put_visit(thread, spot, ticks, levels_now(thread), 1, 0);
        levels_end(thread);
    }
    count_visit(spot);
}

void constructs_end_thread(void)
{
    if (!own)
        return;
    while (own->depth)
        constructs_leave(0, 1);
    if (here.thread && !here.busy)
        thread_get(false);
    if (here.thread)
        here.thread->before_event = NULL;
    free(own);
    own = NULL;
}

void constructs_forget(void)
{
    own = NULL;
}
