/* Workers run one function side by side and exchange buffers in rounds. They are the threads of
 * this process, or the processes that a transport connects. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "base/memory.h"

/* Processes that were started together (analysis/transport.h). */
struct transport {
    uint32_t index;
    uint32_t count;
    /* Every process sends out[i] to process i, and gets what process i sent in in[i]. */
    void (*exchange)(const struct buffer *out, struct buffer *in);
    void (*close)(void);
};

struct worker {
    uint32_t index;
    uint32_t count;
    struct buffer *out; /* what to send to each worker, itself included */
    struct buffer *in;  /* what each worker sent in the last exchange */
    struct crew *crew;
};

/* Runs `work` on each process of `transport`, or if that is NULL on `threads` threads, the calling
 * one as worker 0. All must call the functions below in the same order, also after a failure. If
 * any returns false, all processes fail with the error of the first such worker. */
MUST_CHECK bool workers_run(uint32_t threads, struct transport *transport,
                            bool (*work)(struct worker *worker, void *context,
                                         struct error *error),
                            void *context, struct error *error);

/* Appends `size` bytes for another worker and returns their place, valid until the next call. */
static inline void *worker_post(struct worker *worker, uint32_t to, size_t size)
{
    struct buffer *out = &worker->out[to];
    if (UNLIKELY(out->capacity - out->size < size || !out->data))
        buffer_must_reserve(out, size);
    out->size += size;
    return out->data + out->size - size;
}

/* Delivers every worker's `out` buffers, and leaves them empty. */
void worker_exchange(struct worker *worker);

/* For threads only: waits until all are here, and touches no buffer. */
void worker_meet(struct worker *worker);

/* For threads only: one does the exchange of all, while the others wait in worker_meet. */
void worker_exchange_for_all(struct worker *worker);

/* An exchange of its own: whether `fine` is true on every worker. If not, all get the error of the
 * first that failed. */
MUST_CHECK bool worker_agree(struct worker *worker, bool fine, struct error *error);
