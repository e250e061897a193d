/* Turns one thread's visits, collectives, counters and gaps into states and events. */
#include <math.h>
#include <stdlib.h>

#include "formats/paraver/translate.h"
#include "model/cursor.h"
#include "model/requests.h"

struct frame {
    const struct region_code *code;
    nanoseconds entered;
    enum prv_state outer_state;
    const struct region_code *interrupted; /* the call or task that gave way to it */
    bool has_id;
    bool has_collective;
};

/* Follows one thread. */
struct translator {
    const struct translation *translation;
    const struct prv_sink *sink;
    struct places *places;
    uint32_t location;
    uint32_t rank;
    ARRAY(struct frame) frames;
    const struct region_code *call; /* the innermost that is open, or NULL */
    const struct region_code *task;
    enum prv_state state;   /* what the open regions make of it */
    enum prv_state written; /* of the record that began at `since` */
    nanoseconds since;
    nanoseconds pause_end; /* of a gap or of the recorder's own time, or INT64_MAX */
    enum prv_event_type pause;
    bool pause_may_last; /* if the thread ends with it, tracing stays off */
    uint32_t gaps;
    struct map numbered; /* by communicator: the gaps after which its collectives were placed */
    uint64_t number;     /* the place of the next collective, if a total gave it */
    struct request_table collectives;
    uint64_t started_collectives;
};

static ALWAYS_INLINE void put(const struct translator *translator, nanoseconds time, int64_t type,
                              uint64_t value)
{
    translator->sink->event(translator->sink->context, translator->location, time, type,
                            (int64_t)value);
}

static ALWAYS_INLINE void end_state(struct translator *translator, nanoseconds time)
{
    if (time > translator->since) {
        translator->sink->state(translator->sink->context, translator->location, translator->since,
                                time, translator->written);
        translator->since = time;
    }
}

static ALWAYS_INLINE void show_state(struct translator *translator, nanoseconds time,
                                     enum prv_state state)
{
    if (state != translator->written)
        end_state(translator, time);
    translator->written = state;
}

static ALWAYS_INLINE const struct region_code **innermost_of(struct translator *translator,
                                                             const struct region_code *code)
{
    return extrae_is_mpi_type(code->type) ? &translator->call
           : code->type == TYPE_TASK      ? &translator->task
                                          : NULL;
}

static ALWAYS_INLINE void enter(struct translator *translator, const struct event *event)
{
    const struct site_code *site = &translator->translation->sites[event->site];
    const struct region_code *code = &site->region;
    const struct region_code **innermost = innermost_of(translator, code);
    struct frame frame = {code, event->time, translator->state, NULL, false, false};
    if (innermost) {
        frame.interrupted = *innermost;
        *innermost = code;
    }
    if (UNLIKELY(frame.interrupted)) {
        put(translator, event->time, TYPE_SEAM, 1);
        put(translator, event->time, frame.interrupted->type, 0);
    }
    put(translator, event->time, code->type, code->value);
    for (uint32_t level = 0; level < site->caller_count; level++) {
        const struct caller_code *caller =
            &translator->translation->callers.items[site->first_caller + level];
        put(translator, event->time, TYPE_CALLER + level, caller->function);
        put(translator, event->time, TYPE_CALLER_LINE + level, caller->line);
    }
    /* A thread that starts with an MPI call computes between its calls, as a main thread does. */
    if (!translator->frames.count && innermost == &translator->call)
        frame.outer_state = STATE_RUNNING;
    ARRAY_PUSH(translator->frames, frame);
    /* What an MPI call calls back is not computation, but a task that runs in a barrier is. */
    if (code->state != STATE_RUNNING || !translator->call)
        translator->state = code->state;
    show_state(translator, event->time, translator->state);
}

static ALWAYS_INLINE void leave(struct translator *translator, const struct event *event)
{
    if (UNLIKELY(!translator->frames.count))
        return;
    const struct frame *frame = &translator->frames.items[--translator->frames.count];
    const struct region_code **innermost = innermost_of(translator, frame->code);
    if (UNLIKELY(event->count != 1))
        put(translator, event->time, TYPE_VISITS, event->count);
    if (UNLIKELY(event->count > 1))
        put(translator, event->time, TYPE_INSIDE, (uint64_t)event->duration);
    put(translator, event->time, frame->code->type, 0);
    if (UNLIKELY(frame->has_id))
        put(translator, event->time, TYPE_TASK_ID, 0);
    if (innermost)
        *innermost = frame->interrupted;
    if (UNLIKELY(frame->interrupted)) {
        put(translator, event->time, TYPE_SEAM, 1);
        put(translator, event->time, frame->interrupted->type, frame->interrupted->value);
    }
    translator->state = frame->outer_state;
    show_state(translator, event->time, translator->state);
}

