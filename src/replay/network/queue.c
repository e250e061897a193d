/* A hierarchical timing wheel. Time is cut into ticks, and an event lies unsorted in the bucket
 * for the highest digit in which its tick differs from the present one. Only the present tick is
 * put in order. Events are written and read in runs, so the cache serves even millions of them. */
#include "replay/network/queue.h"

#include <stdlib.h>
#include <string.h>

#include "base/slab.h"

enum {
    TICK_BITS = 13, /* 8 ns: less than a hop, so that few events join the present tick */
    DIGIT_BITS = 10,
    LEVELS = 5,
    BUCKETS = LEVELS << DIGIT_BITS,
    WORD_BITS = 64,
    PAGE_EVENTS = 31,
    INSERTION_SORT_MAX = 8
};

/* The time within the tick, the key and the position in `present`, so that one comparison does. */
__extension__ typedef unsigned __int128 ticket;

struct page {
    struct page *next;
    _Alignas(sizeof(struct occurrence)) struct occurrence events[PAGE_EVENTS];
};

struct bucket {
    struct page *first; /* NULL if it is empty */
    struct page *last;
    uint32_t last_count;
    picoseconds earliest;
};

struct queue {
    uint64_t tick;
    struct bucket buckets[BUCKETS];
    uint64_t filled[BUCKETS / WORD_BITS];
    uint32_t first_word; /* of `filled`: all before it are zero */
    struct page *spare;
    struct slab slab; /* of the pages */

    ARRAY(struct occurrence) present;
    ARRAY(uint32_t) vacant; /* positions in `present` */
    ticket *sorted;         /* of the events that were there when the tick began */
    ticket *scratch;
    size_t capacity; /* of both */
    size_t count;
    size_t taken;
    ARRAY(ticket) late; /* a heap of those that came since */
};

struct queue *queue_new(void)
{
    return NEW(struct queue, 1);
}

void queue_free(struct queue *queue)
{
    slab_free(&queue->slab);
    free(queue->present.items);
    free(queue->vacant.items);
    free(queue->sorted);
    free(queue->scratch);
    free(queue->late.items);
    free(queue);
}

static ticket ticket_of(picoseconds time, uint64_t key, size_t position)
{
    return ((ticket)((uint64_t)time % (1U << TICK_BITS)) << 64 | key) << 32 | position;
}

