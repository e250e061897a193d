#include "probe/gauge.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probe/world.h"

enum {
    SMALLEST = 128, /* but for empty messages */
    LARGEST = 4 << 20,
    LARGEST_QUICK = LARGEST / 16, /* up to here, a pass takes several samples */
    QUICK_SAMPLES = 4,
    EAGER_CHANCES = 4, /* round trips within which an eager send has completed */
    BURST = 4,         /* exchanges between two spells of work */
    WORK_BYTES = 1 << 20,
    MOST_SAMPLES = 2048,
    LEAST_PASSES = 3,
    OUTLIER = 4, /* times the median: the rank had lost its processor */
    TAG_DATA = 1,
    TAG_CONTROL
};

static MPI_Comm pair;
static int me;
static char outbox[LARGEST];
static char inbox[LARGEST];
static volatile double field[WORK_BYTES / sizeof(double)];

struct series {
    int bytes;
    int count;
    double samples[GAUGE_MEASURES][MOST_SAMPLES];
};

/* Programs compute between their messages, so MPI finds its caches cold and its data fresh. */
static void work(int bytes)
{
    for (size_t i = 0; i < sizeof field / sizeof *field; i += 2)
        field[i] += 1;
    memset(outbox, (int)field[0] & 1, (size_t)bytes);
}

static void round_trip(int bytes, int tag)
{
    for (int turn = 0; turn < 2; turn++) {
        if (turn == me)
            MPI_Send(outbox, bytes, MPI_BYTE, !me, tag, pair);
        else
            MPI_Recv(inbox, bytes, MPI_BYTE, !me, tag, pair, MPI_STATUS_IGNORE);
    }
}

