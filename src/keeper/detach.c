#include "keeper/detach.h"

#include <dirent.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/compiler.h"

static void close_inherited_files(int kept_file)
{
    DIR *files = opendir("/proc/self/fd");
    if (!files)
        return;
    for (struct dirent *entry; (entry = readdir(files));) {
        int file = (int)strtol(entry->d_name, NULL, 10);
        if (file > STDERR_FILENO && file != kept_file && file != dirfd(files))
            close(file);
    }
    closedir(files);
}

void detach_from_job(int kept_file)
{
    /* Batch systems send these to every process of a job. */
    static const int outlasted[] = {SIGTERM, SIGINT,  SIGHUP,  SIGQUIT, SIGUSR1,
                                    SIGUSR2, SIGPIPE, SIGXFSZ, SIGXCPU, SIGALRM};
    for (size_t i = 0; i < COUNT_OF(outlasted); i++)
        signal(outlasted[i], SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    close_inherited_files(kept_file);
    /* The kernel narrows this to the CPUs that the job may use. */
    cpu_set_t anywhere;
    memset(&anywhere, 0xff, sizeof anywhere);
    sched_setaffinity(0, sizeof anywhere, &anywhere);
    int moved = chdir("/");
    (void)moved;
}
