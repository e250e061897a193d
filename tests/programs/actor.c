/* actor [RANK=]VERB[:ARGUMENT]...
 *
 * Does what its words say, in order; a word with a rank is for that rank alone. The verbs are in
 * the table below. Each rank keeps a `struct progress` in the file "progress", which outlives it
 * and owes nothing to the recorder. */
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define VERB(name) static __attribute__((noinline)) void name(__attribute__((unused)) long number)

enum {
    ROOM = 251,
    TAG = 7,
    LIFE_SECONDS = 300 /* so that a test that is itself killed leaves no job behind */
};

struct progress {
    int64_t pid;
    int64_t word;  /* the one being done, from 1 */
    int64_t steps; /* that have returned */
};

static volatile struct progress *progress;
static int rank, size;
static long pace_microseconds;
static char out[ROOM], in[ROOM];

/* Step I is one MPI_Sendrecv with oneself, with tag I and I % ROOM bytes. */
VERB(steps)
{
    for (long i = 0; i < number; i++) {
        int step = (int)progress->steps;
        MPI_Sendrecv(out, step % ROOM, MPI_CHAR, rank, step, in, ROOM, MPI_CHAR, rank, step,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        progress->steps = step + 1;
        if (pace_microseconds)
            usleep((useconds_t)pace_microseconds);
    }
}

/* Message I to the next rank holds I % ROOM bytes. All have one tag, so only order pairs them. */
VERB(ring)
{
    for (long i = 0; i < number; i++)
        MPI_Sendrecv(out, (int)(i % ROOM), MPI_CHAR, (rank + 1) % size, TAG, in, ROOM, MPI_CHAR,
                     (rank + size - 1) % size, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

VERB(pace)
{
    pace_microseconds = number;
}

/* The test lets the program past gate N by making the file "gate.N". */
static int is_open(long gate)
{
    char path[32];
    snprintf(path, sizeof path, "gate.%ld", gate);
    return access(path, F_OK) == 0;
}

VERB(steps_until)
{
    while (!is_open(number))
        steps(1);
}

VERB(sleep_until)
{
    while (!is_open(number))
        usleep(10000);
}

VERB(compute_until)
{
    while (!is_open(number))
        continue;
}

VERB(write_until)
{
    MPI_File file;
    MPI_File_open(MPI_COMM_SELF, "output", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                  &file);
    while (!is_open(number))
        MPI_File_write_at(file, 0, out, ROOM, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

VERB(send_to)
{
    MPI_Ssend(out, 1, MPI_CHAR, (int)number, TAG, MPI_COMM_WORLD);
}

VERB(receive_from)
{
    MPI_Recv(in, 1, MPI_CHAR, (int)number, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

VERB(wait_for)
{
    MPI_Request request;
    MPI_Irecv(in, 1, MPI_CHAR, (int)number, TAG, MPI_COMM_WORLD, &request);
    MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
}

VERB(poll_for)
{
    MPI_Request request;
    MPI_Irecv(in, 1, MPI_CHAR, (int)number, TAG, MPI_COMM_WORLD, &request);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

VERB(barrier)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

VERB(allreduce)
{
    int sum;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

VERB(finalize)
{
    MPI_Finalize();
}

VERB(abort_job)
{
    MPI_Abort(MPI_COMM_WORLD, (int)number);
}

VERB(quit)
{
    _exit((int)number);
}

VERB(raise_signal)
{
    raise((int)number);
}

VERB(segfault)
{
    *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

/* Has the kernel kill the rank in so many nanoseconds, at whatever instruction it is then. */
VERB(doom)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    struct itimerspec when = {.it_value.tv_nsec = number};
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) || timer_settime(timer, 0, &when, NULL))
        abort();
}

VERB(sleep_ms)
{
    usleep((useconds_t)number * 1000);
}

VERB(limit_files)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)number, (rlim_t)number});
}

static const struct verb {
    const char *name;
    void (*act)(long number);
} verbs[] = {
    {"steps", steps},
    {"ring", ring},
    {"pace", pace},
    {"steps_until", steps_until},
    {"sleep_until", sleep_until},
    {"compute_until", compute_until},
    {"write_until", write_until},
    {"send_to", send_to},
    {"receive_from", receive_from},
    {"wait_for", wait_for},
    {"poll_for", poll_for},
    {"barrier", barrier},
    {"allreduce", allreduce},
    {"finalize", finalize},
    {"abort_job", abort_job},
    {"quit", quit},
    {"raise_signal", raise_signal},
    {"segfault", segfault},
    {"doom", doom},
    {"sleep_ms", sleep_ms},
    {"limit_files", limit_files},
    {NULL, NULL},
};

static void act(const char *word)
{
    const char *equals = strchr(word, '=');
    if (equals && atoi(word) != rank)
        return;
    const char *name = equals ? equals + 1 : word;
    size_t length = strcspn(name, ":");
    for (const struct verb *verb = verbs; verb->name; verb++)
        if (strlen(verb->name) == length && strncmp(verb->name, name, length) == 0) {
            verb->act(name[length] ? atol(name + length + 1) : 0);
            return;
        }
    fprintf(stderr, "actor: there is no verb '%s'\n", name);
    abort();
}

static volatile struct progress *map_progress(void)
{
    size_t bytes = (size_t)size * sizeof(struct progress);
    int file = open("progress", O_RDWR | O_CREAT, 0644);
    if (file < 0 || ftruncate(file, (off_t)bytes) != 0)
        abort();
    struct progress *all = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return all + rank;
}

int main(int count, char **words)
{
    alarm(LIFE_SECONDS);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    progress = map_progress();
    progress->pid = getpid();
    progress->steps = 0;
    for (int i = 1; i < count; i++) {
        progress->word = i;
        act(words[i]);
    }
    progress->word = count;
    return MPI_Finalize();
}
