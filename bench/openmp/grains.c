/* Fine-grained OpenMP: grains KIND COUNT runs COUNT empty constructs of one kind. */
#include <stdlib.h>
#include <string.h>

static volatile long sink;

static void regions(long count)
{
    for (long i = 0; i < count; i++)
#pragma omp parallel for
        for (int k = 0; k < 2; k++)
            sink = k;
}

static void barriers(long count)
{
#pragma omp parallel
    for (long i = 0; i < count; i++) {
#pragma omp barrier
    }
}

/* A binary tree of `count` tasks. */
static void tree(long count)
{
    for (long half = 0; half < 2 && half < count; half++)
#pragma omp task
        tree((count - half + 1) / 2 - 1);
#pragma omp taskwait
    sink = count;
}

static void tasks(long count)
{
#pragma omp parallel
#pragma omp single
    tree(count);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    long count = strtol(argv[2], NULL, 10);
    if (strcmp(argv[1], "regions") == 0)
        regions(count);
    else if (strcmp(argv[1], "barriers") == 0)
        barriers(count);
    else
        tasks(count);
    return 0;
}