static struct frame *top_of_type(struct translator *translator, enum prv_event_type type)
{
    size_t depth = translator->frames.count;
    return depth && translator->frames.items[depth - 1].code->type == type
               ? &translator->frames.items[depth - 1]
               : NULL;
}

static void place_collective(struct translator *translator, nanoseconds time, uint32_t comm,
                             uint64_t number)
{
    if (!translator->gaps || map_get(&translator->numbered, comm) == translator->gaps)
        return;
    map_put(&translator->numbered, comm, translator->gaps);
    put(translator, time, TYPE_COLLECTIVE_NUMBER, number);
}

/* Its ranks wait for each other as in any collective, which a replay has to know. */
static void describe_other_collective(struct translator *translator, const struct event *event,
                                      uint64_t number)
{
    struct frame *frame =
        translator->call ? top_of_type(translator, translator->call->type) : NULL;
    if (!frame || frame->has_collective || event->kind != EVENT_COLLECTIVE)
        return;
    frame->has_collective = true;
    put(translator, frame->entered, TYPE_OTHER_COLLECTIVE, event->operation);
    put(translator, frame->entered, TYPE_COMM,
        translation_comm_id(translator->translation, event->comm));
    place_collective(translator, frame->entered, event->comm, number);
}

static void describe_collective(struct translator *translator, const struct event *event)
{
    const struct frame *frame = top_of_type(translator, TYPE_MPI_COLLECTIVE);
    uint64_t number = translator->number;
    translator->number = 0;
    if (event->comm != NONE && event->operation >= COLLECTIVE_CREATE)
        describe_other_collective(translator, event, number);
    if (!frame || event->comm == NONE || event->operation >= COLLECTIVE_CREATE)
        return;
    struct collective_part part = {
        .operation = event->operation,
        .is_root =
            event->peer == PEER_ROOT || (event->peer >= 0 && event->partner == translator->rank),
        .place = places_find(translator->places, event->comm, translator->rank),
        .size = places_count(translator->places, event->comm)};
    part.place = part.place == NONE ? 0 : part.place;
    struct collective_sizes sizes =
        extrae_buffers(part, (struct collective_sizes){event->bytes, event->received});
    put(translator, frame->entered, TYPE_SENT_BYTES, sizes.sent);
    put(translator, frame->entered, TYPE_RECEIVED_BYTES, sizes.received);
    put(translator, frame->entered, TYPE_COMM,
        translation_comm_id(translator->translation, event->comm));
    if (part.is_root)
        put(translator, frame->entered, TYPE_ROOT, 1);
    place_collective(translator, frame->entered, event->comm, number);
    if (event->kind == EVENT_COLLECTIVE_START)
        request_table_put(&translator->collectives, event, ++translator->started_collectives);
}

static void complete_collective(struct translator *translator, const struct event *event)
{
    struct started_request started;
    if (request_table_take(&translator->collectives, event->request, &started))
        put(translator, event->time, TYPE_COLLECTIVE_DONE, started.note);
}

static void name_task(struct translator *translator, const struct event *event)
{
    struct frame *frame = top_of_type(translator, TYPE_TASK);
    if (frame && !frame->has_id && event->request) {
        put(translator, event->time, TYPE_TASK_ID, event->request);
        frame->has_id = true;
    }
}

/* A value that no whole number of its type's decimals can hold is left out. */
static void put_counter(struct translator *translator, const struct event *event)
{
    enum counter_type type = translator->translation->trace->counters.items[event->tag].type;
    double scaled =
        counter_value(type, event->count) *
        labels_scale(&translator->translation->heading.labels, (int64_t)TYPE_COUNTER + event->tag);
    if (type != COUNTER_DOUBLE || fabs(scaled) < (double)INT64_MAX)
        put(translator, event->time, (int64_t)TYPE_COUNTER + event->tag,
            type == COUNTER_DOUBLE ? (uint64_t)llround(scaled) : event->count);
}

static bool is_gap(const struct event *event, enum gap_cause cause)
{
    return event && event->kind == EVENT_GAP && event->operation == cause;
}

static void begin_pause(struct translator *translator, const struct event *event)
{
    enum prv_event_type pause = event->kind == EVENT_GAP ? TYPE_TRACING : TYPE_FLUSH;
    if (pause == TYPE_TRACING && !is_gap(event, GAP_PAUSED))
        put(translator, event->time, TYPE_GAP_CAUSE, event->operation + 1U);
    put(translator, event->time, pause, pause == TYPE_FLUSH);
    end_state(translator, event->time);
    translator->written = pause == TYPE_FLUSH ? STATE_IO : STATE_DISABLED;
    translator->pause = pause;
    translator->pause_end = event->time + event->duration;
    translator->pause_may_last = pause == TYPE_TRACING && !is_gap(event, GAP_CUT);
    translator->gaps += pause == TYPE_TRACING;
}

