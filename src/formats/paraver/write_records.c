/* A state's line needs its end, and a message's needs its receive, long before either is read. So
 * the records go through lanes, which are then merged by time. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/slab.h"
#include "base/workers.h"
#include "formats/paraver/write_parts.h"
#include "formats/paraver/write_text.h"

enum {
    TEXT_BYTES = 1000 << 10,
    ALL_PASSAGES_BYTES = 8 << 20, /* while the next two allow */
    LEAST_PASSAGES_BYTES = 1 << 10,
    MOST_PASSAGES_BYTES = 4 << 10,
    PREFETCHED_BYTES = 3 * SLAB_LINE
};

struct turn {
    nanoseconds time;
    const uint8_t *passage;
    uint32_t thread;
};

struct merger {
    struct lanes lanes[LANE_KINDS];
    struct track *tracks;
    struct piece *objects;
    size_t passages_bytes;
    struct turn *heap;
    size_t count;
    struct worker *worker; /* the one that makes the text */
    nanoseconds end;
    struct progress *progress;
    /* The writing worker's. */
    struct out_file *file;
    atomic_bool failed;
};

static void keep_state(void *context, uint32_t thread, nanoseconds begin, nanoseconds end,
                       int64_t state)
{
    struct merger *merger = context;
    LANES_PUT(&merger->lanes[LANE_STATES], thread, begin, end - begin, state);
}

static void keep_event(void *context, uint32_t thread, nanoseconds time, int64_t type,
                       int64_t value)
{
    struct merger *merger = context;
    LANES_PUT(&merger->lanes[LANE_EVENTS], thread, time, type, value);
}

static void keep_message(void *context, const struct prv_message *message)
{
    struct merger *merger = context;
    nanoseconds time = message->physical_send;
    LANES_PUT(&merger->lanes[LANE_MESSAGES], message->sender, time, time - message->logical_send,
              message->receiver, message->logical_receive - time, message->physical_receive - time,
              message->bytes, message->tag);
}

static void keep_lone_end(void *context, const struct prv_lone_end *end)
{
    struct merger *merger = context;
    LANES_PUT(&merger->lanes[LANE_MESSAGES], end->thread, end->time,
              end->partner == NONE ? 0 : end->partner + 1, end->is_send ? LONE_SEND : LONE_RECEIVE,
              0, end->later, end->bytes, end->tag);
}

/* Hands the text over. False once there is no more. */
static bool exchange(struct merger *merger, struct worker *worker)
{
    worker_exchange(worker);
    const struct buffer *text = &worker->in[0];
    if (worker->index + 1 < worker->count)
        return true;
    out_file_put(merger->file, text->data, text->size);
    merger->failed = merger->file->failure != 0;
    return text->size > 0;
}

static void flush(struct merger *merger)
{
    exchange(merger, merger->worker);
    progress_show(merger->progress, "writing",
                  (double)merger->heap[0].time / (double)MAX(merger->end, 1));
}

/* The heap has one entry more than `count`, which is never due. */
static ALWAYS_INLINE void sift_down(struct merger *merger, size_t at, struct turn turn)
{
    struct turn *heap = merger->heap;
    for (size_t child; (child = 2 * at + 1) < merger->count; at = child) {
        child += heap[child + 1].time < heap[child].time;
        if (heap[child].time >= turn.time)
            break;
        heap[at] = heap[child];
    }
    heap[at] = turn;
}

static ALWAYS_INLINE struct passage passage_at(const uint8_t *at)
{
    struct passage passage;
    memcpy(&passage, at, sizeof passage);
    return passage;
}

static struct turn render(struct merger *merger, uint32_t thread)
{
    struct track *track = &merger->tracks[thread];
    track_render(track, merger->objects, thread, merger->passages_bytes);
    return (struct turn){passage_at(track->passages.data).time, track->passages.data, thread};
}

