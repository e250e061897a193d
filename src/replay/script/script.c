/* Divides a rank's recorded time into work, which stays, and MPI calls, which are replayed. */
#include <stdlib.h>

#include "replay/anchors.h"
#include "replay/script/reader.h"

enum {
    BATCH = 384,         /* operations; 65,536 ranks hold one each */
    STRIDE = 16,         /* operations read between two attempts to number them */
    LONGEST_HOLD = 1024, /* operations that may queue behind a start before it is looked up */
    /* Polls with less than this between them are a busy wait, and not work. */
    SPIN_NS = 1000
};

struct script *script_open(struct playbook *playbook, uint32_t rank, struct census *tally)
{
    struct script *script = NEW(struct script, 1);
    *script =
        (struct script){.playbook = playbook,
                        .rank = rank,
                        .free_transfer = NONE,
                        .tally = tally,
                        .progress_due = rank == 0 && playbook->progress_each ? 0 : UINT64_MAX,
                        .call.site = NONE};
    if (feed_open(&script->feed, playbook->trace, rank, &playbook->error))
        return script;
    playbook->failed = true;
    script_close(script);
    return NULL;
}

void script_anchor(struct script *script, unsigned kind, nanoseconds time)
{
    if (LIKELY(!script->playbook->keep_anchors))
        return;
    struct op *anchor = script_put(script, OP_ANCHOR);
    anchor->operation = (uint8_t)kind;
    anchor->id = (uint64_t)time;
}

static picoseconds in_picoseconds(nanoseconds time)
{
    return MIN(time, REPLAY_HORIZON / 2 / PS_PER_NS) * PS_PER_NS;
}

static void add_work(struct script *script, picoseconds work)
{
    if (!script->outside_span)
        script->work = MIN(script->work + work, REPLAY_HORIZON / 2);
}

static void pass_time(struct script *script, nanoseconds until)
{
    script->interval += MAX(until - script->since, 0);
    script->since = MAX(script->since, until);
}

/* Turns the computation so far into work. The T and E lines apply to whole intervals only. */
static ALWAYS_INLINE void end_interval(struct script *script, nanoseconds until, bool whole)
{
    const struct playbook *playbook = script->playbook;
    pass_time(script, until);
    picoseconds work = in_picoseconds(script->interval);
    script->interval = 0;
    if (UNLIKELY(playbook->edits_work)) {
        const struct job_edits *edits = &playbook->job->edits;
        if (whole && edits->has_long && work >= edits->long_from)
            work = edits->long_to;
        if (whole && edits->has_fixed && !(edits->speed > 0))
            work = edits->fixed;
        work = bounded_time((double)work / playbook->speed);
    }
    if (!script->outside_span)
        script->totals.computing = MIN(script->totals.computing + work, REPLAY_HORIZON);
    if (whole)
        script_count_task(script);
    add_work(script, work);
}

static void omit(struct script *script, size_t region, uint64_t calls, nanoseconds time)
{
    struct omission *omission = &script->playbook->omissions[region];
    if (script->outside_span)
        return;
    omission->calls += calls;
    omission->time += MIN(time, INT64_MAX - omission->time);
    add_work(script, in_picoseconds(time));
}

/* Ranks start as far apart as they did on their node. Clocks of different nodes may disagree. */
static void await_launch(struct script *script, nanoseconds first)
{
    const struct playbook *playbook = script->playbook;
    uint32_t node = playbook->trace->ranks.items[script->rank].node;
    if (node < playbook->trace->nodes.count && playbook->node_begins[node] < first)
        add_work(script, in_picoseconds(first - playbook->node_begins[node]));
}

static void begin(struct script *script, const struct event *event)
{
    script->begun = true;
    script->since = event->time;
    if (script->playbook->span == SPAN_WHOLE && event->kind != EVENT_GAP)
        await_launch(script, event->time);
    script_anchor(script, ANCHOR_BEGIN, event->time);
}

