#include "keeper/job.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/clock.h"

static sigset_t watched_signals(void)
{
    static const int signals[] = {SIGCHLD, SIGTERM, SIGINT,  SIGHUP,
                                  SIGQUIT, SIGUSR1, SIGUSR2, SIGXCPU};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaddset(&set, signals[i]);
    return set;
}

bool job_start(struct job *job, char **command, bool is_rank, struct error *error)
{
    int report[2]; /* carries the errno of a failed exec */
    if (pipe2(report, O_CLOEXEC) != 0)
        return FAIL_SYSTEM(error, "cannot run %s", command[0]);
    *job = (struct job){.is_rank = is_rank};
    sigset_t watched = watched_signals();
    sigprocmask(SIG_BLOCK, &watched, &job->earlier_mask);
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    job->pid = fork();
    int failure = errno;
    if (job->pid == 0) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &job->earlier_mask, NULL);
        if (is_rank)
            prctl(PR_SET_PDEATHSIG, SIGKILL);
        execvp(command[0], command);
        failure = errno;
        _exit(write(report[1], &failure, sizeof failure) > 0 ? 127 : 126);
    }
    close(report[1]);
    bool started = job->pid > 0 && read(report[0], &failure, sizeof failure) == 0;
    close(report[0]);
    errno = failure;
    return started || FAIL_SYSTEM(error, "cannot run %s", command[0]);
}

bool job_wait(struct job *job, nanoseconds time)
{
    sigset_t watched = watched_signals();
    nanoseconds deadline = clock_monotonic() + time;
    while (!job->ended) {
        job->ended = waitpid(job->pid, &job->wait_status, WNOHANG) != 0;
        nanoseconds left = deadline - clock_monotonic();
        if (job->ended)
            sigprocmask(SIG_SETMASK, &job->earlier_mask, NULL);
        if (job->ended || left <= 0)
            break;
        siginfo_t info;
        int signal =
            sigtimedwait(&watched, &info, &(struct timespec){left / SECOND, left % SECOND});
        /* What the terminal sends, the child has got itself. */
        if (signal > 0 && signal != SIGCHLD && info.si_code != SI_KERNEL &&
            !(job->is_rank && info.si_pid == getppid()))
            kill(job->pid, signal);
    }
    return job->ended;
}

int job_status(const struct job *job)
{
    return WIFSIGNALED(job->wait_status) ? 128 + WTERMSIG(job->wait_status)
                                         : WEXITSTATUS(job->wait_status);
}

void job_share_fate(const struct job *job)
{
    if (!WIFSIGNALED(job->wait_status))
        return;
    /* Our core file would replace the program's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(WTERMSIG(job->wait_status), SIG_DFL);
    raise(WTERMSIG(job->wait_status));
}
