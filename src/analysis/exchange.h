/* The usual ways in which workers pool what they know. Every worker calls each of these. */
#pragma once

#include "base/units.h"
#include "base/workers.h"

/* Posts a copy to each worker, for the next worker_exchange. */
void exchange_post_to_all(struct worker *worker, const void *data, size_t size);

/* The rest exchange. This gives every worker the sum of all their values. */
uint64_t exchange_total(struct worker *worker, uint64_t value);

/* The first worker gets all items, in the order of the workers; the caller frees them. */
void *exchange_gather(struct worker *worker, const void *items, size_t *count, size_t size);

#define GATHER_ARRAY(worker, to, from)                                                            \
    do {                                                                                          \
        (to).count = (from).count;                                                                \
        (to).items = exchange_gather((worker), (from).items, &(to).count, sizeof *(to).items);    \
        (to).capacity = (to).count;                                                               \
    } while (0)

/* Adds the other workers' counts, `size` bytes of uint64_t, to those of the first. */
void exchange_sum_counts(struct worker *worker, void *counts, size_t size);

/* The same for times, as time_add (analysis/times.h) does. */
void exchange_sum_times(struct worker *worker, nanoseconds *times, size_t count);
