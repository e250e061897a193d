/* The process's requests and matched messages, by handle.
 *
 * A handle does not name one request: libraries give one handle to all that are complete from the
 * start, and reuse a handle while another thread is still returning from its wait. So a call
 * claims its requests before MPI sees them, which takes them out of the table, and afterwards
 * frees them or puts them back. Among equal handles it gets the request that was stored in the
 * same variable, or else the oldest.
 *
 * The calls that are inline need the tables' lock held. */
#pragma once

#include "base/map.h"
#include "record/mpi/lock.h"
#include "store/event.h"

struct thread;

/* What a request does, in the terms of the event that starts it. */
struct operation {
    uint8_t kind;
    uint8_t operation;
    uint32_t comm;
    int32_t peer;
    int32_t tag;
    uint64_t bytes;
    uint64_t received;
};

struct request {
    uintptr_t handle;
    const void *variable;
    struct request *older; /* in a bucket's ring */
    struct request *newer; /* likewise, or the next free one */
    uint64_t id;           /* 0 while it is not active */
    struct operation operation;
    const struct thread *poster;
    struct request *twin; /* the send of a non-blocking exchange, which is in no bucket */
    bool persistent;
    bool cancel_asked;
    bool ignores_status; /* the library does not fill it in for this kind */
};

struct request_table {
    struct request **buckets; /* each the oldest of a ring */
    size_t mask;
    size_t count; /* claimed ones too */
    struct request *free;
    uint64_t last_id;
};

extern struct request_table request_table HIDDEN;

/* The handles of messages are kept apart from those of requests by this bit. */
#define MESSAGE_HANDLE ((uintptr_t)1 << 63)

/* For request_new and request_claim. */
bool requests_replenish(uintptr_t handle);
struct request *requests_choose(struct request *oldest, uintptr_t handle, const void *variable);

static ALWAYS_INLINE struct request **request_bucket(uintptr_t handle)
{
    return &request_table.buckets[(handle * HASH_MULTIPLIER) >> 40 & request_table.mask];
}

/* Whether its completion takes more than one event and freeing it. */
static ALWAYS_INLINE bool request_is_special(const struct request *request)
{
    return request->persistent | request->cancel_asked | request->ignores_status;
}

/* A blank request in no bucket, or NULL. */
static ALWAYS_INLINE struct request *request_new(uintptr_t handle, const void *variable)
{
    if (UNLIKELY(!request_table.free) && !requests_replenish(handle))
        return NULL;
    struct request *request = request_table.free;
    request_table.free = request->newer;
    request_table.count++;
    request->handle = handle;
    request->variable = variable;
    request->twin = NULL;
    request->persistent = request->cancel_asked = request->ignores_status = false;
    return request;
}

static ALWAYS_INLINE void request_free(struct request *request)
{
    request->id = 0;
    request->newer = request_table.free;
    request_table.free = request;
    request_table.count--;
}

/* Stores a new request as the newest, or puts a claimed one back as the oldest. */
static ALWAYS_INLINE void request_store(struct request *request, bool as_oldest)
{
    struct request **bucket = request_bucket(request->handle);
    struct request *oldest = *bucket;
    request->newer = oldest ? oldest : request;
    request->older = oldest ? oldest->older : request;
    request->older->newer = request;
    request->newer->older = request;
    if (!oldest || as_oldest)
        *bucket = request;
}

static ALWAYS_INLINE void request_unlink(struct request **bucket, struct request *request)
{
    request->older->newer = request->newer;
    request->newer->older = request->older;
    if (*bucket == request)
        *bucket = request->newer == request ? NULL : request->newer;
}

/* NULL for a handle that is not known. */
static ALWAYS_INLINE struct request *request_claim(uintptr_t handle, const void *variable)
{
    struct request **bucket = request_bucket(handle);
    struct request *request = *bucket;
    if (!request)
        return NULL;
    if (LIKELY(request->newer == request)) {
        *bucket = request->handle == handle ? NULL : request;
        return request->handle == handle ? request : NULL;
    }
    request = requests_choose(request, handle, variable);
    if (request)
        request_unlink(bucket, request);
    return request;
}

/* Files a new request, and takes the lock itself. With a `poster` it is active, under the id put
 * in `*id`; without, it is persistent. NULL if there is no memory for it. */
static ALWAYS_INLINE struct request *request_file(uintptr_t handle, const void *variable,
                                                  struct operation operation,
                                                  const struct thread *poster, uint64_t *id)
{
    tables_lock();
    *id = poster ? ++request_table.last_id : 0;
    struct request *request = request_new(handle, variable);
    if (LIKELY(request)) {
        request->id = *id;
        request->operation = operation;
        request->poster = poster;
        request->persistent = !poster;
        request_store(request, false);
    }
    tables_unlock();
    return request;
}

struct pending {
    struct event *events; /* to be freed */
    size_t count;
    bool more;
};

/* The active receives that a thread has posted, oldest first. Takes the lock itself. */
struct pending requests_pending(const struct thread *thread);
