/* chains [hang]: reaches MPI through one routine, by way of every kind of stack frame. Each send's
 * tag tells the way, and the comments name the calls. Rank 1 is late at the barrier of `solve`. */
#include <mpi.h>
#include <pthread.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile int size = 40;
static void *volatile kept;

static APART void post(int tag)
{
    MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, tag, MPI_COMM_WORLD); /* post */
}

static APART void plain(int tag)
{
    post(tag); /* plain */
}

/* Its frame has another size at each call. */
static APART void growing(int tag)
{
    char room[size += 48];
    kept = room;
    plain(tag); /* growing */
    kept = NULL;
}

static APART void aligned(int tag)
{
    _Alignas(256) char block[256];
    char room[size];
    kept = block;
    kept = room;
    growing(tag); /* aligned */
    kept = NULL;
}

static inline __attribute__((always_inline)) void inlined(int tag)
{
    aligned(tag); /* inlined */
}

static APART void recursive(int depth, int tag)
{
    if (depth)
        recursive(depth - 1, tag); /* recursive */
    else
        post(tag); /* bottom */
}

static void *in_thread(void *unused)
{
    plain(5); /* thread */
    return unused;
}

static void in_coroutine(void)
{
    plain(6);
}

static APART void meet(void)
{
    MPI_Barrier(MPI_COMM_WORLD); /* meet */
}

static APART void solve(int rank, int hangs)
{
    if (rank == 1)
        usleep(hangs ? 100000000 : 300000);
    meet(); /* solve */
}

int main(int count, char **words)
{
    static char stack[1 << 20];
    int rank, level;
    MPI_Init_thread(&count, &words, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 5; i++) {
        plain(1);        /* main-1 */
        growing(2);      /* main-2 */
        inlined(3);      /* main-3 */
        recursive(9, 4); /* main-4 */
    }
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    ucontext_t back, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &back;
    makecontext(&coroutine, in_coroutine, 0);
    swapcontext(&back, &coroutine);
    meet();
    solve(rank, count > 1 && strcmp(words[1], "hang") == 0); /* main-solve */
    MPI_Finalize();
    return 0;
}