static int is_eager(int bytes)
{
    int done = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    if (me == 0)
        MPI_Isend(outbox, bytes, MPI_BYTE, 1, TAG_DATA, pair, &request);
    for (int i = 0; i < EAGER_CHANCES; i++) {
        round_trip(0, TAG_CONTROL);
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
    MPI_Bcast(&done, 1, MPI_INT, 0, pair);
    if (me == 1)
        MPI_Recv(inbox, bytes, MPI_BYTE, 0, TAG_DATA, pair, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return done;
}

static int find_eager_limit(void)
{
    int eager = 0;
    for (int large = LARGEST + 1; large - eager > 1;) {
        int middle = eager + (large - eager) / 2;
        *(is_eager(middle) ? &eager : &large) = middle;
    }
    return eager;
}

static double time_one_way(int bytes)
{
    work(bytes);
    round_trip(0, TAG_CONTROL);
    double start = MPI_Wtime();
    for (int i = 0; i < BURST / 2; i++)
        round_trip(bytes, TAG_DATA);
    return (MPI_Wtime() - start) / BURST;
}

/* The rank that comes later has not waited for the other, so its times count. */
static void time_exchange(int bytes, double *exchange, double *send)
{
    double own[2] = {0, 0};
    double other[2];
    for (int i = 0; i < BURST; i++) {
        if (i == 0)
            work(bytes);
        else
            memset(outbox, i, (size_t)bytes);
        MPI_Request request;
        double start = MPI_Wtime();
        MPI_Irecv(inbox, bytes, MPI_BYTE, !me, TAG_DATA, pair, &request);
        MPI_Send(outbox, bytes, MPI_BYTE, !me, TAG_DATA, pair);
        own[1] += MPI_Wtime() - start;
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        own[0] += MPI_Wtime() - start;
    }
    MPI_Sendrecv(own, 2, MPI_DOUBLE, !me, TAG_CONTROL, other, 2, MPI_DOUBLE, !me, TAG_CONTROL,
                 pair, MPI_STATUS_IGNORE);
    const double *later = own[0] < other[0] ? own : other;
    *exchange = later[0] / BURST;
    *send = later[1] / BURST;
}

static double time_late_receive(int bytes, double one_way)
{
    if (me == 1) {
        MPI_Send(outbox, bytes, MPI_BYTE, 0, TAG_DATA, pair);
        return 0;
    }
    for (double until = MPI_Wtime() + 2 * one_way; MPI_Wtime() < until;)
        continue;
    double start = MPI_Wtime();
    MPI_Recv(inbox, bytes, MPI_BYTE, 1, TAG_DATA, pair, MPI_STATUS_IGNORE);
    return MPI_Wtime() - start;
}

static void sample(struct series *series)
{
    int at = series->count++;
    series->samples[GAUGE_ONE_WAY][at] = time_one_way(series->bytes);
    time_exchange(series->bytes, &series->samples[GAUGE_EXCHANGE][at],
                  &series->samples[GAUGE_SEND][at]);
    series->samples[GAUGE_RECEIVE][at] =
        time_late_receive(series->bytes, series->samples[GAUGE_ONE_WAY][at]);
}

static int ascending(const void *one, const void *other)
{
    double a = *(const double *)one;
    double b = *(const double *)other;
    return (a > b) - (a < b);
}

/* A run lasts the sum of its messages' times, so the mean is wanted and not the median. */
static double usual(double *samples, int count)
{
    qsort(samples, (size_t)count, sizeof *samples, ascending);
    double sum = 0;
    int kept = 0;
    for (; kept < count && samples[kept] <= OUTLIER * samples[count / 2]; kept++)
        sum += samples[kept];
    return kept ? sum / kept : 0;
}

/* Powers of two, and both sides of the eager limit. */
static int choose_sizes(struct series *all, int eager)
{
    int count = 0;
    for (int bytes = 0, last = -1; bytes <= LARGEST; bytes = bytes ? 2 * bytes : SMALLEST) {
        for (int edge = eager; edge <= eager + 1; edge++)
            if (edge > last && edge < bytes)
                all[count++].bytes = edge;
        last = all[count++].bytes = bytes;
    }
    return count;
}

/* Each pass takes all sizes, so that a slow second of the machine falls on them alike. */
static void measure(double seconds)
{
    static struct series all[GAUGE_SIZES];
    int eager = find_eager_limit();
    int sizes = choose_sizes(all, eager);
    double until = MPI_Wtime() + seconds;
    for (int pass = 0, more = 1; more; pass++) {
        for (int i = 0; i < sizes; i++) {
            int repeats = all[i].bytes <= LARGEST_QUICK ? QUICK_SAMPLES : 1;
            for (; repeats && all[i].count < MOST_SAMPLES; repeats--)
                sample(&all[i]);
        }
        more = pass + 1 < LEAST_PASSES || (MPI_Wtime() < until && pass < MOST_SAMPLES);
        MPI_Bcast(&more, 1, MPI_INT, 0, pair);
    }
    if (me)
        return;
    printf(GAUGE_EAGER " %d\n", eager);
    for (int i = 0; i < sizes; i++) {
        printf(GAUGE_SIZE " %d", all[i].bytes);
        for (int kind = 0; kind < GAUGE_MEASURES; kind++)
            printf(" %.1f", usual(all[i].samples[kind], all[i].count) * 1e9);
        printf("\n");
    }
    printf(GAUGE_END "\n");
}

/* The first rank on another node than rank 0, or 0 if there is none. */
static int find_remote(struct world world)
{
    char own[MPI_MAX_PROCESSOR_NAME] = "";
    char first[MPI_MAX_PROCESSOR_NAME];
    int length;
    MPI_Get_processor_name(own, &length);
    memcpy(first, own, sizeof first);
    MPI_Bcast(first, sizeof first, MPI_CHAR, 0, MPI_COMM_WORLD);
    int candidate = strcmp(own, first) != 0 ? world.rank : world.size;
    int remote;
    MPI_Allreduce(&candidate, &remote, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    return remote % world.size;
}

int main(int count, char **words)
{
    struct world world = world_join();
    int remote = find_remote(world);
    int takes_part = world.rank == 0 || world.rank == (remote ? remote : 1);
    MPI_Comm_split(MPI_COMM_WORLD, takes_part, world.rank, &pair);
    me = world.rank != 0;
    if (world.rank == 0)
        printf(GAUGE_RANKS " %d %d\n", world.size, remote != 0);
    if (world.size > 1 && takes_part)
        measure(count > 1 ? strtod(words[1], NULL) : 1);
    fflush(stdout);
    MPI_Finalize();
    return 0;
}
