/* Threads that use every part of the recorder at once, for scripts/thread-sanitize. It is built
 * with -finstrument-functions. Its arguments are a library to load, and one of these words:
 *
 *   multiple, serialized   MPI's level of threading
 *   stopped                as `multiple`, and the keeper stops the recording meanwhile
 *   racing                 the program itself races with the recorder */
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <ranktrace.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    WORKERS = 3,
    ROUNDS = 20,
    VISITS = 600, /* a round: enough for throttling to begin */
    NAP = 200     /* microseconds */
};

static const char *library_path;
static bool takes_turns;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static MPI_Comm comms[WORKERS];
/* Only relaxed accesses, since others would order the threads and so hide races. */
static atomic_int working = WORKERS;
static bool awaits_stop;

static __attribute__((noinline)) void tiny(void)
{
    __asm__ volatile("");
}

static void annotate(int worker, int round)
{
    char name[32];
    snprintf(name, sizeof name, "round %d", round % ROUNDS);
    ranktrace_begin(name);
    uint64_t task = (uint64_t)round * WORKERS + (uint64_t)worker;
    ranktrace_task_submit(task);
    ranktrace_task_begin("step", task);
    for (int i = 0; i < VISITS; i++)
        tiny();
    ranktrace_counter_int64(ranktrace_counter_define(name, NULL, RANKTRACE_INT64), round);
    ranktrace_task_end();
    ranktrace_end(name);
}

#define IN_TURN(call)                                                                             \
    do {                                                                                          \
        if (takes_turns)                                                                          \
            pthread_mutex_lock(&turn);                                                            \
        call;                                                                                     \
        if (takes_turns)                                                                          \
            pthread_mutex_unlock(&turn);                                                          \
    } while (0)

/* A receive is pending while the regions fill the journal. */
static void play_round(int worker, int round)
{
    MPI_Comm comm;
    MPI_Request request;
    int in;
    IN_TURN(MPI_Comm_dup(comms[worker], &comm));
    IN_TURN(MPI_Irecv(&in, 1, MPI_INT, 0, 0, comm, &request));
    annotate(worker, round);
    IN_TURN(MPI_Send(&round, 1, MPI_INT, 0, 0, comm));
    IN_TURN(MPI_Wait(&request, MPI_STATUS_IGNORE));
    IN_TURN(MPI_Allreduce(MPI_IN_PLACE, &in, 1, MPI_INT, MPI_SUM, comms[worker]));
    IN_TURN(MPI_Comm_free(&comm));
}

static void *work(void *comm)
{
    int worker = (int)((MPI_Comm *)comm - comms);
    ranktrace_worker();
    ranktrace_topology("crew", 1, (int[]){WORKERS}, NULL, NULL, &worker);
    for (int round = 0; round < ROUNDS || (awaits_stop && ranktrace_recording_is_on()); round++) {
        play_round(worker, round);
        usleep(round < ROUNDS ? NAP : 100 * NAP);
    }
    annotate(worker, 0);
    atomic_fetch_sub_explicit(&working, 1, memory_order_relaxed);
    return NULL;
}

static void *visit_once(void *unused)
{
    RANKTRACE_SCOPE("guest");
    return unused;
}

static void use_library(void)
{
    void *library = dlopen(library_path, RTLD_NOW);
    if (!library)
        abort();
    ((int (*)(int))dlsym(library, "in_plugin"))(0);
    dlclose(library);
}

/* All that one thread can do to the others' recordings. */
static void disturb(void)
{
    do {
        pthread_t guest;
        pthread_create(&guest, NULL, visit_once, NULL);
        use_library();
        MPI_Pcontrol(0);
        usleep(10 * NAP);
        MPI_Pcontrol(1);
        usleep(20 * NAP);
        pthread_join(guest, NULL);
    } while (atomic_load_explicit(&working, memory_order_relaxed));
}

static void ask_for_stop(void)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/stop", getenv("RANKTRACE_TRACE"));
    FILE *requests = fopen(path, "a");
    if (!requests || fputs("continue\n", requests) < 0 || fclose(requests) != 0)
        abort();
}

static void *outlive_main(void *unused)
{
    for (int round = 0;; round++) {
        annotate(0, round);
        ranktrace_recording_on();
        usleep(NAP);
    }
    return unused;
}

static int extent = 1;

static void *place_on_grid(void *unused)
{
    ranktrace_topology("line", 1, &extent, NULL, NULL, (int[]){0});
    return unused;
}

static __attribute__((no_instrument_function)) void race(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, place_on_grid, NULL);
    extent = 2;
    pthread_join(thread, NULL);
}

int main(int count, char **words)
{
    if (count != 3)
        return 2;
    if (strcmp(words[2], "racing") == 0) {
        race();
        return 0;
    }
    library_path = words[1];
    takes_turns = strcmp(words[2], "serialized") == 0;
    awaits_stop = strcmp(words[2], "stopped") == 0;
    pthread_t threads[WORKERS + 1];
    pthread_create(&threads[WORKERS], NULL, outlive_main, NULL);
    pthread_detach(threads[WORKERS]);
    int level;
    MPI_Init_thread(NULL, NULL, takes_turns ? MPI_THREAD_SERIALIZED : MPI_THREAD_MULTIPLE, &level);
    for (int i = 0; i < WORKERS; i++)
        MPI_Comm_dup(MPI_COMM_SELF, &comms[i]);
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&threads[i], NULL, work, &comms[i]);
    if (awaits_stop)
        ask_for_stop();
    else
        disturb();
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    MPI_Finalize();
    return 0;
}
