#include "base/workers.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Waking a sleeper takes longer than many a round, so a thread first yields for a while. */
    YIELDS_BEFORE_SLEEP = 2000
};

struct crew {
    struct transport *transport;
    struct worker *workers; /* those of this process */
    uint32_t threads;
    int first_cpu;
    bool (*work)(struct worker *worker, void *context, struct error *error);
    void *context;
    pthread_mutex_t lock;
    pthread_cond_t turned;
    uint32_t arrived;
    atomic_uint turn;
};

static void meet(struct crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    unsigned turn = crew->turn;
    if (++crew->arrived == crew->threads) {
        crew->arrived = 0;
        crew->turn = turn + 1;
        pthread_cond_broadcast(&crew->turned);
    }
    pthread_mutex_unlock(&crew->lock);
    for (int i = 0; i < YIELDS_BEFORE_SLEEP; i++) {
        if (crew->turn != turn)
            return;
        sched_yield();
    }
    pthread_mutex_lock(&crew->lock);
    while (crew->turn == turn)
        pthread_cond_wait(&crew->turned, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
}

static void hand_over(struct buffer *out, struct buffer *in)
{
    struct buffer spent = *in;
    *in = *out;
    *out = spent;
    out->size = 0;
}

void worker_exchange(struct worker *worker)
{
    struct crew *crew = worker->crew;
    if (worker->count == 1) {
        hand_over(worker->out, worker->in);
    } else if (crew->transport) {
        crew->transport->exchange(worker->out, worker->in);
        for (uint32_t i = 0; i < worker->count; i++)
            worker->out[i].size = 0;
    } else {
        meet(crew);
        for (uint32_t i = 0; i < worker->count; i++)
            hand_over(&crew->workers[i].out[worker->index], &worker->in[i]);
        meet(crew);
    }
}

void worker_meet(struct worker *worker)
{
    meet(worker->crew);
}

void worker_exchange_for_all(struct worker *worker)
{
    struct worker *all = worker->crew->workers;
    for (uint32_t from = 0; from < worker->count; from++)
        for (uint32_t to = 0; to < worker->count; to++)
            hand_over(&all[from].out[to], &all[to].in[from]);
}

bool worker_agree(struct worker *worker, bool fine, struct error *error)
{
    for (uint32_t i = 0; i < worker->count; i++) {
        worker->out[i].size = 0;
        if (!fine)
            memcpy(worker_post(worker, i, sizeof *error), error, sizeof *error);
    }
    worker_exchange(worker);
    for (uint32_t i = 0; i < worker->count; i++) {
        if (worker->in[i].size) {
            memcpy(error, worker->in[i].data, sizeof *error);
            return false;
        }
    }
    return true;
}

static bool do_work(struct worker *worker, struct error *error)
{
    worker->out = NEW(struct buffer, worker->count);
    worker->in = NEW(struct buffer, worker->count);
    bool fine = worker->crew->work(worker, worker->crew->context, error);
    fine = worker_agree(worker, fine, error);
    for (uint32_t i = 0; i < worker->count; i++) {
        buffer_free(&worker->out[i]);
        buffer_free(&worker->in[i]);
    }
    free(worker->out);
    free(worker->in);
    return fine;
}

/* Threads that start on one processor take turns there at each meeting, and the kernel can be slow
 * to part them. So each moves once to a processor of its own, and is then free again. */
static void spread_out(const struct worker *worker)
{
    cpu_set_t allowed;
    cpu_set_t own;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    size_t cpu = (size_t)MAX(0, worker->crew->first_cpu);
    for (uint32_t steps = worker->index; steps; steps -= CPU_ISSET(cpu, &allowed) != 0)
        cpu = (cpu + 1) % CPU_SETSIZE;
    CPU_ZERO(&own);
    CPU_SET(cpu, &own);
    if (sched_setaffinity(0, sizeof own, &own) == 0)
        sched_setaffinity(0, sizeof allowed, &allowed);
}

static void *run_thread(void *argument)
{
    struct worker *worker = argument;
    struct error error;
    /* The lock is held until it is known how many threads could be started. */
    pthread_mutex_lock(&worker->crew->lock);
    worker->count = worker->crew->threads;
    pthread_mutex_unlock(&worker->crew->lock);
    spread_out(worker);
    do_work(worker, &error);
    return NULL;
}

bool workers_run(uint32_t threads, struct transport *transport,
                 bool (*work)(struct worker *worker, void *context, struct error *error),
                 void *context, struct error *error)
{
    uint32_t wanted = transport || !threads ? 1 : threads;
    struct crew crew = {.transport = transport,
                        .workers = NEW(struct worker, wanted),
                        .threads = 1,
                        .first_cpu = sched_getcpu(),
                        .work = work,
                        .context = context,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .turned = PTHREAD_COND_INITIALIZER};
    pthread_t *ids = NEW(pthread_t, wanted);
    pthread_mutex_lock(&crew.lock);
    for (; crew.threads < wanted; crew.threads++) {
        struct worker *worker = &crew.workers[crew.threads];
        *worker = (struct worker){.index = crew.threads, .crew = &crew};
        if (pthread_create(&ids[crew.threads], NULL, run_thread, worker) != 0)
            break;
    }
    crew.workers[0] = (struct worker){.index = transport ? transport->index : 0,
                                      .count = transport ? transport->count : crew.threads,
                                      .crew = &crew};
    pthread_mutex_unlock(&crew.lock);
    bool fine = do_work(&crew.workers[0], error);
    for (uint32_t i = 1; i < crew.threads; i++)
        pthread_join(ids[i], NULL);
    free(ids);
    free(crew.workers);
    return fine;
}
