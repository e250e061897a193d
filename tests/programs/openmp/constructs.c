/* Runs the OpenMP scenario that its argument names, on two threads. tests/system/test_openmp.py
 * knows what each must give. */
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

enum {
    NAP = 30000, /* microseconds */
    MANY = 150000
};

static volatile int sink;

/* Thread 1 naps once thread 0 is about to wait, and the main thread before and after the team. */
static void loops(void)
{
    int arrived = 0;
    usleep(NAP);
#pragma omp parallel /* team */
    {
#pragma omp for schedule(dynamic) /* loop */
        for (int i = 0; i < 4; i++)
#pragma omp critical /* critical */
            sink++;
        if (omp_get_thread_num() == 0)
            __atomic_store_n(&arrived, 1, __ATOMIC_RELEASE);
        while (!__atomic_load_n(&arrived, __ATOMIC_ACQUIRE))
            usleep(100);
        if (omp_get_thread_num() == 1)
            usleep(NAP);
#pragma omp barrier /* barrier */
        sink = 0;
    }
    usleep(NAP);
}

/* The first task has finished before the others exist. */
static void diamond(void)
{
    int a = 0, b = 0, c = 0;
#pragma omp parallel
#pragma omp single
    {
#pragma omp task depend(out : a) shared(a) /* top */
        a = 1;
#pragma omp taskwait
#pragma omp task depend(in : a) depend(out : b) shared(b) /* slow */
        b = usleep(NAP);
#pragma omp task depend(in : a) depend(out : c) shared(c) if (0) /* quick */
        c = 1;
#pragma omp task depend(in : b, c) shared(a, b, c) /* bottom */
        sink = a + b + c;
    }
}

static void branch(int depth)
{
    for (int i = 0; i < 2 && depth; i++)
#pragma omp task /* branch */
        branch(depth - 1);
#pragma omp taskwait
    sink = 0;
}

static void nests(void)
{
#pragma omp parallel
#pragma omp single
    {
        branch(5);
#pragma omp taskgroup
        for (int i = 0; i < 10; i++)
#pragma omp task untied /* untied */
        {
#pragma omp task /* inner */
            sink = 1;
#pragma omp taskyield
#pragma omp taskwait
        }
#pragma omp taskloop num_tasks(6) /* taskloop */
        for (int i = 0; i < 60; i++)
            sink = i;
    }
    omp_set_max_active_levels(2);
#pragma omp parallel /* outer */
    {
#pragma omp parallel /* nested */
        sink = 2;
        sink = 3;
    }
}

/* One thread, so that no visit waits for a turn on a busy machine. */
static void tiny(void)
{
    for (int i = 0; i < MANY; i++)
#pragma omp parallel num_threads(1) /* often */
        sink = i;
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 2 * MANY; i++)
#pragma omp task /* tiny */
        sink = i;
}

static void killed(void)
{
#pragma omp parallel
#pragma omp single
#pragma omp task /* fatal */
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"loops", loops},
                     {"diamond", diamond},
                     {"nests", nests},
                     {"tiny", tiny},
                     {"killed", killed}};
#ifdef WITH_MPI
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
#endif
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        if (argc > 1 && strcmp(argv[1], scenarios[i].name) == 0)
            scenarios[i].run();
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    puts("done");
    return 0;
}
