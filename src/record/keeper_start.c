#include "record/keeper_start.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

enum {
    STACK_BYTES = 64 << 10
};

/* Shared with two children, which run in this process's memory while it waits. */
struct launch {
    char *arguments[4];
    char *environment[2];
    int live_file;
    int keeper;
    int failure;
    alignas(16) char stacks[2][STACK_BYTES];
};

static int become_keeper(void *opaque)
{
    struct launch *launch = opaque;
    int live_file = fcntl(launch->live_file, F_DUPFD_CLOEXEC, KEEPER_LIVE_FILE + 1);
    int nothing = open("/dev/null", O_RDWR);
    setsid();
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        dup2(nothing, stream);
    if (dup2(live_file, KEEPER_LIVE_FILE) >= 0)
        execve(launch->arguments[0], launch->arguments, launch->environment);
    launch->failure = errno;
    return 1;
}

/* Ends at once, which leaves the keeper to init. */
static int start_and_leave(void *opaque)
{
    struct launch *launch = opaque;
    int pid = clone(become_keeper, launch->stacks[1] + STACK_BYTES,
                    CLONE_VM | CLONE_VFORK | SIGCHLD, launch);
    if (pid < 0)
        launch->failure = errno;
    launch->keeper = pid;
    return 0;
}

static int launch_keeper(struct launch *launch)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    /* No signal is named, so its end sends none and the program's own waits do not see it. */
    int pid =
        clone(start_and_leave, launch->stacks[0] + STACK_BYTES, CLONE_VM | CLONE_VFORK, launch);
    if (pid < 0)
        launch->failure = errno;
    else
        waitpid(pid, NULL, __WALL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return launch->failure;
}

/* The keeper gets no setting but where its libraries are; above all, no preload. */
static char *library_path_setting(void)
{
    for (char **setting = environ; setting && *setting; setting++)
        if (text_starts_with(*setting, "LD_LIBRARY_PATH="))
            return *setting;
    return NULL;
}

bool keeper_start(const struct settings *settings, const char *trace,
                  const struct live_header *header, int live_file)
{
    /* The marker is there before the keeper is, so that nobody takes the node for finished. */
    char path[PATH_MAX];
    int marker = live_node_path(path, trace, header, KEEPER_SUFFIX)
                     ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)
                     : -1;
    struct launch *launch = malloc(sizeof *launch);
    int failure = ENOMEM;
    if (launch) {
        memcpy(launch->arguments, (const char *[]){settings->tool, "keeper", trace, NULL},
               sizeof launch->arguments);
        launch->environment[0] = library_path_setting();
        launch->environment[1] = NULL;
        launch->live_file = live_file;
        launch->failure = 0;
        failure = launch_keeper(launch);
    }
    if (marker >= 0 && failure)
        unlink(path);
    else if (marker >= 0 && file_may_reach(KIB))
        dprintf(marker, "%d\n", launch->keeper);
    if (marker >= 0)
        close(marker);
    free(launch);
    close(live_file);
    errno = failure;
    return !failure;
}
