#include "cli/hang_watch.h"

void hang_watch_run(struct job *job, const char *trace, nanoseconds timeout)
{
    (void)trace;
    (void)timeout;
    while (!job_wait(job, SECOND)) {
    }
}
bool hang_watch_has_fired(const char *trace)
{
    return !trace;
}
