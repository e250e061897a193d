/* Prints the CPU time of a visit and of two clock reads, in nanoseconds. It is built with
 * -finstrument-functions, and only `empty` is instrumented.
 *
 * Usage: visits function|region|named COUNT */
#include <ranktrace.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define PLAIN __attribute__((no_instrument_function, noinline))
#define KEEP() __asm__ volatile("" ::: "memory")

enum {
    BATCHES = 25
};

static __attribute__((noinline)) void empty(void)
{
    KEEP();
}

static PLAIN void function(long count)
{
    for (long i = 0; i < count; i++)
        empty();
}

static PLAIN void region(long count)
{
    for (long i = 0; i < count; i++) {
        RANKTRACE_SCOPE("region");
        KEEP();
    }
}

static PLAIN void named(long count)
{
    for (long i = 0; i < count; i++) {
        ranktrace_begin("named");
        KEEP();
        ranktrace_end("named");
    }
}

/* The cheapest clock that there is, which is the one that the recorder reads. */
static PLAIN void clocks(long count)
{
    for (long i = 0; i < 2 * count; i++) {
#if defined(__x86_64__)
        __asm__ volatile("rdtsc" ::: "rax", "rdx");
#else
        __asm__ volatile("mrs x0, cntvct_el0" ::: "x0");
#endif
    }
}

static PLAIN double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Batches of the work and of clock reads take turns. A disturbance only ever adds time. */
PLAIN int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    void (*const loops[])(long) = {strcmp(argv[1], "function") == 0 ? function
                                   : strcmp(argv[1], "region") == 0 ? region
                                                                    : named,
                                   clocks};
    long count = strtol(argv[2], NULL, 10) / BATCHES;
    double least[] = {1e18, 1e18};
    for (int batch = 0; batch < 2 * BATCHES; batch++) {
        double start = cpu_ns();
        loops[batch % 2](count);
        double time = (cpu_ns() - start) / (double)count;
        least[batch % 2] = time < least[batch % 2] ? time : least[batch % 2];
    }
    printf("%.3f %.3f\n", least[0], least[1]);
    return 0;
}
