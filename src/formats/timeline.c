#include "formats/timeline.h"

#include <stdlib.h>

void timeline_begin(struct timeline *timeline, uint32_t location)
{
    timeline_free(timeline);
    *timeline =
        (struct timeline){.trace = timeline->trace, .file = timeline->file, .last_call = NONE};
    event_file_begin(timeline->file, location);
}

void timeline_touch(struct timeline *timeline, nanoseconds time)
{
    if (!timeline->has_time)
        timeline->begin = timeline->end = time;
    timeline->has_time = true;
    if (!timeline->paused)
        timeline->end = MAX(timeline->end, time);
}

static uint64_t add_amendment(struct timeline *timeline, struct open_region *region, uint8_t kind)
{
    uint64_t place = event_file_reserve(timeline->file, timeline->end);
    ARRAY_PUSH(timeline->amendments, (struct amendment){place, region->amendment, kind});
    region->amendment = (uint32_t)timeline->amendments.count - 1;
    return place;
}

static void apply_amendments(struct timeline *timeline, const struct open_region *region)
{
    for (uint32_t at = region->amendment; at != NONE;) {
        const struct amendment *amendment = &timeline->amendments.items[at];
        event_file_fill(timeline->file, amendment->place,
                        &(struct event){.kind = amendment->kind, .site = region->site});
        at = amendment->earlier;
    }
}

/* An ENTER or LEAVE that neither begins nor ends a visit. */
static void put_seam(struct timeline *timeline, struct open_region *region, uint8_t kind)
{
    if (region->amendment != NONE)
        add_amendment(timeline, region, kind);
    else
        event_file_put(timeline->file,
                       &(struct event){.kind = kind, .time = timeline->end, .site = region->site});
}

/* Leaves the regions from depth `first` on. Those that are `overtaken` may never be left. */
static void interrupt(struct timeline *timeline, size_t first, bool overtaken)
{
    for (size_t i = timeline->open.count; i-- > first;) {
        struct open_region *region = &timeline->open.items[i];
        if (overtaken && region->amendment == NONE)
            event_file_fill(
                timeline->file, add_amendment(timeline, region, EVENT_LEAVE),
                &(struct event){.kind = EVENT_LEAVE, .site = region->site, .count = 1});
        else
            put_seam(timeline, region, EVENT_LEAVE);
    }
}

static void enter_again(struct timeline *timeline, size_t first)
{
    for (size_t i = first; i < timeline->open.count; i++)
        put_seam(timeline, &timeline->open.items[i], EVENT_ENTER);
}

void timeline_pause(struct timeline *timeline, nanoseconds time, enum gap_cause cause)
{
    timeline_touch(timeline, time);
    timeline->paused = true;
    timeline->cause = cause;
}

void timeline_resume(struct timeline *timeline, nanoseconds time)
{
    if (timeline->paused) {
        timeline->paused = false;
        interrupt(timeline, 0, false);
        event_file_put(timeline->file, &(struct event){.kind = EVENT_GAP,
                                                       .time = timeline->end,
                                                       .duration = MAX(time - timeline->end, 0),
                                                       .operation = (uint8_t)timeline->cause});
        timeline_touch(timeline, time);
        enter_again(timeline, 0);
    }
    timeline_touch(timeline, time);
}

static uint32_t region_of(const struct timeline *timeline, uint32_t site)
{
    return timeline->trace->sites.items[site].region;
}

static void leave(struct timeline *timeline, struct event event)
{
    struct open_region *open = timeline->open.items;
    uint32_t id = region_of(timeline, event.site);
    size_t depth = timeline->open.count;
    while (depth && region_of(timeline, open[depth - 1].site) != id)
        depth--;
    timeline->irregular |= !depth || depth != timeline->open.count;
    if (!depth)
        return;
    event.site = open[depth - 1].site;
    event.duration = MAX(MIN(event.duration, event.time - open[depth - 1].since), 0);
    apply_amendments(timeline, &open[depth - 1]);
    interrupt(timeline, depth, true);
    event_file_put(timeline->file, &event);
    enter_again(timeline, depth);
    for (timeline->open.count--; depth <= timeline->open.count; depth++)
        open[depth - 1] = open[depth];
    const struct region *region = &timeline->trace->regions.items[id];
    timeline->finalized |= region->role == ROLE_FINALIZE;
    if (region->paradigm == PARADIGM_MPI && event.count) {
        timeline->last_call = event.site;
        timeline->last_return = event.time;
    }
}

void timeline_put(struct timeline *timeline, struct event event)
{
    timeline_resume(timeline, event.time);
    event.time = timeline->end;
    if (event.kind == EVENT_LEAVE) {
        leave(timeline, event);
        return;
    }
    if (event.kind == EVENT_ENTER) {
        ARRAY_PUSH(timeline->open, (struct open_region){event.site, event.time, NONE});
        timeline->initialized |=
            timeline->trace->regions.items[region_of(timeline, event.site)].role == ROLE_INIT;
    } else if (event.kind == EVENT_COLLECTIVE) {
        event.duration = MAX(MIN(event.duration, event.time - timeline->begin), 0);
    }
    event_file_put(timeline->file, &event);
}

uint64_t timeline_reserve(struct timeline *timeline, nanoseconds time)
{
    timeline_resume(timeline, time);
    return event_file_reserve(timeline->file, timeline->end);
}

void timeline_describe(const struct timeline *timeline, struct location *location)
{
    location->begin = timeline->begin;
    location->end = timeline->end;
    location->last = (struct last_state){
        .open_site = NONE, .last_site = timeline->last_call, .since = timeline->last_return};
    if (!timeline->open.count || timeline->paused)
        return;
    struct open_region innermost = timeline->open.items[timeline->open.count - 1];
    if (innermost.amendment == NONE &&
        timeline->trace->regions.items[region_of(timeline, innermost.site)].paradigm ==
            PARADIGM_MPI) {
        location->last.open_site = innermost.site;
        location->last.since = innermost.since;
    }
}

void timeline_free(struct timeline *timeline)
{
    free(timeline->open.items);
    free(timeline->amendments.items);
    timeline->open.items = NULL;
    timeline->amendments.items = NULL;
}
