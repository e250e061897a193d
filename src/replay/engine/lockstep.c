/* Takes the engines of all workers from window to window. A window lasts microseconds, so a thread
 * that has lost its core to another program holds up all the others. Whenever the threads together
 * have done less than one would, the first plays all engines for a while, and the others sleep. No
 * result depends on who plays an engine. */
#include <time.h>

#include "replay/engine/engine.h"

enum {
    WINDOWS_A_TRIAL = 32,
    /* It plays alone this many times as long as the last trial has wasted. */
    ALONE_PER_WASTED = 16
};

static nanoseconds read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static bool next_window(struct engine *engine, struct worker *worker)
{
    fabric_close_window(engine->fabric);
    worker_exchange(worker);
    return fabric_open_window(engine->fabric);
}

static void play_alone(struct engine **engines, struct worker *worker, nanoseconds until)
{
    for (bool more = true; more && read_clock(CLOCK_MONOTONIC) < until;) {
        for (uint32_t i = 0; i < worker->count; i++) {
            engine_play_window(engines[i]);
            fabric_close_window(engines[i]->fabric);
        }
        worker_exchange_for_all(worker);
        for (uint32_t i = 0; i < worker->count; i++)
            more = fabric_open_window(engines[i]->fabric);
    }
}

static void judge_trial(struct engine **engines, struct worker *worker, nanoseconds begin)
{
    nanoseconds end = read_clock(CLOCK_MONOTONIC);
    nanoseconds wasted = end - begin;
    for (uint32_t i = 0; i < worker->count; i++)
        wasted -= engines[i]->busy;
    play_alone(engines, worker, end + ALONE_PER_WASTED * wasted);
}

/* False when nothing is left to happen. */
static bool play_trial(struct engine *engine, struct worker *worker)
{
    engine->busy = 0;
    for (int i = 0; i < WINDOWS_A_TRIAL; i++) {
        nanoseconds before = read_clock(CLOCK_THREAD_CPUTIME_ID);
        engine_play_window(engine);
        engine->busy += read_clock(CLOCK_THREAD_CPUTIME_ID) - before;
        if (!next_window(engine, worker))
            return false;
    }
    return true;
}

static void run_threads(struct engine *engine, struct worker *worker, struct engine **engines)
{
    engines[worker->index] = engine;
    for (;;) {
        nanoseconds begin = read_clock(CLOCK_MONOTONIC);
        if (!play_trial(engine, worker))
            return;
        worker_meet(worker);
        if (worker->index == 0)
            judge_trial(engines, worker, begin);
        worker_meet(worker);
    }
}

void engine_run(struct engine *engine, struct worker *worker, struct engine **engines)
{
    engine_start(engine);
    if (worker->count == 1 || engine->plan->transport) {
        while (next_window(engine, worker))
            engine_play_window(engine);
    } else if (next_window(engine, worker)) {
        run_threads(engine, worker, engines);
    }
}
