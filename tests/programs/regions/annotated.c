/* Uses ranktrace.h without MPI. The argument names what it does. */
#include <math.h>
#include <pthread.h>
#include <ranktrace.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void visit(const char *name)
{
    ranktrace_begin(name);
    ranktrace_end(name);
}

static void *work(void *number)
{
    RANKTRACE_SCOPE("work");
    ranktrace_topology("crew", 2, (int[]){2, 3}, (int[]){0, 1}, (const char *[]){"row", "column"},
                       (int[]){1, *(int *)number});
    return NULL;
}

static void nested(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, &(int){2});
    pthread_join(thread, NULL);
    ranktrace_region step = ranktrace_region_define("step", "solver.c", 12, RANKTRACE_LOOP);
    for (int i = 0; i < 3; i++) {
        char name[32];
        ranktrace_region_begin(step);
        snprintf(name, sizeof name, "part %d", i % 2);
        visit(name);
        ranktrace_region_end(step);
    }
    work(&(int){0});
    printf("%d\n", ranktrace_recording_is_on());
}

static void counters(void)
{
    ranktrace_counter change = ranktrace_counter_define("change", NULL, RANKTRACE_INT64);
    ranktrace_counter cells = ranktrace_counter_define("cells", "cells", RANKTRACE_UINT64);
    ranktrace_counter residual = ranktrace_counter_define("residual", "m/s", RANKTRACE_DOUBLE);
    RANKTRACE_SCOPE("solve");
    ranktrace_counter_int64(change, -7);
    ranktrace_counter_double(change, 3.0);
    ranktrace_counter_uint64(cells, UINT64_MAX);
    ranktrace_counter_double(residual, 0.1);
    ranktrace_counter_double(residual, NAN);
    ranktrace_counter_int64(residual, 2);
    ranktrace_counter_int64(0, 1);
}

static void crossed(void)
{
    for (int i = 0; i < 5; i++) {
        ranktrace_begin("first");
        ranktrace_begin("second");
        ranktrace_end("first");
        ranktrace_end("second");
    }
    visit("after");
}

static void unclosed(void)
{
    ranktrace_end("never begun");
    ranktrace_begin("never ended");
    visit("after");
}

static void jumping(void)
{
    static jmp_buf back;
    ranktrace_begin("outer");
    if (!setjmp(back)) {
        ranktrace_begin("inner");
        longjmp(back, 1);
    }
    ranktrace_end("outer");
    visit("after");
}

static pthread_barrier_t turn;

static void *visit_by_turns(void *unused)
{
    for (int i = 0; i < 3; i++) {
        pthread_barrier_wait(&turn);
        visit("other thread");
        pthread_barrier_wait(&turn);
    }
    return unused;
}

static void pausing(void)
{
    pthread_t thread;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&thread, NULL, visit_by_turns, NULL);
    RANKTRACE_SCOPE("all");
    for (int i = 0; i < 3; i++) {
        if (i == 1)
            ranktrace_recording_off();
        printf("%d\n", ranktrace_recording_is_on());
        visit("this thread");
        pthread_barrier_wait(&turn);
        pthread_barrier_wait(&turn);
        ranktrace_recording_on();
    }
    pthread_join(thread, NULL);
}

/* Both threads have their first annotation in the pause. */
static void paused_early(void)
{
    pthread_t thread;
    ranktrace_recording_off();
    visit("unseen");
    pthread_create(&thread, NULL, work, &(int){1});
    pthread_join(thread, NULL);
    ranktrace_recording_on();
    visit("seen");
}

static void off_the_grid(void)
{
    static char long_name[1002];
    memset(long_name, 'x', sizeof long_name - 1);
    int ones[65], zeros[65] = {0};
    for (int i = 0; i < 65; i++)
        ones[i] = 1;
    ranktrace_topology("too many", 65, ones, NULL, NULL, zeros);
    ranktrace_topology("outside", 1, ones, NULL, NULL, ones);
    ranktrace_topology(long_name, 1, ones, NULL, NULL, zeros);
    ranktrace_topology("long axis", 1, ones, NULL, (const char *[]){long_name}, zeros);
    ranktrace_topology("most", 64, ones, NULL, NULL, zeros);
    visit("after");
}

static void until_stopped(void)
{
    puts(ranktrace_recording_is_on() ? "recorded" : "not recorded");
    fflush(stdout);
    while (ranktrace_recording_is_on())
        usleep(20000);
    ranktrace_task_begin("too late", 1);
    ranktrace_task_end();
}

static void forking(void)
{
    ranktrace_region shared = ranktrace_region_define("shared", NULL, 0, RANKTRACE_CODE);
    visit("parent");
    for (int i = 0; i < 3; i++) {
        if (fork() == 0) {
            if (i) {
                ranktrace_region_begin(shared);
                ranktrace_region_end(shared);
            }
            _exit(0);
        }
        wait(NULL);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"nested", nested},
                  {"counters", counters},
                  {"crossed", crossed},
                  {"unclosed", unclosed},
                  {"jumping", jumping},
                  {"pausing", pausing},
                  {"forking", forking},
                  {"paused_early", paused_early},
                  {"off_the_grid", off_the_grid},
                  {"until_stopped", until_stopped}};
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    return 0;
}