static void open_tracks(struct merger *merger, const struct trace *trace, const uint32_t *cpus)
{
    merger->tracks = NEW(struct track, merger->count);
    merger->objects = NEW(struct piece, merger->count);
    merger->passages_bytes =
        MAX(LEAST_PASSAGES_BYTES, MIN(ALL_PASSAGES_BYTES / merger->count, MOST_PASSAGES_BYTES));
    merger->heap = NEW(struct turn, merger->count + 2);
    merger->heap[merger->count].time = INT64_MAX;
    for (size_t i = 0; i < merger->count; i++) {
        const struct location *location = &trace->locations.items[i];
        for (unsigned kind = 0; kind < LANE_KINDS; kind++)
            merger->tracks[i].lanes[kind] = lane_read(&merger->lanes[kind], i);
        merger->objects[i].size =
            (size_t)snprintf(merger->objects[i].text, OBJECT_BYTES, ":%u:1:%u:%u", cpus[i],
                             location->rank + 1, location->thread + 1);
    }
    for (size_t i = merger->count; i-- > 0;)
        sift_down(merger, i, render(merger, (uint32_t)i));
}

static void merge(struct merger *merger)
{
    struct buffer *out = &merger->worker->out[merger->worker->count - 1];
    while (merger->heap[0].time != INT64_MAX && !merger->failed) {
        struct turn turn = merger->heap[0];
        /* One of these two is next. */
        for (unsigned i = 1; i <= 2; i++)
            if (merger->heap[i].passage)
                prefetch_bytes(merger->heap[i].passage, PREFETCHED_BYTES);
        size_t size = passage_at(turn.passage).size;
        turn.passage += sizeof(struct passage);
        memcpy(worker_post(merger->worker, merger->worker->count - 1, size), turn.passage, size);
        turn.passage += size;
        struct passage next = passage_at(turn.passage);
        turn.time = next.time;
        sift_down(merger, 0, next.size ? turn : render(merger, turn.thread));
        if (out->size >= TEXT_BYTES)
            flush(merger);
    }
    if (out->size)
        flush(merger);
    flush(merger);
}

/* The first worker makes the text while the last writes it. */
static bool work(struct worker *worker, void *context, struct error *error)
{
    (void)error;
    struct merger *merger = context;
    if (worker->index == 0) {
        merger->worker = worker;
        merge(merger);
    }
    while (worker->index && exchange(merger, worker))
        continue;
    return true;
}

bool write_records(const struct translation *translation, struct out_file *file,
                   struct progress *progress, struct error *error)
{
    struct merger merger = {.count = translation->trace->locations.count,
                            .end = translation->heading.end,
                            .progress = progress,
                            .file = file};
    for (unsigned kind = 0; kind < LANE_KINDS; kind++)
        lanes_open(&merger.lanes[kind], merger.count, kind == LANE_MESSAGES ? MESSAGE_FIELDS : 2);
    struct prv_sink sink = {&merger, keep_state, keep_event, keep_message, keep_lone_end};
    bool fine = translation_run(translation, &sink, progress, error);
    for (unsigned kind = 0; fine && kind < LANE_KINDS; kind++)
        fine = lanes_finish(&merger.lanes[kind], error);
    if (fine) {
        open_tracks(&merger, translation->trace, translation->heading.machine.cpus);
        fine = workers_run(2, NULL, work, &merger, error);
    }
    for (unsigned kind = 0; kind < LANE_KINDS; kind++) {
        fine = fine && lanes_are_sound(&merger.lanes[kind], error);
        for (size_t i = 0; merger.tracks && i < merger.count; i++)
            lane_reader_close(&merger.tracks[i].lanes[kind]);
        lanes_close(&merger.lanes[kind]);
    }
    for (size_t i = 0; merger.tracks && i < merger.count; i++)
        buffer_free(&merger.tracks[i].passages);
    free(merger.objects);
    free(merger.tracks);
    free(merger.heap);
    return fine;
}
