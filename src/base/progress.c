#include "base/progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define FIRST_DELAY (500 * MILLISECOND)
#define REDRAW_PERIOD (200 * MILLISECOND)
#define ERASE_LINE "\r\033[K"

static nanoseconds now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

struct progress progress_start(bool wanted)
{
    return (struct progress){.enabled = wanted && isatty(STDERR_FILENO),
                             .due = now() + FIRST_DELAY};
}

void progress_show(struct progress *progress, const char *task, double done)
{
    if (!progress->enabled || now() < progress->due)
        return;
    progress->due = now() + REDRAW_PERIOD;
    progress->shown = true;
    fprintf(stderr, ERASE_LINE "ranktrace: %s, %.0f%%", task, 100 * MAX(0, MIN(done, 1)));
}

void progress_end(struct progress *progress)
{
    if (progress->shown)
        fputs(ERASE_LINE, stderr);
    *progress = (struct progress){0};
}