static struct occurrence *add_late(struct queue *queue, picoseconds time, uint64_t key)
{
    if (!queue->vacant.count) {
        ARRAY_PUSH(queue->vacant, (uint32_t)queue->present.count);
        ARRAY_PUSH(queue->present, (struct occurrence){0});
    }
    uint32_t position = queue->vacant.items[--queue->vacant.count];
    ticket added = ticket_of(time, key, position);
    size_t at = queue->late.count;
    ARRAY_PUSH(queue->late, added);
    ticket *heap = queue->late.items;
    for (; at && heap[(at - 1) / 2] > added; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = added;
    return &queue->present.items[position];
}

static void remove_late(struct queue *queue)
{
    ticket *heap = queue->late.items;
    ARRAY_PUSH(queue->vacant, (uint32_t)heap[0]);
    size_t count = --queue->late.count;
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += heap[child + 1] < heap[child];
        if (heap[count] <= heap[child])
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
}

static void add_page(struct queue *queue, uint32_t index)
{
    struct bucket *bucket = &queue->buckets[index];
    struct page *page = queue->spare;
    if (page)
        queue->spare = page->next;
    else
        page = slab_take(&queue->slab, sizeof *page);
    __builtin_prefetch(queue->spare, 1);
    page->next = NULL;
    if (bucket->first) {
        bucket->last->next = page;
    } else {
        bucket->first = page;
        bucket->earliest = NEVER;
        queue->filled[index / WORD_BITS] |= (uint64_t)1 << index % WORD_BITS;
        queue->first_word = MIN(queue->first_word, index / WORD_BITS);
    }
    bucket->last = page;
    bucket->last_count = 0;
}

/* For a time after the present tick. */
static ALWAYS_INLINE struct occurrence *add_to_wheel(struct queue *queue, picoseconds time)
{
    uint64_t tick = (uint64_t)time >> TICK_BITS;
    unsigned level = (unsigned)(WORD_BITS - 1 - __builtin_clzll(tick ^ queue->tick)) / DIGIT_BITS;
    uint32_t index =
        level << DIGIT_BITS | (uint32_t)(tick >> level * DIGIT_BITS) % (1U << DIGIT_BITS);
    struct bucket *bucket = &queue->buckets[index];
    if (UNLIKELY(!bucket->first || bucket->last_count == PAGE_EVENTS))
        add_page(queue, index);
    bucket->earliest = MIN(bucket->earliest, time);
    __builtin_prefetch(&bucket->last->events[bucket->last_count + 1], 1);
    return &bucket->last->events[bucket->last_count++];
}

struct occurrence *queue_add(struct queue *queue, picoseconds time, uint64_t key)
{
    struct occurrence *event = (uint64_t)time >> TICK_BITS == queue->tick
                                   ? add_late(queue, time, key)
                                   : add_to_wheel(queue, time);
    event->time = time;
    event->key = key;
    return event;
}

/* The bucket with the first events, or NONE. */
static uint32_t first_bucket(const struct queue *queue)
{
    for (uint32_t word = queue->first_word; word < COUNT_OF(queue->filled); word++)
        if (queue->filled[word])
            return word * WORD_BITS + (uint32_t)__builtin_ctzll(queue->filled[word]);
    return NONE;
}

/* A merge sort, which finds little to do in events that were made in order. */
static void sort(ticket *items, ticket *scratch, size_t count)
{
    if (count <= INSERTION_SORT_MAX) {
        for (size_t i = 1; i < count; i++) {
            ticket item = items[i];
            size_t at = i;
            for (; at && items[at - 1] > item; at--)
                items[at] = items[at - 1];
            items[at] = item;
        }
        return;
    }
    size_t half = count / 2;
    sort(items, scratch, half);
    sort(items + half, scratch, count - half);
    if (items[half - 1] < items[half])
        return;
    memcpy(scratch, items, half * sizeof *items);
    const ticket *left = scratch;
    const ticket *right = items + half;
    ticket *out = items;
    while (left < scratch + half && right < items + count) {
        bool from_right = *right < *left;
        *out++ = *(from_right ? right : left);
        right += from_right;
        left += !from_right;
    }
    memcpy(out, left, (size_t)(scratch + half - left) * sizeof *items);
}

static void order_present(struct queue *queue)
{
    queue->count = queue->present.count;
    queue->taken = 0;
    if (queue->capacity < queue->count) {
        queue->capacity = queue->present.capacity;
        queue->sorted = memory_resize(queue->sorted, queue->capacity, sizeof(ticket));
        queue->scratch = memory_resize(queue->scratch, queue->capacity, sizeof(ticket));
    }
    for (size_t i = 0; i < queue->count; i++)
        queue->sorted[i] = ticket_of(queue->present.items[i].time, queue->present.items[i].key, i);
    sort(queue->sorted, queue->scratch, queue->count);
}

static ALWAYS_INLINE void fetch_page(const struct page *page, uint32_t count)
{
    __builtin_prefetch(page);
    for (uint32_t i = 0; i < count; i++)
        __builtin_prefetch(&page->events[i]);
}

/* Moves on to the tick of a bucket's first event. Its later events go to lower levels. */
static void open_bucket(struct queue *queue, uint32_t index)
{
    struct bucket bucket = queue->buckets[index];
    queue->buckets[index].first = NULL;
    queue->filled[index / WORD_BITS] &= ~((uint64_t)1 << index % WORD_BITS);
    queue->first_word = index / WORD_BITS;
    queue->tick = (uint64_t)bucket.earliest >> TICK_BITS;
    queue->present.count = queue->vacant.count = 0;
    for (struct page *page = bucket.first, *next; page; page = next) {
        next = page->next;
        const struct occurrence *ahead = (next ? next : page)->events;
        __builtin_prefetch(next);
        const struct occurrence *end = page->events + (next ? PAGE_EVENTS : bucket.last_count);
        for (const struct occurrence *event = page->events; event < end; event++) {
            __builtin_prefetch(ahead++);
            if ((uint64_t)event->time >> TICK_BITS == queue->tick)
                ARRAY_PUSH(queue->present, *event);
            else
                *add_to_wheel(queue, event->time) = *event;
        }
        page->next = queue->spare;
        queue->spare = page;
    }
    const struct bucket *coming = &queue->buckets[(index + 1) % BUCKETS];
    if (coming->first)
        fetch_page(coming->first,
                   coming->first == coming->last ? coming->last_count : PAGE_EVENTS);
    order_present(queue);
}

/* The first of the present tick, or NULL. */
static ALWAYS_INLINE const ticket *first_ticket(const struct queue *queue)
{
    const ticket *sorted = queue->taken < queue->count ? &queue->sorted[queue->taken] : NULL;
    return queue->late.count && (!sorted || *queue->late.items < *sorted) ? queue->late.items
                                                                          : sorted;
}

bool queue_take(struct queue *queue, picoseconds limit, struct occurrence *event)
{
    const ticket *first = first_ticket(queue);
    if (!first) {
        uint32_t index = first_bucket(queue);
        if (index == NONE || queue->buckets[index].earliest >= limit)
            return false;
        open_bucket(queue, index);
        first = queue->sorted;
    }
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a bucket that is listed has events */
    *event = queue->present.items[(uint32_t)*first];
    if (event->time >= limit)
        return false;
    if (first == queue->late.items)
        remove_late(queue);
    else
        queue->taken++;
    return true;
}

size_t queue_preview(const struct queue *queue, const struct occurrence **events, size_t most)
{
    size_t count = MIN(most, queue->count - queue->taken);
    for (size_t i = 0; i < count; i++)
        events[i] = &queue->present.items[(uint32_t)queue->sorted[queue->taken + i]];
    return count;
}

picoseconds queue_first_time(const struct queue *queue)
{
    const ticket *first = first_ticket(queue);
    if (first)
        return queue->present.items[(uint32_t)*first].time;
    uint32_t index = first_bucket(queue);
    return index == NONE ? NEVER : queue->buckets[index].earliest;
}
