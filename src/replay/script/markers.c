/* Regions named TRACER_*: timers, and the loop that a replay repeats. */
#include "replay/anchors.h"
#include "replay/script/reader.h"

static void put_mark(struct script *script, enum mark_kind kind, uint32_t region)
{
    script_count_task(script);
    struct op *mark = script_put(script, OP_MARK);
    mark->operation = (uint8_t)kind;
    mark->site = region;
    mark->id = script->totals.tasks - 1;
}

/* Whether an ENTER only continues a visit that a gap or an overlapping region interrupted. */
static bool resumes(struct script *script, uint32_t region)
{
    for (size_t i = 0; i < script->suspended.count; i++) {
        if (script->suspended.items[i] == region) {
            script->suspended.items[i] = script->suspended.items[--script->suspended.count];
            return true;
        }
    }
    return false;
}

static void repeat_loop(struct script *script, nanoseconds end)
{
    struct playbook *playbook = script->playbook;
    while (script->suspended.count)
        put_mark(script, MARK_RESET, script->suspended.items[--script->suspended.count]);
    script_anchor(script, ANCHOR_REPEAT, end);
    script_anchor(script, ANCHOR_LEAVE, script->loop.begin);
    script->since = script->now = script->loop.begin;
    if (!feed_seek(&script->feed, script->loop.begin, &playbook->error)) {
        playbook->failed = true;
        return;
    }
    const struct event *event;
    do
        event = feed_next(&script->feed);
    while (event && (event->kind != EVENT_ENTER || event->region != script->loop.region));
}

void markers_take(struct script *script, const struct event *event)
{
    bool is_loop = script->playbook->traits[event->region] & TRAIT_LOOP;
    if (event->kind == EVENT_LEAVE && !event->count) {
        ARRAY_PUSH(script->suspended, event->region);
    } else if (event->kind == EVENT_ENTER && resumes(script, event->region)) {
        return;
    } else if (!is_loop) {
        put_mark(script, event->kind == EVENT_ENTER ? MARK_BEGIN : MARK_END, event->region);
    } else if (event->kind == EVENT_ENTER && !script->loop.left) {
        script->loop.region = event->region;
        script->loop.left = MAX(script->playbook->job->iterations, 1);
        script->loop.begin = event->time;
    } else if (event->kind == EVENT_LEAVE && script->loop.left &&
               event->region == script->loop.region && --script->loop.left) {
        repeat_loop(script, event->time);
    }
}
