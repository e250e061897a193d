#include "record/mpi/requests.h"

#include <errno.h>
#include <stdlib.h>

#include "record/thread.h"

enum {
    CHUNK_REQUESTS = 64,
    /* Requests under one shared handle cost MPI nothing, so a program can forget millions. Past
     * this many in the table, a new one replaces the oldest with its handle. */
    MOST_FORGETTABLE = 16384,
    /* How many requests with one handle are asked for their variable, from each end. */
    LOOKED_AT = 32
};

struct chunk {
    struct chunk *next;
    struct request requests[CHUNK_REQUESTS];
};

static struct request *first_buckets[2 * CHUNK_REQUESTS];
struct request_table request_table = {.buckets = first_buckets,
                                      .mask = COUNT_OF(first_buckets) - 1};

static struct chunk *chunks;

static void grow_buckets(void)
{
    struct request **old = request_table.buckets;
    size_t capacity = request_table.mask + 1;
    struct request **larger = calloc(2 * capacity, sizeof *larger);
    if (!larger)
        return;
    request_table.buckets = larger;
    request_table.mask = 2 * capacity - 1;
    for (size_t i = 0; i < capacity; i++) {
        for (struct request *request; (request = old[i]);) {
            request_unlink(&old[i], request);
            request_store(request, false);
        }
    }
    if (old != first_buckets)
        free(old);
}

bool requests_replenish(uintptr_t handle)
{
    struct request **bucket = request_bucket(handle);
    struct request *oldest = *bucket;
    if (request_table.count >= MOST_FORGETTABLE && oldest && oldest->handle == handle &&
        !oldest->twin) {
        request_unlink(bucket, oldest);
        request_free(oldest);
        return true;
    }
    int error_number = errno;
    struct chunk *chunk = calloc(1, sizeof *chunk);
    if (2 * request_table.count > request_table.mask)
        grow_buckets();
    errno = error_number;
    if (!chunk)
        return false;
    chunk->next = chunks;
    chunks = chunk;
    for (size_t i = CHUNK_REQUESTS; i-- > 0;) {
        chunk->requests[i].newer = request_table.free;
        request_table.free = &chunk->requests[i];
    }
    return true;
}

struct request *requests_choose(struct request *oldest, uintptr_t handle, const void *variable)
{
    /* A variable holds the handle that was stored in it last. */
    struct request *request = oldest;
    for (int i = 0; i < LOOKED_AT && (i == 0 || request != oldest); i++) {
        request = request->older;
        if (request->handle == handle && request->variable == variable)
            return request;
    }
    struct request *first = NULL;
    int equal = 0;
    request = oldest;
    do {
        if (request->handle == handle) {
            if (request->variable == variable)
                return request;
            first = first ? first : request;
            equal++;
        }
        request = request->newer;
    } while (request != oldest && equal < LOOKED_AT);
    return first;
}

static int by_request(const void *left, const void *right)
{
    return COMPARE(((const struct event *)left)->request, ((const struct event *)right)->request);
}

struct pending requests_pending(const struct thread *thread)
{
    struct pending pending = {0};
    /* The tables may be another thread's alone. */
    if (!thread->site_count)
        return pending;
    tables_lock();
    size_t capacity = MIN(request_table.count, ENCODER_MOST_PENDING);
    pending.events = capacity ? malloc(capacity * sizeof *pending.events) : NULL;
    for (const struct chunk *chunk = chunks; chunk && capacity && !pending.more;
         chunk = chunk->next) {
        for (const struct request *request = chunk->requests;
             request < chunk->requests + CHUNK_REQUESTS; request++) {
            if (!request->id || request->poster != thread ||
                request->operation.kind != EVENT_RECV_POST)
                continue;
            pending.more = !pending.events || pending.count == capacity;
            if (!pending.more)
                pending.events[pending.count++] = (struct event){.request = request->id,
                                                                 .comm = request->operation.comm,
                                                                 .peer = request->operation.peer,
                                                                 .tag = request->operation.tag};
        }
    }
    tables_unlock();
    if (pending.count)
        qsort(pending.events, pending.count, sizeof *pending.events, by_request);
    return pending;
}
