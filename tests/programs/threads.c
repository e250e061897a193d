/* MPI_THREAD_MULTIPLE on one rank, whose messages go to itself. */
#include "ledger.h"

enum {
    THREADS = 4,
    ROUNDS = 2000,
    HANDED_OVER = 100,
    SHORT_LIVED = 200,
    ROOM = 64
};

static MPI_Request handed_over[HANDED_OVER];
static char out[ROOM];

/* Thread T uses tag T, and its message I holds I % ROOM bytes. */
SCENARIO exchange(int tag, int rounds)
{
    char in[ROOM];
    for (int i = 0; i < rounds; i++) {
        MPI_Request requests[2];
        CALL(Irecv, in, ROOM, MPI_CHAR, MPI_ANY_SOURCE, tag, WORLD, &requests[0]);
        CALL(Isend, out, i % ROOM, MPI_CHAR, 0, tag, WORLD, &requests[1]);
        CALL(Waitall, 2, requests, MPI_STATUSES_IGNORE);
    }
}

static void *exchange_many(void *tag)
{
    exchange(*(int *)tag, ROUNDS);
    return NULL;
}

static void *exchange_once(void *unused)
{
    exchange(THREADS, 1);
    return unused;
}

/* The thread has ended by the time that its requests complete. */
static void *post(void *unused)
{
    static char in[HANDED_OVER][ROOM];
    for (int i = 0; i < HANDED_OVER; i++)
        CALL(Irecv, in[i], ROOM, MPI_CHAR, 0, 1000 + i, WORLD, &handed_over[i]);
    return unused;
}

SCENARIO complete(void)
{
    for (int i = HANDED_OVER - 1; i >= 0; i--) {
        CALL(Send, out, i % ROOM, MPI_CHAR, 0, 1000 + i, WORLD);
        WAIT(&handed_over[i]);
    }
}

static void run_threads(int count, void *(*work)(void *))
{
    pthread_t threads[THREADS];
    int numbers[THREADS];
    for (int i = 0; i < count; i++) {
        numbers[i] = i;
        REQUIRE(pthread_create(&threads[i], NULL, work, &numbers[i]) == 0);
    }
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

int main(void)
{
    int provided;
    CALL(Init_thread, NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    REQUIRE(provided == MPI_THREAD_MULTIPLE);
    ledger_open(1);
    run_threads(1, post);
    run_threads(THREADS, exchange_many);
    complete();
    for (int i = 0; i < SHORT_LIVED; i++)
        run_threads(1, exchange_once);
    CALL(Finalize, );
    return ledger_close();
}
