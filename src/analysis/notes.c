#include "analysis/notes.h"

#include <stdlib.h>
#include <string.h>

/* A packed note is its size in one byte, the time of its call, and varints. */
enum {
    HEAD_SIZE = 1 + sizeof(nanoseconds),
    LARGEST_SIZE = HEAD_SIZE + 12 * VARINT_MAX_BYTES
};

static ALWAYS_INLINE uint8_t *put_call(uint8_t *at, const struct call *call)
{
    at = varint_put(at, call->location);
    at = varint_put(at, call->slot);
    return varint_put(at, (uint64_t)(call->leave - call->enter));
}

static ALWAYS_INLINE struct call get_call(struct scanner *scanner, nanoseconds enter)
{
    struct call call = {.enter = enter};
    call.location = (uint32_t)scanner_varint(scanner);
    call.slot = (uint32_t)scanner_varint(scanner);
    call.leave = enter + (nanoseconds)scanner_varint(scanner);
    return call;
}

void note_post(struct engine *engine, const struct note *note)
{
    uint32_t owner = matcher_owner(&engine->matcher, note->call.location);
    uint8_t *start = worker_post(engine->worker, owner, LARGEST_SIZE);
    memcpy(start + 1, &note->call.enter, sizeof note->call.enter);
    uint8_t *at = put_call(start + HEAD_SIZE, &note->call);
    at = varint_put(at, 2U * note->kind + note->joins);
    at = varint_put(at, zigzag(note->completion));
    at = varint_put(at, note->joins ? note->comm : zigzag(note->cause_completion));
    at = varint_put(at, (uint64_t)note->wait);
    if (note->wait) {
        at = varint_put(at, zigzag(note->cause.enter - note->call.enter - note->wait));
        at = put_call(at, &note->cause);
    }
    start[0] = (uint8_t)(at - start);
    engine->worker->out[owner].size -= LARGEST_SIZE - start[0];
}

static ALWAYS_INLINE nanoseconds packed_time(const uint8_t *packed)
{
    nanoseconds time;
    memcpy(&time, packed + 1, sizeof time);
    return time;
}

static ALWAYS_INLINE struct note unpack(const uint8_t *packed)
{
    struct scanner scanner = scanner_over(packed + HEAD_SIZE, packed[0] - HEAD_SIZE);
    struct note note = {.call = get_call(&scanner, packed_time(packed))};
    uint64_t kind = scanner_varint(&scanner);
    note.kind = (uint8_t)(kind / 2);
    note.joins = kind % 2;
    note.completion = scanner_signed(&scanner);
    if (note.joins)
        note.comm = (uint32_t)scanner_varint(&scanner);
    else
        note.cause_completion = scanner_signed(&scanner);
    note.wait = (nanoseconds)scanner_varint(&scanner);
    if (note.wait)
        note.cause = get_call(&scanner, note.call.enter + note.wait + scanner_signed(&scanner));
    return note;
}

/* The first window whose horizon is after `time`, or else the newest. */
static size_t window_of(const struct engine *engine, nanoseconds time)
{
    size_t low = 0;
    for (size_t high = engine->windows.count - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (engine->windows.items[middle].horizon > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void append(struct buffer *block, const uint8_t *packed)
{
    memcpy(buffer_must_reserve(block, packed[0]), packed, packed[0]);
    block->size += packed[0];
}

static void store(struct engine *engine, size_t window, struct buffer *block)
{
    if (!block->size)
        return;
    uint32_t *newest = &engine->windows.items[window].notes;
    ARRAY_PUSH(engine->note_blocks,
               (struct note_block){spill_put(&engine->spill, block), *newest});
    *newest = (uint32_t)engine->note_blocks.count - 1;
}

struct straggler {
    size_t window;
    const uint8_t *packed;
};

static int by_window(const void *one, const void *other)
{
    return COMPARE(((const struct straggler *)one)->window,
                   ((const struct straggler *)other)->window);
}

void notes_file(struct engine *engine, struct buffer *scratch)
{
    size_t newest = engine->windows.count - 1;
    nanoseconds begin = newest ? engine->windows.items[newest - 1].horizon : INT64_MIN;
    ARRAY(struct straggler) late = {0};
    worker_exchange(engine->worker);
    for (uint32_t i = 0; i < engine->worker->count; i++) {
        const struct buffer *in = &engine->worker->in[i];
        for (size_t at = 0; at < in->size; at += in->data[at]) {
            nanoseconds time = packed_time(in->data + at);
            if (LIKELY(time >= begin))
                append(scratch, in->data + at);
            else
                ARRAY_PUSH(late, (struct straggler){window_of(engine, time), in->data + at});
        }
    }
    store(engine, newest, scratch);
    ARRAY_SORT(late, by_window);
    for (size_t i = 0; i < late.count; i++) {
        append(scratch, late.items[i].packed);
        if (i + 1 == late.count || late.items[i + 1].window != late.items[i].window)
            store(engine, late.items[i].window, scratch);
    }
    free(late.items);
}

void notes_load(struct engine *engine, const struct window *window, struct buffer *scratch,
                struct notes *notes)
{
    for (uint32_t id = window->notes; id != NONE; id = engine->note_blocks.items[id].older) {
        spill_get(&engine->spill, engine->note_blocks.items[id].extent, scratch);
        for (size_t at = 0; at < scratch->size; at += scratch->data[at])
            ARRAY_PUSH(*notes, unpack(scratch->data + at));
    }
}
