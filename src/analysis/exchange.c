#include "analysis/exchange.h"

#include <string.h>

#include "analysis/times.h"

static void post(struct worker *worker, uint32_t to, const void *data, size_t size)
{
    if (size)
        memcpy(worker_post(worker, to, size), data, size);
}

void exchange_post_to_all(struct worker *worker, const void *data, size_t size)
{
    for (uint32_t to = 0; to < worker->count; to++)
        post(worker, to, data, size);
}

uint64_t exchange_total(struct worker *worker, uint64_t value)
{
    uint64_t sum = 0;
    exchange_post_to_all(worker, &value, sizeof value);
    worker_exchange(worker);
    for (uint32_t i = 0; i < worker->count; i++)
        sum += *(const uint64_t *)worker->in[i].data;
    return sum;
}

void *exchange_gather(struct worker *worker, const void *items, size_t *count, size_t size)
{
    post(worker, 0, items, *count * size);
    worker_exchange(worker);
    size_t total = 0;
    for (uint32_t i = 0; i < worker->count; i++)
        total += worker->in[i].size;
    char *all = memory_new(total, 1);
    for (size_t i = 0, at = 0; i < worker->count; at += worker->in[i++].size)
        if (worker->in[i].size)
            memcpy(all + at, worker->in[i].data, worker->in[i].size);
    *count = total / size;
    return all;
}

void exchange_sum_counts(struct worker *worker, void *counts, size_t size)
{
    uint64_t *sums = counts;
    post(worker, 0, counts, worker->index ? size : 0);
    worker_exchange(worker);
    for (uint32_t i = 0; i < worker->count; i++)
        for (size_t k = 0; k < worker->in[i].size / sizeof *sums; k++)
            sums[k] += ((const uint64_t *)worker->in[i].data)[k];
}

void exchange_sum_times(struct worker *worker, nanoseconds *times, size_t count)
{
    post(worker, 0, times, worker->index ? count * sizeof *times : 0);
    worker_exchange(worker);
    for (uint32_t i = 0; i < worker->count; i++)
        for (size_t k = 0; k < worker->in[i].size / sizeof *times; k++)
            time_add(&times[k], ((const nanoseconds *)worker->in[i].data)[k]);
}