static COLD void end_pause(struct translator *translator, nanoseconds latest)
{
    nanoseconds time = MIN(translator->pause_end, latest);
    put(translator, time, translator->pause, translator->pause != TYPE_FLUSH);
    end_state(translator, time);
    translator->written = translator->state;
    translator->pause_end = INT64_MAX;
}

static void follow_rare(struct translator *translator, const struct event *event)
{
    switch (event->kind) {
    case EVENT_COLLECTIVE:
    case EVENT_COLLECTIVE_START:
        describe_collective(translator, event);
        break;
    case EVENT_COLLECTIVE_DONE:
        complete_collective(translator, event);
        break;
    case EVENT_TOTAL:
        translator->number = event->operation == REQUEST_COLLECTIVE ? event->count + 1 : 0;
        break;
    case EVENT_COUNTER:
        put_counter(translator, event);
        break;
    case EVENT_TASK_RUN:
        name_task(translator, event);
        break;
    case EVENT_OVERHEAD:
    case EVENT_GAP:
        begin_pause(translator, event);
        break;
    default:
        break;
    }
}

static enum prv_fate fate_of(const struct rank *rank)
{
    if (rank->unselected)
        return FATE_UNSELECTED;
    if (rank->fate == RANK_MISSING)
        return FATE_MISSING;
    if (rank->limit != LIMIT_NONE)
        return FATE_STOPPED;
    if (rank->finalized)
        return 0;
    return rank->fate == RANK_DIED      ? FATE_DIED
           : rank->fate == RANK_RUNNING ? FATE_RUNNING
                                        : FATE_UNFINALIZED;
}

static void follow_events(struct translator *translator, struct cursor *cursor,
                          const struct location *location, const struct rank *rank)
{
    const struct event *event = cursor_peek(cursor);
    nanoseconds begin = MAX(location->begin, 0);
    if (is_gap(event, GAP_CUT) && event->time == begin)
        translator->written = STATE_DISABLED;
    show_state(translator, begin, translator->state);
    put(translator, begin, TYPE_APPLICATION, 1);
    if (rank->pid && !location->thread)
        put(translator, begin, TYPE_PID, rank->pid);
    /* COMPSs's view of phases asks for both its types, and Paraver objects if one is absent. */
    if (translator->translation->has_phases && !location->thread)
        put(translator, begin, TYPE_API, 0);
    while ((event = cursor_next(cursor))) {
        if (UNLIKELY(translator->pause_end != INT64_MAX))
            end_pause(translator, event->time);
        if (event->kind == EVENT_ENTER)
            enter(translator, event);
        else if (event->kind == EVENT_LEAVE)
            leave(translator, event);
        else if (event->kind >= EVENT_COLLECTIVE)
            follow_rare(translator, event);
    }
    nanoseconds end = MAX(location->end, begin);
    if (translator->pause_end < end ||
        (translator->pause_end != INT64_MAX && !translator->pause_may_last))
        end_pause(translator, end);
    end_state(translator, end);
    put(translator, end, TYPE_APPLICATION, 0);
}

static bool follow_thread(struct translator *translator, struct error *error)
{
    const struct trace *trace = translator->translation->trace;
    const struct location *location = &trace->locations.items[translator->location];
    const struct rank *rank = &trace->ranks.items[location->rank];
    bool computes = location->thread == 0 && location->kind == LOCATION_THREAD;
    translator->rank = location->rank;
    translator->state = computes ? STATE_RUNNING : STATE_IDLE;
    translator->written = rank->unselected ? STATE_DISABLED : STATE_NOT_CREATED;
    translator->pause_end = INT64_MAX;
    struct cursor *cursor = cursor_open(trace, translator->location, error);
    if (!cursor)
        return false;
    if (rank->unselected || rank->fate == RANK_MISSING)
        end_state(translator, translator->translation->heading.end);
    else
        follow_events(translator, cursor, location, rank);
    if (!location->thread && fate_of(rank))
        put(translator, translator->since, TYPE_FATE, fate_of(rank));
    free(translator->frames.items);
    map_free(&translator->numbered);
    request_table_free(&translator->collectives);
    return cursor_close(cursor, error);
}

bool translate_thread(const struct translation *translation, uint32_t location,
                      const struct prv_sink *sink, struct places *places, struct error *error)
{
    struct translator translator = {
        .translation = translation, .sink = sink, .places = places, .location = location};
    return follow_thread(&translator, error);
}
