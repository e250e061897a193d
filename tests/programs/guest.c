/* Prints what a process can see of a recorder, which must be the same as without one. On the way
 * it changes directory, forks and runs a shell. It ends with status 42. */
#include <errno.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CALLS = 20000, /* enough for several blocks */
    MARK = 4242
};

static volatile sig_atomic_t children_ended;

static void count_child(int number)
{
    (void)number;
    children_ended++;
}

static void print_signals(const char *when)
{
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    printf("signals %s: ", when);
    for (int number = 1; number < SIGRTMIN; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        putchar(action.sa_handler == SIG_DFL ? 'd' : action.sa_handler == SIG_IGN ? 'i' : 'h');
        putchar(sigismember(&blocked, number) ? '-' : '+');
    }
    putchar('\n');
    fflush(stdout);
}

static void make_calls(void)
{
    int changed = 0;
    for (int i = 0; i < CALLS; i++) {
        errno = MARK;
        MPI_Barrier(MPI_COMM_SELF);
        changed += errno != MARK;
    }
    printf("calls that changed errno: %d\n", changed);
    fflush(stdout);
}

static void fork_child(void (*end)(int))
{
    int status;
    pid_t child = fork();
    if (child == 0)
        end(3);
    printf("wait found the child: %d\n", wait(&status) == child && WEXITSTATUS(status) == 3);
    fflush(stdout);
}

int main(void)
{
    printf("errno at the start: %d\n", errno);
    print_signals("at the start");
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = count_child, .sa_flags = SA_RESTART},
              NULL);
    mkdir("elsewhere", 0777);
    if (chdir("elsewhere") != 0)
        return 1;
    MPI_Init(NULL, NULL);
    print_signals("after MPI_Init");
    printf("children: %d ended, %d left\n", children_ended, waitpid(-1, NULL, WNOHANG) >= 0);
    make_calls();
    fork_child(exit);
    fork_child(_exit);
    printf("shell: %d\n", WEXITSTATUS(system("exit 5")));
    if (chdir("/") != 0)
        return 1;
    make_calls();
    MPI_Finalize();
    print_signals("after MPI_Finalize");
    return 42;
}
