/* Workers run one function side by side and exchange buffers in rounds. They are the threads of
 * this process, or the processes that a transport connects. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

/* Processes that were started together (analysis/transport.h). */
struct transport {
    uint32_t index;
    uint32_t count;
    /* Every process sends out[i] to process i, and gets what process i sent in in[i]. */
    void (*exchange)(const struct buffer *out, struct buffer *in);
    /* Replaces each value with its least over all processes. */
    void (*minimum)(int64_t *values, size_t count);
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

/* Delivers every worker's `out` buffers, and leaves them empty. */
void worker_exchange(struct worker *worker);

/* Replaces each value with its least over all workers. */
void worker_minimum(struct worker *worker, int64_t *values, size_t count);

/* The number of processors that this process may use. */
uint32_t workers_available(void);
