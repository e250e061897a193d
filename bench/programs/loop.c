/* loop ITERATIONS [same|varied]
 *
 * Each rank repeats MPI_Irecv, MPI_Send, MPI_Wait and MPI_Allreduce with itself, so that the time
 * goes to the calls and none to waiting. With "varied", every message has a new tag and another
 * size than the last. Rank 0 prints when it entered MPI_Finalize, and its peak memory. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    LARGEST = 16381
};

static void exchange(int rank, int tag, int bytes, MPI_Comm alone)
{
    static char out[LARGEST], in[LARGEST];
    double term = 1, sum;
    MPI_Request request;
    MPI_Irecv(in, bytes, MPI_CHAR, rank, tag, MPI_COMM_WORLD, &request);
    MPI_Send(out, bytes, MPI_CHAR, rank, tag, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Allreduce(&term, &sum, 1, MPI_DOUBLE, MPI_SUM, alone);
}

/* Unlike getrusage, this leaves out what the process held before its last exec. */
static long peak_kib(void)
{
    static const char key[] = "VmHWM:";
    char line[256];
    long peak = -1;
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        return peak;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            peak = strtol(line + strlen(key), NULL, 10);
    fclose(status);
    return peak;
}

int main(int count, char **words)
{
    if (count < 2) {
        fprintf(stderr, "usage: loop ITERATIONS [same|varied]\n");
        return 2;
    }
    int iterations = atoi(words[1]), rank, size;
    bool varied = count > 2 && strcmp(words[2], "varied") == 0;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm alone = size == 1 ? MPI_COMM_WORLD : MPI_COMM_SELF;
    for (int i = 0; i < iterations; i++)
        exchange(rank, varied ? i : 0, varied ? i % LARGEST : 8, alone);
    MPI_Barrier(MPI_COMM_WORLD);

    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    MPI_Finalize();
    if (rank == 0)
        printf("finalize_at=%ld.%09ld peak_kib=%ld\n", (long)now.tv_sec, now.tv_nsec, peak_kib());
    return 0;
}
