#include "view/index/capture.h"

#include <stdlib.h>

#include "analysis/timeline.h"

/* What the reels of all lanes hold in memory together, within the bounds for one. */
#define ALL_REELS (16 * MIB)
#define LEAST_REEL (2 * KIB)
#define MOST_REEL (64 * KIB)

static void reel_flush(struct capture *capture, struct reel *reel)
{
    if (!reel->pending.size)
        return;
    pthread_mutex_lock(&capture->lock);
    struct extent extent = spill_put(&capture->spill, &reel->pending);
    pthread_mutex_unlock(&capture->lock);
    ARRAY_PUSH(reel->extents, extent);
}

static void reel_put(struct capture *capture, struct reel *reel, const void *data, size_t size)
{
    if (reel->pending.size + size > capture->reel_size)
        reel_flush(capture, reel);
    memcpy(buffer_must_reserve(&reel->pending, size), data, size);
    reel->pending.size += size;
}

static void reel_settle(struct capture *capture, struct reel *reel)
{
    reel_flush(capture, reel);
    buffer_free(&reel->pending);
}

static void reel_free(struct reel *reel)
{
    buffer_free(&reel->pending);
    free(reel->extents.items);
    *reel = (struct reel){0};
}

static void forget(struct capture *capture)
{
    if (!capture->workers)
        return;
    for (size_t i = 0; i < capture->lanes.list.count; i++) {
        reel_free(&capture->tracks[i].pieces);
        reel_free(&capture->tracks[i].waits);
        free(capture->tracks[i].slots.items);
    }
    for (uint32_t i = 0; i < capture->workers; i++)
        binder_free(&capture->binders[i]);
    free(capture->tracks);
    free(capture->binders);
    reel_free(&capture->critical);
    lanes_free(&capture->lanes);
    spill_close(&capture->spill);
}

static void on_start(void *context, const struct trace *trace,
                     const struct analysis_options *options, uint32_t workers)
{
    struct capture *capture = context;
    forget(capture);
    file_writer_rewind(capture->writer);
    spill_open(&capture->spill, options->tmp);
    lanes_find(&capture->lanes, trace, options->counted, false);
    uint32_t lanes = (uint32_t)capture->lanes.list.count;
    capture->reel_size = MAX(LEAST_REEL, MIN(ALL_REELS / MAX(lanes, 1), MOST_REEL));
    capture->workers = workers;
    capture->tracks = NEW(struct track, lanes);
    capture->binders = NEW(struct binder, workers);
    for (uint32_t i = 0; i < workers; i++)
        capture->binders[i] = (struct binder){.writer = capture->writer, .lanes = lanes};
}

static struct track *track_of(const struct capture *capture, uint32_t location)
{
    uint32_t lane = capture->lanes.of_location[location];
    return lane == NONE ? NULL : &capture->tracks[lane];
}

static ALWAYS_INLINE struct slot_use *use_of(struct track *track, size_t slot)
{
    while (UNLIKELY(slot >= track->slots.count))
        ARRAY_PUSH(track->slots, (struct slot_use){.path = NONE});
    return &track->slots.items[slot];
}

static void on_timeline(void *context, const struct buffer *block)
{
    struct scanner runs = scanner_over(block->data, block->size);
    struct timeline_run run;
    for (const uint8_t *pieces; (pieces = timeline_next_run(&runs, &run));) {
        struct track *track = track_of(context, run.location);
        if (!track || !run.size)
            continue;
        track->begin = track->begun ? track->begin : run.begin;
        track->begun = true;
        reel_put(context, &track->pieces, pieces, run.size);
        for (const uint8_t *end = pieces + run.size; pieces < end;) {
            uint32_t slot;
            nanoseconds time;
            pieces = timeline_get(pieces, &slot, &time);
            struct slot_use *use = use_of(track, slot);
            use->pieces++;
            use->time += time;
        }
    }
}

static void on_slots(void *context, uint32_t location, const struct slots *slots)
{
    struct track *track = track_of(context, location);
    for (size_t slot = 1; track && slot < slots->count; slot++)
        use_of(track, slot)->path = slots->items[slot].path;
}

/* What either end would wait for this message alone. */
static nanoseconds message_waiting(const struct send *send, const struct receive *receive)
{
    const struct call *call = &receive->end;
    if (receive->blocks && send->start.enter > call->enter)
        return MIN(send->start.enter, call->leave) - call->enter;
    nanoseconds posted = receive->post.enter;
    return send->blocks && send->end.enter < posted && posted < send->end.leave
               ? posted - send->end.enter
               : 0;
}

static void on_message(void *context, uint32_t worker, const struct send *send,
                       const struct receive *receive)
{
    struct capture *capture = context;
    binder_add(&capture->binders[worker],
               &(struct arrow){.from = capture->lanes.of_location[send->start.location],
                               .to = capture->lanes.of_location[receive->end.location],
                               .sent = send->time,
                               .received = receive->time,
                               .bytes = send->bytes,
                               .waiting = message_waiting(send, receive)});
}

static void on_wait(void *context, enum wait_kind kind, const struct call *call, uint32_t cause,
                    nanoseconds wait)
{
    struct capture *capture = context;
    struct track *track = track_of(capture, call->location);
    if (!track)
        return;
    uint8_t record[5 * VARINT_MAX_BYTES];
    uint8_t *at = varint_put(record, zigzag(call->enter - track->last_wait));
    at = varint_put(at, (uint64_t)(call->leave - call->enter));
    at = varint_put(at, (uint64_t)wait);
    at = varint_put(varint_put(at, capture->lanes.of_location[cause] + 1), kind);
    track->last_wait = call->enter;
    reel_put(capture, &track->waits, record, (size_t)(at - record));
}

void captured_wait_get(struct scanner *scanner, struct captured_wait *wait)
{
    wait->enter += unzigzag(scan_number(scanner));
    wait->leave = wait->enter + (nanoseconds)scan_number(scanner);
    wait->wait = (nanoseconds)scan_number(scanner);
    wait->cause = (uint32_t)scan_number(scanner) - 1;
    wait->kind = scan_byte(scanner);
}

static void on_critical(void *context, uint32_t location, nanoseconds begin, nanoseconds end)
{
    struct capture *capture = context;
    struct stretch stretch = {begin, end, capture->lanes.of_location[location]};
    if (stretch.lane != NONE)
        reel_put(capture, &capture->critical, &stretch, sizeof stretch);
}

void capture_init(struct capture *capture, struct file_writer *writer)
{
    *capture = (struct capture){
        .observer = {capture, on_start, on_timeline, on_message, on_wait, on_critical, on_slots},
        .writer = writer};
    pthread_mutex_init(&capture->lock, NULL);
}

void capture_settle(struct capture *capture)
{
    for (size_t i = 0; i < capture->lanes.list.count; i++) {
        reel_settle(capture, &capture->tracks[i].pieces);
        reel_settle(capture, &capture->tracks[i].waits);
    }
    reel_settle(capture, &capture->critical);
}

void capture_free(struct capture *capture)
{
    forget(capture);
    pthread_mutex_destroy(&capture->lock);
}
