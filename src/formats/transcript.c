#include "formats/transcript.h"

#include <stdlib.h>

void transcript_begin(struct transcript *transcript, uint32_t location)
{
    transcript_free(transcript);
    *transcript = (struct transcript){
        .trace = transcript->trace, .file = transcript->file, .last_call = NONE};
    event_file_begin(transcript->file, location);
}

void transcript_touch(struct transcript *transcript, nanoseconds time)
{
    if (!transcript->has_time)
        transcript->begin = transcript->end = time;
    transcript->has_time = true;
    if (!transcript->paused)
        transcript->end = MAX(transcript->end, time);
}

static uint64_t add_amendment(struct transcript *transcript, struct open_region *region,
                              uint8_t kind)
{
    uint64_t place = event_file_reserve(transcript->file, transcript->end);
    transcript->overtaken += region->amendment == NONE;
    ARRAY_PUSH(transcript->amendments, (struct amendment){place, region->amendment, kind});
    region->amendment = (uint32_t)transcript->amendments.count - 1;
    return place;
}

static void apply_amendments(struct transcript *transcript, const struct open_region *region)
{
    for (uint32_t at = region->amendment; at != NONE;) {
        const struct amendment *amendment = &transcript->amendments.items[at];
        event_file_fill(transcript->file, amendment->place,
                        &(struct event){.kind = amendment->kind, .site = region->site});
        at = amendment->earlier;
    }
}

/* An ENTER or LEAVE that neither begins nor ends a visit. */
static void put_seam(struct transcript *transcript, struct open_region *region, uint8_t kind)
{
    if (region->amendment != NONE)
        add_amendment(transcript, region, kind);
    else
        event_file_put(
            transcript->file,
            &(struct event){.kind = kind, .time = transcript->end, .site = region->site});
}

/* Leaves the regions from depth `first` on. Those that are `overtaken` may never be left. */
static void interrupt(struct transcript *transcript, size_t first, bool overtaken)
{
    for (size_t i = transcript->open.count; i-- > first;) {
        struct open_region *region = &transcript->open.items[i];
        if (overtaken && region->amendment == NONE)
            event_file_fill(
                transcript->file, add_amendment(transcript, region, EVENT_LEAVE),
                &(struct event){.kind = EVENT_LEAVE, .site = region->site, .count = 1});
        else
            put_seam(transcript, region, EVENT_LEAVE);
    }
}

static void enter_again(struct transcript *transcript, size_t first)
{
    for (size_t i = first; i < transcript->open.count; i++)
        put_seam(transcript, &transcript->open.items[i], EVENT_ENTER);
}

void transcript_pause(struct transcript *transcript, nanoseconds time, enum gap_cause cause)
{
    transcript_touch(transcript, time);
    transcript->paused = true;
    transcript->cause = cause;
}

void transcript_resume(struct transcript *transcript, nanoseconds time)
{
    if (transcript->paused) {
        transcript->paused = false;
        interrupt(transcript, 0, false);
        event_file_put(transcript->file,
                       &(struct event){.kind = EVENT_GAP,
                                       .time = transcript->end,
                                       .duration = MAX(time - transcript->end, 0),
                                       .operation = (uint8_t)transcript->cause});
        transcript_touch(transcript, time);
        enter_again(transcript, 0);
    }
    transcript_touch(transcript, time);
}

static uint32_t region_of(const struct transcript *transcript, uint32_t site)
{
    return transcript->trace->sites.items[site].region;
}

/* Their visits stand as ended. Each would otherwise cost two places at every leave below it. */
static void give_up_overtaken(struct transcript *transcript)
{
    size_t kept = 0;
    for (size_t i = 0; i < transcript->open.count; i++)
        if (transcript->open.items[i].amendment == NONE)
            transcript->open.items[kept++] = transcript->open.items[i];
    transcript->open.count = kept;
    transcript->overtaken = 0;
}

/* Takes a region that was left off the stack, and goes on with those that it has overtaken. */
static void take_off(struct transcript *transcript, size_t at)
{
    struct open_region *open = transcript->open.items;
    transcript->overtaken -= open[at].amendment != NONE;
    transcript->open.count--;
    for (size_t i = at; i < transcript->open.count; i++)
        open[i] = open[i + 1];
    if (transcript->overtaken > MOST_OVERTAKEN)
        give_up_overtaken(transcript);
    if (transcript->overtaken)
        enter_again(transcript, at);
    else
        transcript->amendments.count = 0;
}

static void leave(struct transcript *transcript, struct event event)
{
    struct open_region *open = transcript->open.items;
    uint32_t id = region_of(transcript, event.site);
    size_t depth = transcript->open.count;
    while (depth && region_of(transcript, open[depth - 1].site) != id)
        depth--;
    transcript->irregular |= !depth || depth != transcript->open.count;
    if (!depth)
        return;
    event.site = open[depth - 1].site;
    event.duration = MAX(MIN(event.duration, event.time - open[depth - 1].since), 0);
    apply_amendments(transcript, &open[depth - 1]);
    interrupt(transcript, depth, true);
    event_file_put(transcript->file, &event);
    take_off(transcript, depth - 1);
    const struct region *region = &transcript->trace->regions.items[id];
    transcript->finalized |= region->role == ROLE_FINALIZE;
    if (region->paradigm == PARADIGM_MPI && event.count) {
        transcript->last_call = event.site;
        transcript->last_return = event.time;
    }
}

void transcript_put(struct transcript *transcript, struct event event)
{
    transcript_resume(transcript, event.time);
    event.time = transcript->end;
    if (event.kind == EVENT_LEAVE) {
        leave(transcript, event);
        return;
    }
    if (event.kind == EVENT_ENTER) {
        ARRAY_PUSH(transcript->open, (struct open_region){event.site, event.time, NONE});
        transcript->initialized |=
            transcript->trace->regions.items[region_of(transcript, event.site)].role == ROLE_INIT;
    } else if (event.kind == EVENT_COLLECTIVE) {
        event.duration = MAX(MIN(event.duration, event.time - transcript->begin), 0);
    }
    event_file_put(transcript->file, &event);
}

uint64_t transcript_reserve(struct transcript *transcript, nanoseconds time)
{
    transcript_resume(transcript, time);
    return event_file_reserve(transcript->file, transcript->end);
}

void transcript_describe(const struct transcript *transcript, struct location *location)
{
    location->begin = transcript->begin;
    location->end = transcript->end;
    location->last = (struct last_state){
        .open_site = NONE, .last_site = transcript->last_call, .since = transcript->last_return};
    if (!transcript->open.count || transcript->paused)
        return;
    struct open_region innermost = transcript->open.items[transcript->open.count - 1];
    if (innermost.amendment == NONE &&
        transcript->trace->regions.items[region_of(transcript, innermost.site)].paradigm ==
            PARADIGM_MPI) {
        location->last.open_site = innermost.site;
        location->last.since = innermost.since;
    }
}

void transcript_free(struct transcript *transcript)
{
    free(transcript->open.items);
    free(transcript->amendments.items);
    transcript->open.items = NULL;
    transcript->amendments.items = NULL;
}
