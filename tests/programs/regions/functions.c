/* To be built with -finstrument-functions. The arguments name what it does, and how much. */
#include <dlfcn.h>
#include <pthread.h>
#include <ranktrace.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

int in_library(int x);

static volatile long sink;
static long amount;

static void leaf(void)
{
    sink++;
}

static void branch(void)
{
    leaf();
    leaf();
}

static void *in_thread(void *unused)
{
    branch();
    return unused;
}

static void tree(void)
{
    for (int i = 0; i < 3; i++)
        branch();
    leaf();
    sink = in_library(1);
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
}

static void rare(void)
{
    sink--;
}

static void tiny(long i)
{
    leaf();
    if (i == amount - 1)
        rare();
}

static void hot(void)
{
    for (long i = 0; i < amount; i++)
        tiny(i);
    branch();
}

static void killed(void)
{
    hot();
    raise(SIGKILL);
}

static void use_plugin(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    int (*entry)(int) = (int (*)(int))dlsym(plugin, "in_plugin");
    for (long i = 0; i < amount; i++)
        sink = entry(1);
    dlclose(plugin);
}

static void plugins(void)
{
    use_plugin("libfirst.so");
    use_plugin("libother.so");
}

static jmp_buf back;

static __attribute__((noinline)) void thrower(void)
{
    longjmp(back, 1);
}

static __attribute__((noinline)) void passer(void)
{
    thrower();
}

static __attribute__((noinline)) void landed(void)
{
    sink++;
}

static void jumping(void)
{
    for (volatile long i = 0; i < amount; i++)
        if (!setjmp(back))
            passer();
    landed();
}

static void descend(long depth)
{
    if (depth)
        descend(depth - 1);
    sink++;
}

static void deep(void)
{
    descend(amount - 1);
    leaf();
}

static void right(long depth);

static void left(long depth)
{
    if (depth) {
        left(depth - 1);
        right(depth - 1);
    }
}

static void right(long depth)
{
    if (depth) {
        left(depth - 1);
        right(depth - 1);
    }
}

static void bushy(void)
{
    left(amount);
}

static void start_timer(void)
{
    ranktrace_begin("timed");
}

static void stop_timer(void)
{
    ranktrace_end("timed");
}

static void timers(void)
{
    for (int i = 0; i < 3; i++) {
        start_timer();
        leaf();
        stop_timer();
    }
    branch();
}

static volatile sig_atomic_t signals;

static void handler(int number)
{
    (void)number;
    signals++;
}

static void interrupted(void)
{
    signal(SIGALRM, handler);
    raise(SIGALRM);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    hot();
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"tree", tree},       {"hot", hot},         {"killed", killed},
                  {"plugins", plugins}, {"jumping", jumping}, {"deep", deep},
                  {"bushy", bushy},     {"timers", timers},   {"interrupted", interrupted}};
    amount = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    return 0;
}