static ALWAYS_INLINE void enter(struct script *script, const struct event *event)
{
    if (script->call.depth) {
        script->call.depth++;
        return;
    }
    uint8_t traits = script->playbook->traits[event->region];
    end_interval(script, event->time, script->has_task);
    script->has_task = true;
    if (traits & TRAIT_MPI) {
        script->call.depth = 1;
        script->call.site = event->site;
        script->call.traits = traits;
        script->call.modelled = script->call.unmodelled = script->call.posted = false;
        script_anchor(script, ANCHOR_ENTER, event->time);
    } else if (traits & TRAIT_MARKER) {
        markers_take(script, event);
    }
}

static void end_rare_call(struct script *script, const struct event *event, nanoseconds time)
{
    enum replay_span span = script->playbook->span;
    unsigned traits = script->call.traits;
    if (traits & TRAIT_FINALIZE)
        script_put(script, OP_FINALISING);
    if (!(traits & (TRAIT_INIT | TRAIT_FINALIZE)) || span == SPAN_WHOLE) {
        omit(script, event->region, event->count, time);
    } else if (span == SPAN_INNER && (traits & TRAIT_FINALIZE)) {
        script->outside_span = true;
    } else if (span == SPAN_INNER) {
        for (size_t i = 0; i < script->ops.count; i++)
            script->ops.items[i].work = 0;
        script->work = script->totals.computing = 0;
    }
    if (traits & TRAIT_INIT)
        script_put(script, OP_INITIALISED);
}

static ALWAYS_INLINE void end_call(struct script *script, const struct event *event)
{
    nanoseconds time = MAX(event->time - script->since, 0);
    if (script->blocking.count)
        requests_end_call(script);
    if (UNLIKELY(event->count > 1)) {
        nanoseconds between = MAX(time - event->duration, 0);
        time -= between;
        if ((uint64_t)between / event->count >= SPIN_NS || !(script->call.traits & TRAIT_WAITS)) {
            script->interval += between;
            end_interval(script, script->since, false);
        }
    }
    if (UNLIKELY(!script->call.modelled) &&
        (script->call.unmodelled || !(script->call.traits & TRAIT_WAITS)))
        end_rare_call(script, event, time);
    script->playbook->calls += event->count;
    script->since = event->time;
    script_anchor(script, ANCHOR_LEAVE, event->time);
    script->call.site = NONE;
    script->call.traits = 0;
}

static ALWAYS_INLINE void leave(struct script *script, const struct event *event)
{
    if (script->call.depth) {
        if (--script->call.depth == 0)
            end_call(script, event);
    } else if (script->playbook->traits[event->region] & TRAIT_MARKER) {
        end_interval(script, event->time, event->count > 0);
        markers_take(script, event);
    }
}

static void cross_gap(struct script *script, const struct event *event)
{
    const struct playbook *playbook = script->playbook;
    end_interval(script, event->time, false);
    script_anchor(script, ANCHOR_ENTER, event->time);
    if (script->has_task && (playbook->span != SPAN_TRACER || event->operation != GAP_PAUSED))
        omit(script, playbook->trace->regions.count, 1, event->duration);
    script->since = event->time + event->duration;
    script_anchor(script, ANCHOR_LEAVE, script->since);
    /* A program pauses its recording where no message is under way, or nothing could match. */
    if (event->operation != GAP_PAUSED) {
        script->playbook->met_gap = true;
        script->ended = true;
        requests_settle(script);
        script->ended = false;
        script_put(script, OP_GAP);
    }
}

/* A message outside any call, or maybe of another thread. */
static void take_loose(struct script *script, const struct event *event)
{
    if (!script->call.depth)
        end_interval(script, event->time, false);
    script_anchor(script, ANCHOR_POINT, event->time);
    requests_take(script, event);
    requests_end_call(script);
    script_anchor(script, ANCHOR_POINT, event->time);
}

static ALWAYS_INLINE void take(struct script *script, const struct event *event)
{
    switch (event->kind) {
    case EVENT_ENTER:
        enter(script, event);
        break;
    case EVENT_LEAVE:
        leave(script, event);
        break;
    case EVENT_SEND:
    case EVENT_SEND_DONE:
    case EVENT_RECV_POST:
    case EVENT_RECV:
    case EVENT_PROBE:
    case EVENT_CANCELLED:
    case EVENT_RELEASED:
    case EVENT_COLLECTIVE:
    case EVENT_COLLECTIVE_START:
    case EVENT_COLLECTIVE_DONE:
        if (LIKELY(script->call.depth && !script->feed.blend))
            requests_take(script, event);
        else
            take_loose(script, event);
        break;
    case EVENT_RMA:
    case EVENT_IO:
    case EVENT_REQUEST_DONE:
        script->call.unmodelled = true;
        break;
    case EVENT_GAP:
        cross_gap(script, event);
        break;
    default:
        break;
    }
}

static void finish(struct script *script)
{
    struct playbook *playbook = script->playbook;
    const struct trace *trace = playbook->trace;
    nanoseconds end = script->now;
    if (script->begun && !script->call.depth && playbook->span != SPAN_TRACER)
        end = MAX(end, trace->locations.items[feed_leader(trace, script->rank)].end);
    if (!script->call.depth)
        end_interval(script, end, false);
    requests_end_call(script);
    script_anchor(script, ANCHOR_END, end);
    script_put(script, OP_NOTHING);
    script->ended = true;
    requests_settle(script);
    playbook->failed |= !feed_close(&script->feed, &playbook->error);
}

/* Reads whole calls until there are `count` operations. False at the end of the events. */
static bool read_calls(struct script *script, size_t count)
{
    do {
        const struct event *event = feed_next(&script->feed);
        if (UNLIKELY(!event))
            return false;
        if (UNLIKELY(!script->begun))
            begin(script, event);
        script->now = event->time;
        if (UNLIKELY(script->tally) && !script->feed.blend)
            census_note_event(script->tally, event);
        take(script, event);
    } while (script->ops.count < count || script->call.depth);
    return true;
}

static void append_ops(op_list *to, const op_list *from, size_t first)
{
    for (size_t i = first; i < from->count; i++)
        ARRAY_PUSH(*to, from->items[i]);
}

/* Frees all that only reading needs, for the next rank to use while it is still in the cache. */
static void end_reading(struct script *script)
{
    free(script->ops.items);
    free(script->transfers.items);
    free(script->blocking.items);
    free(script->suspended.items);
    map_free(&script->by_request);
    free(script->counts.slots);
    script->spent = true;
}

size_t script_read(struct script *script, struct op **ops)
{
    if (script->spent)
        return 0;
    op_list *desk = &script->playbook->desk;
    op_list held = script->ops;
    desk->count = 0;
    append_ops(desk, &held, 0);
    script->ops = *desk;
    script->numbered = 0;
    while (!script->ended && script->numbered < BATCH) {
        if (script->playbook->failed || !read_calls(script, script->ops.count + STRIDE)) {
            finish(script);
            break;
        }
        requests_number(script);
        if (UNLIKELY(script->ops.count - script->numbered > LONGEST_HOLD))
            requests_settle(script);
    }
    *desk = script->ops;
    held.count = 0;
    append_ops(&held, desk, script->numbered);
    script->ops = held;
    if (script->ended)
        end_reading(script);
    *ops = desk->items;
    return script->numbered;
}

double script_progress(const struct script *script)
{
    return (double)script->now / (double)MAX(script->playbook->trace->duration, 1);
}

struct script_totals script_totals(const struct script *script)
{
    return script->totals;
}

void script_close(struct script *script)
{
    script->playbook->failed |= !feed_close(&script->feed, &script->playbook->error);
    if (!script->spent)
        end_reading(script);
    map_free(&script->indices);
    free(script);
}
